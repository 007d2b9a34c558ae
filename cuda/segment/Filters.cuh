#pragma once

// The blur and the distance transform, with the values of core/segment/maths/Filters.h and fewer loads.

#include "core/segment/maths/Filters.h"

namespace voxloom::cuda {

inline constexpr int blurRun = 8;

/// A thread blurs a run of voxels. Two windows slide outwards in its registers, so a ring costs two loads for them all.
template <int Axis>
struct BlurAlong {
    ImageView input;
    const float* weights;
    int radius;
    float* output;

    __device__ void operator()(glm::ivec3 first) const {
        first[Axis] *= blurRun;
        const auto voxelAt = [&](int steps) {
            glm::ivec3 voxel = first;
            voxel[Axis] = min(max(first[Axis] + steps, 0), input.shape[Axis] - 1);
            return voxel;
        };
        float centres[blurRun];
        float before[blurRun];
        float after[blurRun];
        float sums[blurRun];
#pragma unroll
        for (int place = 0; place < blurRun; ++place) {
            centres[place] = before[place] = after[place] = input.value(voxelAt(place));
            sums[place] = weights[0] * centres[place];
        }
#pragma unroll 4
        for (int ring = 1; ring <= radius; ++ring) {
#pragma unroll
            for (int place = 0; place < blurRun - 1; ++place) {
                before[blurRun - 1 - place] = before[blurRun - 2 - place];
                after[place] = after[place + 1];
            }
            before[0] = input.value(voxelAt(-ring));
            after[blurRun - 1] = input.value(voxelAt(blurRun - 1 + ring));
#pragma unroll
            for (int place = 0; place < blurRun; ++place) {
                sums[place] += segment::blurTerm(weights[ring], centres[place], before[place], after[place]);
            }
        }
#pragma unroll
        for (int place = 0; place < blurRun; ++place) {
            if (first[Axis] + place < input.shape[Axis]) {
                output[offsetOf(voxelAt(place), input.shape)] = sums[place];
            }
        }
    }
};

/// Extends a voxel's squared distance along y or z by looking outwards until no further voxel can lower it. Where that
/// would take over `reach` steps, it marks the line instead.
struct NearSearch {
    static constexpr int reach = 24;

    const float* input;
    float* output;
    volatile std::uint8_t* isFar;
    glm::ivec3 shape;
    bool isAlongY;
    std::size_t stride;
    float weight;

    __device__ void operator()(glm::ivec3 voxel) const {
        const int place = isAlongY ? voxel.y : voxel.z;
        const int beyond = (isAlongY ? shape.y : shape.z) - 1 - place;
        const float* own = input + offsetOf(voxel, shape);
        float least = *own;
        for (int steps = 1; weight * (steps * steps) < least; ++steps) {
            if (steps > reach) {
                isFar[static_cast<std::size_t>(isAlongY ? voxel.z : voxel.y) * shape.x + voxel.x] = 1;
                return;
            }
            // A clamped step reads a voxel as further away than it is, which lowers nothing.
            const float nearer = fminf(*(own - min(steps, place) * stride), own[min(steps, beyond) * stride]);
            // Fused, it rounds once, as the envelope's doubles do.
            least = fminf(least, fmaf(weight, steps * steps, nearer));
        }
        output[own - input] = least;
    }
};

} // namespace voxloom::cuda
