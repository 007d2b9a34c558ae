#include "core/track/fit/Matrices.h"

#include "core/track/fit/Harmonics.h"

#include <Eigen/Eigenvalues>

namespace voxloom::track {
namespace {

/// Eigenvalues of a normal matrix below this share of the largest count as zero.
constexpr double rankTolerance = 1e-12;

} // namespace

Matrix basisMatrix(std::span<const glm::dvec3> directions, int order) {
    Matrix matrix(directions.size(), termsOfOrder(order));
    for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
        const auto values = basisAt(directions[row]);
        matrix.row(row) = Eigen::RowVectorXd::Map(values.data(), matrix.cols());
    }
    return matrix;
}

std::vector<glm::dvec3> hemisphereAxes() {
    std::vector<glm::dvec3> axes;
    axes.reserve(Hemisphere::size);
    for (int axis = 0; axis < Hemisphere::size; ++axis) {
        axes.emplace_back(hemisphere().axis(axis));
    }
    return axes;
}

const Matrix& harmonicsToPolynomial() {
    static const Matrix matrix = [] {
        Matrix monomials(Hemisphere::size, fodTerms);
        for (int term = 0; term < fodTerms; ++term) {
            Fod single{};
            single.terms.at(term) = 1;
            for (int axis = 0; axis < Hemisphere::size; ++axis) {
                monomials(axis, term) = single.amplitude(hemisphere().axis(axis));
            }
        }
        return Matrix(leastSquaresInverse(monomials) * basisMatrix(hemisphereAxes(), highestOrder));
    }();
    return matrix;
}

Matrix leastSquaresInverse(const Matrix& design, const Eigen::VectorXd& penalties) {
    Matrix normal = design.transpose() * design;
    normal.diagonal().head(penalties.size()) += penalties;
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(normal);
    const double least = rankTolerance * solver.eigenvalues().maxCoeff();
    const Eigen::VectorXd inverse =
        solver.eigenvalues().unaryExpr([&](double value) { return value > least ? 1 / value : 0; });
    const Matrix scaled = solver.eigenvectors() * inverse.asDiagonal();
    const Matrix projected = design * solver.eigenvectors();
    return scaled * projected.transpose();
}

bool hasFullColumnRank(const Matrix& design) {
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(Matrix(design.transpose() * design));
    return solver.eigenvalues().minCoeff() > 1e-8 * solver.eigenvalues().maxCoeff();
}

void appendTriangle(const Matrix& matrix, std::vector<float>& values) {
    for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
        for (Eigen::Index row = column; row < matrix.rows(); ++row) {
            values.push_back(static_cast<float>(matrix(row, column)));
        }
    }
}

std::vector<float> flattened(const Matrix& matrix, Eigen::Index rows) {
    rows = std::max(rows, matrix.rows());
    std::vector<float> values(rows * matrix.cols());
    Eigen::MatrixXf::Map(values.data(), rows, matrix.cols()).topRows(matrix.rows()) = matrix.cast<float>();
    return values;
}

} // namespace voxloom::track
