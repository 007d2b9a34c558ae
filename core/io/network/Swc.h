#pragma once

#include "core/base/Note.h"
#include "core/data/network/Network.h"
#include "core/io/OutputFile.h"

namespace voxloom::io {

struct SwcFile {
    /// In the file's own numbers.
    Network network;
    /// "ras" or "voxels", and the unit, if its comments say.
    std::string coordinates;
    std::string unit;
    /// Without their marks, and without those that place the nodes.
    std::vector<std::string> comments;
    std::vector<Note> notes;
};
[[nodiscard]] inline std::size_t footprint(const SwcFile& file) {
    return footprint(file.network);
}

[[nodiscard]] bool isSwcFile(const Path& path);
/// The rows may come in any order, with any numbers as ids, and with more columns after the seventh. What other
/// programs would refuse is repaired, with a note.
[[nodiscard]] SwcFile readSwc(const Path& path);

/// Every parent comes before its children, and the nodes keep their order where that is so. SWC holds only trees, so
/// loops are cut; it returns how many.
int writeSwc(const Path& path, Network network, const Provenance& provenance,
             std::span<const std::string> comments = {});

} // namespace voxloom::io
