#include "core/track/fit/preparation/SmoothField.h"

#include "core/data/Volume.h"

#include <Eigen/Cholesky>

#include <algorithm>

namespace voxloom::track {
namespace {

/// Calls `visit(number, value)` for each monomial, the constant first.
template <class Visit>
void forMonomialsAt(glm::dvec3 place, int degree, const Visit& visit) {
    int number = 0;
    double inZ = 1;
    for (int z = 0; z <= degree; ++z, inZ *= place.z) {
        double inYz = inZ;
        for (int y = 0; y + z <= degree; ++y, inYz *= place.y) {
            double value = inYz;
            for (int x = 0; x + y + z <= degree; ++x, value *= place.x) {
                visit(number++, value);
            }
        }
    }
}

} // namespace

SmoothField::SmoothField(int degree, std::span<const glm::dvec3> places, std::span<const float> values)
    : degree_(degree), weights_((degree + 1) * (degree + 2) * (degree + 3) / 6), greatest_(1e300) {
    const auto count = std::ssize(weights_);
    Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(count, count);
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(count);
    Eigen::VectorXd terms(count);
    for (std::size_t item = 0; item < places.size(); ++item) {
        forMonomialsAt(places[item], degree, [&](int number, double value) { terms[number] = value; });
        normal.noalias() += terms * terms.transpose();
        sums += terms * std::log(values[item]);
    }
    // A slab of a few slices does not determine every term.
    normal.diagonal().tail(count - 1).array() += 1e-6 * normal(0, 0);
    Eigen::VectorXd::Map(weights_.data(), count) = normal.ldlt().solve(sums);
    std::vector<float> levels(places.size());
    std::ranges::transform(places, levels.begin(),
                           [&](glm::dvec3 place) { return static_cast<float>(logarithmAt(place)); });
    least_ = quantileOf(levels, 0.01);
    greatest_ = quantileOf(levels, 1);
}

double SmoothField::logarithmAt(glm::dvec3 place) const {
    double sum = 0;
    forMonomialsAt(place, degree_, [&](int number, double value) { sum += weights_[number] * value; });
    return std::clamp(sum, least_, greatest_);
}

} // namespace voxloom::track
