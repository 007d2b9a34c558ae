#pragma once

#include "core/reconstruct/Chain.h"
#include "core/reconstruct/Responses.h"
#include "core/reconstruct/Solver.h"
#include "core/reconstruct/maths/Artefacts.h"
#include "core/reconstruct/maths/Correction.h"
#include "core/reconstruct/maths/Painting.h"

namespace voxloom::reconstruct {

/// The chain, for a processor that is a runner and also has `transform`, `backproject` and `memory`.
template <class Processor>
class ChainOn : public Chain {
public:
    explicit ChainOn(std::shared_ptr<Device> device) : device_(std::move(device)), processor_(*device_) {}

    void run(const Job& job, const CanvasView& target, const Progress& progress) override {
        const Plan& plan = *job.plan;
        load(job.slab);
        const glm::vec<3, std::size_t> shape(slab_->shape);
        if (job.shown == Shown::Projections) {
            paint<Processor>(frames_.values, {1, shape.x, shape.x * shape.y}, job.block, target);
            return;
        }
        if (job.shown == Shown::Volume) {
            reconstruct(job, target, progress);
            return;
        }
        clean(plan, progress);
        prepareFilter(plan.filtering);
        const std::size_t length = plan.filtering.length;
        if (job.shown == Shown::Attenuation) {
            paint<Processor>(sinograms(), {1, shape.x * shape.z, shape.x}, job.block, target);
        } else {
            const float* rows =
                filtered({0, slab_->shape.y}, progress) + marginOf(plan.filtering.length, slab_->shape.x);
            paint<Processor>(rows, {1, length * shape.z, length}, job.block, target);
        }
    }

    std::vector<double> iterate(const Job& job, const Progress& progress) override {
        const Plan& plan = *job.plan;
        load(job.slab);
        clean(plan, progress);
        const Block block = plan.solvedFor(job.block);
        const int count = job.iterations.value_or(plan.iteration.count);
        auto solver = std::move(solver_);
        if (!solver || !solvedPlan_->posesProblemOf(plan) || solver->projector.solved != block ||
            std::ssize(solver->residuals) > count) {
            solver.reset();
            solvedPlan_ = job.plan;
            const int row = plan.isCone() ? 0 : plan.firstRow + block.corner.z - slab_->firstRow;
            solver = std::make_unique<Solver<Processor>>(
                *device_, plan, block, sinograms() + offsetOf({0, 0, row}, transposed(frames_.shape)), progress);
        }
        while (std::ssize(solver->residuals) < count) {
            solver->step([&](std::string_view /*stage*/, double /*fraction*/) {
                progress("Iterating", static_cast<double>(solver->residuals.size()) / plan.iteration.count);
            });
        }
        solver_ = std::move(solver);
        return solver_->residuals;
    }

    [[nodiscard]] std::unique_ptr<Projector> makeProjector(const Plan& plan, const Block& block) const override {
        return std::make_unique<ProjectorOn<Processor>>(*device_, plan, block);
    }

    [[nodiscard]] double memory() const override { return Processor::memory(); }

private:
    using Run = io::Stack::Run;
    /// At least so many, which is enough to judge the geometry by.
    static constexpr int viewsInPreview = 400;

    void load(const std::shared_ptr<const Slab>& slab) {
        if (slab == held_.lock()) {
            return;
        }
        held_.reset();
        phaseLength_.reset();
        const auto placed = [&](DeviceArray<float>& copy, const std::vector<float>& values) {
            return device_->isCuda() ? copy.assign(values) : values.data();
        };
        frames_ = {placed(values_, slab->frames), placed(flat_, slab->flat), placed(dark_, slab->dark), slab->shape,
                   slab->needsLogarithm};
        held_ = slab;
        slab_ = slab.get();
    }

    void clean(const Plan& plan, const Progress& progress) {
        attenuate(plan, progress);
        destripe(plan.stripeWidth);
        shape(plan);
    }

    void attenuate(const Plan& plan, const Progress& progress) {
        if (phaseLength_ == plan.phaseLength && zingerSense_ == plan.zingerSense) {
            return;
        }
        phaseLength_.reset();
        stripeWidth_.reset();
        const glm::ivec3 shape = transposed(frames_.shape);
        zingerSense_ = plan.zingerSense;
        attenuation_.resize(slab_->frames.size());
        correct<Processor>(frames_, zingerSense_ != 0 ? destriped_.resize(attenuation_.size()) : attenuation_.data());
        if (zingerSense_ != 0) {
            removeZingers<Processor>(destriped_.data(), shape, zingerSense_, attenuation_.data());
        }
        const glm::ivec2 padded = phaseSizeOf(plan, shape.z);
        const std::size_t area = static_cast<std::size_t>(padded.x) * padded.y;
        const int atOnce = 2 * fitting(area, (shape.y + 1) / 2);
        for (int first = 0; plan.phaseLength > 0 && first < shape.y; first += atOnce) {
            progress("Retrieving phase", static_cast<double>(first) / shape.y);
            retrievePhase(processor_, attenuation_.data(), shape, first, std::min(atOnce, shape.y - first),
                          plan.phaseLength, padded, work_.resize(area * atOnce / 2));
        }
        phaseLength_ = plan.phaseLength;
    }

    void destripe(int width) {
        if (stripeWidth_ == width) {
            return;
        }
        shaping_.reset();
        if (width > 0) {
            removeStripes<Processor>(attenuation_.data(),
                                     {transposed(frames_.shape), means_.resize(stripeScratch * slab_->flat.size())},
                                     width, destriped_.resize(attenuation_.size()));
        }
        stripeWidth_ = width;
    }

    /// The detector's middle, in the slab.
    [[nodiscard]] glm::vec2 pivotOf(const Plan& plan) const { return plan.pivot - glm::vec2(0, slab_->firstRow); }

    void shape(const Plan& plan) {
        const Shaping& shaping = plan.shaping;
        if (shaping_ == shaping) {
            return;
        }
        filteredRows_ = {};
        solver_.reset();
        shaping_.reset();
        sinograms_ = stripeWidth_ > 0 ? destriped_.data() : attenuation_.data();
        if (shaping != Shaping{}) {
            rectify<Processor>({sinograms_,
                                transposed(frames_.shape),
                                {std::cos(shaping.tilt), std::sin(shaping.tilt)},
                                pivotOf(plan),
                                shaping.rises.empty() ? nullptr : rises_.assign(shaping.rises),
                                shaping.hardening},
                               rectified_.resize(attenuation_.size()));
            sinograms_ = rectified_.data();
        }
        shaping_ = shaping;
    }

    [[nodiscard]] const float* sinograms() const { return sinograms_; }

    void prepareFilter(const Filtering& filtering) {
        if (filtering != filtering_) {
            filteredRows_ = {};
            filtering_ = {};
            weights_.assign(filtering.weights);
            axes_.assign(filtering.offsetAxes.empty() ? filtering.weights : filtering.offsetAxes);
            progresses_.assign(filtering.progresses.empty() ? filtering.weights : filtering.progresses);
            response_.assign(responseOf(filtering, false));
            dampedResponse_.assign(responseOf(filtering, true));
            filtering_ = filtering;
        }
    }

    [[nodiscard]] Beam inSlab(Beam beam) const {
        beam.middleRow -= static_cast<float>(slab_->firstRow);
        return beam;
    }

    [[nodiscard]] PaddedRows paddedRows() const {
        return {sinograms(),
                transposed(frames_.shape),
                filtering_.length,
                filtering_.padding != Padding::Zeros,
                filtering_.reach,
                weights_.data(),
                filtering_.offsetAxes.empty() ? nullptr : axes_.data(),
                {inSlab(filtering_.beam), filtering_.axis, filtering_.span,
                 filtering_.progresses.empty() ? nullptr : progresses_.data()}};
    }

    /// How many arrays of so many complex numbers the scratch holds.
    [[nodiscard]] int fitting(std::size_t numbers, int most) const {
        return static_cast<int>(std::clamp<std::size_t>(scratchBytes / sizeof(Complex) / numbers, 1, most));
    }
    [[nodiscard]] std::size_t pairedSize() const {
        return static_cast<std::size_t>(filtering_.length) * ((frames_.shape.z + 1) / 2);
    }

    /// The first of some of the slab's rows, filtered.
    const float* filtered(Run rows, const Progress& progress) {
        const std::size_t size = static_cast<std::size_t>(filtering_.length) * frames_.shape.z;
        if (rows.first < filteredRows_.first || rows.first + rows.count > filteredRows_.first + filteredRows_.count) {
            filteredRows_ = {};
            const Run wanted = keepsFiltered ? Run{0, frames_.shape.y} : rows;
            float* result = filtered_.resize(size * wanted.count);
            const int atOnce = fitting(pairedSize(), wanted.count);
            for (int done = 0; done < wanted.count; done += atOnce) {
                progress("Filtering", static_cast<double>(done) / wanted.count);
                filterRows(processor_, paddedRows(), wanted.first + done, std::min(atOnce, wanted.count - done),
                           response_.data(), work_.resize(pairedSize() * atOnce), result + size * done);
            }
            filteredRows_ = wanted;
        }
        return filtered_.data() + size * (rows.first - filteredRows_.first);
    }

    Gridding griddingOf(const Plan& plan) {
        const int side = gridSideOf(plan);
        const auto sameWay = [](const View& one, const View& other) { return one.way == other.way; };
        if (side != griddedSide_ || !std::ranges::equal(plan.views, griddedViews_, sameWay)) {
            griddedSide_ = 0;
            const GriddingTables tables(plan.views, side);
            spokes_.assign(tables.spokes);
            spokesBefore_.assign(tables.spokesBefore);
            unshading_.assign(tables.unshading);
            griddedViews_ = plan.views;
            griddedSide_ = side;
        }
        return {spokes_.data(), spokesBefore_.data(), plan.detector.z, plan.filtering.length, side, unshading_.data()};
    }

    /// Whether all rows are filtered as a plan has them, but for the geometry, and only that is a reason to do it
    /// again.
    [[nodiscard]] bool canPreview(const Plan& plan) const {
        const auto restOf = [](const Filtering& filtering) {
            return std::tie(filtering.filter, filtering.cutOff, filtering.padding, filtering.length);
        };
        return phaseLength_ == plan.phaseLength && zingerSense_ == plan.zingerSense &&
               stripeWidth_ == plan.stripeWidth && shaping_ && shaping_->hardening == plan.shaping.hardening &&
               filteredRows_.count == frames_.shape.y && restOf(filtering_) == restOf(plan.filtering) &&
               plan.isCone() == (filtering_.beam.nearness > 0) &&
               (plan.isCone() || shaping_->tilt != plan.shaping.tilt);
    }

    [[nodiscard]] Backprojection backprojectionOf(const Job& job, const CanvasView& target) {
        const Plan& plan = *job.plan;
        return {filtered_.data(),
                views_.assign(plan.views),
                plan.detector.z,
                filtering_.length,
                glm::ivec2(plan.grid.shape) / 2,
                job.block,
                target};
    }

    void reconstruct(const Job& job, const CanvasView& target, const Progress& progress) {
        const Plan& plan = *job.plan;
        const bool isPreview = job.isPreview && canPreview(plan);
        if (plan.iteration.count == 0 && !isPreview) {
            solver_.reset();
            clean(plan, progress);
            prepareFilter(plan.filtering);
        }
        if (plan.iteration.count > 0) {
            iterate(job, progress);
            paintPart<Processor>(solver_->values(), solver_->projector.solved, plan.scale, job.block, target);
        } else if (plan.isCone() || isPreview) {
            filtered({0, frames_.shape.y}, progress);
            const float turn = plan.shaping.tilt - shaping_.value().tilt;
            processor_.backproject(
                ConeBackprojection{backprojectionOf(job, target),
                                   frames_.shape.y,
                                   inSlab(plan.beam),
                                   static_cast<float>(plan.firstRow) - plan.beam.middleRow,
                                   false,
                                   {std::cos(turn), std::sin(turn)},
                                   pivotOf(plan) + glm::vec2(marginOf(filtering_.length, plan.detector.x), 0),
                                   isPreview ? std::max(plan.detector.z / viewsInPreview, 1) : 1});
        } else {
            reconstructSlices(job, target, progress);
        }
        if (plan.maskRadius > 0) {
            maskOutside<Processor>(glm::ivec2(plan.grid.shape) / 2, plan.maskRadius, job.block, target);
        }
    }

    void reconstructSlices(const Job& job, const CanvasView& target, const Progress& progress) {
        const Plan& plan = *job.plan;
        Backprojection part = backprojectionOf(job, target);
        const int slices = job.block.shape.z;
        const int atOnce = job.isFourier ? 2 : (keepsFiltered ? slices : fitting(pairedSize(), slices));
        for (int done = 0; done < slices; done += atOnce) {
            part.block.corner.z = job.block.corner.z + done;
            part.block.shape.z = std::min(atOnce, slices - done);
            const int row = plan.firstRow + part.block.corner.z - slab_->firstRow;
            if (job.isFourier) {
                const Gridding gridding = griddingOf(plan);
                gridSlices(processor_, paddedRows(), row, dampedResponse_.data(), gridding, part,
                           work_.resize(2 * pairedSize()), grid_.resize(gridSizeOf(gridding.side)));
            } else {
                part.rows = filtered({row, part.block.shape.z}, progress);
                processor_.backproject(part);
            }
        }
    }

    std::shared_ptr<Device> device_;
    Processor processor_;

    /// The slab is not kept alive, so that the next can take its memory.
    std::weak_ptr<const Slab> held_;
    const Slab* slab_ = nullptr;
    Frames frames_{};
    DeviceArray<float> values_{*device_};
    DeviceArray<float> flat_{*device_};
    DeviceArray<float> dark_{*device_};

    // Each stage's result, after what it was made with; that is empty while there is none.
    std::optional<float> phaseLength_;
    float zingerSense_ = 0;
    DeviceArray<float> attenuation_{*device_};
    std::optional<int> stripeWidth_;
    DeviceArray<float> means_{*device_};
    DeviceArray<float> destriped_{*device_};
    std::optional<Shaping> shaping_;
    DeviceArray<float> rises_{*device_};
    DeviceArray<float> rectified_{*device_};
    const float* sinograms_ = nullptr;
    std::shared_ptr<const Plan> solvedPlan_;
    std::unique_ptr<Solver<Processor>> solver_;
    Filtering filtering_;
    DeviceArray<float> progresses_{*device_};
    DeviceArray<float> weights_{*device_};
    DeviceArray<float> axes_{*device_};
    DeviceArray<float> response_{*device_};
    DeviceArray<float> dampedResponse_{*device_};
    Run filteredRows_;
    DeviceArray<float> filtered_{*device_};
    std::vector<View> griddedViews_;
    int griddedSide_ = 0;
    DeviceArray<Spoke> spokes_{*device_};
    DeviceArray<int> spokesBefore_{*device_};
    DeviceArray<float> unshading_{*device_};

    DeviceArray<View> views_{*device_};
    DeviceArray<Complex> work_{*device_};
    DeviceArray<Complex> grid_{*device_};
};

} // namespace voxloom::reconstruct
