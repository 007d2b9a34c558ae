#pragma once

#include "core/Backend.h"
#include "core/base/Note.h"
#include "core/base/Parameters.h"
#include "core/base/Progress.h"
#include "core/trace/ImageStatistics.h"
#include "core/trace/TracerSet.h"

namespace voxloom::trace {

struct Tracing {
    /// In the world.
    Network network;
    bool dark = false;
    std::uint64_t steps = 0;
    /// The time that they took, from launch to read-back.
    double steppingSeconds = 0;
    /// The numbers of the seeds that lie in no tube.
    std::vector<std::size_t> missedSeeds;
    std::vector<Note> notes;
};

/// The rules that traceParameters() give, with no image yet. Throws InputError for radii that cannot be.
[[nodiscard]] Field fieldOf(const Grid& grid, const ImageStatistics& statistics, const Parameters& parameters);
/// From the tracer's space to the world.
[[nodiscard]] glm::dmat4 tracerToWorld(const Grid& grid);

/// A tracing that is done one launch at a time, so that the window can draw in between. Seeds become roots.
class Search : public NonCopyable {
public:
    /// Throws InputError for a seed that lies outside.
    Search(Backend backend, Grid grid, const ImageStatistics& statistics, Parameters parameters);

    /// Takes as many steps as fit in `room`, which is the device's memory, and returns how many it wrote there.
    std::size_t advance(const ImageView& image, std::span<Step> room);
    /// The same in two parts: the kernel, and then the host's work on what it found.
    std::size_t launch(const ImageView& image, std::span<Step> room);
    void admit();
    /// Only the quick part of that, short of seeding or tidying. It returns whether there is more to launch.
    bool admitRound();
    [[nodiscard]] bool isDone() const { return isDone_; }
    /// How far the search for seeds has come, from 0 to 1.
    [[nodiscard]] double fraction() const;
    /// What has been found so far, untidied and in the tracer's space.
    [[nodiscard]] const Network& growth() const { return tracers_.network(); }
    /// Once it is done.
    [[nodiscard]] Tracing takeResult() { return std::move(result_); }

private:
    using Then = std::function<void(std::span<const Step>)>;

    /// Sets out the next jobs, once no tracer is left.
    void plan();
    void send(std::vector<TracerJob> jobs, int stepsEach, Then then);
    void seedPeaks();
    void seedPoints();
    void tidy();
    void finish();

    Backend backend_;
    Grid grid_;
    Parameters parameters_;
    Field field_;
    TracerSet tracers_;
    std::vector<glm::vec3> seeds_;
    std::vector<glm::ivec3> peaks_;
    std::size_t peaksAtStart_ = 0;
    /// Where a peak was no tube.
    OccupancyGrid refused_{field_};
    bool isTidied_ = false;
    bool isDone_ = false;
    std::vector<TracerJob> jobs_;
    int stepsEach_ = 1;
    std::vector<Step> steps_;
    Then then_;
    Tracing result_;
};

} // namespace voxloom::trace
