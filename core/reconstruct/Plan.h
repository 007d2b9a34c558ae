#pragma once

#include "core/compute/Canvas.h"
#include "core/reconstruct/maths/Views.h"
#include "core/reconstruct/scan/Centre.h"

namespace voxloom::reconstruct {

/// In the order of the choices.
enum class Filter : std::uint8_t { RamLak, SheppLogan, Cosine, Hamming, Hann, Tukey, Lanczos };

/// In the order of the choices.
enum class Padding : std::uint8_t { Zeros, Edge, Round };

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
    /// Before binning.
    double centre = 0;
    /// How far Paganin's filter reaches; zero for none.
    float phaseLength = 0;
    /// Zero for no removal.
    int stripeWidth = 0;
    Filtering filtering;
    std::vector<View> views;
    bool isFourier = false;
    std::vector<Note> notes;

    /// The pixels on each side that phase retrieval takes in.
    [[nodiscard]] int halo() const { return static_cast<int>(std::ceil(9 * phaseLength)); }
    /// The detector rows that these slices need.
    [[nodiscard]] io::Stack::Run rowsFor(io::Stack::Run slices) const;
    bool operator==(const Plan& other) const;
};

/// By reconstructParameters(). Throws InputError for values that do not fit the scan.
[[nodiscard]] Plan planOf(const Projections& scan, const Inspection& inspection, const Parameters& recipe);

/// The least length from this on that transforms quickly.
[[nodiscard]] int quickLengthFrom(int least);

} // namespace voxloom::reconstruct
