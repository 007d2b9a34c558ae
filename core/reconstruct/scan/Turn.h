#pragma once

#include "core/reconstruct/scan/Projections.h"

namespace voxloom::reconstruct {

/// The turn that frames in even steps make.
struct Turn {
    /// 180 or 360.
    int degrees = 0;
    /// As many as the frames; or one less, where the last repeats the first.
    int steps = 0;
    /// False for a sample that looks the same from all sides, which suits any turn.
    bool moves = true;
};

/// Nothing unless the frames clearly show a half turn or a full one. `shifts` is what each adds to the centre.
[[nodiscard]] std::optional<Turn> turnOf(const Slab& slab, std::span<const double> shifts = {});

} // namespace voxloom::reconstruct
