#include "app/Command.h"

int main(int argc, char** argv) {
    return voxloom::app::runCommandLine({argv, static_cast<std::size_t>(argc)});
}
