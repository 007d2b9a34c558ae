#include "core/compute/HostRunner.h"
#include "core/trace/Kernels.h"
#include "core/trace/maths/Probes.h"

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

class HostKernels : public Kernels {
public:
    std::vector<Cell> cellStatistics(const ImageView& image) override {
        std::vector<Cell> cells(Grid{cellsOf(image.shape)}.voxelCount());
        HostRunner::each(cells.size(), [&](std::uint32_t cell) { cells[cell] = measureCell(image, cell); });
        return cells;
    }

    void run(const Field& field, std::span<const TracerJob> jobs, int count, Step* steps) override {
        parallelFor(jobs.size(), [&](std::size_t begin, std::size_t end) {
            for (std::size_t job = begin; job < end; ++job) {
                runTracerJob(SoloThreadBlock{}, field, jobs[job], count, &steps[job * count]);
            }
        });
    }

    std::vector<Pose> sections(const Field& field, std::span<const Pose> poses) override {
        return sectionsOn<HostRunner>(*device_, field, poses);
    }
    std::vector<float> valuesAt(const Field& field, std::span<const glm::vec3> places) override {
        return valuesOn<HostRunner>(*device_, field, places);
    }
    std::vector<Ball> balls(const Field& field, std::span<const Ball> starts) override {
        return ballsOn<HostRunner>(*device_, field, starts);
    }
    std::vector<std::uint8_t> voxelsOf(const Field& field, std::span<const CellLevel> cells) override {
        return cellVoxelsOn<HostRunner>(*device_, field, cells);
    }
    Patches patches(const Field& field, const Pose& pose) override {
        return patchesOn<HostRunner>(*device_, field, pose);
    }
    std::vector<glm::vec3> brightestWay(const Field& field, glm::vec3 from, glm::vec3 to) override {
        return brightestWayOn<HostRunner>(*device_, field, from, to);
    }

private:
    std::shared_ptr<Device> device_ = makeHostDevice();
};

} // namespace

std::shared_ptr<Kernels> makeHostKernels() {
    return std::make_shared<HostKernels>();
}

} // namespace voxloom::trace
