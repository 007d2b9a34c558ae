#pragma once

#include "core/image/Images.h"
#include "core/segment/Markers.h"

namespace voxloom::segment {

enum class ReliefKind : std::uint8_t { Intensity, Gradient, Distance };
enum class Merge : std::uint8_t { None, Depth, ScaleSpace };

/// A recipe with its files read, in the parts that the segmenter's stages depend on. Points are in the world.
struct Request {
    struct Smoothing {
        VolumePtr volume;
        /// In voxels.
        glm::dvec3 sigma{0};
        bool operator==(const Smoothing&) const = default;
    } smoothing;

    struct Masking {
        Value threshold;
        bool dark = false;
        std::shared_ptr<const MaskBits> mask;
        bool operator==(const Masking&) const = default;
    } masking;

    struct Flooding {
        ReliefKind relief = ReliefKind::Intensity;
        int reach = 3;
        std::shared_ptr<const Markers> markers;
        Numbers paint;
        bool operator==(const Flooding&) const = default;
    } flooding;

    struct Merging {
        Merge method = Merge::None;
        std::optional<double> depth;
        int steps = 0;
        double stepSize = 1;
        /// Zero for any number.
        Index wanted = 0;
        Index minimumSize = 0;
        Numbers splits;
        Numbers joins;
        Numbers partings;
        /// Only for telling which of them no longer apply.
        std::string names;
        bool operator==(const Merging&) const = default;
    } merging;

    struct Showing {
        Numbers selected;
        Numbers hidden;
        Numbers isolated;
        bool operator==(const Showing&) const = default;
    } showing;

    [[nodiscard]] const Grid& grid() const { return smoothing.volume->grid; }
    bool operator==(const Request&) const = default;
};

/// From segmentParameters() with their defaults. `name` is the volume's, for errors.
[[nodiscard]] Request makeRequest(const Images& images, const Frame& frame, const Path& name,
                                  const Parameters& parameters);

} // namespace voxloom::segment
