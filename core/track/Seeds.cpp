#include "core/track/Seeds.h"

#include "core/base/Text.h"
#include "core/io/text/PointList.h"

namespace voxloom::track {
Seeds::Seeds(Device& device, std::span<const SeedCell> cells, const glm::dmat4& cellToWorld, bool inTurn)
    : cells_(device, cells), view_{cells_.data(), cells.size(), inTurn, false, glm::dmat4x3(cellToWorld)} {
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
    const auto white = tissues.frame(static_cast<int>(Tissue::White));
    auto grey = tissues.frame(static_cast<int>(Tissue::Cortex));
    std::ranges::transform(grey, tissues.frame(static_cast<int>(Tissue::DeepGrey)), grey.begin(), std::plus{});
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
    Seeds seeds(device, cells, canonical.grid.voxelToWorld, false);
    seeds.view_.onInterface = true;
    return seeds;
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
