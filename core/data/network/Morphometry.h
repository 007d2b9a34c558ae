#pragma once

#include "core/data/network/Branches.h"

// What is measured of neurons and of vessel beds, beyond each branch.

namespace voxloom {

/// Values at even steps, of which the first belongs to one step.
struct Series {
    double step = 1;
    std::vector<double> values;
};

/// How many neurites of a piece cross spheres around its first node. A step of 0 is chosen to be round, and to give 20
/// to 50 spheres. Throws InputError for one that gives over 100,000.
[[nodiscard]] Series shollOf(const Network& network, const std::vector<int>& piece, double step = 0);
/// The length of the tubes whose radius is up to each step, and above the one before.
[[nodiscard]] Series lengthsByRadius(const Network& network);

struct RadiusProfile {
    struct Place {
        double distance = 0;
        glm::dvec3 position{0};
        double radius = 0;
    };
    std::vector<Place> places;
    /// The number of the place with the least radius that is known, and the median radius along the way. That is zero
    /// unless there are two places apart, and a radius.
    std::size_t narrowest = 0;
    double medianRadius = 0;
};
/// Along these nodes, without those of somata.
[[nodiscard]] RadiusProfile profileAlong(const Network& network, const std::vector<int>& way);

struct NetworkMeasure {
    std::string name;
    double value = 0;
    /// Of the unit of length.
    int power = 0;
};
/// `searched` is the number of the grid's voxels that were searched for tubes. Densities are left out if it is 0, and
/// are per area in a single slice.
[[nodiscard]] std::vector<NetworkMeasure> summaryOf(const Network& network, const Grid& grid, std::size_t searched);

} // namespace voxloom
