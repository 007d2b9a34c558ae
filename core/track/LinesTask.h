#pragma once

#include "core/pipeline/Job.h"
#include "core/track/Stages.h"

namespace voxloom::track {

[[nodiscard]] Stages stagesOf(Job& job);

/// What tracked and loaded lines have in common: their store, their filtering and their colours.
class LinesTask : public Task {
protected:
    /// Made at the first call.
    [[nodiscard]] LineStore& store(Job& job);
    [[nodiscard]] static std::vector<Roi> regionsOf(Job& job);
    /// Takes the next piece of lines from a file into the store, and returns whether more are left. Within a step.
    bool load(Job& job, const Streamlines& lines);
    /// Selects the lines, and puts them in the result. It returns whether there was anything to do. Within a step.
    bool filter(Job& job, const std::vector<Roi>& regions, Range lengths);
    /// A faulty map costs the lines only their colour.
    void chooseMap(Job& job);
    [[nodiscard]] std::vector<std::uint64_t> selectedLines(Job& job);

private:
    std::optional<LineStore> store_;
    std::optional<RoiSet> roiSet_;
    std::vector<Roi> regions_;
    Range lengths_;
};

} // namespace voxloom::track
