#pragma once

#include "core/compute/Canvas.h"
#include "core/reconstruct/maths/Views.h"
#include "core/reconstruct/scan/axis/Centre.h"

namespace voxloom::reconstruct {

/// In the order of the choices.
enum class Filter : std::uint8_t { RamLak, SheppLogan, Cosine, Hamming, Hann, Tukey, Lanczos };

/// In the order of the choices.
enum class Padding : std::uint8_t { Zeros, Edge, Round };

/// In the order of the choices.
enum class Method : std::uint8_t { Auto, Direct, Fourier, Sirt, Cgls, TotalVariation };

/// What is done to the sinograms once they are clean.
struct Shaping {
    float hardening = 0;
    /// In radians. It is positive if the axis's column grows with the row.
    float tilt = 0;
    /// What each projection adds to a row's number; or empty.
    std::vector<float> rises;

    bool operator==(const Shaping&) const = default;
};

struct Iteration {
    Method method = Method::Direct;
    /// Zero for a method that is not iterative.
    int count = 0;
    bool isNonNegative = true;
    float smoothing = 1;

    bool operator==(const Iteration&) const = default;
};

/// All that the filtered projections depend on, beside the sinograms.
struct Filtering {
    Filter filter = Filter::RamLak;
    float cutOff = 1;
    Padding padding = Padding::Zeros;
    /// Of a padded row, in the middle of which the detector lies.
    int length = 0;
    /// The angle that each projection stands for.
    std::vector<float> weights;
    /// Each one's axis, for a full turn of which only one side is seen twice; or else empty.
    std::vector<float> offsetAxes;
    /// Where the padding falls to zero, on the left and on the right, in columns from the detector's middle.
    glm::vec2 reach{1e9F};
    /// As in ConeWeights.
    Beam beam;
    float axis = 0;
    float span = 0;
    std::vector<float> progresses;

    bool operator==(const Filtering&) const = default;
};

/// A reconstruction with every number decided, in pixels after binning.
struct Plan {
    int binning = 1;
    /// Columns, rows and projections.
    glm::ivec3 detector{0};
    /// The result's. Its first slice is of the detector's `firstRow`.
    Grid grid;
    int firstRow = 0;
    /// The scan's shape, with the matrix into the result's world from pixels beside the axis and the detector's row,
    /// before binning. A place in the sample keeps those numbers, whatever is reconstructed.
    Grid sampleGrid;
    /// Before binning, in the detector's middle row.
    double centre = 0;
    /// The detector's middle.
    glm::vec2 pivot{0};
    Beam beam;
    /// As removeZingers takes it; zero for no removal.
    float zingerSense = 0;
    /// How far Paganin's filter reaches; zero for none.
    float phaseLength = 0;
    /// Zero for no removal.
    int stripeWidth = 0;
    Shaping shaping;
    Filtering filtering;
    Iteration iteration;
    /// From attenuation for the length of a voxel to the result's values. The filter's weights have it too.
    float scale = 1;
    /// Zero for no mask.
    float maskRadius = 0;
    /// Across what the rays reach.
    int seenWidth = 0;
    std::vector<View> views;
    bool isFourier = false;
    std::vector<Note> notes;

    /// The pixels on each side that phase retrieval takes in.
    [[nodiscard]] int phaseHalo() const { return static_cast<int>(std::ceil(9 * phaseLength)); }
    [[nodiscard]] bool isCone() const { return beam.nearness > 0; }
    /// Whether every slice depends on every other.
    [[nodiscard]] bool isOneProblem() const {
        return iteration.count > 0 && (isCone() || iteration.method != Method::Sirt);
    }
    /// The detector rows that these slices need.
    [[nodiscard]] io::Stack::Run rowsFor(io::Stack::Run slices) const;
    /// The most of them that a slice needs beside its own.
    [[nodiscard]] int sharedRows() const;
    /// What an iterative method solves for, to know a block: all that the same rays pass through.
    [[nodiscard]] Block solvedFor(const Block& block) const;
    /// The memory that that takes, for so many slices.
    [[nodiscard]] double solverBytes(int slices) const;
    /// Whether the two differ at most in their numbers of iterations.
    [[nodiscard]] bool posesProblemOf(const Plan& other) const;
    bool operator==(const Plan& other) const { return posesProblemOf(other) && iteration == other.iteration; }
};

/// By reconstructParameters(). Throws InputError for values that do not fit the scan.
[[nodiscard]] Plan planOf(const Projections& scan, const Inspection& inspection, const Parameters& recipe);

/// The least length from this on that transforms quickly.
[[nodiscard]] int quickLengthFrom(int least);

} // namespace voxloom::reconstruct
