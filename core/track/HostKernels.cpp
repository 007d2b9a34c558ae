#include "core/compute/Parallel.h"
#include "core/track/Kernels.h"
#include "core/track/maths/Tracking.h"

namespace voxloom::track {
namespace {

/// A SoloTeam with its scratch memory.
class Worker {
public:
    explicit Worker(std::size_t bytes) : memory_(bytes / sizeof(Fod) + 1) {}
    [[nodiscard]] SoloTeam team() { return {memory_.front().terms.data()}; }

private:
    std::vector<Fod> memory_;
};

template <class Body>
void forEach(std::size_t count, std::size_t scratchBytes, const Body& body) {
    parallelFor(count, [&](std::size_t begin, std::size_t end) {
        Worker worker(scratchBytes);
        for (auto item = begin; item < end; ++item) {
            body(worker.team(), item);
        }
    });
}

class HostBatch : public Batch {
public:
    Tally follow(const TrackingJob& job, std::uint64_t firstSeed, std::uint32_t seeds,
                 std::uint64_t linesWanted) override {
        seeds_.resize(seeds);
        withStepper(job.algorithm, [&]<class Stepper>(Stepper) {
            parallelFor(seeds, [&](std::size_t begin, std::size_t end) {
                Worker worker(startScratchFloats<Stepper>(job) * sizeof(float));
                std::vector<glm::vec3> room(job.mostPoints);
                for (auto seed = begin; seed < end; ++seed) {
                    followSeed<Stepper>(worker.team(), job, firstSeed + seed, room, seeds_[seed]);
                }
            });
        });
        Tally tally;
        for (auto& seed : seeds_) {
            std::size_t used = 0;
            while (used < seed.outcomes.size() && tally.kept() < linesWanted) {
                tally.add(seed.outcomes[used++]);
            }
            seed.outcomes.resize(used);
            tally.seeds += used > 0 ? 1 : 0;
        }
        return tally;
    }

    void pack(const LinesView& lines, std::uint64_t pointCount) override {
        auto line = lines.count;
        lines.offsets[line] = pointCount;
        for (const auto& seed : seeds_) {
            const glm::vec3* source = seed.points.data();
            for (const auto& outcome : seed.outcomes) {
                if (outcome.fate == Fate::Kept) {
                    std::copy_n(source, outcome.count, lines.points + pointCount);
                    source += outcome.count;
                    pointCount += outcome.count;
                    lines.seeds[line] = outcome.count - outcome.forwardCount;
                    lines.offsets[++line] = pointCount;
                }
            }
        }
    }

private:
    struct SeedResult {
        std::vector<Outcome> outcomes;
        /// Of the kept lines, one after another.
        std::vector<glm::vec3> points;
    };

    template <class Stepper>
    static void followSeed(const SoloTeam& team, const TrackingJob& job, std::uint64_t seed,
                           std::vector<glm::vec3>& room, SeedResult& result) {
        result = {};
        const Starts starts = findStarts<Stepper>(team, job, seed);
        if (starts.count == 0) {
            result.outcomes.push_back({.fate = starts.fate});
            return;
        }
        const auto peaks = reinterpret_cast<const PeakSearch*>(team.scratch)->peaks;
        for (int peak = 0; peak < starts.count; ++peak) {
            const Start start{starts.position, peaks.at(peak).direction, seed, static_cast<std::uint32_t>(peak)};
            Walker<Stepper> walker;
            walker.begin(team, job, start, room.data());
            while (!walker.advance(team, job)) {
            }
            const Outcome& outcome = result.outcomes.emplace_back(walker.outcome());
            if (outcome.fate == Fate::Kept) {
                result.points.reserve(result.points.size() + outcome.count);
                for (std::uint32_t point = 0; point < outcome.count; ++point) {
                    result.points.push_back(room[outcome.placeOf(point)]);
                }
            }
        }
    }

    std::vector<SeedResult> seeds_;
};

class HostKernels : public Kernels {
public:
    void fitTensors(const TensorFit& fit, const float* signal, std::size_t voxels, Tensor* tensors) override {
        forEach(voxels, 0, [&](const SoloTeam& team, std::size_t voxel) {
            tensors[voxel] = fitTensor(team, fit, signal + voxel * fit.volumes);
        });
    }

    void deconvolve(const Deconvolution& model, const float* signal, std::size_t voxels, float* harmonics) override {
        forEach(voxels, sizeof(Deconvolution::Scratch), [&](const SoloTeam& team, std::size_t voxel) {
            deconvolveVoxel(team, model, signal + voxel * model.volumes, harmonics + voxel * fodTerms);
        });
    }

    void fitTissues(const MultiTissue& model, const float* signal, std::size_t voxels,
                    TissueHarmonics* results) override {
        forEach(voxels, sizeof(MultiTissue::Scratch), [&](const SoloTeam& team, std::size_t voxel) {
            fitTissuesInVoxel(team, model, signal + voxel * model.volumes, results[voxel]);
        });
    }

    void denoise(const Denoising& job, const glm::ivec3* voxels, std::size_t count, float* results) override {
        forEach(count, job.workFloats() * sizeof(float), [&](const SoloTeam& team, std::size_t item) {
            VoxelDenoiser(team, job, team.scratch).denoise(voxels[item], results + item * (job.volumes + 1));
        });
    }

    void findPeaks(const Hemisphere* sphere, const PeakRule& rule, Fod* fods, std::size_t voxels,
                   VoxelPeaks* peaks) override {
        forEach(voxels, sizeof(PeakSearch), [&](const SoloTeam& team, std::size_t voxel) {
            describeVoxel(team, *sphere, rule, fods[voxel], peaks[voxel]);
        });
    }

    void findFixels(const Hemisphere* sphere, const Fod* fods, std::size_t voxels, VoxelFixels* fixels) override {
        forEach(voxels, sizeof(PeakSearch), [&](const SoloTeam& team, std::size_t voxel) {
            findVoxelFixels(team, *sphere, fods[voxel], fixels[voxel]);
        });
    }

    void tabulate(const Fod* fods, std::size_t voxels, std::uint8_t* bytes) override {
        std::array<glm::vec3, AmplitudeTable::directions> directions{};
        for (int number = 0; number < AmplitudeTable::directions; ++number) {
            directions.at(number) = AmplitudeTable::directionOf(number);
        }
        forEach(voxels, 0, [&](const SoloTeam& /*team*/, std::size_t voxel) {
            const Fod fod = fods[voxel];
            std::ranges::transform(directions, bytes + voxel * directions.size(),
                                   [&](glm::vec3 direction) { return AmplitudeTable::byteOf(fod, direction); });
        });
    }

    void interleave(const AmplitudeTable::Corners* corners, std::size_t cells, const std::uint8_t* bytes,
                    std::uint64_t* words) override {
        forEach(cells, 0, [&](const SoloTeam& /*team*/, std::size_t cell) {
            for (int direction = 0; direction < AmplitudeTable::directions; ++direction) {
                words[cell * AmplitudeTable::directions + direction] =
                    AmplitudeTable::wordOf(corners[cell], bytes, direction);
            }
        });
    }

    std::unique_ptr<Batch> makeBatch() override { return std::make_unique<HostBatch>(); }

    SelectedCounts select(const LinesView& lines, std::uint64_t firstLine, const Selection& selection,
                          const Narrowing& narrowing, float* lengths, DrawCommand* commands) override {
        const auto count = lines.count - firstLine;
        forEach(count, 0, [&](const SoloTeam& team, std::size_t line) {
            commands[line] = selectLine(team, lines, firstLine + line, selection, narrowing, lengths);
        });
        SelectedCounts selected;
        for (const DrawCommand command : std::span(commands, count)) {
            if (command.vertices > 0) {
                commands[selected.lines++] = command;
                selected.points += command.vertices / 2;
            }
        }
        return selected;
    }
};

} // namespace

std::shared_ptr<Kernels> makeHostKernels() {
    return std::make_shared<HostKernels>();
}

} // namespace voxloom::track
