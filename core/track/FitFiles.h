#pragma once

#include "core/pipeline/Job.h"

// The folder of maps that `fit` writes.

namespace voxloom::track {

/// Which model is fitted.
[[nodiscard]] ParameterTable modelParameters();
/// Makes a model of deconvolution the recipe's.
void takeFitModel(Parameters& recipe, const Export& output);
/// Throws InputError for a file in the folder that may not be replaced.
void requireFitFiles(const Export& output, const Parameters& recipe);
void writeFitFiles(Job& job, Export& output);

} // namespace voxloom::track
