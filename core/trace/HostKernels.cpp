#include "core/compute/HostRunner.h"
#include "core/trace/KernelsOn.h"

namespace voxloom::trace {
namespace {

struct SoloThreadBlock {
    template <int Most, class CostOf>
    static Winner cheapest(int count, const CostOf& costOf) {
        Winner best{costOf(0, SoloTeam{}), 0};
        for (int candidate = 1; candidate < count; ++candidate) {
            if (const float cost = costOf(candidate, SoloTeam{}); cost < best.cost) {
                best = {cost, candidate};
            }
        }
        return best;
    }

    template <class Work>
    static void each(int count, const Work& work) {
        for (int item = 0; item < count; ++item) {
            work(item);
        }
    }

    template <class Work>
    static void once(const Work& work) {
        work(SoloTeam{});
    }
};

class HostKernels : public KernelsOn<HostRunner> {
public:
    HostKernels() : KernelsOn(makeHostDevice(), {}) {}

    void run(const Field& field, std::span<const TracerJob> jobs, int count, Step* steps) override {
        parallelFor(jobs.size(), [&](std::size_t begin, std::size_t end) {
            for (std::size_t job = begin; job < end; ++job) {
                runTracerJob(SoloThreadBlock{}, field, jobs[job], count, &steps[job * count]);
            }
        });
    }
};

} // namespace

std::shared_ptr<Kernels> makeHostKernels() {
    return std::make_shared<HostKernels>();
}

} // namespace voxloom::trace
