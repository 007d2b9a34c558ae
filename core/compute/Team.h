#pragma once

#include "core/base/HostDevice.h"

namespace voxloom {

/// A team is the lanes that work on one item together, with scratch memory in common. Every lane makes the same
/// calls. The CPU's team has one lane; a kernel's is part of a warp.
struct SoloTeam {
    static constexpr int size = 1;
    float* scratch = nullptr;

    [[nodiscard]] VOXLOOM_HOST_DEVICE static int rank() { return 0; }
    VOXLOOM_HOST_DEVICE static void sync() {}
    /// The lowest lane that votes true, or -1.
    [[nodiscard]] VOXLOOM_HOST_DEVICE static int firstLane(bool vote) { return vote ? 0 : -1; }
    template <class T>
    [[nodiscard]] VOXLOOM_HOST_DEVICE static T from(int /*lane*/, T value) {
        return value;
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE static float max(float value) { return value; }
    [[nodiscard]] VOXLOOM_HOST_DEVICE static float sum(float value) { return value; }
};

/// output = matrix * input, for a column-major matrix. The output must not overlap the input.
template <class Team>
VOXLOOM_HOST_DEVICE void multiply(const Team& team, const float* __restrict matrix, int rows, int columns,
                                  const float* __restrict input, float* __restrict output) {
    team.sync();
    if constexpr (Team::size == 1) {
        for (int row = 0; row < rows; ++row) {
            output[row] = 0;
        }
        for (int column = 0; column < columns; ++column) {
            for (int row = 0; row < rows; ++row) {
                output[row] += matrix[column * rows + row] * input[column];
            }
        }
    } else {
        for (int row = team.rank(); row < rows; row += Team::size) {
            float sum = 0;
            for (int column = 0; column < columns; ++column) {
                sum += matrix[column * rows + row] * input[column];
            }
            output[row] = sum;
        }
    }
    team.sync();
}

} // namespace voxloom
