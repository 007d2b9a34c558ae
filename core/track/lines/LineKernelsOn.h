#pragma once

#include "core/track/lines/LineKernels.h"

namespace voxloom::track {

template <class Runner>
class LineKernelsOn : public LineKernels {
public:
    void listVisits(const FixelView& view, const LinesView& lines, std::uint32_t* offsets, Visit* visits) override {
        Runner::each(
            lines.count, VOXLOOM_KERNEL(std::uint32_t line) {
                const std::uint32_t count =
                    VisitLister(view, visits != nullptr ? visits + offsets[line] : nullptr)
                        .list(lines.points + lines.offsets[line], lines.offsets[line + 1] - lines.offsets[line]);
                if (visits == nullptr) {
                    offsets[line] = count;
                }
            });
    }
    void addLines(const WeightFit& fit, const VisitsView& lines) override {
        Runner::each(lines.lines, VOXLOOM_KERNEL(std::uint32_t line) { fit.addLine(lines, line); });
    }
    void noteLengths(const WeightFit& fit) override {
        Runner::each(fit.view.records * fixelsInVoxel, VOXLOOM_KERNEL(std::uint32_t fixel) { fit.noteLength(fixel); });
    }
    void updateFixels(const WeightFit& fit) override {
        Runner::each(fit.view.records * fixelsInVoxel, VOXLOOM_KERNEL(std::uint32_t fixel) { fit.update(fixel); });
    }
    void exponentiate(const float* coefficients, std::size_t count, float* weights) override {
        Runner::each(count, VOXLOOM_KERNEL(std::uint32_t line) { weights[line] = std::exp(coefficients[line]); });
    }
    void findEnds(const Connecting& job, const LinesView& lines, LineEnds* ends) override {
        Runner::each(lines.count, VOXLOOM_KERNEL(std::uint32_t line) { ends[line] = job.endsOf(lines, line); });
    }
    void addToEdges(const LineEnds* ends, const float* weights, std::size_t count, EdgeSums* edges) override {
        Runner::each(
            count, VOXLOOM_KERNEL(std::uint32_t line) {
                addToEdge(ends[line], weights != nullptr ? weights[line] : 1, edges);
            });
    }
    void clear(std::uint64_t* words, std::size_t count) override { Runner::fill(words, count, std::uint64_t{0}); }
};

} // namespace voxloom::track
