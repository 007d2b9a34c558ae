#pragma once

#include "core/Backend.h"
#include "core/base/Note.h"
#include "core/base/Parameters.h"
#include "core/image/DiffusionScan.h"
#include "core/image/Shells.h"
#include "core/track/fit/Harmonics.h"
#include "core/track/fit/Support.h"
#include "core/track/fit/preparation/Preparation.h"
#include "core/track/maths/Tensor.h"

namespace voxloom::track {

/// The first fit of a diffusion scan, or the reading of an FOD image: all that tracking needs before it has an
/// algorithm. Arrays have an element for each item of the support.
struct DiffusionModel {
    std::shared_ptr<const DiffusionScan> scan;
    Support support;
    /// Where lines may go.
    VolumePtr mask;
    /// The scan's, corrected if that was asked for.
    Gradients gradients;
    /// Those in use.
    Shells shells;
    /// Those of them at which the tensor holds.
    Shells tensorShells;
    /// For a diffusion scan.
    std::vector<Tensor> tensors;
    /// For an FOD image.
    std::vector<Harmonics> harmonics;
    /// For an image of peaks: so many for each item, the largest first.
    std::vector<Peak> peaks;
    int peaksInVoxel = 0;
    /// colour and mask; fa, md, ad, rd, v1 and b0 of a scan; gfa and density of an FOD; and those of the preparation.
    std::map<std::string, VolumePtr> maps;
    std::vector<Note> notes;
};

/// `mask` is the one that the scan was prepared with.
[[nodiscard]] DiffusionModel fitModel(const Backend& backend, const PreparedScan& prepared, const VolumePtr& mask,
                                      const Parameters& parameters, const Progress& progress);
/// The parts of that for an FOD image and an image of peaks.
void describeFod(DiffusionModel& model, const Parameters& parameters);
void describePeaks(DiffusionModel& model, const Parameters& parameters);

/// For each of tensorShells.allVolumes(), what its log signal adds to the tensor of an unweighted fit.
[[nodiscard]] std::vector<Tensor> leastSquaresTensorFactors(const DiffusionModel& model);

[[nodiscard]] std::size_t footprint(const DiffusionModel& model);

/// Calls `body(begin, count)` for pieces of the items that are short enough to report progress between them.
void inPieces(const Backend& backend, std::size_t items, std::string_view stage, const Progress& progress,
              const std::function<void(std::size_t, std::size_t)>& body);

} // namespace voxloom::track
