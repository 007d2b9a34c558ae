#pragma once

#include "core/track/fit/DiffusionModel.h"

namespace voxloom::track {

/// The zonal harmonics of one tissue's signal in one shell, for orders 0, 2, 4, 6 and 8.
using Response = std::array<double, highestOrder / 2 + 1>;
/// One for each of Shells::all(); or just one, for the shell that ODFs use.
using ShellResponses = std::vector<Response>;

/// A tissue that is left out has none.
struct TissueResponses {
    ShellResponses white;
    ShellResponses grey;
    ShellResponses fluid;
};

/// In the shell that ODFs use.
[[nodiscard]] Response estimateFibreResponse(const Backend& backend, const DiffusionModel& model,
                                             const Progress& progress);
/// Grey matter and fluid are told apart by how far their signal decays (Dhollander et al., ISMRM 2019). Two b-values
/// can separate only two tissues, and grey matter is then left out.
[[nodiscard]] TissueResponses estimateTissueResponses(const Backend& backend, const DiffusionModel& model,
                                                      const Progress& progress);

/// As MRtrix3 writes them: a row for each shell, by rising b.
[[nodiscard]] ShellResponses readResponses(const Path& file, const DiffusionModel& model);
[[nodiscard]] std::string responseText(const ShellResponses& responses, bool isIsotropic);

} // namespace voxloom::track
