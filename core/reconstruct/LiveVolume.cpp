#include "core/reconstruct/LiveVolume.h"
#include "core/pipeline/Planes.h"

#include <utility>

namespace voxloom::reconstruct {
namespace {

Shown shownBy(const Job& job) {
    return job.viewing.appearance.choice<Shown>("show");
}

/// A canvas on another grid than the one that it was made for.
class PlacedCanvas : public Image {
public:
    PlacedCanvas(std::shared_ptr<SharedCanvas> canvas, const Grid& grid)
        : canvas_(std::move(canvas)), worldToVoxel_(imageViewOf(grid).worldToVoxel) {}

    void acquire() override { canvas_->engineSide().acquire(); }
    void release() noexcept override { canvas_->engineSide().release(); }
    [[nodiscard]] ImageView view() const override {
        ImageView placed = canvas_->engineSide().view();
        placed.worldToVoxel = worldToVoxel_;
        return placed;
    }

private:
    std::shared_ptr<SharedCanvas> canvas_;
    glm::mat4x3 worldToVoxel_;
};

} // namespace

void LiveVolume::update(Job& job, const PlannedScan& planned) {
    if (!chain_) {
        chain_ = job.backend.makeChain(job.backend.device);
        chain_->keepsFiltered = job.isShown();
    }
    const Plan& plan = *planned.plan;
    const int slices = plan.grid.shape.z;
    const auto fill = [&](io::Stack::Run rows) {
        takeUp(job, planned.plan, slabIn(job.cache, planned, rows));
        while (const auto piece = nextPiece(job)) {
            perform(job, *piece);
        }
    };
    // While a large scan is first read, its middle slice stands in for it.
    if (job.isShown() && !wasWhole_ && plan.sharedRows() == 0 && plan.iteration.count == 0 && slices > 2 &&
        1.0 * plan.detector.x * plan.detector.z * slices * plan.binning * plan.binning > 2e7) {
        fill({slices / 2, 1});
        std::ignore = slabIn(job.cache, planned, {0, slices});
    }
    wasWhole_ = true;
    fill({0, slices});
    describe(job);
}

void LiveVolume::renew(Job& job, Target& target, const Grid& grid) {
    if (!target.canvas || target.volume->grid.shape != grid.shape) {
        // The old texture goes first, so that both never take memory together.
        if (job.result.image && job.result.image->canvas == std::exchange(target, {}).canvas) {
            job.result.image.reset();
            job.publish(false);
        }
        const auto canvas = job.makeCanvas(grid);
        target = {canvas, canvas->volume()};
    } else if (target.volume->grid != grid) {
        target.volume = job.volumeOn(*target.canvas, grid);
    }
}

void LiveVolume::takeUp(Job& job, const std::shared_ptr<const Plan>& plan, const std::shared_ptr<const Slab>& slab) {
    if (plan_ && *plan_ == *plan && slab_ == slab) {
        return;
    }
    // The user has stopped at the iteration that is shown.
    if (plan_ && slab_ == slab && plan_->posesProblemOf(*plan) &&
        std::ssize(job.result.residuals) == plan->iteration.count &&
        iterationsPainted_ == job.result.residuals.size()) {
        plan_ = plan;
        slicesDone_ = plan->grid.shape.z;
        finish(job);
        return;
    }
    const auto earlier = std::exchange(plan_, nullptr);
    if (!earlier || slab_ != slab || !earlier->posesProblemOf(*plan) ||
        std::ssize(job.result.residuals) >= plan->iteration.count) {
        job.result.residuals.clear();
    }
    // The contrast holds still while the centre's slider moves, so that slices can be compared.
    const bool hasSameValues = earlier && slab_ == slab && earlier->phaseLength == plan->phaseLength &&
                               earlier->scale == plan->scale && earlier->shaping.hardening == plan->shaping.hardening;
    needsSummary_ = needsSummary_ || !hasSameValues;
    job.result.frame.reset();
    renew(job, volume_, plan->grid);
    needsFiltering_ = plan->isCone() || (earlier && (needsFiltering_ || earlier->shaping != plan->shaping));
    if (!hasSameValues || earlier->stripeWidth != plan->stripeWidth || earlier->zingerSense != plan->zingerSense) {
        prepare(job, plan, slab);
    }
    plan_ = plan;
    slab_ = slab;
    planes_.clear();
    stageShown_ = Shown::Volume;
    slicesDone_ = 0;
}

void LiveVolume::prepare(Job& job, const std::shared_ptr<const Plan>& plan, const std::shared_ptr<const Slab>& slab) {
    if (plan->iteration.count == 0 && job.sharesMemory()) {
        DeviceArray<float> voxel(*job.backend.device);
        const Block block{{0, 0, std::max(slab->firstRow - plan->firstRow, 0)}, {1, 1, 1}};
        chain_->run({slab, plan, block}, {voxel.resize(1), 0, block.shape, block.corner}, job.progress);
        job.backend.device->finish();
    }
    needsFiltering_ = false;
}

void LiveVolume::finish(Job& job) const {
    // A volume of its own tells the layers after this one that the voxels are new.
    job.result.frame =
        std::make_shared<const Frame>(std::make_shared<const Volume>(Volume{plan_->grid}), volume_.summary.value(),
                                      job.result.key, std::make_shared<PlacedCanvas>(volume_.canvas, plan_->grid));
}

/// As many as take a tenth of a second.
LiveVolume::Piece LiveVolume::nextIterations(Job& job) {
    const int count = plan_->iteration.count;
    Piece piece{.jobs = {{slab_, plan_, slabOf({0, plan_->grid.shape.z})}}, .residuals = job.result.residuals};
    const Stopwatch stopwatch;
    do {
        piece.jobs.front().iterations = job.isShown() ? static_cast<int>(piece.residuals.size()) + 1 : count;
        piece.residuals = chain_->iterate(piece.jobs.front(), job.progress);
    } while (std::ssize(piece.residuals) < count && stopwatch.milliseconds() < 100);
    piece.summarised = piece.jobs.front().block;
    piece.slices = std::ssize(piece.residuals) == count ? plan_->grid.shape.z : 0;
    return piece;
}

Block LiveVolume::slabOf(io::Stack::Run slices) const {
    return {{0, 0, slices.first}, {plan_->grid.shape.x, plan_->grid.shape.y, slices.count}};
}

/// A preview has only its own slice.
std::vector<Block> LiveVolume::planesAt(glm::dvec3 cursor) const {
    const Grid& grid = plan_->grid;
    if (slab_->shape.y < grid.shape.z) {
        return {slabOf({slab_->firstRow - plan_->firstRow, 1})};
    }
    // With so few slices, all of them cost no more.
    return grid.shape.z > 2 ? planesThrough(cursor, grid) : std::vector{slabOf({0, grid.shape.z})};
}

/// An even number. Waiting for a GPU that others use looks like slow work, so there it is never less than what takes a
/// few milliseconds on a small card.
int LiveVolume::slicesInStep(const Job& job) const {
    const bool isCuda = job.backend.device->isCuda();
    const double updatesInSlice = 1.0 * plan_->grid.shape.x * plan_->grid.shape.y * plan_->detector.z;
    const auto paced = static_cast<double>(batchSizer_.itemsWithin(isCuda ? job.stepMilliseconds() / 2 : 150));
    const int multiple = plan_->isCone() ? 8 : 2;
    return multiple *
           static_cast<int>(std::clamp(std::max(paced, isCuda ? 3e8 / updatesInSlice : 0) / multiple, 1.0, 1e6));
}

std::optional<LiveVolume::Piece> LiveVolume::nextPiece(Job& job) {
    const Shown shown = shownBy(job);
    if (shown != Shown::Volume && shown != stageShown_) {
        renew(job, stage_, {slab_->shape, glm::dmat4(1), "voxel"});
        const Block all{glm::ivec3(0), slab_->shape};
        return Piece{{{slab_, plan_, all, shown}}, all};
    }
    const int slices = plan_->grid.shape.z;
    if (plan_->iteration.count > 0) {
        return slicesDone_ < slices ? std::optional(nextIterations(job)) : std::nullopt;
    }
    Piece piece{.planes = planesAt(job.viewing.cursor)};
    if (job.isShown() && shown == Shown::Volume && slicesDone_ < slices && piece.planes != planes_) {
        for (const auto& plane : piece.planes) {
            // Skip slices that the full reconstruction has finished.
            const int first = std::max(plane.corner.z, slicesDone_);
            if (const int count = plane.corner.z + plane.shape.z - first; count > 0) {
                piece.jobs.push_back(
                    {slab_, plan_, {{plane.corner.x, plane.corner.y, first}, {plane.shape.x, plane.shape.y, count}}});
                piece.jobs.back().isPreview = true;
            }
        }
        piece.summarised = needsSummary_ || !volume_.summary ? std::optional(piece.planes.back()) : std::nullopt;
    }
    if (piece.jobs.empty() && slicesDone_ < slices && slab_->shape.y >= slices) {
        // A slider that is still moving needs the rows as they are.
        if (needsFiltering_) {
            waitFor(job.isShown() ? 60 : 0, [&] { job.progress("Reconstructing", 0); });
            prepare(job, plan_, slab_);
        }
        piece.slices = std::min(slicesInStep(job), slices - slicesDone_);
        piece.jobs = {{slab_, plan_, slabOf({slicesDone_, piece.slices}), Shown::Volume, plan_->isFourier}};
        piece.summarised = slicesDone_ + piece.slices == slices ? std::optional(slabOf({0, slices})) : std::nullopt;
    }
    return piece.jobs.empty() ? std::nullopt : std::optional(piece);
}

void LiveVolume::perform(Job& job, const Piece& piece) {
    const Shown shown = piece.jobs.front().shown;
    Target& target = shown == Shown::Volume ? volume_ : stage_;
    iterationsPainted_ = shown == Shown::Volume ? piece.residuals.size() : iterationsPainted_;
    const Stopwatch stopwatch;
    double milliseconds = 0;
    std::optional<Summary> summary;
    const auto compute = [&] {
        const double start = stopwatch.milliseconds();
        Access access;
        const ImageView image = access.to(target.canvas->engineSide());
        const auto progress = [&](std::string_view /*stage*/, double /*fraction*/) {
            job.progress("Reconstructing", static_cast<double>(slicesDone_) / plan_->grid.shape.z);
        };
        for (const auto& part : piece.jobs) {
            progress("", 0);

            chain_->run(part, target.canvas->engineSide().target(), progress);
        }
        summary =
            piece.summarised ? std::optional(job.backend.images->summarise(image, *piece.summarised)) : std::nullopt;
        job.backend.device->finish();
        milliseconds = stopwatch.milliseconds() - start;
    };
    const auto record = [&] {
        if (summary) {
            target.summary = summary;
            needsSummary_ = needsSummary_ && shown != Shown::Volume;
        }
        if (piece.slices > 0) {
            batchSizer_.record(piece.slices, milliseconds);
            slicesDone_ += piece.slices;
        } else {
            stageShown_ = shown != Shown::Volume ? shown : stageShown_;
            planes_ = shown == Shown::Volume ? piece.planes : planes_;
            job.result.milliseconds = milliseconds;
        }
        if (!piece.residuals.empty()) {
            job.result.residuals = piece.residuals;
        }
        if (piece.slices > 0 && summary) {
            finish(job);
        }
        describe(job);
        return slicesDone_ < plan_->grid.shape.z;
    };
    if (!target.canvas->needsCopies()) {
        job.step([&] {
            compute();
            return record();
        });
        return;
    }
    compute();
    for (const auto& part : piece.jobs) {
        job.show(*target.canvas, part.block);
    }
    job.publish(record());
}

void LiveVolume::describe(Job& job) const {
    const bool showsStage = shownBy(job) != Shown::Volume && stageShown_ != Shown::Volume;
    const Target& target = showsStage ? stage_ : volume_;
    if (target.summary) {
        Result& result = job.result;
        result.image = {target.volume, *target.summary, target.canvas, !result.frame, showsStage};
        result.grid = result.image->volume->grid;
        result.focus = result.grid->bounds();
    }
}

} // namespace voxloom::reconstruct
