#include "core/track/Kernels.h"
#include "core/track/fit/Matrices.h"
#include "core/track/fit/Odfs.h"

namespace voxloom::track {
namespace {

/// A Deconvolution on a device.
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
        normal.diagonal().array() += normWeight * normal(0, 0);
        std::vector<float> triangle;
        appendTriangle(normal, triangle);
        std::vector<float> penalties;
        const double weight = negativityWeight / Hemisphere::size;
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

    std::vector<Harmonics> fit(std::span<const std::size_t> voxels, const Progress& progress) {
        std::vector<Harmonics> result(voxels.size());
        inPieces(*backend_, voxels.size(), "Deconvolving", progress, [&](std::size_t begin, std::size_t count) {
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

} // namespace

std::vector<Harmonics> deconvolve(const Backend& backend, const DiffusionModel& model, const Response& response,
                                  int order, std::span<const std::size_t> voxels, const Progress& progress) {
    return Deconvolver(backend, model, response, order).fit(voxels, progress);
}

} // namespace voxloom::track
