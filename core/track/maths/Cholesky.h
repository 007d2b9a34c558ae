#pragma once

#include "core/base/HostDevice.h"

namespace voxloom::track {

/// A symmetric matrix is stored as its lower triangle, column by column.
template <int Size>
inline constexpr int triangleSize = Size * (Size + 1) / 2;

/// The place of a column's row 0, which is before the part that is stored.
template <int Size>
VOXLOOM_HOST_DEVICE constexpr int columnStart(int column) {
    return column * (2 * Size - column - 1) / 2;
}

template <class Team>
VOXLOOM_HOST_DEVICE void subtractScaled(const Team& team, float* __restrict target, const float* __restrict source,
                                        float scale, int begin, int end) {
    for (int row = begin + team.rank(); row < end; row += Team::size) {
        target[row] -= scale * source[row];
    }
}

/// Solves a positive definite system by factoring it as L D Lᵀ. The matrix is overwritten, and `vector` goes from
/// the right-hand side to the solution.
template <int Size, class Team>
VOXLOOM_HOST_DEVICE void solveSymmetric(const Team& team, float* matrix, float* vector) {
    for (int column = 0; column < Size; ++column) {
        team.sync();
        const float* pivots = matrix + columnStart<Size>(column);
        const float inverse = 1 / pivots[column];
        for (int later = column + 1; later < Size; ++later) {
            subtractScaled(team, matrix + columnStart<Size>(later), pivots, pivots[later] * inverse, later, Size);
        }
        subtractScaled(team, vector, pivots, vector[column] * inverse, column + 1, Size);
    }
    for (int column = Size - 1; column >= 0; --column) {
        team.sync();
        const float* pivots = matrix + columnStart<Size>(column);
        float known = 0;
        for (int row = column + 1 + team.rank(); row < Size; row += Team::size) {
            known += pivots[row] * vector[row];
        }
        known = team.sum(known);
        if (team.rank() == 0) {
            vector[column] = (vector[column] - known) / pivots[column];
        }
    }
    team.sync();
}

} // namespace voxloom::track
