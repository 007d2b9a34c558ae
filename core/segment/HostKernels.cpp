// The steps that the CPU does a row at a time, for the vectoriser and the caches.

#include "core/compute/HostRunner.h"
#include "core/segment/KernelsOn.h"

namespace voxloom::segment {
namespace {

void addRing(float* __restrict sums, float weight, const float* centres, const float* before, const float* after,
             int length) {
    for (int x = 0; x < length; ++x) {
        sums[x] += blurTerm(weight, centres[x], before[x], after[x]);
    }
}

void takeHigher(float* __restrict highest, Index* __restrict links, const float* heights, Index first, int length) {
    for (int x = 0; x < length; ++x) {
        const float height = heights[x];
        const float earlier = highest[x];
        const Index higher = height > earlier ? ~0U : 0U;
        links[x] = ((first + x) & higher) | (links[x] & ~higher);
        highest[x] = height > earlier ? height : earlier;
    }
}

/// The heights of the three slices around one, with a border of background.
class Slab {
public:
    Slab(const Relief& relief, int z)
        : relief_(&relief), pitch_(relief.shape().x + 2), area_(pitch_ * (relief.shape().y + 2)), heights_(3 * area_) {
        load(z - 1);
        load(z);
    }

    void load(int z) {
        const glm::ivec3 shape = relief_->shape();
        std::fill_n(row({0, -1, z}) - 1, area_, -infinity);
        for (int y = 0; y < shape.y && z >= 0 && z < shape.z; ++y) {
            float* heights = row({0, y, z});
            for (int x = 0; x < shape.x; ++x) {
                heights[x] = relief_->height({x, y, z});
            }
        }
    }
    float* row(glm::ivec3 first) { return &heights_[(first.z + 3) % 3 * area_ + (first.y + 1) * pitch_ + first.x + 1]; }

private:
    const Relief* relief_;
    std::size_t pitch_;
    std::size_t area_;
    std::vector<float> heights_;
};

void ascendRow(const FloodView& flood, Slab& slab, glm::ivec3 first, std::vector<float>& highest) {
    const glm::ivec3 shape = flood.relief.shape();
    const Index start = indexOf(first, shape);
    Index* links = flood.links + start;
    const float* own = slab.row(first);
    highest.assign(own, own + shape.x);
    std::iota(links, links + shape.x, start);
    for (int place = 0; place < 27; ++place) {
        const glm::ivec3 step(place % 3 - 1, place / 3 % 3 - 1, place / 9 - 1);
        if (place != 13 && isWithinReach(step.x, step.y, step.z, flood.relief.reach)) {
            takeHigher(highest.data(), links, slab.row(first + step), indexOf(first + step, shape), shape.x);
        }
    }
    std::fill_n(flood.flat.words + flood.flat.wordOf(first), flood.flat.wordsInRow(), 0U);
    for (glm::ivec3 voxel = first; voxel.x < shape.x; ++voxel.x) {
        if (own[voxel.x] == -infinity) {
            links[voxel.x] = noIndex;
        } else if (flood.pinned.exists() && flood.pinned.has(voxel)) {
            links[voxel.x] = start + voxel.x;
        } else if (links[voxel.x] == start + voxel.x) {
            flood.flat.words[flood.flat.wordOf(voxel)] |= BitGrid::bitOf(voxel);
        }
    }
    std::copy_n(flood.flat.words + flood.flat.wordOf(first), flood.flat.wordsInRow(),
                flood.tied.words + flood.tied.wordOf(first));
}

struct Runner : HostRunner {
    static constexpr int stepsAhead = 1;
    static constexpr Index leastThreads = 1;
    static constexpr int waveLanes = 1;
    static constexpr int longestWay = 1;

    static void blur(const ImageView& input, int axis, std::span<const float> weights, float* output) {
        const glm::ivec3 shape = input.shape;
        const int radius = static_cast<int>(weights.size()) - 1;
        rows(shape, [&](glm::ivec3 first) {
            const float* centres = input.voxels + offsetOf(first, shape);
            thread_local std::vector<float> padded;
            if (axis == 0) {
                padded.assign(radius, centres[0]);
                padded.insert(padded.end(), centres, centres + shape.x);
                padded.insert(padded.end(), radius, centres[shape.x - 1]);
            }
            const auto shifted = [&](int steps) {
                glm::ivec3 voxel = first;
                voxel[axis] = std::clamp(voxel[axis] + steps, 0, shape[axis] - 1);
                return axis == 0 ? &padded[radius + steps] : input.voxels + offsetOf(voxel, shape);
            };
            float* sums = output + offsetOf(first, shape);
            std::transform(centres, centres + shape.x, sums,
                           [weight = weights[0]](float centre) { return weight * centre; });
            for (int ring = 1; ring <= radius; ++ring) {
                addRing(sums, weights[ring], centres, shifted(-ring), shifted(ring), shape.x);
            }
        });
    }

    /// A cache line's worth of lines is copied together, as their strides defeat the caches.
    template <class Work>
    static void lines(glm::ivec3 shape, int axis, const float* input, float* output, const Work& work) {
        constexpr std::size_t together = 16;
        const std::size_t length = shape[axis];
        const std::size_t stride = axis == 1 ? shape.x : static_cast<std::size_t>(shape.x) * shape.y;
        const std::size_t bundles = (stride + together - 1) / together;
        parallelFor(bundles * (axis == 1 ? shape.z : 1), [&](std::size_t begin, std::size_t end) {
            std::vector<float> from(together * length);
            std::vector<float> to(together * length);
            for (std::size_t bundle = begin; bundle < end; ++bundle) {
                const std::size_t first = bundle / bundles * stride * length + bundle % bundles * together;
                const std::size_t width = std::min(together, stride - bundle % bundles * together);
                for (std::size_t place = 0; place < length; ++place) {
                    std::copy_n(input + first + place * stride, width, &from[place * together]);
                }
                for (std::size_t line = 0; line < width; ++line) {
                    work(&from[line], &to[line], together, static_cast<int>(length));
                }
                for (std::size_t place = 0; place < length; ++place) {
                    std::copy_n(&to[place * together], width, output + first + place * stride);
                }
            }
        });
    }

    static void ascend(const FloodView& flood) {
        constexpr int slicesTogether = 16;
        const glm::ivec3 shape = flood.relief.shape();
        parallelFor((shape.z - 1) / slicesTogether + 1, [&](std::size_t begin, std::size_t end) {
            const int first = static_cast<int>(begin) * slicesTogether;
            Slab slab(flood.relief, first);
            std::vector<float> highest;
            for (int z = first; z < std::min(static_cast<int>(end) * slicesTogether, shape.z); ++z) {
                slab.load(z + 1);
                for (int y = 0; y < shape.y; ++y) {
                    ascendRow(flood, slab, {0, y, z}, highest);
                }
            }
        });
    }
};

} // namespace

std::shared_ptr<Kernels> makeHostKernels() {
    return std::make_shared<KernelsOn<Runner>>(makeHostDevice(), Runner{});
}

} // namespace voxloom::segment
