#pragma once

#include "core/base/Error.h"

#include <map>
#include <vector>

// Every reader behind one call, for tests of damaged files and for the fuzzer.

namespace voxloom::test {

/// A small whole file of each kind, by its name. They are written in the folder to be made.
[[nodiscard]] std::map<std::string, std::string> sampleFiles(const Path& folder);
/// By the reader that its name chooses, and to its end. A name that starts with "scan" is read as projections.
void readWhole(const Path& file);
/// Throws what a reader does, other than an InputError that names the file. The input is a file's name, a line break
/// and its bytes; or for a TRX file its entries, each a name, a line break and bytes, with "\n--\n" between them.
void readFuzzed(const Path& folder, std::string_view input);
/// The samples in that form, but for those that another project's library parses.
[[nodiscard]] std::vector<std::string> fuzzSeeds(const Path& folder);

} // namespace voxloom::test
