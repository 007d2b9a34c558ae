#pragma once

#include "core/trace/maths/Template.h"

#include <vector>

// What the search for the cheapest ways from a network takes and gives. All is in the tracer's space.

namespace voxloom::trace {

/// A piece that has no soma and does not leave the volume came from somewhere, and so may be linked over so many gaps.
inline constexpr float orphanGaps = 2;

struct LinkingRules {
    /// In voxels: the longest stretch that is not bright, and the shortest new branch.
    float gap = 0;
    float shortestBranch = 0;
};

/// A node that ways leave from.
struct WayStart {
    glm::vec3 position{0};
    float radius = 0;
    float smear = 0;
    int piece = 0;
    /// It is an end, so its ways may cross a gap.
    bool isOpen = false;
    /// It is an end of an orphan. Any other way need only reach the middle of a far gap.
    bool goesFar = false;

    /// In voxels, the half axes of what is in and beside its tube.
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 reachIn(const Field& field) const {
        const Pose pose{.radius = 1.15F * radius, .smear = smear};
        return glm::vec3(pose.radius, pose.radius, field.reachOf(pose, {0, 0, 1})) / field.sides + 2.0F;
    }
};

struct WayVoxel {
    glm::ivec3 voxel{0};
    /// The number of the one before it; -1 where its way starts.
    int before = -1;
    /// The numbers of its way's start, and of the start whose tube it lies in or -1.
    int start = 0;
    int cover = -1;
    /// What the step to it adds to a branch: its length where it is bright, and less than nothing where it is dim.
    float credit = 0;
    /// In voxels, what has not been bright since the last spot.
    float dim = 0;
    /// Its way left an end or has passed a spot.
    bool isOpen = false;
    /// It is a bright summit outside the tubes, which may end a branch.
    bool isTip = false;
};

struct Ways {
    /// Those on the ways to tips and meetings, cell by cell.
    std::vector<WayVoxel> voxels;
    /// For each two pieces, the best two neighbours that their ways reach. They are in the order in which to link them.
    struct Meeting {
        int first = 0;
        int second = 0;
        /// It is over more than a gap.
        bool isFar = false;
    };
    std::vector<Meeting> meetings;
};

} // namespace voxloom::trace
