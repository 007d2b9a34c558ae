#pragma once

#include "core/Backend.h"
#include "core/base/Note.h"
#include "core/base/Parameters.h"
#include "core/image/DiffusionScan.h"
#include "core/image/Shells.h"
#include "core/track/fit/Harmonics.h"
#include "core/track/fit/Support.h"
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
    /// For a diffusion scan.
    std::vector<Tensor> tensors;
    /// For an FOD image.
    std::vector<Harmonics> harmonics;
    /// colour and mask; fa, md, v1 and b0 of a scan; gfa and density of an FOD.
    std::map<std::string, VolumePtr> maps;
    std::vector<Note> notes;
};

/// `mask` may be null, and may lie on another grid. The parameters are those of scanParameters().
[[nodiscard]] DiffusionModel fitModel(const Backend& backend, std::shared_ptr<const DiffusionScan> scan,
                                      const VolumePtr& mask, const Parameters& parameters, const Progress& progress);

/// For each of shells.allVolumes(), what its log signal adds to the tensor of an unweighted fit.
[[nodiscard]] std::vector<Tensor> leastSquaresTensorFactors(const DiffusionModel& model);

[[nodiscard]] std::size_t footprint(const DiffusionModel& model);

/// Calls `body(begin, count)` for pieces of the items that are short enough to report progress between them.
void inPieces(const Backend& backend, std::size_t items, std::string_view stage, const Progress& progress,
              const std::function<void(std::size_t, std::size_t)>& body);

} // namespace voxloom::track
