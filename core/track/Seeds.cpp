#include "core/track/Seeds.h"

#include "core/base/Text.h"
#include "core/io/text/PointList.h"

namespace voxloom::track {
namespace {

struct Tissues {
    std::vector<float> white;
    std::vector<float> grey;
};

Tissues tissuesOf(const Volume& volume, const Path& name) {
    Tissues tissues{volume.frame(), volume.frame()};
    if (volume.frames == 5) {
        tissues.white = volume.frame(2);
        std::ranges::transform(tissues.grey, volume.frame(1), tissues.grey.begin(), std::plus{});
        return tissues;
    }
    if (volume.frames != 1) {
        throw InputError(name, "has " + std::to_string(volume.frames) + " volumes, but a tissue map has one or five.");
    }
    const float highest = std::ranges::max(tissues.white);
    for (std::size_t voxel = 0; voxel < tissues.white.size(); ++voxel) {
        const auto label = std::lround(tissues.white[voxel]);
        if (highest < 1.5F) {
            tissues.grey[voxel] = 1 - tissues.white[voxel];
        } else if (highest < 3.5F) {
            tissues.white[voxel] = label == 3 ? 1 : 0;
            tissues.grey[voxel] = label == 2 ? 1 : 0;
        } else {
            tissues.white[voxel] =
                label == 2 || label == 41 || label == 7 || label == 46 || (label >= 251 && label <= 255) ? 1 : 0;
            tissues.grey[voxel] = label == 3 || label == 42 || label == 8 || label == 47 ||
                                          (label >= 1000 && label < 3000) || label > 11000
                                      ? 1
                                      : 0;
        }
    }
    return tissues;
}

} // namespace

Seeds::Seeds(Device& device, std::span<const SeedCell> cells, const glm::dmat4& cellToWorld, bool inTurn)
    : cells_(device, cells), view_{cells_.data(), cells.size(), inTurn, glm::dmat4x3(cellToWorld)} {
    device.finish();
}

Seeds Seeds::inMask(Device& device, const Volume& mask, const Path& name) {
    const CanonicalGrid canonical(mask.grid);
    const auto values = mask.frame();
    std::vector<SeedCell> cells;
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (const auto voxel = canonical.grid.voxelAt(index);
            values[mask.grid.indexOf(canonical.storedVoxel(voxel))] != 0) {
            cells.push_back({voxel, glm::vec3(1)});
        }
    }
    if (cells.empty()) {
        throw InputError(name, "is zero everywhere, so there is nowhere to seed.");
    }
    return {device, cells, canonical.grid.voxelToWorld, false};
}

Seeds Seeds::onInterface(Device& device, const Volume& tissues, const Path& name) {
    const auto [white, grey] = tissuesOf(tissues, name);
    const CanonicalGrid canonical(tissues.grid);
    std::vector<SeedCell> cells;
    for (std::size_t index = 0; index < white.size(); ++index) {
        const auto voxel = canonical.grid.voxelAt(index);
        for (int axis = 0; axis < 3; ++axis) {
            auto next = voxel;
            if (++next[axis] == canonical.grid.shape[axis]) {
                continue;
            }
            const auto here = tissues.grid.indexOf(canonical.storedVoxel(voxel));
            const auto there = tissues.grid.indexOf(canonical.storedVoxel(next));
            const float leadHere = white[here] - grey[here];
            const float leadThere = white[there] - grey[there];
            if ((leadHere > 0) != (leadThere > 0) &&
                std::min(white[here] + grey[here], white[there] + grey[there]) > 0.5F) {
                auto& face = cells.emplace_back(SeedCell{voxel, glm::vec3(1)});
                face.centre[axis] += leadHere / (leadHere - leadThere);
                face.size[axis] = 0;
            }
        }
    }
    if (cells.empty()) {
        throw InputError(name, "has no place where white matter meets grey matter. Is it a tissue map?");
    }
    return {device, cells, canonical.grid.voxelToWorld, false};
}

Seeds Seeds::atPoints(Device& device, const Path& file, const Grid& scan) {
    const auto points = io::readPointList(file, scan);
    const auto outside =
        std::ranges::count_if(points, [&](glm::dvec3 point) { return !scan.contains(scan.voxelNear(point)); });
    if (2 * outside > std::ssize(points)) {
        throw InputError(file, "has " + countText(outside) + " of its " + countText(points.size(), "point") +
                                   " outside the scan. They are read as world coordinates, in " + scan.unit +
                                   "; for voxels, give the columns the titles i, j and k.");
    }
    std::vector<SeedCell> cells(points.size());
    std::ranges::transform(points, cells.begin(), [](glm::dvec3 point) { return SeedCell{point}; });
    return {device, cells, glm::dmat4(1), true};
}

} // namespace voxloom::track
