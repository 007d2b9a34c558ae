#pragma once

#include "core/segment/Kernels.h"

// From an image to a relief and its mask. Sums have one order on every device.

namespace voxloom::segment {

/// One ring of a blur. A value that is not finite counts as the centre's, and so does not spread.
VOXLOOM_HOST_DEVICE float blurTerm(float weight, float centre, float before, float after) {
    return weight * ((isFinite(before) ? before : centre) + (isFinite(after) ? after : centre));
}

/// Central differences, or one-sided ones beside the edge and the background.
VOXLOOM_HOST_DEVICE float gradientAt(const ImageView& image, glm::ivec3 voxel, glm::vec3 spacing) {
    const float centre = image.value(voxel);
    glm::vec3 slopes(0);
    VOXLOOM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
        float rise = 0;
        float steps = 0;
        for (int side = -1; side <= 1; side += 2) {
            glm::ivec3 beside = voxel;
            beside[axis] += side;
            const float value = isVoxelOf(beside, image.shape) ? image.value(beside) : infinity;
            rise += static_cast<float>(side) * (isFinite(value) ? value : centre);
            steps += isFinite(value) ? 1 : 0;
        }
        slopes[axis] = steps > 0 ? std::abs(rise / (steps * spacing[axis])) : 0;
    }
    // A power of two keeps the squares within a float's range.
    const float steepest = glm::max(slopes.x, glm::max(slopes.y, slopes.z));
    const float scale = steepest > 0x1p40F ? 0x1p80F : (steepest < 0x1p-40F ? 0x1p-80F : 1);
    slopes *= 1 / scale;
    return isFinite(centre) ? scale * std::sqrt(slopes.x * slopes.x + slopes.y * slopes.y + slopes.z * slopes.z)
                            : centre;
}

/// The steps along x to the nearest voxel whose bit is clear; infinity if the row has none.
VOXLOOM_HOST_DEVICE float stepsToOutside(BitGrid inside, glm::ivec3 voxel) {
    const std::uint32_t* row = inside.words + inside.wordOf({0, voxel.y, voxel.z});
    const std::uint32_t own = BitGrid::bitOf(voxel);
    float steps = infinity;
    std::uint32_t wanted = own | (own - 1);
    for (int word = voxel.x >> 5; word >= 0; --word, wanted = ~0U) {
        if (const std::uint32_t clear = ~row[word] & wanted; clear != 0) {
            steps = static_cast<float>(voxel.x - 32 * word - highestBit(clear));
            break;
        }
    }
    wanted = ~(own - 1);
    for (int word = voxel.x >> 5; 32 * word < inside.shape.x; ++word, wanted = ~0U) {
        if (const std::uint32_t clear = ~row[word] & wanted; clear != 0) {
            const int x = 32 * word + lowestBit(clear);
            return x < inside.shape.x ? glm::min(steps, static_cast<float>(x - voxel.x)) : steps;
        }
    }
    return steps;
}

/// Extends squared distances along one line of at most 65,535 voxels, by the lower envelope of Meijster, Roerdink and
/// Hesselink (2000). The envelope's parabolas are stacked in the part of the output that is not yet written.
struct Envelope {
    /// The square of the step between voxels.
    float weight;

    VOXLOOM_HOST_DEVICE void operator()(const float* input, float* output, std::size_t stride, int length) const {
        int top = -1;
        int apex = 0;
        int start = 0;
        double base = 0;
        const auto heightAt = [&](int place) {
            return base + weight * (static_cast<double>(place - apex) * (place - apex));
        };
        const auto pop = [&] {
            if (--top >= 0) {
                const std::uint32_t packed = bitsOf(output[top * stride]);
                apex = static_cast<int>(packed >> 16U);
                start = static_cast<int>(packed & 0xFFFFU);
                base = input[apex * stride];
            }
        };
        for (int place = 0; place < length; ++place) {
            const double own = input[place * stride];
            if (!isFinite(input[place * stride])) {
                continue;
            }
            while (top >= 0 &&
                   heightAt(start) > own + weight * (static_cast<double>(place - start) * (place - start))) {
                pop();
            }
            const double from =
                top < 0
                    ? 0
                    : glm::max(
                          1 + std::floor((own - base + weight * (static_cast<double>(place - apex) * (place + apex))) /
                                         (2.0 * weight * (place - apex))),
                          start + 1.0);
            if (from < length) {
                apex = place;
                start = static_cast<int>(from);
                base = own;
                output[++top * stride] = floatWithBits(static_cast<std::uint32_t>(apex) << 16U | start);
            }
        }
        for (int place = length - 1; place >= 0; --place) {
            output[place * stride] = top < 0 ? infinity : static_cast<float>(heightAt(place));
            if (top >= 0 && place == start) {
                pop();
            }
        }
    }
};

template <class Runner>
void findGradient(Runner& run, ImageView input, glm::vec3 spacing, float* output) {
    run.voxels(
        input.shape,
        VOXLOOM_KERNEL(glm::ivec3 voxel) { output[offsetOf(voxel, input.shape)] = gradientAt(input, voxel, spacing); });
}

template <class Runner>
void findDistance(Runner& run, BitGrid inside, glm::vec3 spacing, float* output, float* scratch) {
    // In steps along x, so that equal distances among cubic voxels are equal floats.
    const glm::ivec3 shape = inside.shape;
    run.voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            const float steps = stepsToOutside(inside, voxel);
            output[offsetOf(voxel, shape)] = steps * steps;
        });
    const glm::vec3 ratios = spacing / spacing.x;
    run.lines(shape, 1, output, scratch, Envelope{ratios.y * ratios.y});
    run.lines(shape, 2, scratch, output, Envelope{ratios.z * ratios.z});
    // With no background at all, every voxel is as far from it as can be.
    const float farthest = glm::length(glm::vec3(shape) * spacing);
    run.voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            float& place = output[offsetOf(voxel, shape)];
            place = glm::min(std::sqrt(place) * spacing.x, farthest);
        });
}

VOXLOOM_HOST_DEVICE void include(Moments& total, const Moments& part) {
    total = {total.count + part.count, total.sum + part.sum, total.squares + part.squares,
             glm::min(total.min, part.min), glm::max(total.max, part.max)};
}

template <class Runner>
Moments findMoments(Runner& run, Device& device, ImageView input, BitGrid mask) {
    const glm::ivec3 shape = input.shape;
    DeviceArray<Moments> rows(device);
    DeviceArray<Moments> slices(device);
    Moments* ofRow = rows.resize(static_cast<std::size_t>(shape.y) * shape.z);
    Moments* ofSlice = slices.resize(shape.z);
    run.rows(
        shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            Moments total;
            for (; voxel.x < shape.x; ++voxel.x) {
                if (const float value = input.value(voxel); isFinite(value) && (!mask.exists() || mask.has(voxel))) {
                    include(total, {1, value, static_cast<double>(value) * value, value, value});
                }
            }
            ofRow[static_cast<std::size_t>(voxel.z) * shape.y + voxel.y] = total;
        });
    run.each(
        shape.z, VOXLOOM_KERNEL(Index slice) {
            Moments total;
            for (int row = 0; row < shape.y; ++row) {
                include(total, ofRow[static_cast<std::size_t>(slice) * shape.y + row]);
            }
            ofSlice[slice] = total;
        });
    Moments total;
    for (const auto& part : slices.toHost()) {
        include(total, part);
    }
    return total;
}

template <class Runner>
std::vector<double> findHistogram(Runner& run, Device& device, ImageView input, BitGrid mask, double low,
                                  double binsPerUnit, int bins) {
    // Rows count into different copies, so that few threads meet at one counter.
    const Index copies = std::max((1U << 18U) / bins, 1U);
    DeviceArray<Index> partial(device);
    DeviceArray<Index> whole(device);
    Index* counts = run.fill(partial.resize(std::size_t{copies} * bins), std::size_t{copies} * bins, 0U);
    Index* totals = whole.resize(bins);
    run.voxels(
        input.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            if (const float value = input.value(voxel); isFinite(value) && (!mask.exists() || mask.has(voxel))) {
                const int bin = glm::clamp(static_cast<int>((value - low) * binsPerUnit), 0, bins - 1);
                shared::add(counts[(static_cast<Index>(voxel.z) * 61 + voxel.y) % copies * bins + bin], 1U);
            }
        });
    run.each(
        bins, VOXLOOM_KERNEL(Index bin) {
            Index total = 0;
            for (Index copy = 0; copy < copies; ++copy) {
                total += counts[copy * bins + bin];
            }
            totals[bin] = total;
        });
    const auto result = whole.toHost();
    return {result.begin(), result.end()};
}

template <class Runner>
void applyThreshold(Runner& run, ImageView input, float low, float high, BitGrid mask, BitGrid inside) {
    run.bits(
        inside, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            const float value = input.value(voxel);
            return isFinite(value) && value >= low && value <= high && (!mask.exists() || mask.has(voxel));
        });
}

template <class Runner>
void confineBits(Runner& run, BitGrid mask, Block block, BitGrid inside) {
    run.bits(
        inside,
        VOXLOOM_KERNEL(glm::ivec3 voxel) { return block.contains(voxel) && (!mask.exists() || mask.has(voxel)); });
}

template <class Runner>
bool limitValues(Runner& run, Device& device, float* values, glm::ivec3 shape, Block block, float most) {
    DeviceArray<Index> flag(device);
    Index* isReached = run.fill(flag.resize(1), 1, 0U);
    run.voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            if (float& value = values[offsetOf(voxel, shape)]; value > most) {
                value = most;
                if (block.contains(voxel)) {
                    shared::store(*isReached, 1U);
                }
            }
        });
    return flag.toHost(0) != 0;
}

} // namespace voxloom::segment
