#include "core/track/fit/Harmonics.h"

#include "core/compute/Team.h"
#include "core/track/fit/Matrices.h"

#include <glm/matrix.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace voxloom::track {
namespace {

using Axes = std::array<glm::vec3, Hemisphere::size>;

/// The sum of the pushes on an axis from those near it, as between soft balls a little too large to fit.
glm::vec3 pushOn(glm::vec3 axis, const Axes& axes, std::span<const int> near) {
    constexpr float diameter = 0.163F;
    glm::vec3 push(0);
    for (const int number : near) {
        const glm::vec3 away = axis - (glm::dot(axis, axes.at(number)) < 0 ? -axes.at(number) : axes.at(number));
        push += away * std::max(diameter / glm::length(away) - 1, 0.0F);
    }
    return push;
}

std::vector<int> axesNear(int number, const Axes& axes, float degrees) {
    const float cosine = std::cos(degrees * pi / 180);
    std::vector<int> near;
    for (int other = 0; other < Hemisphere::size; ++other) {
        if (other != number && std::abs(glm::dot(axes.at(number), axes.at(other))) > cosine) {
            near.push_back(other);
        }
    }
    return near;
}

/// A Fibonacci spiral, left to settle into a nearly hexagonal packing like that of DIPY's sphere. The bootstraps turn
/// from one axis to another, so the packing shows in their turning angles.
Axes spreadAxes() {
    Axes axes{};
    for (int number = 0; number < Hemisphere::size; ++number) {
        const double height = (number + 0.5) / Hemisphere::size;
        const double angle = number * std::numbers::pi * (3 - std::sqrt(5.0));
        axes.at(number) = {glm::dvec2(std::cos(angle), std::sin(angle)) * std::sqrt(1 - height * height), height};
    }
    Axes velocities{};
    std::vector<std::vector<int>> near(Hemisphere::size);
    for (int round = 0; round < 300; ++round) {
        const Axes before = axes;
        for (int number = 0; number < Hemisphere::size; ++number) {
            if (round % 50 == 0) {
                near[number] = axesNear(number, before, 16);
            }
            const glm::vec3 axis = before.at(number);
            // With more momentum than this, the packing melts.
            axes.at(number) =
                glm::normalize(axis + 0.3F * pushOn(axis, before, near[number]) + 0.8F * velocities.at(number));
            velocities.at(number) = axes.at(number) - axis;
        }
    }
    return axes;
}

Hemisphere makeHemisphere() {
    const Axes axes = spreadAxes();
    Hemisphere sphere{};
    for (std::uint16_t number = 0; number < Hemisphere::size; ++number) {
        const glm::vec3 axis = axes.at(number);
        sphere.x.at(number) = axis.x;
        sphere.y.at(number) = axis.y;
        sphere.z.at(number) = axis.z;
        // Between the first ring of the packing, at 8 degrees, and the second, at 14.
        auto near = axesNear(number, axes, 11.8F);
        near.resize(Hemisphere::mostNeighbours, number);
        for (std::size_t rank = 0; rank < near.size(); ++rank) {
            sphere.neighbours.at(rank).at(number) = static_cast<std::uint16_t>(near[rank]);
        }
    }
    return sphere;
}

} // namespace

int orderOfTerm(int term) {
    int order = 0;
    while (termsOfOrder(order) <= term) {
        order += 2;
    }
    return order;
}

std::array<double, fodTerms> basisAt(glm::dvec3 direction) {
    const double polar = std::atan2(std::hypot(direction.x, direction.y), direction.z);
    const double azimuth = std::atan2(direction.y, direction.x);
    std::array<double, fodTerms> values{};
    for (int order = 0; order <= highestOrder; order += 2) {
        const int centre = order * (order + 1) / 2;
        values.at(centre) = std::sph_legendre(order, 0, polar);
        for (int phase = 1; phase <= order; ++phase) {
            const double legendre = std::numbers::sqrt2 * std::sph_legendre(order, phase, polar);
            values.at(centre + phase) = legendre * std::cos(phase * azimuth);
            values.at(centre - phase) = legendre * std::sin(phase * azimuth);
        }
    }
    return values;
}

const Hemisphere& hemisphere() {
    static const Hemisphere sphere = makeHemisphere();
    return sphere;
}

Fod polynomialOf(const Harmonics& harmonics) {
    static const auto matrix = flattened(harmonicsToPolynomial(), Fod::stride);
    Fod fod{};
    multiply(SoloTeam{}, matrix.data(), Fod::stride, fodTerms, harmonics.data(), fod.terms.data());
    return fod;
}

DipyBasis::DipyBasis(const Grid& grid) {
    auto axes = hemisphereAxes();
    const Matrix fit = leastSquaresInverse(basisMatrix(axes, highestOrder));
    const auto toVoxelAxes = glm::inverse(grid.axes());
    std::ranges::transform(axes, axes.begin(), [&](glm::dvec3 axis) { return toVoxelAxes * axis; });
    Matrix dipy = basisMatrix(axes, highestOrder);
    // The two bases differ in whether the cosines or the sines come first within an order.
    for (int order = 2; order <= highestOrder; order += 2) {
        dipy.middleCols(termsOfOrder(order - 2), 2 * order + 1).rowwise().reverseInPlace();
    }
    matrix_ = flattened(fit * dipy);
}

Harmonics DipyBasis::convert(const Harmonics& dipy) const {
    Harmonics result{};
    multiply(SoloTeam{}, matrix_.data(), fodTerms, fodTerms, dipy.data(), result.data());
    return result;
}

float gfaOf(const Harmonics& harmonics) {
    const double varying = std::inner_product(harmonics.begin() + 1, harmonics.end(), harmonics.begin() + 1, 0.0);
    return varying > 0 ? static_cast<float>(std::sqrt(varying / (varying + harmonics[0] * harmonics[0]))) : 0;
}

} // namespace voxloom::track
