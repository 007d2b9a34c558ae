#pragma once

#include "core/base/NonCopyable.h"
#include "core/track/maths/Connecting.h"
#include "core/track/maths/Weighing.h"

#include <memory>

namespace voxloom::track {

/// The loops over finished lines on one kind of device. Every pointer leads to that device's memory.
class LineKernels : public NonCopyable {
public:
    /// Without room for the visits, it writes each line's count of them in place of its offset.
    virtual void listVisits(const FixelView& view, const LinesView& lines, std::uint32_t* offsets, Visit* visits) = 0;
    /// The steps of WeightFit, for all lines or fixels.
    virtual void addLines(const WeightFit& fit, const VisitsView& lines) = 0;
    virtual void noteLengths(const WeightFit& fit) = 0;
    virtual void updateFixels(const WeightFit& fit) = 0;
    virtual void exponentiate(const float* coefficients, std::size_t count, float* weights) = 0;

    virtual void findEnds(const Connecting& job, const LinesView& lines, LineEnds* ends) = 0;
    /// `weights` may be null.
    virtual void addToEdges(const LineEnds* ends, const float* weights, std::size_t count, EdgeSums* edges) = 0;
    virtual void clear(std::uint64_t* words, std::size_t count) = 0;
};

[[nodiscard]] std::shared_ptr<LineKernels> makeHostLineKernels();

} // namespace voxloom::track
