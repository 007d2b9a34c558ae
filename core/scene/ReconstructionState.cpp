#include "core/compute/BatchSizer.h"
#include "core/io/image/VolumeFormats.h"
#include "core/reconstruct/Chain.h"
#include "core/scene/LayerState.h"
#include "core/scene/ScanCache.h"

#include <atomic>
#include <utility>

namespace voxloom {
namespace {

using namespace reconstruct;

/// A texture, and where the chain writes it.
struct Sheet {
    std::unique_ptr<SharedCanvas> shared;
    std::shared_ptr<Canvas> canvas;
    bool needsCopies = false;
    Summary summary;
};

/// Some blocks of one sheet, done in one go.
struct Task {
    std::vector<Chain::Job> jobs;
    std::shared_ptr<Canvas> canvas;
    bool needsCopies = false;
    std::optional<Block> summarised;
    /// The slices of the whole volume that it adds.
    int slices = 0;
    std::string key;
};

struct Done {
    std::vector<std::vector<float>> copies;
    std::optional<Summary> summary;
    double milliseconds = 0;
};
std::size_t footprint(const Done& /*done*/) {
    return 0;
}

Done perform(const Task& task, Chain& chain, Device& device, const Progress& progress) {
    const Stopwatch stopwatch;
    Done done;
    Access access;
    const ImageView image = access.to(*task.canvas);
    for (const auto& job : task.jobs) {
        progress("Reconstructing", static_cast<double>(job.block.corner.z) / image.shape.z);
        chain.run(job, task.canvas->target(), progress);
        if (task.needsCopies) {
            done.copies.push_back(chain.copyToHost(image, job.block));
        }
    }
    if (task.summarised) {
        done.summary = chain.summarise(image, *task.summarised);
    }
    device.finish();
    done.milliseconds = stopwatch.milliseconds();
    return done;
}

/// After a change, the three planes that the slices show come first; then the whole volume, a slab at a time. A GPU's
/// work is done within the frame, straight in the texture, and the CPU's by the worker.
class ReconstructionState : public LayerState {
public:
    explicit ReconstructionState(const Context& context)
        : device_(context.stages.backend().device), chain_(context.stages.backend().makeChain(device_)) {
        chain_->keepsFiltered = true;
    }

    bool update(const Layer& layer, const Context& context) override {
        Cache& cache = context.stages.images().cache();
        isCurrent_ = false;
        const PlannedScan planned = planIn(cache, context.stages.backend(), layer);
        describe(planned);
        bool isPreview = false;
        const auto slab = slabFor(planned, cache, isPreview);
        // A task that is under way is left to finish, so that a drag shows results on its way.
        if (!task_) {
            takeUp(planned.plan, slab, context.storage);
            task_ = nextTask(layer.appearance.choice<Shown>("show"), context);
        }
        const bool worked = task_.has_value();
        if (worked) {
            finish(cache);
        }
        updateAppearance(layer, context.scene);
        if (isPreview && !worked) {
            throw NotReady();
        }
        isCurrent_ = !isPreview && *plan_ == *planned.plan && slab == slab_;
        return worked;
    }

    void fail() override {
        task_.reset();
        plan_.reset();
        frame_.reset();
    }

    void draw(const Layer& /*layer*/, const Scene& /*scene*/, DrawList& drawList) const override {
        if (image_.volume && plan_) {
            drawList.images.push_back(image_);
        }
    }

    [[nodiscard]] std::shared_ptr<const Frame> madeFrame() const override {
        if (!status.problem.empty()) {
            throw InputError(status.problem);
        }
        return frame_ && isCurrent_ ? frame_ : throw NotReady();
    }

    Volume madeVolume() override {
        const auto frame = madeFrame();
        auto volume = Volume::zeros(frame->volume->grid);
        Access access;
        const ImageView image = access.to(*frame->resident);
        for (int slice = 0; slice < image.shape.z; ++slice) {
            std::ranges::copy(chain_->copyToHost(image, slabOf({slice, 1})),
                              &volume.stored<float>()[volume.grid.indexOf({0, 0, slice})]);
        }
        return volume;
    }

private:
    [[nodiscard]] Block slabOf(io::Stack::Run slices) const {
        return {{0, 0, slices.first}, {plan_->grid.shape.x, plan_->grid.shape.y, slices.count}};
    }

    void describe(const PlannedScan& planned) {
        const Projections& scan = *planned.scan;
        Parameters& recipe = status.recipe = planned.recipe;
        recipe.set("center", planned.plan->centre)
            .setIfUnset("binning", 1.0)
            .setIfUnset("padding", recipe.describe("padding").choices.at(
                                       static_cast<std::size_t>(planned.plan->filtering.padding)))
            .set("values", recipe.describe("values").choices.at(static_cast<std::size_t>(scan.values())));
        const double pixel = scan.file().pixelSize * io::metresIn(scan.file().unit).value_or(0) / 1e-6;
        for (const auto& [name, value] : {std::pair{"energy", scan.file().energyKev},
                                          {"distance", scan.file().distanceMm},
                                          {"pixel-size", pixel}}) {
            if (const Range limits = recipe.describe(name).limits; value >= limits.low && value <= limits.high) {
                recipe.setIfUnset(name, value);
            }
        }
        // The slider is for refining, around the centre that was found or one that was typed far from it.
        const double reach = 16.0 * planned.plan->binning;
        if (const Range range = status.ranges["center"];
            range == Range{} || planned.plan->centre < range.low - 1 || planned.plan->centre > range.high + 1) {
            const double middle = std::round(planned.plan->centre);
            status.ranges["center"] = {std::max(middle - reach, 0.0), std::min(middle + reach, scan.shape().x - 1.0)};
        }
        status.ranges["center-row"] = {0, scan.shape().y - 1.0};
        status.geometry = {planned.plan->grid, planned.plan->sampleGrid};
        status.notes = scan.notes();
        status.notes.insert(status.notes.end(), planned.plan->notes.begin(), planned.plan->notes.end());
    }

    /// While a large scan is first read, its middle slice stands in for it.
    std::shared_ptr<const Slab> slabFor(const PlannedScan& planned, Cache& cache, bool& isPreview) {
        const Plan& plan = *planned.plan;
        const int slices = plan.grid.shape.z;
        const bool isSlow = !wasWhole_ && plan.halo() == 0 && slices > 2 &&
                            1.0 * plan.detector.x * plan.detector.z * slices * plan.binning * plan.binning > 2e7;
        auto middle = isSlow ? slabIn(cache, planned, {slices / 2, 1}) : nullptr;
        // The worker takes one thing after another, so the rest is not asked for until that slice shows.
        isPreview = isSlow && (slab_ != middle || planes_.empty() || task_);
        if (!isPreview) {
            try {
                auto whole = slabIn(cache, planned, {0, slices});
                wasWhole_ = true;
                return whole;
            } catch (const NotReady&) {
                if (!isSlow) {
                    throw;
                }
            }
        }
        isPreview = true;
        return middle;
    }

    void renew(Sheet& sheet, const Grid& grid, Storage& storage) {
        if (sheet.shared && sheet.shared->volume()->grid.matches(grid) &&
            sheet.shared->volume()->grid.unit == grid.unit) {
            return;
        }
        image_ = {};
        sheet = {};
        sheet.shared = storage.makeCanvas(grid);
        sheet.canvas = sheet.shared->borrowed();
        sheet.needsCopies = !sheet.canvas;
        sheet.canvas = sheet.needsCopies ? chain_->makeCanvas(grid) : sheet.canvas;
        hasSummary_ = hasSummary_ && &sheet != &volume_;
    }

    void takeUp(const std::shared_ptr<const Plan>& plan, const std::shared_ptr<const Slab>& slab, Storage& storage) {
        if (plan_ && *plan_ == *plan && slab_ == slab) {
            return;
        }
        // The window holds still while the centre's slider moves, so that slices can be compared.
        hasSummary_ = hasSummary_ && plan_ && slab_ == slab && plan_->phaseLength == plan->phaseLength;
        frame_.reset();
        plan_ = plan;
        slab_ = slab;
        planes_.clear();
        stageShown_ = Shown::Volume;
        slicesDone_ = 0;
        renew(volume_, plan->grid, storage);
    }

    /// Both of two that the crosshair lies between. A preview has only its own slice.
    [[nodiscard]] std::vector<Block> planesAt(glm::dvec3 cursor) const {
        const Grid& grid = plan_->grid;
        if (slab_->shape.y < grid.shape.z) {
            return {slabOf({slab_->firstRow - plan_->firstRow, 1})};
        }
        const glm::dvec3 voxel = glm::clamp(glm::dvec3(grid.worldToVoxel() * glm::dvec4(cursor, 1)), glm::dvec3(0),
                                            glm::dvec3(grid.shape - 1));
        std::vector<Block> planes(3, {glm::ivec3(0), grid.shape});
        for (int axis = 0; axis < 3; ++axis) {
            planes[axis].corner[axis] = static_cast<int>(voxel[axis] + 0.01);
            planes[axis].shape[axis] = voxel[axis] - planes[axis].corner[axis] > 0.01 ? 2 : 1;
        }
        // With so few slices, all of them cost no more.
        return grid.shape.z > 2 ? planes : std::vector{slabOf({0, grid.shape.z})};
    }

    /// An even number. Waiting for a GPU that others use looks like slow work, so there it is never less than what
    /// takes a few milliseconds on a small card.
    [[nodiscard]] int slicesWithin(double frameMilliseconds) const {
        const double updatesInSlice = 1.0 * plan_->grid.shape.x * plan_->grid.shape.y * plan_->detector.z;
        const auto paced =
            static_cast<double>(batchSizer_.itemsWithin(device_->isCuda() ? frameMilliseconds / 2 : 150));
        const double slices = std::max(paced, device_->isCuda() ? 3e8 / updatesInSlice : 0);
        return 2 * static_cast<int>(std::clamp(slices / 2, 1.0, 1e6));
    }

    std::optional<Task> nextTask(Shown shown, const Context& context) {
        static std::atomic<std::uint64_t> tasks = 0;
        Task task{.canvas = volume_.canvas, .needsCopies = volume_.needsCopies, .key = std::to_string(++tasks)};
        const int slices = plan_->grid.shape.z;
        const auto planes = planesAt(context.scene.cursor);
        if (shown != Shown::Volume && shown != stageShown_) {
            renew(stage_, {slab_->shape, glm::dmat4(1), "voxel"}, context.storage);
            const Block all{glm::ivec3(0), slab_->shape};
            return Task{{{slab_, plan_, all, shown}}, stage_.canvas, stage_.needsCopies, all, 0, task.key};
        }
        if (shown == Shown::Volume && slicesDone_ < slices && planes != planes_) {
            for (const auto& plane : planes) {
                // A slice that the whole has reached already is left as it is.
                const int first = std::max(plane.corner.z, slicesDone_);
                if (const int count = plane.corner.z + plane.shape.z - first; count > 0) {
                    task.jobs.push_back(
                        {slab_,
                         plan_,
                         {{plane.corner.x, plane.corner.y, first}, {plane.shape.x, plane.shape.y, count}}});
                }
            }
            task.summarised = hasSummary_ ? std::nullopt : std::optional(planes.back());
            planes_ = planes;
        } else if (slicesDone_ < slices && slab_->shape.y >= slices) {
            task.slices = std::min(slicesWithin(context.budgetMilliseconds), slices - slicesDone_);
            task.jobs = {{slab_, plan_, slabOf({slicesDone_, task.slices}), Shown::Volume, plan_->isFourier}};
            task.summarised = slicesDone_ + task.slices == slices ? std::optional(slabOf({0, slices})) : std::nullopt;
        }
        return task.jobs.empty() ? std::nullopt : std::optional(task);
    }

    /// Throws NotReady while the worker has the task.
    void finish(Cache& cache) {
        const auto work = [task = task_.value(), chain = chain_, device = device_](const Progress& progress) {
            return perform(task, *chain, *device, progress);
        };
        const auto done = device_->isCuda() ? std::make_shared<const Done>(work(ignoreProgress))
                                            : cache.get("reconstruct", task_->key, work);
        const Task task = std::exchange(task_, std::nullopt).value();
        cache.drop("reconstruct", task.key);
        const Shown shown = task.jobs.front().shown;
        Sheet& sheet = shown == Shown::Volume ? volume_ : stage_;
        for (std::size_t job = 0; job < done->copies.size(); ++job) {
            sheet.shared->show(task.jobs[job].block, done->copies[job]);
        }
        if (done->summary) {
            hasSummary_ = hasSummary_ || shown == Shown::Volume;
            sheet.summary = *done->summary;
        }
        if (task.slices == 0) {
            stageShown_ = shown != Shown::Volume ? shown : stageShown_;
            status.milliseconds = done->milliseconds;
            return;
        }
        batchSizer_.record(task.slices, done->milliseconds);
        slicesDone_ += task.slices;
        if (done->summary) {
            // A volume of its own tells the engines after this one that the voxels are new.
            frame_ = std::make_shared<const Frame>(std::make_shared<const Volume>(Volume{plan_->grid}), *done->summary,
                                                   "reconstruction " + task.key, volume_.canvas);
        }
    }

    void updateAppearance(const Layer& layer, const Scene& scene) {
        const bool showsStage = layer.appearance.choice<Shown>("show") != Shown::Volume && stageShown_ != Shown::Volume;
        if (!showsStage && !hasSummary_) {
            return;
        }
        const Sheet& sheet = showsStage ? stage_ : volume_;
        image_ = dressVolume(layer, scene, {sheet.shared->volume(), sheet.summary}, image_, status);
        // The rays would pass through old slices and new.
        image_.rendering = showsStage || !frame_ ? Rendering::None : image_.rendering;
        status.grid = image_.volume->grid;
        status.focus = status.grid->bounds();
    }

    std::shared_ptr<Device> device_;
    std::shared_ptr<Chain> chain_;
    Sheet volume_;
    Sheet stage_;
    ImageDrawing image_;

    /// What the sheets are of, and how far they have come.
    std::shared_ptr<const Plan> plan_;
    std::shared_ptr<const Slab> slab_;
    std::vector<Block> planes_;
    int slicesDone_ = 0;
    Shown stageShown_ = Shown::Volume;
    std::shared_ptr<const Frame> frame_;
    bool hasSummary_ = false;
    bool wasWhole_ = false;
    /// Whether they are of the recipe as it is.
    bool isCurrent_ = false;

    std::optional<Task> task_;
    BatchSizer batchSizer_;
};

} // namespace

std::unique_ptr<LayerState> makeReconstructionState(const Context& context) {
    return std::make_unique<ReconstructionState>(context);
}

} // namespace voxloom
