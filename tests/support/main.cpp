#include "core/base/Text.h"
#include "tests/support/Suite.h"
#include "ui/Launch.h"
#include "ui/Theme.h"

#include <QApplication>

#include <iostream>

/// voxloom_tests SUITE[-VARIANT] [Qt Test's arguments]
int main(int argc, char** argv) {
    using namespace voxloom;
    constexpr int skipped = 77;
    const auto name = split(argc > 1 ? argv[1] : "", "-");
    const auto found = test::registry().find(name.empty() ? "" : name.front());
    if (found == test::registry().end()) {
        std::cerr << "Name one of the suites that ctest -N lists.\n";
        return 2;
    }
    const auto suite = found->second();
    suite->variant = name.size() > 1 ? name.back() : "";
    if (const auto obstacle = suite->obstacle(); !obstacle.empty()) {
        std::cout << "SKIP: " << argv[1] << ": " << obstacle << '\n';
        return skipped;
    }
    // Autosaves and recent files stay out of the user's folders. A test's second process shares the first one's.
    const QTemporaryDir home;
    for (const auto* variable : {"XDG_DATA_HOME", "XDG_CONFIG_HOME"}) {
        qputenv(variable, qEnvironmentVariable("VOXLOOM_TEST_HOME", home.path()).toUtf8());
    }
    ui::prepareQt();
    const auto application = suite->needsDisplay ? std::unique_ptr<QCoreApplication>(new QApplication(argc, argv))
                                                 : std::make_unique<QCoreApplication>(argc, argv);
    return QTest::qExec(suite.get(), argc - 1, argv + 1) == 0 ? 0 : 1;
}
