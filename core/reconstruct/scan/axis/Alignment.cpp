#include "core/reconstruct/scan/axis/Alignment.h"

#include "core/reconstruct/scan/axis/Profiles.h"

#include <unsupported/Eigen/FFT>

#include <bit>
#include <glm/trigonometric.hpp>
#include <numeric>

namespace voxloom::reconstruct {
namespace {

void transformImage(Eigen::MatrixXcd& image, bool isInverse) {
    Eigen::FFT<double> fft;
    for (int pass = 0; pass < 2; ++pass) {
        for (auto column : image.colwise()) {
            const Eigen::VectorXcd given = column;
            isInverse ? fft.inv(column.data(), given.data(), given.size())
                      : fft.fwd(column.data(), given.data(), given.size());
        }
        image.transposeInPlace();
    }
}

/// Of an image whose columns are read `factor` times as far from the middle, without its mean, and faded at its edges.
Eigen::MatrixXcd spectrumOf(const profile::Row& frame, glm::ivec2 size, double factor) {
    const auto padded = [](int count) { return std::bit_ceil(static_cast<unsigned>(count + count / 4)); };
    const glm::dvec2 middle = glm::dvec2(size - 1) / 2.0;
    const double mean = frame.mean();
    Eigen::MatrixXcd image = Eigen::MatrixXcd::Zero(padded(size.x), padded(size.y));
    for (int y = 0; y < size.y; ++y) {
        const profile::Row row = frame.segment(Eigen::Index{y} * size.x, size.x);
        for (int x = 0; x < size.x; ++x) {
            const glm::dvec2 fade = glm::smoothstep(0.0, 0.2, 1.0 - glm::abs(glm::dvec2(x, y) - middle) / middle);
            image(x, y) = fade.x * fade.y * (profile::sampleOf(row, middle.x + factor * (x - middle.x)) - mean);
        }
    }
    transformImage(image, false);
    return image;
}

glm::dvec2 moveBetween(const Eigen::MatrixXcd& from, const Eigen::MatrixXcd& to) {
    Eigen::MatrixXcd product = to.cwiseProduct(from.conjugate());
    const glm::ivec2 size(product.rows(), product.cols());
    const auto signedOf = [&](glm::ivec2 place) { return (place + size / 2) % size - size / 2; };
    for (int item = 0; item < size.x * size.y; ++item) {
        // Shading and noise are left out.
        const double frequency = glm::length(glm::dvec2(signedOf({item % size.x, item / size.x})) / glm::dvec2(size));
        product(item) *= (1 - std::exp(-std::pow(frequency / 0.04, 2))) * std::exp(-std::pow(frequency / 0.25, 2));
    }
    transformImage(product, true);
    glm::ivec2 peak(0);
    product.real().maxCoeff(&peak.x, &peak.y);
    const auto at = [&](int x, int y) {
        return -product((peak.x + x + size.x) % size.x, (peak.y + y + size.y) % size.y).real();
    };
    return glm::dvec2(signedOf(peak)) + glm::dvec2(profile::lowestOf(at(-1, 0), at(0, 0), at(1, 0)).place,
                                                   profile::lowestOf(at(0, -1), at(0, 0), at(0, 1)).place);
}

} // namespace

std::vector<glm::dvec2> movesOfImages(const Projections& scan, const Progress& progress) {
    const auto& angles = scan.angles();
    const int binning = (std::max(scan.shape().x, scan.shape().y) - 1) / 800 + 1;
    const glm::ivec2 size = scan.shape(binning);
    if (std::min(size.x, size.y) < 16 ||
        std::max(std::ranges::max(angles), -std::ranges::min(angles)) > glm::radians(80.0)) {
        throw InputError(scan.path(), "needs images of 16 rows or more, at tilts within 80 degrees, for --align.");
    }
    std::vector<int> order(angles.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int view) { return angles[view]; });
    const auto level =
        std::ranges::min_element(order, {}, [&](int view) { return std::abs(angles[view]); }) - order.begin();
    std::vector<glm::dvec2> moves(angles.size());
    double done = 0;
    for (const int sense : {-1, 1}) {
        profile::Row before = profile::wholeFrameOf(scan, order[level], binning);
        for (auto rank = level + sense; rank >= 0 && rank < std::ssize(order); rank += sense) {
            progress("Aligning", ++done / static_cast<double>(order.size()));
            const int view = order[rank];
            const int neighbour = order[rank - sense];
            profile::Row own = profile::wholeFrameOf(scan, view, binning);
            const double factor = std::cos(angles[view]) / std::cos(angles[neighbour]);
            moves[view] = (moves[neighbour] +
                           1.0 * binning * moveBetween(spectrumOf(before, size, 1), spectrumOf(own, size, factor))) *
                          glm::dvec2(factor, 1);
            before = std::move(own);
        }
    }
    return moves;
}

} // namespace voxloom::reconstruct
