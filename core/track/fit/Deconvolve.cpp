#include "core/track/Kernels.h"
#include "core/track/fit/Matrices.h"
#include "core/track/fit/Odfs.h"

#include <numeric>
#include <ranges>

namespace voxloom::track {
namespace {

void appendTriangle(const Matrix& matrix, std::vector<float>& values) {
    for (int column = 0; column < fodTerms; ++column) {
        for (int row = column; row < fodTerms; ++row) {
            values.push_back(static_cast<float>(matrix(row, column)));
        }
    }
}

/// A Deconvolution on a device. Its weights are those that give MRtrix3's results, so that cut-offs carry over.
class Deconvolver {
public:
    Deconvolver(const Backend& backend, const DiffusionModel& model, const Response& response, int order)
        : backend_(&backend), model_(&model), signal_(*backend.device), harmonics_(*backend.device) {
        const auto directions = directionsOf(model.shells.forOdfs(), model.gradients);
        const auto usedTerms = termsOfOrder(order);
        // Dividing the whole system by the response's size keeps it within the range of floats.
        Matrix forward = basisMatrix(directions, highestOrder);
        Matrix sampling = basisMatrix(hemisphereAxes(), highestOrder);
        for (int term = 0; term < fodTerms; ++term) {
            const int termOrder = orderOfTerm(term);
            forward.col(term) *= term < usedTerms ? response.at(termOrder / 2) / response[0] *
                                                        std::sqrt(4 * std::numbers::pi / (2 * termOrder + 1))
                                                  : 0;
            sampling.col(term) *= term < usedTerms ? 1 : 0;
        }
        Matrix normal = forward.transpose() * forward;
        normal.diagonal().array() += 2e-4 * normal(0, 0);
        std::vector<float> triangle;
        appendTriangle(normal, triangle);
        std::vector<float> penalties;
        const double weight = 50.0 * 50.0 / (300.0 * Hemisphere::size);
        for (int axis = 0; axis < Hemisphere::size; ++axis) {
            appendTriangle(weight * sampling.row(axis).transpose() * sampling.row(axis), penalties);
        }
        const auto smoothTerms = termsOfOrder(orderFor(directions.size(), std::min(order, 4)));
        view_ = {.volumes = static_cast<int>(directions.size()),
                 .firstEstimate =
                     keep(flattened(leastSquaresInverse(forward.leftCols(smoothTerms)) / response[0], fodTerms)),
                 .projection = keep(flattened(forward.transpose() / response[0])),
                 .normal = keep(triangle),
                 .sampling = keep(flattened(sampling)),
                 .penalties = keep(penalties)};
    }

    std::vector<Harmonics> fit(std::span<const std::size_t> voxels, std::string_view stage, const Progress& progress) {
        std::vector<Harmonics> result(voxels.size());
        inPieces(*backend_, voxels.size(), stage, progress, [&](std::size_t begin, std::size_t count) {
            signal_.assign(
                gather(*model_->scan->volume, voxels.subspan(begin, count), model_->shells.forOdfs().volumes));
            backend_->track->deconvolve(view_, signal_.data(), count, harmonics_.resize(count)->data());
            harmonics_.copyTo(&result[begin]);
        });
        return result;
    }

private:
    const float* keep(std::span<const float> values) {
        return matrices_.emplace_back(*backend_->device, values).data();
    }

    const Backend* backend_;
    const DiffusionModel* model_;
    std::vector<DeviceArray<float>> matrices_;
    DeviceArray<float> signal_;
    DeviceArray<Harmonics> harmonics_;
    Deconvolution view_;
};

struct Fibre {
    std::size_t voxel = 0;
    glm::vec3 direction{0};
    float score = 0;
};

std::vector<Fibre> bestOf(std::vector<Fibre> fibres, std::size_t count) {
    std::ranges::stable_sort(fibres, std::greater{}, &Fibre::score);
    fibres.resize(std::min(fibres.size(), count));
    return fibres;
}

std::vector<std::size_t> voxelsOf(std::span<const Fibre> fibres) {
    std::vector<std::size_t> voxels(fibres.size());
    std::ranges::transform(fibres, voxels.begin(), &Fibre::voxel);
    return voxels;
}

/// The most anisotropic voxels. Noise at the mask's edge looks anisotropic too, so those come last.
std::vector<Fibre> candidatesIn(const DiffusionModel& model) {
    const Grid& grid = model.support.grid();
    std::vector<Fibre> fibres(model.support.size());
    const auto describe = [&](std::size_t item) {
        const auto& tensor = model.tensors[item];
        float score = tensor.fractionalAnisotropy();
        if (score >= 1 || tensor.meanDiffusivity() <= 0) {
            return;
        }
        for (int face = 0; face < 6; ++face) {
            const glm::vec3 neighbour =
                model.support.position(item) + glm::vec3(grid.voxelToWorld[face / 2]) * (face % 2 == 0 ? 1.0F : -1.0F);
            score *= model.support.geometry().contains(neighbour) && !model.support.itemAt(neighbour) ? 0.5F : 1;
        }
        fibres[item] = {model.support.voxels()[item], tensor.principalDirection(), score};
    };
    parallelFor(fibres.size(), [&](std::size_t begin, std::size_t end) {
        std::ranges::for_each(std::views::iota(begin, end), describe);
    });
    std::erase_if(fibres, [](const Fibre& fibre) { return fibre.direction == glm::vec3(0); });
    return bestOf(std::move(fibres), 2000);
}

/// The least-squares fit of the fibres' signals against the angle from each one's own direction.
Response responseOf(const DiffusionModel& model, std::span<const Fibre> fibres) {
    const auto& shell = model.shells.forOdfs();
    const auto signal = gather(*model.scan->volume, voxelsOf(fibres), shell.volumes);
    Response response{};
    Matrix design(signal.size(), response.size());
    for (Eigen::Index row = 0; row < design.rows(); ++row) {
        const auto gradient = model.gradients[shell.volumes[row % shell.volumes.size()]].direction;
        const double cosine =
            std::clamp(glm::dot(gradient, glm::dvec3(fibres[row / shell.volumes.size()].direction)), -1.0, 1.0);
        for (int order = 0; order <= highestOrder; order += 2) {
            design(row, order / 2) = std::sqrt((2 * order + 1) / (4 * std::numbers::pi)) * std::legendre(order, cosine);
        }
    }
    if (!fibres.empty()) {
        Eigen::VectorXd::Map(response.data(), response.size()) =
            leastSquaresInverse(design) * Eigen::VectorXf::Map(signal.data(), design.rows()).cast<double>();
    }
    if (response[0] <= 0) {
        throw InputError(model.scan->path, "has no anisotropic voxel in its mask to estimate the fibre response from.");
    }
    return response;
}

/// Refines the response on the voxels whose FOD is most like a single fibre's (Tournier et al., NMR Biomed 2013).
Response estimateResponse(const Backend& backend, const DiffusionModel& model, const Progress& progress) {
    auto candidates = candidatesIn(model);
    // A small image may hold fewer than 300 voxels of single fibres.
    const auto anisotropic = std::ranges::count_if(
        candidates, [&](const Fibre& fibre) { return fibre.score > 0.5F * candidates.front().score; });
    const std::size_t count = std::clamp<std::size_t>(anisotropic / 2, 1, 300);
    auto response = responseOf(model, bestOf(candidates, count));
    for (int round = 0; round < 2; ++round) {
        const auto fods = Deconvolver(backend, model, response, highestOrder)
                              .fit(voxelsOf(candidates), "Estimating the response", progress);
        const auto shapes = shapesOf(backend, fods, {}, ignoreProgress);
        for (std::size_t item = 0; item < candidates.size(); ++item) {
            const auto& [first, second, third] = shapes.peaks[item];
            const float dominance = first.amplitude > 0 ? 1 - second.amplitude / first.amplitude : 0;
            candidates[item].direction = first.direction;
            candidates[item].score = std::sqrt(first.amplitude) * dominance * dominance;
        }
        response = responseOf(model, bestOf(candidates, count));
    }
    return response;
}

} // namespace

Odfs deconvolve(const Backend& backend, const DiffusionModel& model, int order, const Progress& progress) {
    if (model.shells.forOdfs().volumes.size() < termsOfOrder(2)) {
        throw InputError(model.scan->path,
                         "has no shell with the six directions that deconvolution needs: " + model.shells.text() + ".");
    }
    const auto response = estimateResponse(backend, model, progress);
    return {.harmonics =
                Deconvolver(backend, model, response, order).fit(model.support.voxels(), "Deconvolving", progress),
            .order = order,
            .response = response};
}

} // namespace voxloom::track
