#pragma once

#include "core/reconstruct/Chain.h"
#include "core/reconstruct/maths/Cone.h"
#include "core/reconstruct/maths/Iterating.h"
#include "core/reconstruct/maths/Projecting.h"

#include <numeric>

namespace voxloom::reconstruct {

template <class Processor>
class ProjectorOn : public Projector {
public:
    ProjectorOn(Device& device, const Plan& plan, const Block& block) : views_(device), bordered_(device) {
        auto views = plan.views;
        for (View& view : views) {
            view.middle -= static_cast<float>(marginOf(plan.filtering.length, plan.detector.x));
        }
        const bool isCone = plan.isCone();
        solved = block;
        firstRow = isCone ? 0 : plan.firstRow + block.corner.z;
        rays = {plan.detector.x, plan.detector.z, isCone ? plan.detector.y : block.shape.z};
        Beam beam = plan.beam;
        beam.middleRow = isCone ? beam.middleRow : 0;
        middle_ = glm::ivec2(plan.grid.shape) / 2;
        firstHeight_ = static_cast<float>(plan.firstRow) - beam.middleRow;
        const float source = isCone ? -firstHeight_ - static_cast<float>(block.corner.z) : 0;
        job_ = {views_.assign(views), rays, beam, block.shape, {middle_ - glm::ivec2(block.corner), source}, nullptr};
        job_.bordered = bordered_.resize(Grid{job_.borderedShape()}.voxelCount());
    }

    void forward(const float* volume, float* sinograms, const Progress& progress) override {
        putInBorder<Processor>(volume, job_);
        // A launch has at least a million rays, unless there are fewer.
        const int atOnce = std::max(32, (1 << 20) / rays.x / rays.z);
        for (int first = 0; first < rays.y; first += atOnce) {
            progress("Projecting", static_cast<double>(first) / rays.y);
            project<Processor>(job_, first, std::min(atOnce, rays.y - first), sinograms);
        }
    }

    void back(float* sinograms, float* volume, const Progress& progress) override {
        if (job_.beam.nearness > 0) {
            weighBySlant<Processor>(job_, sinograms);
        }
        Backprojection part{
            sinograms, job_.views, rays.y, rays.x, middle_, solved, {volume, 0, solved.shape, solved.corner}};
        for (int done = 0; done < solved.shape.z; done += 64) {
            progress("Backprojecting", static_cast<double>(done) / solved.shape.z);
            part.block.corner.z = solved.corner.z + done;
            part.block.shape.z = std::min(64, solved.shape.z - done);
            if (job_.beam.nearness > 0) {
                Processor::backproject(ConeBackprojection{part, rays.z, job_.beam, firstHeight_, true});
            } else {
                part.rows = sinograms + offsetOf({0, 0, done}, rays);
                Processor::backproject(part);
            }
        }
    }

private:
    DeviceArray<View> views_;
    DeviceArray<float> bordered_;
    Projecting job_{};
    glm::ivec2 middle_{0};
    float firstHeight_ = 0;
};

/// SIRT; conjugate gradients on the normal equations; or the primal-dual method of Pock and Chambolle (ICCV 2011) on
/// SIRT's weighted residual and the total variation. After a cancelled step it is of no more use.
template <class Processor>
class Solver : public NonCopyable {
public:
    /// The measured sinograms are those of the projector's rows, and must outlast it.
    Solver(Device& device, const Plan& plan, const Block& block, const float* measured, const Progress& progress)
        : projector(device, plan, block), device_(&device), settings_(plan.iteration), measured_(measured),
          rays_(projector.rays), voxels_(block.shape) {
        zeroed(values_, voxels_);
        zeroed(pushes_, voxels_);
        zeroed(errors_, rays_);
        measuredSize_ = productOf(rays_, measured, measured);
        if (settings_.method == Method::Cgls) {
            zeroed(ahead_, voxels_);
            blend<Processor>(rays_, zeroed(kept_, rays_), 1, measured, 0, measured);
            return;
        }
        setAll<Processor>(voxels_, pushes_.data(), 1);
        projector.forward(pushes_.data(), zeroed(lengths_, rays_), progress);
        setAll<Processor>(rays_, errors_.data(), 1);
        projector.back(errors_.data(), zeroed(coverage_, voxels_), progress);
        if (settings_.method == Method::TotalVariation) {
            zeroed(ahead_, voxels_);
            zeroed(duals_, voxels_ * glm::ivec3(1, 1, 3));
            zeroed(kept_, rays_);
            smoothing_ = settings_.smoothing * usualSmoothing();
        }
    }

    void step(const Progress& progress) {
        const double misfit = settings_.method == Method::Cgls ? conjugateStep(progress) : weightedStep(progress);
        residuals.push_back(measuredSize_ > 0 ? std::sqrt(misfit / measuredSize_) : 0);
    }

    [[nodiscard]] const float* values() const { return values_.data(); }

    ProjectorOn<Processor> projector;
    /// Relative to the projections, at the start of each step.
    std::vector<double> residuals;

private:
    static float* zeroed(DeviceArray<float>& array, glm::ivec3 shape) {
        setAll<Processor>(shape, array.resize(Grid{shape}.voxelCount()), 0);
        return array.data();
    }

    double productOf(glm::ivec3 shape, const float* first, const float* second) {
        sumProducts<Processor>(shape, first, second, sums_.resize(static_cast<std::size_t>(shape.x) * shape.z));
        const auto sums = sums_.toHost();
        return std::accumulate(sums.begin(), sums.end(), 0.0);
    }

    /// Enough to hold down the noise that the projections show, and streaks in proportion to the sample's contrast.
    float usualSmoothing() {
        takeRoughness<Processor>(rays_, measured_, errors_.data());
        const double noise = productOf(rays_, errors_.data(), errors_.data()) / 2 / static_cast<double>(errors_.size());
        const double mass = std::abs(productOf(rays_, measured_, lengths_.data()));
        const double contrast =
            measuredSize_ /
            std::max(mass,
                     0.1 * std::sqrt(measuredSize_ * productOf(rays_, lengths_.data(), lengths_.data())) + 1e-300);
        return static_cast<float>((noise * std::sqrt(rays_.y) + 0.05 * contrast * rays_.y) / rays_.x);
    }

    double weightedStep(const Progress& progress) {
        const bool isSmoothed = settings_.method == Method::TotalVariation;
        float* errors = errors_.data();
        projector.forward(isSmoothed ? ahead_.data() : values_.data(), errors, progress);
        blend<Processor>(rays_, errors, 1, measured_, -1, errors);
        const double misfit = productOf(rays_, errors, errors);
        divideByLengths<Processor>(rays_, errors, lengths_.data());
        Descent descent{voxels_, values_.data(), pushes_.data(), coverage_.data(),
                        settings_.isNonNegative ? 0 : -std::numeric_limits<float>::max()};
        if (isSmoothed) {
            // Short dual steps allow for long ones of the values.
            constexpr float rate = 0.1F;
            blend<Processor>(rays_, kept_.data(), 1 / (1 + rate), kept_.data(), rate / (1 + rate), errors);
            blend<Processor>(rays_, errors, 1, kept_.data(), 0, errors);
            descent.ahead = ahead_.data();
            descent.duals = duals_.data();
            descent.stiffness = static_cast<float>(rays_.y) / 2;
            descent.length = 1 / rate;
            ascend<Processor>(descent, rate * descent.stiffness / 12, smoothing_);
        }
        projector.back(errors, pushes_.data(), progress);
        descend<Processor>(descent);
        return misfit;
    }

    /// The backprojection is not quite the transpose, so each step's length is the one that lowers the residual most.
    double conjugateStep(const Progress& progress) {
        const double misfit = productOf(rays_, kept_.data(), kept_.data());
        blend<Processor>(rays_, errors_.data(), 1, kept_.data(), 0, kept_.data());
        projector.back(errors_.data(), pushes_.data(), progress);
        const double slope = productOf(voxels_, pushes_.data(), pushes_.data());
        blend<Processor>(voxels_, ahead_.data(), 1, pushes_.data(), slope_ > 0 ? static_cast<float>(slope / slope_) : 0,
                         ahead_.data());
        slope_ = slope;
        projector.forward(ahead_.data(), errors_.data(), progress);
        const double size = productOf(rays_, errors_.data(), errors_.data());
        const auto length = static_cast<float>(size > 0 ? productOf(rays_, kept_.data(), errors_.data()) / size : 0);
        blend<Processor>(voxels_, values_.data(), 1, values_.data(), length, ahead_.data());
        blend<Processor>(rays_, kept_.data(), 1, kept_.data(), -length, errors_.data());
        return misfit;
    }

    Device* device_;
    Iteration settings_;
    const float* measured_;
    glm::ivec3 rays_;
    glm::ivec3 voxels_;
    double measuredSize_ = 0;
    double slope_ = 0;
    float smoothing_ = 0;

    DeviceArray<float> values_{*device_};
    DeviceArray<float> pushes_{*device_};
    DeviceArray<float> coverage_{*device_};
    /// The direction of CGLS, or as in Descent.
    DeviceArray<float> ahead_{*device_};
    DeviceArray<float> duals_{*device_};
    DeviceArray<float> errors_{*device_};
    DeviceArray<float> lengths_{*device_};
    /// The residual of CGLS, or the dual of the rays.
    DeviceArray<float> kept_{*device_};
    DeviceArray<double> sums_{*device_};
};

} // namespace voxloom::reconstruct
