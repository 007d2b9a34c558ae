#include "tests/support/Synthetic.h"

namespace voxloom::test {

Grid centredGrid(glm::ivec3 shape, glm::dvec3 spacing) {
    Grid grid{.shape = shape};
    for (int axis = 0; axis < 3; ++axis) {
        grid.voxelToWorld[axis][axis] = spacing[axis];
        grid.voxelToWorld[3][axis] = -spacing[axis] * (shape[axis] - 1) / 2;
    }
    return grid;
}

std::string writeImage(const Path& file, const Grid& grid, int frames,
                       const std::function<double(glm::dvec3, int)>& value) {
    auto volume = Volume::zeros(grid, frames);
    for (std::size_t voxel = 0; voxel < grid.voxelCount(); ++voxel) {
        for (int frame = 0; frame < frames; ++frame) {
            volume.stored<float>()[frame * grid.voxelCount() + voxel] =
                static_cast<float>(value(grid.toWorld(grid.voxelAt(voxel)), frame));
        }
    }
    io::writeVolume(file, volume);
    return file.string();
}

track::Harmonics lobeAlong(glm::dvec3 axis) {
    // x^8 in Legendre polynomials, and the addition theorem.
    constexpr std::array<double, 5> legendre{715, 2600, 2160, 832, 128};
    const auto basis = track::basisAt(axis);
    track::Harmonics harmonics{};
    for (int term = 0; term < track::fodTerms; ++term) {
        const int order = track::orderOfTerm(term);
        harmonics.at(term) =
            static_cast<float>(legendre.at(order / 2) / 6435 * 4 * std::numbers::pi / (2 * order + 1) * basis.at(term));
    }
    return harmonics;
}

std::string writeFod(const Path& file, const Grid& grid,
                     const std::function<std::vector<glm::dvec3>(glm::dvec3)>& fibres) {
    std::array<double, track::fodTerms> sum{};
    return writeImage(file, grid, track::fodTerms, [&](glm::dvec3 position, int frame) {
        if (frame == 0) {
            sum = {};
            for (const auto fibre : fibres(position)) {
                std::ranges::transform(sum, lobeAlong(fibre), sum.begin(),
                                       [&](double before, float term) { return before + glm::length(fibre) * term; });
            }
        }
        return sum.at(frame);
    });
}

std::string writeScan(const Path& file, const io::VolumeFile& scan) {
    io::writeVolume(file, scan.volume);
    io::writeFslGradients(file, scan.volume.grid, scan.gradients);
    return file.string();
}

Volume restored(const Volume& volume, const Orientation& orientation) {
    const Orientation from = orientationOf(volume.grid.voxelToWorld);
    Volume result = volume;
    for (int axis = 0; axis < 3; ++axis) {
        for (int old = 0; old < 3; ++old) {
            result.grid.shape[axis] =
                from.worldAxis[old] == orientation.worldAxis[axis] ? volume.grid.shape[old] : result.grid.shape[axis];
        }
    }
    const auto toOld = reorientation(orientation, result.grid.shape, from);
    result.grid.voxelToWorld = volume.grid.voxelToWorld * toOld;
    const auto count = volume.grid.voxelCount();
    const auto size = sizeOf(volume.type);
    for (std::size_t voxel = 0; voxel < count; ++voxel) {
        const auto old = volume.grid.indexOf(toOld * glm::dvec4(result.grid.voxelAt(voxel), 1));
        for (int frame = 0; frame < volume.frames; ++frame) {
            std::copy_n(&volume.bytes[(frame * count + old) * size], size,
                        &result.bytes[(frame * count + voxel) * size]);
        }
    }
    return result;
}

} // namespace voxloom::test
