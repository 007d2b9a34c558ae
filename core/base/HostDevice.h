#pragma once

// The maths is written once, as inline functions that both the host compiler and nvcc build.
#ifdef __CUDACC__
#include <cuda.h>
#define VOXLOOM_HOST_DEVICE __host__ __device__ __forceinline__
#define VOXLOOM_KERNEL [=] __device__
#else
#define VOXLOOM_HOST_DEVICE inline
/// Begins a lambda that a runner, such as HostRunner, calls for many items at once.
#define VOXLOOM_KERNEL [=]
#endif

#ifdef __CUDA_ARCH__
#define VOXLOOM_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define VOXLOOM_UNROLL
#else
#define VOXLOOM_UNROLL _Pragma("GCC unroll 16")
#endif

#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/mat4x3.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace voxloom {

inline constexpr float pi = std::numbers::pi_v<float>;

/// False for NaN too.
VOXLOOM_HOST_DEVICE bool isFinite(float value) {
    return std::fabs(value) <= std::numeric_limits<float>::max();
}

/// Voxels are stored with x fastest.
VOXLOOM_HOST_DEVICE std::size_t offsetOf(glm::ivec3 voxel, glm::ivec3 shape) {
    return (static_cast<std::size_t>(voxel.z) * shape.y + voxel.y) * shape.x + voxel.x;
}

VOXLOOM_HOST_DEVICE bool isVoxelOf(glm::ivec3 voxel, glm::ivec3 shape) {
    return voxel.x >= 0 && voxel.y >= 0 && voxel.z >= 0 && voxel.x < shape.x && voxel.y < shape.y && voxel.z < shape.z;
}

/// To one of the 27 voxels in a cube around a voxel, with x fastest. Number 13 is the voxel itself.
VOXLOOM_HOST_DEVICE glm::ivec3 neighbourStep(int number) {
    return glm::ivec3(number % 3, number / 3 % 3, number / 9) - 1;
}

/// To one of the 6 voxels that share a face with a voxel: back and forth along x, then y, then z.
VOXLOOM_HOST_DEVICE glm::ivec3 faceStep(int number) {
    glm::ivec3 step(0);
    step[number / 2] = number % 2 * 2 - 1;
    return step;
}

/// From the lowest of a cube's 8 corners to one of them, with x fastest.
VOXLOOM_HOST_DEVICE glm::ivec3 cornerOffset(int number) {
    return {number & 1, number >> 1 & 1, number >> 2};
}

/// Two unit vectors that make a right-handed frame with an axis.
struct Perpendiculars {
    glm::vec3 first;
    glm::vec3 second;
};

/// Duff et al., "Building an orthonormal basis, revisited", JCGT 2017.
VOXLOOM_HOST_DEVICE Perpendiculars perpendicularsTo(glm::vec3 axis) {
    const float sign = axis.z < 0 ? -1.0F : 1.0F;
    const float scale = -1 / (sign + axis.z);
    const float mixed = axis.x * axis.y * scale;
    return {{1 + sign * axis.x * axis.x * scale, sign * mixed, -sign * axis.x},
            {mixed, sign + axis.y * axis.y * scale, -axis.y}};
}

/// (cos, sin) of an angle in radians between -pi and pi.
VOXLOOM_HOST_DEVICE glm::vec2 unitCircle(float angle) {
#ifdef __CUDA_ARCH__
    return {__cosf(angle), __sinf(angle)};
#else
    return {std::cos(angle), std::sin(angle)};
#endif
}

} // namespace voxloom
