#pragma once

#include "core/track/fit/DiffusionModel.h"
#include "core/track/maths/Qball.h"

namespace voxloom::track {

enum class OdfKind : std::uint8_t { Csd, Csa, Opdt };

/// The zonal harmonics of one fibre's signal, for orders 0, 2, 4, 6 and 8.
using Response = std::array<double, highestOrder / 2 + 1>;

/// An orientation distribution for each item of a model's support.
struct Odfs {
    std::vector<Harmonics> harmonics;
    /// The terms after those of this order are zero.
    int order = highestOrder;
    /// Of deconvolution.
    std::optional<Response> response;
    VolumePtr gfa;
};

/// An order of 0 asks for the model's usual one. An FOD image gives its own FODs as the result of deconvolution.
[[nodiscard]] Odfs fitOdfs(const Backend& backend, const DiffusionModel& model, OdfKind kind, int order,
                           const Progress& progress);
[[nodiscard]] inline std::size_t footprint(const Odfs& odfs) {
    return odfs.harmonics.size() * sizeof(Harmonics);
}

/// The polynomials with their largest amplitudes, and the peaks.
struct OdfShapes {
    std::vector<Fod> fods;
    std::vector<VoxelPeaks> peaks;
};
[[nodiscard]] OdfShapes shapesOf(const Backend& backend, std::span<const Harmonics> harmonics, const PeakRule& rule,
                                 const Progress& progress);
[[nodiscard]] inline std::size_t footprint(const OdfShapes& shapes) {
    return shapes.fods.size() * (sizeof(Fod) + sizeof(VoxelPeaks));
}

[[nodiscard]] Odfs deconvolve(const Backend& backend, const DiffusionModel& model, int order, const Progress& progress);

/// The matrices of a q-ball model on a model's shell, as Bootstrap describes them.
struct QballFit {
    QballFit(const DiffusionModel& model, OdfKind kind, int askedOrder);

    Qball qball;
    int order = 0;
    std::vector<float> toHarmonics;
    std::vector<float> toOdf;
    std::vector<float> hat;
    std::vector<float> residualScales;
};

/// Bootstrap's records for a range of the model's items, `stride` floats each.
[[nodiscard]] std::vector<float> qballRecords(const DiffusionModel& model, std::size_t begin, std::size_t count,
                                              int stride);

} // namespace voxloom::track
