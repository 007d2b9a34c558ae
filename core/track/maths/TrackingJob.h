#pragma once

#include "core/compute/Random.h"
#include "core/track/maths/AmplitudeTable.h"
#include "core/track/maths/Anatomy.h"
#include "core/track/maths/Peaks.h"
#include "core/track/maths/Qball.h"
#include "core/track/maths/Selection.h"
#include "core/track/maths/Tensor.h"

namespace voxloom::track {

/// In the order of the choices. The last is what det becomes on an image of peaks.
enum class Algorithm : std::uint8_t { Tensor, Det, Prob, Ptt, CsaBoot, OpdtBoot, Ifod2, PeakImage };

/// Why one end of a line stopped; or, from a stepper, that it has moved or needs another attempt.
enum class Stop : std::uint8_t {
    LeftImage,
    LeftMask,
    BelowThreshold,
    WeakSignal,
    SharpTurn,
    LengthLimit,
    InGreyMatter,
    InFluid,
    Moved,
    Pending
};
inline constexpr int stopCount = static_cast<int>(Stop::Moved);

/// A place to seed in, in the voxel coordinates of the image that it came from.
struct SeedCell {
    glm::vec3 centre{0};
    /// The extent along each axis: ones for a voxel, with a zero for a face, and all zeros for a point.
    glm::vec3 size{0};
};

/// Seeds lie in the cells, or in the sphere if there are none.
struct Seeding {
    const SeedCell* cells = nullptr;
    std::uint64_t cellCount = 0;
    /// Cells are taken in turn, and not at random.
    bool inTurn = false;
    /// They are near the interface of white and grey matter.
    bool onInterface = false;
    glm::mat4x3 cellToWorld{1};
    glm::vec4 sphere{0};

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 place(std::uint32_t rngSeed, std::uint64_t seed) const {
        const Rng rng(rngSeed, seed);
        const glm::vec3 uniform = rng.uniform(0, 0);
        if (cellCount == 0) {
            const glm::vec3 up(0, 0, 1);
            return glm::vec3(sphere) +
                   directionInCone(up, perpendicularsTo(up), -1, uniform) * (sphere.w * std::cbrt(uniform.z));
        }
        const SeedCell& cell = cells[inTurn ? seed % cellCount : rng.bits(0, 1).x * cellCount >> 32U];
        return cellToWorld * glm::vec4(cell.centre + cell.size * (uniform - 0.5F), 1);
    }
};

struct TransportSettings {
    AmplitudeTable amplitudes;
    float maxCurvature = 1;
    int substeps = 1;
    float probeLength = 1;
    int probeQuality = 4;
    int probeCount = 1;
    float probeRadius = 0;
    int samplingQuality = 4;
    float supportExponent = 1;
    bool weakLinks = true;
};

/// All that decides the lines, as kernels read it. Pointers lead to the device's memory.
struct TrackingJob {
    Algorithm algorithm = Algorithm::Det;
    FieldView field;
    const Hemisphere* hemisphere = nullptr;
    Seeding seeding;
    std::uint32_t rngSeed = 0;
    bool everyPeak = false;
    PeakRule peakRule;

    float step = 1;
    float cosMaxAngle = 0;
    float cutoff = 0;
    float relativeCutoff = 0;
    ImageView mask;
    ImageView stopImage;
    float stopThreshold = 0;
    TissueView tissues;
    bool backtracks = false;
    /// Room for any line that is not too long.
    std::uint32_t mostPoints = 0;
    Selection selection;

    /// For each volume of a record, what its log signal adds to the least-squares tensor. The first is the least
    /// weighted.
    const Tensor* logToTensor = nullptr;
    int tensorVolumes = 0;
    TransportSettings transport;
    Bootstrap bootstrap;

    [[nodiscard]] VOXLOOM_HOST_DEVICE int linesPerSeed() const { return everyPeak ? mostPeaks : 1; }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float cutoffFor(float largestAmplitude) const {
        return glm::max(cutoff, relativeCutoff * largestAmplitude);
    }

    /// Stop::Moved if a line may go here.
    template <class Team>
    [[nodiscard]] VOXLOOM_HOST_DEVICE Stop admit(const Team& team, glm::vec3 position) const {
        // All three are read before any is tested, so that a kernel waits for them together.
        const bool inImage = field.contains(position);
        const bool inMask = mask.nearest(position) != 0;
        const bool aboveThreshold = !stopImage.exists() || stopImage.linear(position, team) > stopThreshold;
        if (!inImage || !inMask) {
            return inImage ? Stop::LeftMask : Stop::LeftImage;
        }
        return aboveThreshold ? Stop::Moved : Stop::BelowThreshold;
    }
};

/// The moving end of a line, and the random numbers that belong to it.
struct Tip {
    glm::vec3 position{0};
    glm::vec3 heading{0};
    Rng rng;
    /// Draws made so far, as the counter of the next.
    std::uint32_t draw = 0;
    /// Trials made within the current draw.
    std::uint32_t trial = 0;

    VOXLOOM_HOST_DEVICE Stop advance(glm::vec3 direction, float step) {
        heading = direction;
        position += direction * step;
        ++draw;
        trial = 0;
        return Stop::Moved;
    }

    /// Moves along whichever way of an axis is nearer the heading, unless that turns too far.
    VOXLOOM_HOST_DEVICE Stop follow(glm::vec3 axis, const TrackingJob& job) {
        const float cosine = glm::dot(axis, heading);
        return std::abs(cosine) < job.cosMaxAngle ? Stop::SharpTurn : advance(cosine < 0 ? -axis : axis, job.step);
    }
};

} // namespace voxloom::track
