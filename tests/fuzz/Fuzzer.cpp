// libFuzzer's entry points for the parsers. ./run fuzz builds and starts it.

#include "tests/support/Readers.h"

#include <unistd.h>

#include <fstream>
#include <span>

namespace {

using voxloom::Path;

class Folder {
public:
    Folder() { std::filesystem::create_directories(path); }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    Folder(Folder&&) = delete;
    Folder& operator=(Folder&&) = delete;
    ~Folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }

    Path path = std::filesystem::temp_directory_path() / ("voxloom-fuzz-" + std::to_string(getpid()));
};

} // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer declares them

/// Puts the seeds in the corpus, which is the last argument.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    if (const Path corpus = std::span(*arguments, *count).back(); std::filesystem::is_directory(corpus)) {
        for (const auto& seed : voxloom::test::fuzzSeeds(Folder().path)) {
            std::ofstream(corpus / seed.substr(0, seed.find('\n')), std::ios::binary) << seed;
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    static const Folder folder;
    voxloom::test::readFuzzed(folder.path, {bytes, size});
    return 0;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
