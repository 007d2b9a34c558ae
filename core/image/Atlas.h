#pragma once

#include "core/data/Connectome.h"
#include "core/data/Volume.h"
#include "core/io/text/LookUpTable.h"

namespace voxloom {

/// Some of a label image's regions.
struct Atlas {
    Grid grid;
    /// By rising label.
    std::vector<AtlasRegion> regions;
    /// For each voxel, its region's place among those, from 1; or zero.
    std::vector<std::uint32_t> voxels;
};

[[nodiscard]] inline std::size_t footprint(const Atlas& atlas) {
    return atlas.voxels.size() * sizeof(std::uint32_t);
}

/// `choice` lists labels, ranges such as 1000-1035, and names, which may end in *; empty, it takes every label above
/// zero. Throws InputError for an entry that no voxel has. `name` is the image's.
[[nodiscard]] Atlas atlasOf(const Volume& labels, const std::string& choice, const io::LabelNames& names,
                            const Path& name);

} // namespace voxloom
