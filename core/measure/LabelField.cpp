#include "core/measure/LabelField.h"

#include "core/base/Text.h"
#include "core/compute/HostRunner.h"
#include "core/compute/Parallel.h"
#include "core/segment/maths/Hues.h"

#include <mutex>
#include <set>
#include <utility>

namespace voxloom::measure {
namespace {

/// Calls `visit(first, end, label)` for each stretch of one value.
template <class Visit>
void forStretches(const Volume& image, int frame, std::size_t begin, std::size_t end, const Path& name,
                  const Visit& visit) {
    withType(image.type, [&]<class T>(T) {
        const auto stored = image.stored<T>().subspan(frame * image.grid.voxelCount());
        for (std::size_t first = begin, next = begin; first < end; first = next) {
            for (++next; next < end && stored[next] == stored[first]; ++next) {
            }
            const double value = image.at(first, frame);
            if (std::is_integral_v<T> && image.slope == 1 && image.intercept == 0) {
                visit(first, next, static_cast<std::uint64_t>(stored[first]));
            } else if (std::isnan(value)) {
                visit(first, next, 0);
            } else if (std::abs(value) < 9e18 && std::abs(value - std::round(value)) <= 0.01) {
                visit(first, next, static_cast<std::uint64_t>(std::llround(value)));
            } else {
                throw InputError(name, "has the value " + numberText(value, 6) +
                                           ", but labels are whole numbers. Segment it first.");
            }
        }
    });
}

void include(LabelField::Entry& entry, const Run& run) {
    entry.voxels += run.length;
    entry.low = glm::min(entry.low, run.first);
    entry.high = glm::max(entry.high, run.first + glm::ivec3(run.length - 1, 0, 0));
}

} // namespace

LabelField::LabelField(const Volume& image, int frame, const Path& name)
    : grid(image.grid), entries_(1), voxels_(grid.voxelCount()), changed_{0, 0, {0, 0, 0}, grid.shape - 1} {
    // With the sign bit flipped, signed labels sort as unsigned ones do.
    const std::uint64_t sign = image.type == DataType::UInt64 ? 0 : std::uint64_t{1} << 63U;
    std::set<std::uint64_t> found;
    std::mutex mutex;
    parallelFor(voxels_.size(), [&](std::size_t begin, std::size_t end) {
        std::set<std::uint64_t> own;
        forStretches(image, frame, begin, end, name,
                     [&](std::size_t, std::size_t, std::uint64_t label) { own.insert(label ^ sign); });
        const std::scoped_lock lock(mutex);
        found.merge(own);
    });
    found.erase(sign);
    const std::vector keys(found.begin(), found.end());
    std::ranges::transform(keys, std::back_inserter(entries_), [&](std::uint64_t key) { return Entry{key ^ sign}; });
    parallelFor(voxels_.size(), [&](std::size_t begin, std::size_t end) {
        forStretches(image, frame, begin, end, name, [&](std::size_t first, std::size_t next, std::uint64_t label) {
            if (label != 0) {
                std::fill_n(&voxels_[first], next - first,
                            static_cast<Index>(std::ranges::upper_bound(keys, label ^ sign) - keys.begin()));
            }
        });
    });
    const auto all = runs();
    for (std::size_t index = 1; index < all.size(); ++index) {
        std::ranges::for_each(all[index], [&](const Run& run) { include(entries_[index], run); });
    }
}

std::vector<std::vector<Run>> LabelField::runs() const {
    std::vector<std::vector<std::pair<Index, Run>>> bySlice(grid.shape.z);
    parallelFor(bySlice.size(), [&](std::size_t begin, std::size_t end) {
        for (std::size_t row = begin * grid.shape.y; row < end * grid.shape.y; ++row) {
            const Index* own = &voxels_[row * grid.shape.x];
            for (int first = 0, next = 0; first < grid.shape.x; first = next) {
                for (++next; next < grid.shape.x && own[next] == own[first]; ++next) {
                }
                if (own[first] != 0) {
                    bySlice[row / grid.shape.y].emplace_back(
                        own[first], Run{{first, row % grid.shape.y, row / grid.shape.y}, next - first});
                }
            }
        }
    });
    std::vector<std::vector<Run>> result(entries_.size());
    for (auto& slice : bySlice) {
        for (const auto& [index, run] : std::exchange(slice, {})) {
            result[index].push_back(run);
        }
    }
    return result;
}

std::vector<std::uint32_t> LabelField::colours() const {
    using segment::Tint;
    const LabelView labels{const_cast<Index*>(voxels_.data()), 0, grid.shape}; // NOLINT(*-const-cast): it is only read.
    std::vector<Tint> tints(entries_.size());
    std::vector<segment::Contact> contacts(6 * entries_.size());
    HostRunner run;
    HostRunner::each(entries_.size(), [&](Index entry) {
        tints[entry] = Tint::of(static_cast<Index>(entries_[entry].label));
        for (int way = 0; way < 6 && entry > 0; ++way) {
            const glm::ivec3 middle = entries_[entry].low + (entries_[entry].high - entries_[entry].low) / 2;
            contacts[std::size_t{6} * entry + way] = {entry, segment::labelBeside(labels, middle, entry, way)};
        }
    });
    segment::spreadHues(run, tints.data(), tints.size(), countingTo(tints.size()).data(), contacts);
    std::vector<std::uint32_t> result(tints.size());
    std::ranges::transform(tints, result.begin(), &Tint::colour);
    return result;
}

Index LabelField::add() {
    const std::uint64_t last = entries_.back().label;
    entries_.push_back({static_cast<std::int64_t>(last) < 0 ? 1 : last + 1});
    return static_cast<Index>(entries_.size() - 1);
}

void LabelField::put(glm::ivec3 voxel, Index index) {
    --entries_[std::exchange(voxels_[grid.indexOf(voxel)], index)].voxels;
    include(entries_[index], {voxel, 1});
    include(changed_, {voxel, 1});
}

void LabelField::set(glm::ivec3 voxel, Index index) {
    const Index earlier = at(voxel);
    if (earlier == index || !grid.contains(voxel)) {
        return;
    }
    if (changes_.size() > marked_ && changes_.back().earlier == earlier &&
        changes_.back().run.first + glm::ivec3(changes_.back().run.length, 0, 0) == voxel) {
        ++changes_.back().run.length;
    } else {
        changes_.push_back({{voxel, 1}, earlier});
    }
    put(voxel, index);
}

LabelField::Mark LabelField::mark() {
    return {marked_ = changes_.size(), entries_.size()};
}

void LabelField::revert(Mark mark) {
    for (; changes_.size() > mark.changes; changes_.pop_back()) {
        const auto& [run, earlier] = changes_.back();
        for (int step = 0; step < run.length; ++step) {
            put(run.first + glm::ivec3(step, 0, 0), earlier);
        }
    }
    marked_ = mark.changes;
    entries_.resize(mark.entries);
}

Block LabelField::takeChanged() {
    const Entry changed = std::exchange(changed_, {});
    return changed.high.x < 0 ? Block{} : Block{changed.low, changed.high - changed.low + 1};
}

} // namespace voxloom::measure
