#pragma once

#include "core/segment/Kernels.h"

// Work on coarse copies of an image: for the objects' size, and for levels that vary slowly.

namespace voxloom::segment {

/// The cell of the whole image that a sample's cell stands for. Beyond the image, it is mirrored.
VOXLOOM_HOST_DEVICE glm::ivec3 sourceOf(const Sampling& sampling, glm::ivec3 cell, glm::ivec3 shape) {
    const glm::ivec3 cells = (shape + sampling.bin - 1) / sampling.bin;
    const glm::ivec3 tile = sampling.core + 2 * sampling.margin;
    const glm::ivec3 start = (2 * (cell / tile) + 1) * cells / (2 * sampling.tiles) - sampling.core / 2;
    const glm::ivec3 place = (start + cell % tile - sampling.margin + 2 * cells * sampling.margin) % (2 * cells);
    return glm::min(place, 2 * cells - 1 - place);
}

VOXLOOM_HOST_DEVICE float meanInCell(const Averaged& averaged, glm::ivec3 first, glm::ivec3 end) {
    float total = 0;
    float count = 0;
    for (glm::ivec3 voxel = first; voxel.z < end.z; ++voxel.z) {
        for (voxel.y = first.y; voxel.y < end.y; ++voxel.y) {
            float row = 0;
            for (voxel.x = first.x; voxel.x < end.x; ++voxel.x) {
                const float value = averaged.values.value(voxel);
                if (isFinite(value) && (!averaged.mask.exists() || averaged.mask.has(voxel))) {
                    const float weight =
                        averaged.weights.exists() ? averaged.weightScale * averaged.weights.value(voxel) : 1;
                    row += weight * weight * glm::clamp(value, averaged.low, averaged.high);
                    ++count;
                }
            }
            total += row;
        }
    }
    return count > 0 ? total / count : infinity;
}

template <class Runner>
void sampleImage(Runner& run, Averaged averaged, Sampling sampling, float* output) {
    const glm::ivec3 cells = sampling.shape();
    run.voxels(
        cells, VOXLOOM_KERNEL(glm::ivec3 cell) {
            const glm::ivec3 first = sourceOf(sampling, cell, averaged.values.shape) * sampling.bin;
            output[offsetOf(cell, cells)] =
                meanInCell(averaged, first, glm::min(first + sampling.bin, averaged.values.shape));
        });
}

template <class Runner>
void findCurvature(Runner& run, ImageView sample, Sampling sampling, glm::vec2 weights, float* output) {
    run.voxels(
        sample.shape, VOXLOOM_KERNEL(glm::ivec3 cell) {
            const float centre = sample.value(cell);
            float sum = 0;
            for (int side = 0; side < 4; ++side) {
                const glm::ivec3 beside = cell + faceStep(side);
                const float value = isVoxelOf(beside, sample.shape) ? sample.value(beside) : centre;
                sum += isFinite(value) ? weights[side / 2] * (value - centre) : 0;
            }
            const bool isCore =
                isVoxelOf(cell % (sampling.core + 2 * sampling.margin) - sampling.margin, sampling.core);
            output[offsetOf(cell, sample.shape)] = isCore && isFinite(centre) ? sum : infinity;
        });
}

template <class Runner>
void findLowest(Runner& run, ImageView input, glm::ivec3 reach, float sign, float* output) {
    const int radius = reach.x + reach.y + reach.z;
    const glm::ivec3 step = glm::min(reach, 1);
    run.voxels(
        input.shape, VOXLOOM_KERNEL(glm::ivec3 cell) {
            float lowest = infinity;
            for (int away = -radius; away <= radius; ++away) {
                const float value = sign * input.value(glm::clamp(cell + away * step, glm::ivec3(0), input.shape - 1));
                lowest = isFinite(value) && value < lowest ? value : lowest;
            }
            output[offsetOf(cell, input.shape)] = sign * lowest;
        });
}

template <class Runner>
void subtractCells(Runner& run, const float* background, std::size_t count, float* values) {
    run.each(count, VOXLOOM_KERNEL(Index cell) { values[cell] -= background[cell]; });
}

template <class Runner>
void settleLevels(Runner& run, std::size_t cells, LevelRule rule, const float* weights, const float* tissue,
                  float* edges, float* background) {
    run.each(
        cells, VOXLOOM_KERNEL(Index cell) {
            const float low = isFinite(background[cell]) ? background[cell] : rule.background;
            const float edge = (edges[cell] + rule.prior * rule.edge) / (weights[cell] + rule.prior);
            const float share = ((isFinite(edge) ? edge : rule.edge) - low) / rule.contrast;
            // Near a tissue's border, the background is the space outside it, and the border is the nearest edge.
            const float ofTissue =
                tissue != nullptr && isFinite(tissue[cell]) ? (tissue[cell] - low) / rule.contrast : 0;
            background[cell] = low;
            edges[cell] =
                low + glm::max(rule.lowering * glm::clamp(share, rule.leastShare, rule.mostShare), 1.5F * ofTissue) *
                          rule.contrast;
        });
}

/// Of a coarse field at a voxel, blended from the eight cells around it.
VOXLOOM_HOST_DEVICE float blendedAt(const CoarseField& field, glm::ivec3 voxel) {
    // In halves of a voxel, so that no rounding depends on where a block begins.
    const glm::ivec3 place = glm::clamp(2 * voxel + 1 - field.bin, glm::ivec3(0), 2 * field.bin * (field.shape - 1));
    const glm::vec3 inverse = 0.5F / glm::vec3(field.bin);
    const glm::ivec3 low((glm::vec3(place) + 0.5F) * inverse);
    const glm::vec3 share = glm::vec3(place - 2 * field.bin * low) * inverse;
    const glm::ivec3 step = glm::min(low + 1, field.shape - 1) - low;
    const float* first = field.cells + offsetOf(low, field.shape);
    const std::size_t row = static_cast<std::size_t>(step.y) * field.shape.x;
    const std::size_t slice = static_cast<std::size_t>(step.z) * field.shape.x * field.shape.y;
    const auto blend = [](float from, float to, float part) {
        return !isFinite(from) ? to : (isFinite(to) ? from + part * (to - from) : from);
    };
    const auto inSlice = [&](const float* corner) {
        return blend(blend(corner[0], corner[step.x], share.x), blend(corner[row], corner[row + step.x], share.x),
                     share.y);
    };
    return blend(inSlice(first), inSlice(first + slice), share.z);
}

template <class Runner>
void findContrast(Runner& run, ImageView input, CoarseField background, CoarseField edges, float* output) {
    run.voxels(
        input.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            const float low = blendedAt(background, voxel);
            output[offsetOf(voxel, input.shape)] = 0.5F * (input.value(voxel) - low) / (blendedAt(edges, voxel) - low);
        });
}

template <class Runner>
void addField(Runner& run, CoarseField field, float factor, glm::ivec3 shape, float* values) {
    run.voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            if (float& value = values[offsetOf(voxel, shape)]; value > 0) {
                value += factor * blendedAt(field, voxel);
            }
        });
}

} // namespace voxloom::segment
