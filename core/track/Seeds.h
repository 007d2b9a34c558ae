#pragma once

#include "core/base/Error.h"
#include "core/compute/Device.h"
#include "core/track/maths/TrackingJob.h"

namespace voxloom::track {

/// Places to seed in, in a device's memory. Each way to make them throws InputError if it finds none.
class Seeds {
public:
    /// Anywhere in the voxels that are not zero.
    [[nodiscard]] static Seeds inMask(Device& device, const Volume& mask, const Path& name);
    /// Where white matter meets grey in a five-tissue image.
    [[nodiscard]] static Seeds onInterface(Device& device, const Volume& tissues, const Path& name);
    /// The world points in a text file's first three columns, each in turn.
    [[nodiscard]] static Seeds atPoints(Device& device, const Path& file, const Grid& scan);

    [[nodiscard]] const Seeding& view() const { return view_; }

private:
    Seeds(Device& device, std::span<const SeedCell> cells, const glm::dmat4& cellToWorld, bool inTurn);

    DeviceArray<SeedCell> cells_;
    Seeding view_;
};

[[nodiscard]] inline std::size_t footprint(const Seeds& seeds) {
    return seeds.view().cellCount * sizeof(SeedCell);
}

} // namespace voxloom::track
