#pragma once

#include "core/trace/maths/Template.h"

// One tracer, after Mayerich and Keyser (IEEE TVCG 2009): it predicts a direction, steps, and corrects its position
// and its size. A thread block is the threads that work on one tracer. All make the same calls.
// `cheapest<most>(count, cost)` shares the candidates out among teams, and gives each thread the first of the cheapest.
// `each(count, work)` shares out other work, and `once(work)` has one team do it.

namespace voxloom::trace {

inline constexpr int directionCandidates = 200;
inline constexpr int positionCandidates = 100;
inline constexpr int sizeCandidates = 50;
/// The rays around each step that look for branches: together, a cylinder unrolled around the path.
inline constexpr int cylinderRays = 24;

struct Winner {
    float cost;
    int candidate;
};

/// What a tracer found at one place.
struct Step {
    Pose pose;
    float cost = 1;
    /// How far the core stands out from the flanks, and the axis itself.
    float contrast = 0;
    float axisContrast = 0;
    float flanks = 0;
    /// The mean along each ray.
    std::array<float, cylinderRays> cylinder{};
};

/// Points that spread over the unit disc by the golden angle, more densely near its middle.
VOXLOOM_HOST_DEVICE glm::vec2 spiralPoint(int number, int count) {
    const float share = static_cast<float>(number) / static_cast<float>(count - 1);
    const float turns = static_cast<float>(number) * 0.381966F;
    return std::sqrt(share) * (0.35F + 0.65F * std::sqrt(share)) * unitCircle(2 * pi * (turns - std::rint(turns)));
}

/// The same along a line from -1 to 1, for a single slice.
inline constexpr int flatCandidates = 31;
VOXLOOM_HOST_DEVICE float linePoint(int number) {
    const int step = (number + 1) / 2;
    const float share = 2 * static_cast<float>(step) / (flatCandidates - 1);
    return (number % 2 == 0 ? share : -share) * (0.35F + 0.65F * share);
}

VOXLOOM_HOST_DEVICE glm::vec3 turned(glm::vec3 direction, glm::vec2 by) {
    const auto [first, second] = perpendicularsTo(direction);
    const float angle = glm::length(by);
    const glm::vec2 circle = unitCircle(angle);
    return glm::normalize(circle.x * direction + (circle.y / glm::max(angle, 1e-6F)) * (by.x * first + by.y * second));
}

VOXLOOM_HOST_DEVICE float strideOf(float radius) {
    return 0.4F * radius + 0.9F;
}

/// In a single slice, the rays go round within it.
VOXLOOM_HOST_DEVICE glm::vec3 rayOf(const Field& field, const Pose& pose, int ray) {
    const auto [first, second] = acrossOf(pose.direction);
    const glm::vec2 circle = unitCircle(2 * pi * static_cast<float>(ray) / cylinderRays - pi);
    return circle.x * first + circle.y * (field.isFlat() ? pose.direction : second);
}

/// Where a ray of the cylinder is read: at `share` 0 to 1 of its stretch.
VOXLOOM_HOST_DEVICE glm::vec3 placeOnRay(const Field& field, const Pose& pose, glm::vec3 ray, float share) {
    return pose.position + ray * (1.5F * field.reachOf(pose, ray) + 1.5F + share * (0.5F * pose.radius + 3));
}

template <class ThreadBlock>
class PoseSearch {
public:
    VOXLOOM_HOST_DEVICE PoseSearch(const ThreadBlock& threadBlock, const Field& field)
        : threadBlock_(threadBlock), field_(field) {}

    /// Within `angle` radians. With `ahead` the patches start at the tracer, and else they are centred on it.
    VOXLOOM_HOST_DEVICE float optimiseDirection(Pose& pose, float angle, bool ahead) const {
        const auto candidate = [&](int number) {
            if (field_.isFlat()) {
                const glm::vec2 circle = unitCircle(angle * linePoint(number));
                return Pose{pose.position,
                            glm::normalize(circle.x * pose.direction + circle.y * acrossOf(pose.direction).first),
                            pose.radius};
            }
            return Pose{pose.position, turned(pose.direction, angle * spiralPoint(number, directionCandidates)),
                        pose.radius, pose.smear};
        };
        const Winner best = threadBlock_.template cheapest<directionCandidates>(
            field_.isFlat() ? flatCandidates : directionCandidates, [&](int number, const auto& team) {
                const Pose trial = candidate(number);
                return matchOf(field_, trial, ahead, team).cost +
                       (ahead ? 0.1F * (1 - glm::dot(trial.direction, pose.direction)) : 0);
            });
        pose = candidate(best.candidate);
        return best.cost;
    }

    /// Across the axis, within `share` of the tube's radius.
    VOXLOOM_HOST_DEVICE float optimiseCentre(Pose& pose, float share) const {
        const Perpendiculars across = acrossOf(pose.direction);
        const glm::vec3 first = across.first * (share * field_.reachOf(pose, across.first) + 0.4F);
        const glm::vec3 second = across.second * (share * field_.reachOf(pose, across.second) + 0.4F);
        const auto candidate = [&](int number) {
            const glm::vec2 point =
                field_.isFlat() ? glm::vec2(linePoint(number), 0) : spiralPoint(number, positionCandidates);
            return Pose{pose.position + point.x * first + point.y * second, pose.direction, pose.radius, pose.smear};
        };
        const Winner best = threadBlock_.template cheapest<positionCandidates>(
            field_.isFlat() ? flatCandidates : positionCandidates,
            [&](int number, const auto& team) { return matchOf(field_, candidate(number), false, team).cost; });
        pose = candidate(best.candidate);
        return best.cost;
    }

    /// The radius by up to `factor` either way, and the smear with it.
    VOXLOOM_HOST_DEVICE float optimiseRadius(Pose& pose, float factor) const {
        const auto candidate = [&](int number) {
            const float radius =
                pose.radius * std::pow(factor, 2.0F * static_cast<float>(number) / (sizeCandidates - 1) - 1);
            const float smear =
                pose.smear + static_cast<float>(number % 5 - 2) * (factor - 1) * (0.5F * pose.radius + 1);
            return Pose{pose.position, pose.direction, glm::clamp(radius, field_.leastRadius, field_.greatestRadius),
                        glm::clamp(smear, 0.0F, field_.isFlat() ? 0 : 3 * field_.sides.z + 0.5F * radius)};
        };
        const Winner best =
            threadBlock_.template cheapest<sizeCandidates>(sizeCandidates, [&](int number, const auto& team) {
                return matchOf(field_, candidate(number), false, team).cost;
            });
        pose = candidate(best.candidate);
        return best.cost;
    }

    /// Finds the tube of about the pose's size that passes near it, whatever its direction.
    VOXLOOM_HOST_DEVICE void snap(Pose pose, Step& result) const {
        optimiseDirection(pose, pi / 2, false);
        optimiseCentre(pose, 1.2F);
        optimiseRadius(pose, 1.7F);
        optimiseDirection(pose, pi / 2, false);
        optimiseCentre(pose, 0.5F);
        optimiseRadius(pose, 1.4F);
        describe(pose, result);
    }

    /// Centres and sizes a pose that has its direction, within `share` of its radius. It stays if nothing matches.
    VOXLOOM_HOST_DEVICE void refine(const Pose& pose, float share, Step& result) const {
        Pose next = pose;
        optimiseCentre(next, share);
        optimiseRadius(next, 1 + share);
        optimiseCentre(next, share / 3);
        describe(optimiseRadius(next, 1 + share / 3) <= field_.threshold ? next : pose, result);
    }

    /// Where nothing matches, it goes straight on at its size, so that it can cross a gap or a junction.
    VOXLOOM_HOST_DEVICE void advance(Pose& pose, bool isFirst, Step& result) const {
        const float hopeless = 0.5F * (1 + field_.threshold);
        Pose next = pose;
        if (optimiseDirection(next, isFirst ? 1.2F : field_.turn, true) > hopeless) {
            next = pose;
        }
        next.position += strideOf(pose.radius) * next.direction;
        pose = next;
        if (optimiseCentre(next, 0.5F) <= hopeless) {
            pose = next;
            if (optimiseRadius(next, isFirst ? 2.5F : 1.3F) <= field_.threshold) {
                pose = next;
            }
        }
        describe(pose, result);
    }

private:
    VOXLOOM_HOST_DEVICE void describe(const Pose& pose, Step& result) const {
        threadBlock_.once([&](const auto& team) {
            const Match match = matchOf(field_, pose, false, team);
            if (team.rank() == 0) {
                result.pose = pose;
                result.cost = match.cost;
                result.flanks = match.flanks;
                result.contrast = match.core - match.flanks;
                result.axisContrast = field_.isHollow ? result.contrast : field_.at(pose.position) - match.flanks;
            }
        });
        threadBlock_.each(cylinderRays, [&](int ray) {
            float sum = 0;
            for (int sample = 0; sample < 4; ++sample) {
                sum += field_.at(placeOnRay(field_, pose, rayOf(field_, pose, ray), static_cast<float>(sample) / 3));
            }
            result.cylinder[ray] = sum / 4;
        });
    }

    const ThreadBlock& threadBlock_;
    const Field& field_;
};

/// What a launch does with each of its tracers.
struct TracerJob {
    Pose pose;
    enum Kind : std::uint8_t { Snap, Start, GoOn, Settle, Polish } kind = Snap;
};

/// To start or to go on gives `count` steps, and the others one.
template <class ThreadBlock>
VOXLOOM_HOST_DEVICE void runTracerJob(const ThreadBlock& threadBlock, const Field& field, TracerJob job, int count,
                                      Step* steps) {
    const PoseSearch poseSearch(threadBlock, field);
    if (job.kind == TracerJob::Snap) {
        poseSearch.snap(job.pose, *steps);
        return;
    }
    if (job.kind >= TracerJob::Settle) {
        poseSearch.refine(job.pose, job.kind == TracerJob::Settle ? 0.9F : 0.2F, *steps);
        return;
    }
    for (int step = 0; step < count; ++step) {
        poseSearch.advance(job.pose, step == 0 && job.kind == TracerJob::Start, steps[step]);
    }
}

} // namespace voxloom::trace
