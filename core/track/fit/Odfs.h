#pragma once

#include "core/track/fit/Responses.h"
#include "core/track/maths/Qball.h"

namespace voxloom::track {

/// The first is any deconvolution.
enum class OdfKind : std::uint8_t { Csd, Csa, Opdt };
/// In the order of the choices of "deconvolution".
enum class FodMethod : std::uint8_t { SharpMultiTissue, MultiTissue, SingleTissue };

/// An orientation distribution for each item of a model's support.
struct Odfs {
    std::vector<Harmonics> harmonics;
    /// The terms after those of this order are zero.
    int order = highestOrder;
    /// Of deconvolution.
    TissueResponses responses;
    /// gfa; and of multi-tissue deconvolution wm, gm, csf and 5tt.
    std::map<std::string, VolumePtr> maps;
    /// Of that too: the support without the voxels that are mostly fluid.
    VolumePtr outsideFluid;
};

/// By scanParameters(). An FOD image gives its own FODs as the result of deconvolution.
[[nodiscard]] Odfs fitOdfs(const Backend& backend, const DiffusionModel& model, OdfKind kind, const Parameters& recipe,
                           const Progress& progress);
/// Zero for the model's usual one.
[[nodiscard]] inline int harmonicOrderOf(const Parameters& recipe) {
    return 2 * recipe.choice<int>("order");
}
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

/// What a negative amplitude costs over the whole sphere, and what the coefficients' norm does, in the units that give
/// MRtrix3's results for one tissue, so that cut-offs carry over.
inline constexpr double negativityWeight = 50.0 * 50.0 / 300;
inline constexpr double normWeight = 2e-4;

/// Of some voxels, in the shell that ODFs use.
[[nodiscard]] std::vector<Harmonics> deconvolve(const Backend& backend, const DiffusionModel& model,
                                                const Response& response, int order,
                                                std::span<const std::size_t> voxels, const Progress& progress);
/// A sharp fit lets amplitudes be a little negative, as `deconvolve` does, and so resolves narrower crossings.
[[nodiscard]] Odfs deconvolveTissues(const Backend& backend, const DiffusionModel& model, TissueResponses responses,
                                     int order, bool isSharp, const Progress& progress);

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
