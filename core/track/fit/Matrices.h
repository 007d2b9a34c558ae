#pragma once

#include <Eigen/Core>
#include <glm/vec3.hpp>

#include <span>
#include <vector>

// The dense algebra that sets the fits up. Eigen is slow to compile, so few files include this.

namespace voxloom::track {

using Matrix = Eigen::MatrixXd;

/// A row for each direction, and a column for each harmonic up to the order.
[[nodiscard]] Matrix basisMatrix(std::span<const glm::dvec3> directions, int order);
[[nodiscard]] std::vector<glm::dvec3> hemisphereAxes();
/// From Harmonics to the terms of an Fod.
[[nodiscard]] const Matrix& harmonicsToPolynomial();

/// (AᵀA + diag(penalties))⁻¹ Aᵀ, or its least-norm form where that is singular.
[[nodiscard]] Matrix leastSquaresInverse(const Matrix& design, const Eigen::VectorXd& penalties = {});
[[nodiscard]] bool hasFullColumnRank(const Matrix& design);

/// Of a symmetric matrix, column by column.
void appendTriangle(const Matrix& matrix, std::vector<float>& values);
/// Column-major floats, with rows of zeros added to make `rows`.
[[nodiscard]] std::vector<float> flattened(const Matrix& matrix, Eigen::Index rows = 0);

} // namespace voxloom::track
