#include "core/track/fit/Harmonics.h"

#include "core/base/Team.h"
#include "core/track/fit/Matrices.h"

#include <glm/matrix.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace voxloom::track {
namespace {

using Axes = std::array<glm::vec3, Hemisphere::size>;

/// A Fibonacci spiral, relaxed by repulsion between the axes so that it is even across the equator too.
Axes spreadAxes() {
    Axes axes{};
    for (int number = 0; number < Hemisphere::size; ++number) {
        const double height = (number + 0.5) / Hemisphere::size;
        const double angle = number * std::numbers::pi * (3 - std::sqrt(5.0));
        axes.at(number) = {glm::dvec2(std::cos(angle), std::sin(angle)) * std::sqrt(1 - height * height), height};
    }
    for (int round = 0; round < 30; ++round) {
        for (auto& axis : axes) {
            glm::vec3 push(0);
            for (const auto& other : axes) {
                if (const float cosine = glm::dot(axis, other); std::abs(cosine) > 0.95F && &other != &axis) {
                    const glm::vec3 away = axis - (cosine < 0 ? -other : other);
                    const float squared = glm::dot(away, away);
                    push += away / (squared * squared * squared);
                }
            }
            axis = glm::normalize(axis + push * 4e-7F);
        }
    }
    return axes;
}

Hemisphere makeHemisphere() {
    const Axes axes = spreadAxes();
    // Between the first ring of a hexagonal packing, at 8 degrees, and the second, at 14.
    const float cosReach = std::cos(11.8F * pi / 180);
    Hemisphere sphere{};
    for (std::uint16_t number = 0; number < Hemisphere::size; ++number) {
        const glm::vec3 axis = axes.at(number);
        sphere.x.at(number) = axis.x;
        sphere.y.at(number) = axis.y;
        sphere.z.at(number) = axis.z;
        std::size_t found = 0;
        for (std::uint16_t other = 0; other < Hemisphere::size && found < Hemisphere::mostNeighbours; ++other) {
            if (other != number && std::abs(glm::dot(axis, axes.at(other))) > cosReach) {
                sphere.neighbours.at(found++).at(number) = other;
            }
        }
        while (found < Hemisphere::mostNeighbours) {
            sphere.neighbours.at(found++).at(number) = number;
        }
    }
    return sphere;
}

} // namespace

int orderFor(std::size_t directions, int limit) {
    int order = limit;
    while (order > 0 && std::cmp_greater(termsOfOrder(order), directions)) {
        order -= 2;
    }
    return order;
}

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
