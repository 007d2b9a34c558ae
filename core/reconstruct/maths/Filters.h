#pragma once

#include "core/reconstruct/maths/Cone.h"

// The filters that work in Fourier space. Each is real and even, so one complex transform carries two real signals.
// A processor is a runner that also has `transform(values, size, count, inverse)`, which does not scale.

namespace voxloom::reconstruct {

/// The real part is x.
using Complex = glm::vec2;

VOXLOOM_HOST_DEVICE Complex product(Complex first, Complex second) {
    return {first.x * second.x - first.y * second.y, first.x * second.y + first.y * second.x};
}

/// Paganin et al., J. Microsc. 2002, with the discrete Laplacian of Paganin et al., J. Opt. 2020, whose kernel falls
/// off exponentially, so that a slab needs only a halo. It does `count` projections from `first` on, in place.
template <class Processor>
void retrievePhase(Processor& processor, float* sinograms, glm::ivec3 shape, int first, int count, float length,
                   glm::ivec2 padded, Complex* work) {
    const glm::ivec3 images(padded, (count + 1) / 2);
    const glm::ivec2 margin = (padded - glm::ivec2(shape.x, shape.z)) / 2;
    Processor::voxels(
        images, VOXLOOM_KERNEL(glm::ivec3 pixel) {
            const auto transmission = [&](int view) {
                const glm::ivec3 nearest =
                    glm::clamp(glm::ivec3(pixel.x - margin.x, view, pixel.y - margin.y), glm::ivec3(0), shape - 1);
                return std::exp(-glm::clamp(sinograms[offsetOf(nearest, shape)], -20.0F, 80.0F));
            };
            work[offsetOf(pixel, images)] = {transmission(first + 2 * pixel.z), transmission(first + 2 * pixel.z + 1)};
        });
    processor.transform(work, padded, images.z, false);
    Processor::voxels(
        images, VOXLOOM_KERNEL(glm::ivec3 frequency) {
            const glm::vec2 half =
                pi * glm::vec2(glm::min(glm::ivec2(frequency), padded - glm::ivec2(frequency))) / glm::vec2(padded);
            const glm::vec2 sines(std::sin(half.x), std::sin(half.y));
            work[offsetOf(frequency, images)] /= (1 + 4 * length * length * glm::dot(sines, sines)) *
                                                 static_cast<float>(padded.x) * static_cast<float>(padded.y);
        });
    processor.transform(work, padded, images.z, true);
    Processor::voxels(
        {shape.x, count, shape.z}, VOXLOOM_KERNEL(glm::ivec3 pixel) {
            const Complex pair = work[offsetOf({pixel.x + margin.x, pixel.z + margin.y, pixel.y / 2}, images)];
            sinograms[offsetOf({pixel.x, first + pixel.y, pixel.z}, shape)] =
                -std::log(glm::max(pixel.y % 2 == 0 ? pair.x : pair.y, 1e-6F));
        });
}

/// Sinograms as padded and weighted rows.
struct PaddedRows {
    const float* sinograms;
    glm::ivec3 shape;
    int length;
    bool padsWithEdge;
    /// As Filtering has it.
    glm::vec2 reach;
    const float* weights;
    /// Null unless only one side of the axis is seen twice.
    const float* offsetAxes;
    ConeWeights cone;

    /// Of a column that lies so far beyond the axis, towards the detector's far edge. With that of its mirror image it
    /// makes 1, and it falls smoothly to 0 at the near edge.
    [[nodiscard]] static VOXLOOM_HOST_DEVICE float overlapWeight(float beyond, float overlap) {
        const float ramp = glm::clamp(overlap, 1e-3F, 48.0F);
        const float share = glm::clamp((std::fabs(beyond) - overlap + ramp) / ramp, 0.0F, 1.0F);
        return 0.5F + std::copysign(0.5F, beyond) * share * share * (3 - 2 * share);
    }

    /// Zero for a view or a row that there is not.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float at(int place, int view, int row) const {
        const int column = place - marginOf(length, shape.x);
        const int nearest = glm::clamp(column, 0, shape.x - 1);
        if (view >= shape.y || row >= shape.z || (column != nearest && !padsWithEdge)) {
            return 0;
        }
        float weight = weights[view] * (cone.beam.nearness > 0 ? cone.at(nearest, view, row) : 1);
        if (column != nearest) {
            const float middle = static_cast<float>(shape.x - 1) / 2;
            const float end = column < 0 ? reach.x : reach.y;
            const float here = (static_cast<float>(column) - middle) / end;
            weight *= std::sqrt(glm::max(1 - here * here, 0.0F) / (1 - middle / end * middle / end));
        }
        if (offsetAxes != nullptr) {
            const auto last = static_cast<float>(shape.x - 1);
            const float axis = offsetAxes[view];
            weight *= overlapWeight((static_cast<float>(column) - axis) * (2 * offsetAxes[0] < last ? 1.0F : -1.0F),
                                    glm::min(axis, last - axis));
        }
        return weight * sinograms[offsetOf({nearest, view, row}, shape)];
    }
};

/// Filters `count` sinograms from `first` on. `response` has the transform's scale in it.
template <class Processor>
void filterRows(Processor& processor, const PaddedRows& rows, int first, int count, const float* response,
                Complex* work, float* filtered) {
    const glm::ivec3 pairs(rows.length, (rows.shape.y + 1) / 2, count);
    Processor::voxels(
        pairs, VOXLOOM_KERNEL(glm::ivec3 place) {
            work[offsetOf(place, pairs)] = {rows.at(place.x, 2 * place.y, first + place.z),
                                            rows.at(place.x, 2 * place.y + 1, first + place.z)};
        });
    processor.transform(work, {pairs.x, 1}, pairs.y * pairs.z, false);
    Processor::voxels(
        pairs, VOXLOOM_KERNEL(glm::ivec3 frequency) { work[offsetOf(frequency, pairs)] *= response[frequency.x]; });
    processor.transform(work, {pairs.x, 1}, pairs.y * pairs.z, true);
    const glm::ivec3 shape(rows.length, rows.shape.y, count);
    Processor::voxels(
        pairs, VOXLOOM_KERNEL(glm::ivec3 place) {
            const Complex pair = work[offsetOf(place, pairs)];
            filtered[offsetOf({place.x, 2 * place.y, place.z}, shape)] = pair.x;
            if (2 * place.y + 1 < shape.y) {
                filtered[offsetOf({place.x, 2 * place.y + 1, place.z}, shape)] = pair.y;
            }
        });
}

} // namespace voxloom::reconstruct
