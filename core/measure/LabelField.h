#pragma once

#include "core/base/Error.h"
#include "core/compute/Canvas.h"

#include <optional>

namespace voxloom::measure {

/// The place of a label among a field's. Zero is the background's.
using Index = std::uint32_t;

/// Voxels that follow one another in a row.
struct Run {
    glm::ivec3 first{0};
    int length = 0;
};

/// A label image on the host, whose changes can be taken back.
class LabelField {
public:
    struct Entry {
        /// A negative one is its two's complement.
        std::uint64_t label = 0;
        std::uint64_t voxels = 0;
        /// Around every voxel that it has had.
        glm::ivec3 low{std::numeric_limits<int>::max()};
        glm::ivec3 high{-1};
    };

    /// Throws InputError, with `name`, for a value that is not a whole number.
    LabelField(const Volume& image, int frame, const Path& name);

    Grid grid;

    /// By their labels, rising.
    [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
    [[nodiscard]] std::span<const Index> voxels() const { return voxels_; }
    /// Zero outside the grid.
    [[nodiscard]] Index at(glm::ivec3 voxel) const { return grid.contains(voxel) ? voxels_[grid.indexOf(voxel)] : 0; }
    /// For each entry, in the voxels' order. The background has none.
    [[nodiscard]] std::vector<std::vector<Run>> runs() const;

    /// For each entry, as a BasinLook has it, and unlike its neighbours'.
    [[nodiscard]] std::vector<std::uint32_t> colours() const;

    /// With the next label, and no voxel.
    Index add();
    void set(glm::ivec3 voxel, Index index);

    struct Mark {
        std::size_t changes = 0;
        std::size_t entries = 0;
    };
    /// The state as it is now, for `revert`.
    [[nodiscard]] Mark mark();
    void revert(Mark mark);
    /// Around the voxels that have changed since the last call; at first, all.
    [[nodiscard]] Block takeChanged();

private:
    struct Change {
        Run run;
        Index earlier = 0;
    };

    void put(glm::ivec3 voxel, Index index);

    std::vector<Entry> entries_;
    std::vector<Index, ZeroAllocator<Index>> voxels_;
    std::vector<Change> changes_;
    /// Those before it are part of a marked state, and so must not grow.
    std::size_t marked_ = 0;
    Entry changed_;
};

} // namespace voxloom::measure
