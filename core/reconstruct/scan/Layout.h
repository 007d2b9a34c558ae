#pragma once

#include "core/base/Progress.h"
#include "core/io/projections/ProjectionFile.h"
#include "core/reconstruct/scan/Slab.h"

// Which of a scan's pages and rows to read.
namespace voxloom::reconstruct {

/// Some rows of all frames as they are stored, with a flat of one and a dark of zero.
[[nodiscard]] Slab rawSlabOf(const Path& path, const io::Pages& pages, io::Stack::Run rows,
                             const Progress& progress = ignoreProgress);

/// Whether the pages of a plain stack are sinograms. They are what `pages` takes them for, unless only the other way
/// gives `angles` frames, or shows a sample that turns. `angles` is zero if it is not known.
[[nodiscard]] bool holdsSinograms(const Path& path, const io::Pages& pages, std::size_t angles);

/// A few frames, in rows that are spread over the whole detector.
struct Overview {
    Overview(const Path& path, const io::Pages& projections);

    /// Gives the slab its rows of a flat and a dark of the whole detector, or where those are empty these values.
    void addFields(std::span<const float> flat, std::span<const float> dark, glm::vec2 otherwise);
    /// The row nearest to the middle that has much of the sample's contrast.
    [[nodiscard]] int rowWithSample() const;

    /// The detector's, for each of the slab's.
    std::vector<int> rows;
    Slab slab;
};

} // namespace voxloom::reconstruct
