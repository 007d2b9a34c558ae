#pragma once

#include "core/track/fit/Harmonics.h"
#include "core/track/fit/Support.h"
#include "core/track/maths/Tensor.h"

// A fibre goes on in the direction that it points (Schilling et al., MRI 2019). A wrong convention turns the
// directions and leaves the anatomy where it was, so the right one is that in which the field agrees most with itself.

namespace voxloom::track {

struct GradientFault {
    /// From the world directions as read to the right ones.
    glm::dmat3 correction{1};
    /// As in "x negated".
    std::string words;
};

/// Tries every swap and sign of the b-vectors' axes. Nothing, unless one is clearly better than the table as it is.
[[nodiscard]] std::optional<GradientFault> findGradientFault(const Support& support, std::span<const Tensor> tensors);

/// The same for an image of peaks, which FSL writes in its b-vectors' axes and DIPY in the voxels'.
[[nodiscard]] std::optional<GradientFault> findPeaksFault(const Support& support, std::span<const Peak> largest);

enum class Basis : std::uint8_t { Mrtrix, Dipy };

/// For coefficients as the file stores them. Where the two readings are about as coherent, it is the one that is
/// clearly less negative, or either if they give one shape; or else nothing.
[[nodiscard]] std::optional<Basis> detectBasis(const Support& support, std::span<const Harmonics> stored);

} // namespace voxloom::track
