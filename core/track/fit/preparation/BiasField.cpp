// Where tissues mix, their amounts add up to one, and each amount is linear in the shells' means. So some weighted sum
// of those means is even but for the bias. The weights and the field are fitted in turn, much as MRtrix3's mtnormalise
// fits the tissues' balance and the field (Raffelt et al., ISMRM 2017), but with no deconvolution first.

#include "core/track/fit/Matrices.h"
#include "core/track/fit/preparation/Preparation.h"
#include "core/track/fit/preparation/SmoothField.h"

#include <numeric>

namespace voxloom::track {
namespace {

/// A scan with many small shells has them pooled into four, which can tell all tissues apart.
std::vector<Shell> pooledShells(const Shells& shells) {
    const auto all = shells.all();
    std::vector<Shell> pooled(std::min<std::size_t>(all.size(), 4));
    for (std::size_t shell = 0; shell < all.size(); ++shell) {
        const std::size_t pool = shell == 0 ? 0 : 1 + (shell - 1) * (pooled.size() - 1) / (all.size() - 1);
        std::ranges::copy(all[shell].volumes, std::back_inserter(pooled[pool].volumes));
    }
    return pooled;
}

/// The rows that lie within Tukey's fences.
std::vector<Eigen::Index> inliersOf(const Eigen::VectorXd& ratios) {
    const std::vector<float> values(ratios.begin(), ratios.end());
    const float low = quantileOf(values, 0.25);
    const float high = quantileOf(values, 0.75);
    std::vector<Eigen::Index> rows;
    for (Eigen::Index row = 0; row < ratios.size(); ++row) {
        if (values[row] > 0 && values[row] >= low - 1.5F * (high - low) && values[row] <= high + 1.5F * (high - low)) {
            rows.push_back(row);
        }
    }
    return rows;
}

} // namespace

VolumePtr biasFieldOf(const Volume& scan, const Shells& shells, const Support& support) {
    constexpr int degree = 3;
    constexpr int rounds = 15;
    const Box box = scan.grid.bounds();
    const auto placeOf = [&](std::size_t voxel) {
        return (scan.grid.toWorld(scan.grid.voxelAt(voxel)) - box.centre()) * 2.0 / (box.high - box.low);
    };
    std::vector<std::size_t> voxels;
    for (std::size_t item = 0; item < support.size(); item += support.size() / 60'000 * 2 + 1) {
        voxels.push_back(support.voxels()[item]);
    }
    const auto pooled = pooledShells(shells);
    const auto stored = shellMeansOf(scan, voxels, pooled);
    const Matrix means =
        Eigen::MatrixXf::Map(stored.data(), std::ssize(pooled), std::ssize(voxels)).transpose().cast<double>();
    Eigen::VectorXd field = Eigen::VectorXd::Ones(means.rows());
    std::vector<Eigen::Index> inliers(voxels.size());
    std::iota(inliers.begin(), inliers.end(), 0);
    SmoothField fitted;
    for (int round = 0; round < rounds; ++round) {
        const Matrix even = means.array().colwise() / field.array();
        const Eigen::VectorXd weights = leastSquaresInverse(even(inliers, Eigen::placeholders::all)).rowwise().sum();
        inliers = inliersOf(even * weights);
        std::vector<glm::dvec3> places;
        std::vector<float> sums;
        for (const auto row : inliers) {
            places.push_back(placeOf(voxels[row]));
            sums.push_back(static_cast<float>(means.row(row).dot(weights)));
        }
        if (places.size() < 200) {
            throw InputError("--correct-bias needs at least 200 voxels of tissue in the mask.");
        }
        fitted = {degree, places, sums};
        std::ranges::transform(voxels, field.begin(),
                               [&](std::size_t voxel) { return std::exp(fitted.logarithmAt(placeOf(voxel))); });
    }
    const double mean = field.array().log().mean();
    auto result = std::make_shared<Volume>(Volume::zeros(scan.grid));
    parallelFor(scan.grid.voxelCount(), [&](std::size_t begin, std::size_t end) {
        for (auto voxel = begin; voxel < end; ++voxel) {
            result->stored<float>()[voxel] = static_cast<float>(std::exp(fitted.logarithmAt(placeOf(voxel)) - mean));
        }
    });
    return result;
}

} // namespace voxloom::track
