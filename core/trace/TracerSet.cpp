#include "core/trace/TracerSet.h"

#include "core/compute/HostRunner.h"
#include "core/trace/Rules.h"
#include "core/trace/background/BroadBodies.h"

namespace voxloom::trace {
namespace {

/// A blob on the cylinder has at least this share of the tube's own contrast.
constexpr float faintestBranch = 0.15F;
/// A gap has less than this share of its tube's contrast.
constexpr float gapShare = 0.1F;
/// A tracer that is leaving a tube has this share of the cost to spend.
constexpr float strictnessOfBranches = 0.8F;

} // namespace

std::vector<TracerJob> snapsAt(const Field& field, std::span<const glm::vec3> places, float greatest) {
    // Each try covers sizes within a factor of two of its own, but a wall is found only by one of about its size.
    const int tries =
        static_cast<int>(std::log(greatest / field.leastRadius) / std::log(field.isHollow ? 1.5F : 2.5F)) + 1;
    std::vector<TracerJob> jobs;
    for (const auto place : places) {
        for (int size = 0; size < tries; ++size) {
            const float share = (static_cast<float>(size) + 0.5F) / static_cast<float>(tries);
            jobs.push_back(
                {{.position = place, .radius = field.leastRadius * std::pow(greatest / field.leastRadius, share)}});
        }
    }
    return jobs;
}

std::vector<Step> bestSnaps(const Field& field, std::span<const glm::vec3> places, std::span<const Step> found) {
    std::vector<Step> best;
    best.reserve(places.size());
    for (std::size_t place = 0; place < places.size(); ++place) {
        const std::size_t tries = found.size() / places.size();
        // A wide template can wander off to a tube that the place is not in.
        best.push_back(std::ranges::min(found.subspan(place * tries, tries), {}, [&](const Step& step) {
            const glm::vec3 offset = places[place] - step.pose.position;
            const float distance = glm::length(offset);
            return step.cost +
                   0.1F * std::max(distance - field.reachOf(step.pose, offset / std::max(distance, 1e-6F)) - 2, 0.0F);
        }));
    }
    return best;
}

bool isTube(const Field& field, const ImageStatistics& statistics, const Step& step, float greatestCost) {
    return step.cost <= greatestCost &&
           (field.isFlat() ? std::abs(step.cylinder.front() - step.cylinder[cylinderRays / 2]) < 1.3F * step.contrast
                           : !isOfBackground(field, statistics, step));
}

int TracerSet::seed(const Step& step) {
    if (const int owner = occupancy_.ownerOf(step.pose.position, step.pose.radius); owner >= 0) {
        return owner;
    }
    const int node = occupancy_.add(step.pose, step.cost);
    trails_.push_back({++trailCount_});
    for (const float sense : {1.0F, -1.0F}) {
        tracers_.push_back(
            {.job = {{step.pose.position, sense * step.pose.direction, step.pose.radius, step.pose.smear},
                     TracerJob::GoOn},
             .trail = trails_.back(),
             .sense = sense,
             .last = node,
             .gapLevel = step.flanks + gapShare * step.contrast});
    }
    newNodes_.emplace_back(step, node);
    return node;
}

std::vector<TracerJob> TracerSet::jobs() const {
    std::vector<TracerJob> jobs(tracers_.size());
    std::ranges::transform(tracers_, jobs.begin(), &Tracer::job);
    return jobs;
}

void TracerSet::endRound(std::span<const Step> steps) {
    // In a large volume each tracer is somewhere else, and most of the time would go in waiting for the memory.
    constexpr std::size_t lookAhead = std::size_t{3} * stepsInRound;
    for (std::size_t step = 0; step < steps.size(); ++step) {
        if (const std::size_t later = step + lookAhead; later < steps.size() && later % 2 == 0) {
            occupancy_.prefetch(steps[later].pose.position);
            __builtin_prefetch(&occupancy_.network.nodes[tracers_[later / stepsInRound].last].neighbours);
        }
        if (Tracer& tracer = tracers_[step / stepsInRound]; !tracer.isDone) {
            admit(tracer, steps[step]);
        }
    }
    std::erase_if(tracers_, [](const Tracer& tracer) { return tracer.isDone; });
    startBranches();
}

void TracerSet::admit(Tracer& tracer, const Step& step) {
    const Pose& pose = step.pose;
    const float stride = glm::distance(pose.position, tracer.job.pose.position);
    tracer.job = {pose, TracerJob::GoOn};
    tracer.trail.along += tracer.sense * stride;
    tracer.doubtfulLength += stride;
    if (!withinVoxels(pose.position / field_.sides, field_.shape)) {
        // One that lost its tube well before the edge was not stopped by that.
        stop(tracer, tracer.doubtful.size() < 2 ? EndReason::Edge : EndReason::Cost);
        return;
    }
    const auto isNotJustBehind = [&](int node) {
        const auto reach = static_cast<float>(occupancy_.network.nodes[node].radius) + pose.radius;
        return trails_[node].number != tracer.trail.number ||
               std::abs(trails_[node].along - tracer.trail.along) >
                   2 * (reach + glm::length(field_.sides)) + tracer.doubtfulLength;
    };
    const int owner = occupancy_.ownerOf(pose.position, 0.5F * pose.radius + 1, std::cref(isNotJustBehind));
    // It rides along for a while within what is traced, as the tube may go on beyond that.
    if (owner >= 0) {
        if (!tracer.isLeaving) {
            join(tracer, owner);
        }
        tracer.last = owner;
        tracer.doubtful.clear();
        tracer.doubtfulLength = 0;
        tracer.ridden += stride;
        tracer.isDone = tracer.isDone || tracer.ridden > 3 * pose.radius + 8;
        return;
    }
    tracer.doubtful.push_back(step);
    if (isTube(field_, *statistics_, step, field_.threshold * (tracer.isLeaving ? strictnessOfBranches : 1)) &&
        step.axisContrast > 0.4F * step.contrast) {
        if (hasStrayed(tracer, pose)) {
            stop(tracer, EndReason::Cost);
            return;
        }
        keepDoubtful(tracer);
        tracer.gapLevel = step.flanks + gapShare * step.contrast;
    } else if (tracer.doubtfulLength > (tracer.isLeaving ? 0.5F : 1) * gap_ + 2 * pose.radius) {
        stop(tracer, EndReason::Cost);
    }
}

bool TracerSet::hasStrayed(const Tracer& tracer, const Pose& found) const {
    const Pose& own = occupancy_.poseOf(tracer.last);
    const auto isInGap = [&](const Step& step) { return step.flanks + step.axisContrast < tracer.gapLevel; };
    return std::ranges::any_of(tracer.doubtful, isInGap) &&
           (std::max(found.radius, own.radius) > 1.6F * std::min(found.radius, own.radius) + 0.5F ||
            std::abs(glm::dot(own.direction, found.direction)) < 0.8F);
}

void TracerSet::keepDoubtful(Tracer& tracer) {
    for (const auto& step : tracer.doubtful) {
        const int node = occupancy_.add(step.pose, step.cost);
        trails_.push_back(tracer.trail);
        occupancy_.network.link(tracer.last, node);
        tracer.last = node;
        newNodes_.emplace_back(step, node);
    }
    tracer.doubtful.clear();
    tracer.doubtfulLength = 0;
    tracer.isLeaving = false;
    tracer.ridden = 0;
}

void TracerSet::stop(Tracer& tracer, EndReason why) {
    tracer.isDone = true;
    if (!tracer.isLeaving) {
        occupancy_.network.nodes[tracer.last].stop = why;
        // The tube may have turned more sharply than a step can.
        Pose pose = occupancy_.poseOf(tracer.last);
        if (why == EndReason::Cost && tried_.ownerOf(pose.position, 0) < 0) {
            tried_.add(pose, 0);
            pose.radius = std::max(0.6F * pose.radius, field_.leastRadius);
            retries_.push_back({.job = {pose, TracerJob::Start},
                                .trail = {++trailCount_},
                                .last = tracer.last,
                                .isLeaving = true,
                                .gapLevel = tracer.gapLevel});
        }
    }
}

void TracerSet::join(Tracer& tracer, int node) {
    Network& network = occupancy_.network;
    // A tracer that falls back into the tube beside it has found no loop.
    const double shortest = shortestLoop(network, node, tracer.last) + tracer.doubtfulLength;
    // After a gap it may have run into any tube, so the cheapest ways decide later.
    if (hasStrayed(tracer, occupancy_.poseOf(node))) {
        stop(tracer, EndReason::Cost);
        return;
    }
    if (!network.areNear(tracer.last, node, shortest)) {
        keepDoubtful(tracer);
        network.link(tracer.last, node);
    }
    network.nodes[tracer.last].stop = EndReason::Joined;
    tracer.isLeaving = true;
    tracer.trail = {++trailCount_};
}

std::vector<TracerSet::BranchCandidate> TracerSet::branchCandidatesAround(const Step& step, int node) const {
    const float faintest = std::max(2 * field_.noise, faintestBranch * step.contrast);
    if (const auto [least, greatest] = std::ranges::minmax(step.cylinder); greatest - least <= faintest) {
        return {};
    }
    auto sorted = step.cylinder;
    std::ranges::nth_element(sorted, sorted.begin() + cylinderRays / 3);
    const float around = sorted[cylinderRays / 3];
    std::vector<BranchCandidate> branchCandidates;
    for (int ray = 0; ray < cylinderRays; ++ray) {
        const auto valueAt = [&](int turn) { return step.cylinder.at((ray + turn + cylinderRays) % cylinderRays); };
        if (valueAt(0) - around > faintest && valueAt(0) > valueAt(-1) && valueAt(0) >= valueAt(1)) {
            const glm::vec3 outward = rayOf(field_, step.pose, ray);
            if (const glm::vec3 place = placeOnRay(field_, step.pose, outward, 0); occupancy_.ownerOf(place, 1) < 0) {
                branchCandidates.push_back(
                    {{place, outward, std::max(0.6F * step.pose.radius, field_.leastRadius), 0.6F * step.pose.smear},
                     node,
                     valueAt(0) - around,
                     std::lerp(around, valueAt(0), gapShare)});
            }
        }
    }
    return branchCandidates;
}

void TracerSet::startBranches() {
    std::vector<std::vector<BranchCandidate>> ofNodes(newNodes_.size());
    HostRunner::each(ofNodes.size(), [&](std::uint32_t number) {
        ofNodes[number] = branchCandidatesAround(newNodes_[number].first, newNodes_[number].second);
    });
    newNodes_.clear();
    std::vector<BranchCandidate> branchCandidates;
    for (const auto& some : ofNodes) {
        branchCandidates.insert(branchCandidates.end(), some.begin(), some.end());
    }
    std::ranges::stable_sort(branchCandidates, std::greater(), &BranchCandidate::strength);
    for (const auto& [pose, parent, strength, gapLevel] : branchCandidates) {
        // A blob on the cylinder shows at several steps, and is tried at its strongest.
        if (tried_.ownerOf(pose.position, 1.5F) < 0) {
            tried_.add(pose, 0);
            tracers_.push_back({.job = {pose, TracerJob::Start},
                                .trail = {++trailCount_},
                                .last = parent,
                                .isLeaving = true,
                                .gapLevel = gapLevel});
        }
    }
    tracers_.insert(tracers_.end(), retries_.begin(), retries_.end());
    retries_.clear();
}

} // namespace voxloom::trace
