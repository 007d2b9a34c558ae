#pragma once

#include "core/base/Error.h"

#include <vector>

// The files of a folder, and how their names number them.
namespace voxloom::io {

/// But for hidden ones, in the order of their names, with slice 9 before slice 10.
[[nodiscard]] std::vector<Path> filesIn(const Path& folder);
/// With those in the folders within it, and hidden ones too.
[[nodiscard]] std::vector<Path> filesBelow(const Path& folder);
[[nodiscard]] std::vector<Path> tiffFilesIn(const Path& folder);
/// The letters of a file's name, which are the same for all files of a numbered series.
[[nodiscard]] std::string seriesNameOf(const Path& file);
/// Sorts the files of one series by their numbers, if they come in a shell's order, which puts 10 before 2.
void sortAsNumbered(std::vector<Path>& files);

struct Numbering {
    /// In the order of their numbers.
    std::vector<Path> files;
    /// Each one's, in steps of the series; empty if the names do not number them.
    std::vector<double> places;
    /// Empty for an even series; or else its first gap or repeat, as in "has no slice between a_1.tif and a_3.tif".
    std::string fault;
};

/// By the number in the names that makes the most even series. `noun` is what a file holds.
[[nodiscard]] Numbering numberingOf(std::vector<Path> files, const std::string& noun);

} // namespace voxloom::io
