#include "core/scene/LayerState.h"
#include "core/segment/Segmenter.h"
#include "core/segment/Tables.h"

#include <atomic>

namespace voxloom {
namespace {

using segment::Outcome;
using segment::Request;

/// A GPU's work is done within the frame, straight in the shared textures. The CPU's goes to the worker.
class SegmentsState : public LayerState, public Segments {
public:
    explicit SegmentsState(const Context& context)
        : device_(context.stages.backend().device),
          segmenter_(std::make_shared<segment::Segmenter>(context.stages.backend())),
          looks_(context.storage.makeBuffer()) {}

    bool update(const Layer& layer, const Context& context) override {
        const Layer& source = context.scene.at(layer.parent);
        const auto frame = context.inputOf(layer);
        const Grid& grid = frame->volume->grid;
        requireSliceSpacing(*frame, source.file);
        status.grid = grid;
        status.appearance = layer.appearance;
        status.appearance.setIfUnset("brush", 1.5 * grid.smallestSpacing());
        status.ranges["threshold"] = frame->summary.whole;
        status.recipe = segment::withDefaults(layer.recipe, grid);
        auto request = segment::makeRequest(context.stages.images(), *frame, source.file, status.recipe);
        request.showing = {layer.appearance.numbers("selected"), layer.appearance.numbers("hidden"),
                           layer.appearance.numbers("isolated")};
        names_ = layer.recipe.text("names");
        std::ignore = segment::namesIn(names_);

        const auto image = context.imageOf(*frame);
        // A job that is soon done is left to finish, so that a drag shows results on its way.
        constexpr double patience = 400;
        if (!job_ ||
            (job_->request != request && (job_->isOver || job_->wasCancelled || job_->age.milliseconds() > patience))) {
            start(request, image, context);
        }
        if (!job_->isOver) {
            finish(context);
        }
        if (job_->failure) {
            std::rethrow_exception(job_->failure);
        }
        describe();
        return job_->request != request;
    }

    void fail() override {
        status.segments.reset();
        // A job that was not the cause is done anew once the cause is gone.
        if (job_ && !job_->failure && !job_->wasCancelled) {
            job_.reset();
        }
    }

    void draw(const Layer& layer, const Scene& scene, DrawList& drawList) const override {
        if (status.segments) {
            drawList.labels.push_back({labels_.get(), looks_.get(), shownGrid_,
                                       layer.appearance.text("style") == "filled", layer.appearance.real("opacity"),
                                       layer.appearance.real("opacity-3d"), !status.segments->selected.empty()});
        }
        if (&layer != scene.currentSegments()) {
            return;
        }
        const double least = shownGrid_.smallestSpacing() / 2;
        for (const auto& ball : segment::ballsIn(layer.recipe.numbers("paint"))) {
            drawList.marks.push_back({.centre = ball.centre,
                                      .halfSize = glm::vec3(static_cast<float>(std::max(ball.radius, least))),
                                      .colour = ball.number > 0 ? glm::vec3(1) : glm::vec3(0.25, 0.45, 0.9)});
        }
    }

    [[nodiscard]] Segments* segments() override { return status.segments ? this : nullptr; }

    std::vector<segment::Index> regionsAt(std::span<const glm::dvec3> points) override {
        return segmenter_->regionsAt(points, *labels_->engineSide());
    }
    std::vector<glm::dvec3> summitsAt(std::span<const glm::dvec3> points) override {
        return segmenter_->summitsAt(points, *labels_->engineSide());
    }
    std::optional<std::array<glm::dvec3, 2>> lastMergeAt(glm::dvec3 point) override {
        return segmenter_->lastMergeAt(point, *labels_->engineSide());
    }
    std::optional<glm::dvec3> pick(glm::dvec3 from, glm::dvec3 to) override {
        return segmenter_->pick(from, to, *labels_->engineSide());
    }
    segment::LabelTable table() override { return segmenter_->table(*job_->image, *labels_->engineSide(), names_); }
    segment::Segmentation whole() override { return {table(), segmenter_->regionVoxels(*labels_->engineSide())}; }
    [[nodiscard]] VolumePtr image() const override { return job_->request.smoothing.volume; }

private:
    struct Job {
        Request request;
        std::shared_ptr<Image> image;
        std::string key;
        Stopwatch age;
        bool isOver = false;
        /// The cache takes it up again at the next edit.
        bool wasCancelled = false;
        std::exception_ptr failure;
    };

    void start(const Request& request, const std::shared_ptr<Image>& image, const Context& context) {
        static std::atomic<std::uint64_t> jobs = 0;
        if (!labels_ || request.grid().shape != shownGrid_.shape) {
            status.segments.reset();
            labels_.reset();
            labels_ = context.storage.makeLabels(request.grid());
        }
        shownGrid_ = request.grid();
        job_ = {request, image, std::to_string(++jobs)};
    }

    /// Throws NotReady while the worker has the job.
    void finish(const Context& context) {
        const auto work = [segmenter = segmenter_, job = *job_,
                           labels = labels_->engineSide()](const Progress& progress) {
            return segmenter->update(job.request, *job.image, *labels, progress);
        };
        Cache& cache = context.stages.images().cache();
        try {
            publish(device_->isCuda() ? work(ignoreProgress) : *cache.get("segment", job_->key, work));
        } catch (const NotReady&) {
            throw;
        } catch (const Cancelled&) {
            job_->wasCancelled = true;
            throw;
        } catch (const std::exception&) {
            job_->failure = std::current_exception();
        }
        cache.drop("segment", job_->key);
        job_->isOver = true;
    }

    void publish(const Outcome& outcome) {
        if (!status.segments || status.segments->floods != outcome.floods) {
            labels_->wrote();
        }
        const std::size_t bytes = segmenter_->looks().size() * sizeof(segment::BasinLook);
        looks_->reserve(bytes, 0);
        Access access;
        device_->copy(access.to<std::byte>(*looks_), segmenter_->looks().data(), bytes);
        looks_->wrote(0, bytes);
        status.segments = outcome;
        status.notes = outcome.notes;
        status.milliseconds = job_->age.milliseconds();
    }

    /// Shows the panel what the data decided.
    void describe() {
        const Outcome& outcome = status.segments.value();
        if (outcome.depth && !status.recipe.isSet("regions")) {
            status.recipe.setIfUnset("depth", std::min(*outcome.depth, Range{}.high));
        }
        const double greatest = outcome.greatestDepth > 0 ? outcome.greatestDepth : 1;
        status.ranges["depth"] = {greatest / 1000, greatest};
    }

    std::shared_ptr<Device> device_;
    std::shared_ptr<segment::Segmenter> segmenter_;
    std::unique_ptr<SharedLabels> labels_;
    std::unique_ptr<Buffer> looks_;
    std::optional<Job> job_;
    Grid shownGrid_;
    std::string names_;
};

} // namespace

std::unique_ptr<LayerState> makeSegmentsState(const Context& context) {
    return std::make_unique<SegmentsState>(context);
}

} // namespace voxloom
