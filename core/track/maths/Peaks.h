#pragma once

#include "core/track/maths/Fod.h"

#include <glm/mat3x3.hpp>

namespace voxloom::track {

/// Evenly spread axes, each with its nearest neighbours.
struct Hemisphere {
    static constexpr int size = 362;
    static constexpr int mostNeighbours = 8;

    std::array<float, size> x;
    std::array<float, size> y;
    std::array<float, size> z;
    /// Filled up with the axis's own number.
    std::array<std::array<std::uint16_t, size>, mostNeighbours> neighbours;

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 axis(int number) const { return {x[number], y[number], z[number]}; }
    [[nodiscard]] VOXLOOM_HOST_DEVICE int neighbour(int number, int rank) const { return neighbours[rank][number]; }
};

/// A hemisphere's axes after a rotation.
struct TurnedHemisphere {
    const Hemisphere* plain = nullptr;
    glm::mat3 rotation{1};

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 axis(int number) const { return rotation * plain->axis(number); }
    [[nodiscard]] VOXLOOM_HOST_DEVICE int neighbour(int number, int rank) const {
        return plain->neighbour(number, rank);
    }
};

struct Peak {
    glm::vec3 direction;
    float amplitude;
};

struct PeakRule {
    /// The least height as a share of the largest, both measured above the minimum or zero, whichever is higher.
    float relativeThreshold = 0;
    float cosSeparation = 1;
};

inline constexpr int mostPeaks = 6;

/// A team's scratch memory for finding the peaks of `fod`.
struct PeakSearch {
    Fod fod;
    std::array<Peak, mostPeaks> peaks;
    std::array<float, Hemisphere::size> amplitudes;
    std::array<float, Hemisphere::size> candidates;
};

/// The team's scratch, with a copy of the FOD in it.
template <class Team>
VOXLOOM_HOST_DEVICE PeakSearch& searchOf(const Team& team, const Fod& fod) {
    auto& search = *reinterpret_cast<PeakSearch*>(team.scratch);
    for (int term = team.rank(); term < Fod::stride; term += Team::size) {
        search.fod.terms[term] = fod.terms[term];
    }
    return search;
}

struct Summit {
    Peak peak;
    /// False on a ridge, where the function is over 25 times flatter one way than the other, and singles out no
    /// direction.
    bool isDistinct;
};

/// The local maximum uphill of a direction, by Newton's method in the tangent plane.
VOXLOOM_HOST_DEVICE Summit climbToPeak(const Fod& fod, glm::vec3 direction) {
    constexpr float delta = 0.02F;
    constexpr float longestMove = 0.2F;
    constexpr float lastMove = 0.004F;
    float amplitude = 0;
    for (int iteration = 0; iteration < 30; ++iteration) {
        const Perpendiculars across = perpendicularsTo(direction);
        const auto at = [&](float u, float v) {
            return fod.amplitude((direction + across.first * u + across.second * v) *
                                 (1 / std::sqrt(1 + u * u + v * v)));
        };
        amplitude = fod.amplitude(direction);
        const glm::vec2 ahead(at(delta, 0), at(0, delta));
        const glm::vec2 behind(at(-delta, 0), at(0, -delta));
        const glm::vec2 slope = (ahead - behind) * (0.5F / delta);
        const glm::vec2 bend = (ahead + behind - 2 * amplitude) * (1 / (delta * delta));
        const float twist =
            0.5F * ((at(delta, delta) + at(-delta, -delta) - 2 * amplitude) * (1 / (delta * delta)) - bend.x - bend.y);
        const float determinant = bend.x * bend.y - twist * twist;
        glm::vec2 move;
        if (bend.x < 0 && determinant > 0) {
            move = glm::vec2(twist * slope.y - bend.y * slope.x, twist * slope.x - bend.x * slope.y) / determinant;
        } else {
            // Not yet under a dome: go up the slope, as far as the curvature along it suggests.
            const float along = slope.x * slope.x * bend.x + 2 * slope.x * slope.y * twist + slope.y * slope.y * bend.y;
            move = along != 0 ? slope * (glm::dot(slope, slope) / std::abs(along)) : glm::vec2(0);
        }
        const float distance = glm::length(move);
        if (distance > longestMove) {
            move *= longestMove / distance;
        }
        direction = glm::normalize(direction + across.first * move.x + across.second * move.y);
        if (distance < lastMove) {
            return {{direction, amplitude + 0.5F * glm::dot(slope, move)},
                    (bend.x + bend.y) * (bend.x + bend.y) < 27 * determinant};
        }
    }
    return {{direction, amplitude}, false};
}

/// Gives the axes that are local maxima above the threshold their height as candidates, and the others zero.
template <class Team, class Axes>
VOXLOOM_HOST_DEVICE void markMaxima(const Team& team, const Axes& sphere, float relativeThreshold, PeakSearch& search) {
    team.sync();
    const Fod fod = search.fod;
    for (int axis = team.rank(); axis < Hemisphere::size; axis += Team::size) {
        search.amplitudes[axis] = fod.amplitude(sphere.axis(axis));
    }
    float high = 0;
    float low = 1e30F;
    for (int axis = team.rank(); axis < Hemisphere::size; axis += Team::size) {
        high = glm::max(high, search.amplitudes[axis]);
        low = glm::min(low, search.amplitudes[axis]);
    }
    high = team.max(high);
    low = glm::max(-team.max(-low), 0.0F);
    const float threshold = low + relativeThreshold * (high - low);
    // Ripples of rounding on a constant function are no peaks.
    const bool flat = high - low <= 1e-4F * high;
    team.sync();
    for (int axis = team.rank(); axis < Hemisphere::size; axis += Team::size) {
        const float amplitude = search.amplitudes[axis];
        bool isMaximum = !flat && amplitude >= threshold;
        for (int neighbour = 0; isMaximum && neighbour < Hemisphere::mostNeighbours; ++neighbour) {
            isMaximum = amplitude >= search.amplitudes[sphere.neighbour(axis, neighbour)];
        }
        search.candidates[axis] = isMaximum ? amplitude : 0;
    }
}

/// Fills search.peaks, largest first, with axes of the hemisphere, and returns their number.
template <class Team, class Axes>
VOXLOOM_HOST_DEVICE int findCoarsePeaks(const Team& team, const Axes& sphere, const PeakRule& rule,
                                        PeakSearch& search) {
    markMaxima(team, sphere, rule.relativeThreshold, search);
    int count = 0;
    while (count < mostPeaks) {
        float best = 0;
        int bestAxis = 0;
        for (int axis = team.rank(); axis < Hemisphere::size; axis += Team::size) {
            if (search.candidates[axis] > best) {
                best = search.candidates[axis];
                bestAxis = axis;
            }
        }
        const float top = team.max(best);
        if (top <= 0) {
            break;
        }
        const int lane = team.firstLane(best == top);
        const glm::vec3 direction = sphere.axis(team.from(lane, bestAxis));
        bool apart = true;
        for (int earlier = 0; earlier < count; ++earlier) {
            apart = apart && std::abs(glm::dot(search.peaks[earlier].direction, direction)) <= rule.cosSeparation;
        }
        if (team.rank() == lane) {
            search.candidates[bestAxis] = 0;
            search.peaks[count] = {direction, top};
        }
        count += apart ? 1 : 0;
        team.sync();
    }
    return count;
}

/// As findCoarsePeaks, with each peak moved to the exact maximum.
template <class Team>
VOXLOOM_HOST_DEVICE int findPeaks(const Team& team, const Hemisphere& sphere, const PeakRule& rule,
                                  PeakSearch& search) {
    const int found = findCoarsePeaks(team, sphere, rule, search);
    for (int peak = team.rank(); peak < found; peak += Team::size) {
        search.peaks[peak] = climbToPeak(search.fod, search.peaks[peak].direction).peak;
    }
    team.sync();
    // Climbing can change the order, and can bring two to the same top.
    int count = 0;
    for (int place = 0; team.rank() == 0 && place < found; ++place) {
        int largest = place;
        for (int other = place + 1; other < found; ++other) {
            largest = search.peaks[other].amplitude > search.peaks[largest].amplitude ? other : largest;
        }
        const Peak peak = search.peaks[largest];
        search.peaks[largest] = search.peaks[place];
        bool apart = true;
        for (int earlier = 0; earlier < count; ++earlier) {
            apart = apart && std::abs(glm::dot(search.peaks[earlier].direction, peak.direction)) <=
                                 glm::min(rule.cosSeparation, 0.9995F);
        }
        if (apart) {
            search.peaks[count++] = peak;
        }
    }
    team.sync();
    return team.from(0, count);
}

/// The three largest peaks of a voxel. Those that it lacks are zero.
using VoxelPeaks = std::array<Peak, 3>;

/// Finds a voxel's peaks, and stores its largest amplitude in it.
template <class Team>
VOXLOOM_HOST_DEVICE void describeVoxel(const Team& team, const Hemisphere& sphere, const PeakRule& rule, Fod& fod,
                                       VoxelPeaks& peaks) {
    PeakSearch& search = searchOf(team, fod);
    const int count = findPeaks(team, sphere, rule, search);
    for (int peak = team.rank(); peak < 3; peak += Team::size) {
        peaks[peak] = peak < count ? search.peaks[peak] : Peak{glm::vec3(0), 0};
    }
    if (team.rank() == 0) {
        fod.terms[Fod::largestTerm] = glm::max(count > 0 ? search.peaks[0].amplitude : search.amplitudes[0], 0.0F);
    }
    team.sync();
}

} // namespace voxloom::track
