#include "core/track/Tracker.h"

#include "core/base/Text.h"

#include <glm/trigonometric.hpp>

#include <limits>

namespace voxloom::track {
namespace {

constexpr double mostSteps = 1e6;
/// The memory that a batch's lines may take while they are made.
constexpr std::uint64_t batchBytes = std::uint64_t{1280} << 20U;

/// So that a default reads well, and is the same for voxel sizes that differ by rounding.
double rounded(double value) {
    return roundedTo(value, 4);
}

TransportSettings transportOf(const Parameters& parameters, TransportSettings settings) {
    settings.substeps = parameters.integer("substeps");
    settings.probeLength = parameters.real("probe-length");
    settings.probeQuality = parameters.integer("probe-quality");
    settings.probeCount = parameters.integer("probe-count");
    settings.probeRadius = parameters.real("probe-radius");
    settings.samplingQuality = parameters.integer("sampling-quality");
    settings.supportExponent = parameters.real("support-exponent");
    settings.weakLinks = parameters.text("weak-links") == "allow";
    const float longestArc = std::max(parameters.real("step") / static_cast<float>(settings.substeps),
                                      settings.probeLength / static_cast<float>(settings.probeQuality - 1));
    settings.maxCurvature = std::min(1 / parameters.real("min-radius"), pi / longestArc);
    return settings;
}

TrackingJob jobOf(const Request& request) {
    const Parameters& parameters = request.parameters;
    TrackingJob job = request.field->job();
    job.algorithm = request.model->peaks.empty() ? parameters.choice<Algorithm>("algorithm") : Algorithm::PeakImage;
    job.tissues = request.tissues ? request.tissues->view() : TissueView{};
    job.backtracks = parameters.flag("backtrack");
    if (request.seeds) {
        job.seeding = request.seeds->view();
    } else {
        const auto sphere = parameters.numbers("seed-sphere");
        job.seeding.sphere = {sphere[0], sphere[1], sphere[2], sphere[3]};
    }
    job.rngSeed = static_cast<std::uint32_t>(parameters.number("rng-seed"));
    job.everyPeak = parameters.flag("every-peak") && job.algorithm != Algorithm::Tensor;
    job.peakRule = peakRuleOf(parameters);
    job.step = parameters.real("step");
    job.cosMaxAngle = std::cos(glm::radians(parameters.real("max-angle")));
    job.cutoff = parameters.real("cutoff");
    job.relativeCutoff = parameters.real("relative-cutoff");
    job.stopThreshold = parameters.real("stop-threshold");
    // The chord of a curved step is shorter than the step.
    const double shortestStep =
        job.step * (job.algorithm == Algorithm::Ptt || job.algorithm == Algorithm::Ifod2 ? 0.9 : 1);
    job.mostPoints = static_cast<std::uint32_t>(parameters.number("max-length") / shortestStep) + 3;
    job.transport = transportOf(parameters, job.transport);
    return job;
}

} // namespace

PeakRule peakRuleOf(const Parameters& parameters) {
    return {parameters.real("peak-threshold"), std::cos(glm::radians(parameters.real("peak-separation")))};
}

Parameters withDefaults(Parameters parameters, const Grid& grid, const Seeds* seeds) {
    const auto algorithm = parameters.choice<Algorithm>("algorithm");
    const double voxel = grid.smallestSpacing();
    const auto sides = grid.spacing() * glm::dvec3(grid.shape);
    const double wanted = parameters.number("select");
    const double usual = seeds != nullptr && seeds->view().inTurn ? static_cast<double>(seeds->view().cellCount) : 1e4;
    parameters.setIfUnset("seeds", wanted > 0 ? std::clamp(1000 * wanted, usual, 1e12) : usual);
    parameters.setIfUnset("step", rounded(voxel / 2));
    parameters.setIfUnset("max-angle", algorithm == Algorithm::Prob ? 30.0 : 45.0);
    parameters.setIfUnset("max-length", std::max(rounded(2 * std::max({sides.x, sides.y, sides.z})),
                                                 2 * parameters.number("min-length")));
    const bool isConstrained = parameters.isSet("act");
    parameters.setIfUnset("cutoff", isConstrained ? 0.05 : 0.1);
    parameters.setIfUnset("min-length",
                          std::min(rounded((isConstrained ? 2 : 5) * voxel), parameters.number("max-length") / 2));
    parameters.setIfUnset("peak-threshold", 0.5);
    if (odfKindOf(algorithm) != OdfKind::Csd || parameters.isSet("stop-threshold")) {
        parameters.setIfUnset("stop-image", "fa");
    }
    if (parameters.isSet("stop-image")) {
        parameters.setIfUnset("stop-threshold", 0.1);
    }
    const double step = parameters.number("step");
    parameters.setIfUnset(
        "min-radius", std::max(rounded(step / (2 * std::sin(glm::radians(parameters.number("max-angle")) / 2))), 1e-6));
    parameters.setIfUnset("probe-length", rounded(voxel / 2));
    parameters.setIfUnset("probe-radius", rounded(voxel / 4));

    if (parameters.number("min-length") > parameters.number("max-length")) {
        throw InputError("--min-length (" + parameters.text("min-length") + ") is above --max-length (" +
                         parameters.text("max-length") + ").");
    }
    if (parameters.number("max-length") > mostSteps * step) {
        throw InputError("--max-length (" + parameters.text("max-length") + ") is over a million steps of " +
                         parameters.text("step") + ". Lower it, or raise --step.");
    }
    return parameters;
}

Tracker::Tracker(const Backend& backend, ImageCache& images)
    : images_(&images), batch_(backend.track->makeBatch()), regions_(*backend.device) {}

void Tracker::restart(Request request, Shard shard) {
    request_ = std::move(request);
    job_ = jobOf(request_);
    tally_ = {};
    const auto seeds = static_cast<std::uint64_t>(request_.parameters.number("seeds"));
    firstSeed_ = shard.firstOf(seeds);
    seedLimit_ = shard.endOf(seeds) - firstSeed_;
    const auto wanted = static_cast<std::uint64_t>(request_.parameters.number("select"));
    lineLimit_ = wanted > 0 ? wanted : std::numeric_limits<std::uint64_t>::max();
}

std::uint64_t Tracker::advance(std::uint64_t seeds, LineStore& lines) {
    // Seeds with every peak give about two lines, and six at the very most.
    const std::uint64_t fitting = batchBytes / (job_.mostPoints * sizeof(glm::vec3) * (job_.everyPeak ? 2 : 1));
    seeds = std::min({seeds, seedLimit_ - tally_.seeds, fitting, std::uint64_t{1} << 20U});
    Tally added;
    {
        Access access;
        job_.mask = access.to(*images_->of(request_.mask));
        if (request_.stopImage) {
            job_.stopImage = access.to(*images_->of(request_.stopImage));
        }
        job_.selection = regions_.select(request_.regions, lengthLimitsOf(request_.parameters), *images_, access);
        added = batch_->follow(job_, firstSeed_ + tally_.seeds, static_cast<std::uint32_t>(seeds),
                               lineLimit_ - tally_.kept());
    }
    lines.append(*batch_, added);
    tally_ += added;
    return added.seeds;
}

double Tracker::fractionDone() const {
    return std::max(static_cast<double>(tally_.seeds) / static_cast<double>(seedLimit_),
                    static_cast<double>(tally_.kept()) / static_cast<double>(lineLimit_));
}

} // namespace voxloom::track
