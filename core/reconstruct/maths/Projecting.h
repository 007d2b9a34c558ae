#pragma once

#include "core/reconstruct/maths/Views.h"

// Line integrals through a volume, by Joseph's method (IEEE Trans. Med. Imaging 1, 1982). The rays of one detector
// column share their way through x and y, so the volume is laid out with z fastest, in a border of zeros.

namespace voxloom::reconstruct {

struct Projecting {
    const View* views;
    /// Columns, projections and rows.
    glm::ivec3 rays;
    /// The middle row is counted from the first of those.
    Beam beam;
    glm::ivec3 shape;
    /// The place in the volume of a slice's middle voxel, and of the source along z.
    glm::vec3 middle;
    float* bordered;

    /// z, x and y.
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::ivec3 borderedShape() const {
        return glm::ivec3(shape.z, shape.x, shape.y) + 3;
    }

    /// Of a pixel, from the central ray.
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec2 placeOf(glm::ivec3 ray) const {
        const View& view = views[ray.y];
        return {static_cast<float>(ray.x) - view.middle + glm::dot(view.way, beam.offset),
                static_cast<float>(ray.z) - beam.middleRow};
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE float integral(glm::ivec3 ray) const {
        const glm::vec2 way = views[ray.y].way;
        const glm::vec2 pixel = placeOf(ray);
        glm::vec3 point = middle + glm::vec3(pixel.x * way - beam.offset, pixel.y) + 1.0F;
        glm::vec3 step(glm::vec2(-way.y, way.x) + beam.nearness * pixel.x * way, beam.nearness * pixel.y);
        const glm::ivec3 sizes = borderedShape();
        glm::ivec2 counts = shape;
        glm::vec<2, std::ptrdiff_t> strides(sizes.x, std::ptrdiff_t{sizes.x} * sizes.y);
        // From here on, x is the axis that the ray follows most nearly.
        if (std::fabs(step.y) > std::fabs(step.x)) {
            point = {point.y, point.x, point.z};
            step = {step.y, step.x, step.z};
            counts = {counts.y, counts.x};
            strides = {strides.y, strides.x};
        }
        const float length = beam.slantAt(pixel) / std::fabs(step.x);
        step /= step.x;
        point -= point.x * step;
        const glm::vec2 most(counts.y + 1, shape.z + 1);
        const glm::vec2 ends = (glm::vec2(0, most.x) - point.y) / (std::fabs(step.y) > 1e-9F ? step.y : 1e-9F);
        const auto within = [&](float plane) {
            return static_cast<int>(glm::clamp(plane, 1.0F, static_cast<float>(counts.x + 1)));
        };
        float sum = 0;
        for (int plane = within(glm::min(ends.x, ends.y)), end = within(glm::max(ends.x, ends.y) + 1); plane < end;
             ++plane) {
            const glm::vec2 place =
                glm::clamp(glm::vec2(point.y, point.z) + static_cast<float>(plane) * glm::vec2(step.y, step.z),
                           glm::vec2(0), most);
            const glm::ivec2 low = place;
            const glm::vec2 share = place - glm::vec2(low);
            const float* first = bordered + plane * strides.x + low.x * strides.y + low.y;
            const float* second = first + strides.y;
            const float near = first[0] + share.y * (first[1] - first[0]);
            sum += near + share.x * (second[0] + share.y * (second[1] - second[0]) - near);
        }
        return sum * length;
    }
};

template <class Runner>
void putInBorder(const float* volume, const Projecting& job) {
    Runner::voxels(
        job.borderedShape(), VOXLOOM_KERNEL(glm::ivec3 place) {
            const glm::ivec3 voxel = glm::ivec3(place.y, place.z, place.x) - 1;
            job.bordered[offsetOf(place, job.borderedShape())] =
                isVoxelOf(voxel, job.shape) ? volume[offsetOf(voxel, job.shape)] : 0;
        });
}

/// Some projections. Rays that run at once lie close together in rows, columns and angles, and so read the same voxels.
template <class Runner>
void project(const Projecting& job, int firstView, int viewCount, float* sinograms) {
    const int rows = std::min(job.rays.z, 32);
    const int columns = 256 / rows;
    const glm::uvec2 tiles((job.rays.x - 1) / columns + 1, (job.rays.z - 1) / rows + 1);
    Runner::each(
        std::size_t{256} * viewCount * tiles.x * tiles.y, VOXLOOM_KERNEL(std::uint32_t item) {
            const std::uint32_t tile = item / 256 / viewCount;
            const glm::ivec2 own(item % 256 / rows, item % 256 % rows);
            const glm::ivec3 ray(tile % tiles.x * columns + own.x, firstView + item / 256 % viewCount,
                                 tile / tiles.x * rows + own.y);
            if (own.x < columns && isVoxelOf(ray, job.rays)) {
                sinograms[offsetOf(ray, job.rays)] = job.integral(ray);
            }
        });
}

template <class Runner>
void weighBySlant(const Projecting& job, float* sinograms) {
    Runner::voxels(
        job.rays,
        VOXLOOM_KERNEL(glm::ivec3 ray) { sinograms[offsetOf(ray, job.rays)] *= job.beam.slantAt(job.placeOf(ray)); });
}

} // namespace voxloom::reconstruct
