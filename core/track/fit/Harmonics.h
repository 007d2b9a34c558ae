#pragma once

#include "core/base/Grid.h"
#include "core/data/HarmonicOrder.h"
#include "core/track/maths/Peaks.h"

#include <span>
#include <vector>

namespace voxloom::track {

/// Real, even spherical harmonics up to order 8, in MRtrix's basis and in world axes.
using Harmonics = std::array<float, fodTerms>;
inline constexpr int highestOrder = 8;

/// The order that a term belongs to.
[[nodiscard]] int orderOfTerm(int term);

/// The basis functions in one direction.
[[nodiscard]] std::array<double, fodTerms> basisAt(glm::dvec3 direction);

/// The axes that peaks are sought on and that deconvolution is constrained on.
[[nodiscard]] const Hemisphere& hemisphere();

/// The same function as a polynomial, with no largest amplitude yet.
[[nodiscard]] Fod polynomialOf(const Harmonics& harmonics);

/// Takes coefficients in DIPY's basis (descoteaux07, legacy), which follows a grid's voxel axes, to Harmonics.
class DipyBasis {
public:
    explicit DipyBasis(const Grid& grid);
    [[nodiscard]] Harmonics convert(const Harmonics& dipy) const;

private:
    std::vector<float> matrix_;
};

/// Generalised fractional anisotropy: the standard deviation over the sphere, over the root mean square.
[[nodiscard]] float gfaOf(const Harmonics& harmonics);

} // namespace voxloom::track
