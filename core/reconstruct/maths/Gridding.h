#pragma once

#include "core/reconstruct/maths/Filters.h"

// The Fourier method. A projection's spectrum is a spoke through the slice's; each cell of a grid twice the slice's
// size gathers the samples near it, by the "exponential of a semicircle" (Barnett et al., SIAM J. Sci. Comput. 2019).
// Two slices go through it at once, as the real and the imaginary part.

namespace voxloom::reconstruct {

/// In cells, on each side.
inline constexpr float gridReach = 2;
inline constexpr float gridSharpness = 9.2F;

/// For a sample that lies so many reaches from a cell along x and y, both below 1.
VOXLOOM_HOST_DEVICE float gridWeight(glm::vec2 away) {
    const float exponent = gridSharpness * (std::sqrt(1 - away.x * away.x) + std::sqrt(1 - away.y * away.y) - 2);
#ifdef __CUDA_ARCH__
    return __expf(exponent);
#else
    return std::exp(exponent);
#endif
}

/// Nearly every spoke passes the cells in the middle. Their sums are made in this many parts, or else the few threads
/// that have them would outlast all others.
inline constexpr int hubParts = 32;

/// The cells from the middle that count as the hub, along each axis.
[[nodiscard]] constexpr int hubReachOf(int side) {
    return side / 64 + 1;
}

/// The complex numbers that the grid and the hub's parts take.
[[nodiscard]] constexpr std::size_t gridSizeOf(int side) {
    const auto reach = static_cast<std::size_t>(hubReachOf(side));
    return static_cast<std::size_t>(side) * side + 4 * reach * reach * hubParts;
}

struct Spoke {
    glm::vec2 way;
    int view;
};

struct Gridding {
    /// By their angles, folded into half a turn.
    const Spoke* spokes;
    /// For each of as many equal parts of half a turn as there are spokes, and one more: the spokes before it.
    const int* spokesBefore;
    int spokeCount;
    /// The samples along a spoke, with frequency zero in the middle, and the grid's cells along each side.
    int length;
    int side;
    /// What undoes the weights' shading, by a voxel's distance from the middle along an axis.
    const float* unshading;

    /// The spokes before a part, which may lie in the half turn before or after.
    [[nodiscard]] VOXLOOM_HOST_DEVICE int before(int part) const {
        const int turns = part < 0 ? -1 : (part > spokeCount ? 1 : 0);
        return spokesBefore[part - turns * spokeCount] + turns * spokeCount;
    }

    /// For a cell, and for the one opposite it, which has the same weights: from every `every`th spoke.
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec4 gathered(const Complex* spectra, glm::vec2 cell, int skipped = 0,
                                                         int every = 1) const {
        constexpr float corner = 1.42F * gridReach;
        const float radius = glm::length(cell);
        if (radius > 0.5F * static_cast<float>(side) + corner) {
            return glm::vec4(0);
        }
        int first = 0;
        int end = spokeCount;
        if (radius > 2 * corner) {
            const float parts = static_cast<float>(spokeCount) / pi;
            const float angle = std::atan2(cell.y, cell.x);
            const float middle = (angle < 0 ? angle + pi : angle) * parts;
            const float spread = 1.05F * corner / radius * parts;
            first = before(static_cast<int>(std::floor(middle - spread)));
            end = glm::min(before(static_cast<int>(std::floor(middle + spread)) + 1), first + spokeCount);
        }
        const float step = static_cast<float>(side) / static_cast<float>(length);
        const glm::vec2 target = cell / gridReach;
        glm::vec4 sum(0);
        for (int number = first + skipped; number < end; number += every) {
            const Spoke spoke =
                spokes[number < 0 ? number + spokeCount : (number >= spokeCount ? number - spokeCount : number)];
            // The stretch of the spoke that lies within the cell's square.
            const glm::vec2 stride = spoke.way * (step / gridReach);
            const glm::vec2 inverse = 1.0F / stride;
            const glm::vec2 from = target * inverse - glm::abs(inverse);
            const glm::vec2 to = target * inverse + glm::abs(inverse);
            const float highest = static_cast<float>(length / 2 - 1); // NOLINT(bugprone-integer-division)
            const float last = glm::min(glm::min(to.x, to.y), highest);
            const Complex* samples = spectra + offsetOf({length / 2, spoke.view, 0}, {length, 0, 0});
            // NOLINTNEXTLINE(bugprone-float-loop-counter): it takes whole numbers
            for (float sample = std::ceil(glm::max(glm::max(from.x, from.y), -highest)); sample <= last; ++sample) {
                const int index = static_cast<int>(sample);
                sum += gridWeight(glm::min(glm::abs(sample * stride - target), 1.0F)) *
                       glm::vec4(samples[index], samples[-index]);
            }
        }
        return sum;
    }
};

/// The two slices from the sinograms at `row`; the block may want only the first. `response` is as for filterRows, with
/// the damping of linear interpolation. `spectra` has room for every view's padded row, and `grid` for gridSizeOf.
template <class Processor>
void gridSlices(Processor& processor, const PaddedRows& rows, int row, const float* response, const Gridding& gridding,
                const Backprojection& job, Complex* spectra, Complex* grid) {
    const glm::ivec3 shape(rows.length, rows.shape.y, 1);
    // Alternating signs put frequency zero in the middle.
    Processor::voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 place) {
            spectra[offsetOf(place, shape)] =
                Complex(rows.at(place.x, place.y, row), rows.at(place.x, place.y, row + 1)) *
                (place.x % 2 == 0 ? 1.0F : -1.0F);
        });
    processor.transform(spectra, {shape.x, 1}, shape.y, false);
    Processor::voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 place) {
            const int frequency = place.x - shape.x / 2;
            const double turns = frequency * static_cast<double>(job.views[place.y].middle) * (1.0 / shape.x);
            Complex& value = spectra[offsetOf(place, shape)];
            value = product(value, unitCircle(2 * pi * static_cast<float>(turns - std::rint(turns)))) *
                    response[std::abs(frequency)];
        });
    const glm::ivec3 cells(gridding.side, gridding.side, 1);
    const int reach = hubReachOf(gridding.side);
    const glm::ivec3 hub(2 * reach, reach * hubParts, 1);
    Complex* parts = grid + offsetOf({0, cells.y, 0}, cells);
    Processor::voxels(
        hub, VOXLOOM_KERNEL(glm::ivec3 place) {
            const glm::vec4 both = gridding.gathered(spectra, glm::ivec2(place.x - reach, place.y / hubParts),
                                                     place.y % hubParts, hubParts);
            parts[2 * offsetOf(place, hub)] = {both.x, both.y};
            parts[2 * offsetOf(place, hub) + 1] = {both.z, both.w};
        });
    Processor::voxels(
        {cells.x, cells.y / 2 + 1, 1}, VOXLOOM_KERNEL(glm::ivec3 cell) {
            const int half = cells.x / 2;
            const int across = cell.x < half ? cell.x : cell.x - cells.x;
            const bool inHub = std::abs(across) < reach && cell.y < reach;
            glm::vec4 both = inHub ? glm::vec4(0) : gridding.gathered(spectra, glm::ivec2(across, cell.y));
            for (int part = 0; inHub && part < hubParts; ++part) {
                const Complex* pair = parts + 2 * offsetOf({across + reach, cell.y * hubParts + part, 0}, hub);
                both += glm::vec4(pair[0], pair[1]);
            }
            // The highest frequency has no opposite, so it is left out.
            const float kept = cell.x == half || cell.y == half ? 0 : 1;
            grid[offsetOf(cell, cells)] = kept * Complex(both.x, both.y);
            if (cell.y > 0 && cell.y < half) {
                grid[offsetOf({(cells.x - cell.x) % cells.x, cells.y - cell.y, 0}, cells)] =
                    kept * Complex(both.z, both.w);
            }
        });
    processor.transform(grid, glm::ivec2(cells), 1, true);
    Processor::voxels(
        {job.block.shape.x, job.block.shape.y, 1}, VOXLOOM_KERNEL(glm::ivec3 inBlock) {
            const glm::ivec3 voxel = job.block.corner + inBlock;
            const glm::ivec2 place = glm::ivec2(voxel) - job.middle;
            const Complex pair = grid[offsetOf({(place + cells.x) % cells.x, 0}, cells)] *
                                 gridding.unshading[std::abs(place.x)] * gridding.unshading[std::abs(place.y)];
            job.target.set(voxel, pair.x);
            if (job.block.shape.z > 1) {
                job.target.set(voxel + glm::ivec3(0, 0, 1), pair.y);
            }
        });
}

} // namespace voxloom::reconstruct
