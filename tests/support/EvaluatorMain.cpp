#include "tests/support/Suite.h"

/// The evaluator's suite alone, with none of the window, for ThreadSanitizer.
int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    return QTest::qExec(voxloom::test::registry().at("evaluator")().get(), argc, argv) == 0 ? 0 : 1;
}
