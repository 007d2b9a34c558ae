#pragma once

#include "core/base/Parameters.h"

// The rows that tracked and loaded lines have for their weights, their connectome and their bundles.

namespace voxloom::track {

/// "act", with what it does.
[[nodiscard]] Parameter tissueParameter(Stage stage, const std::string& effect);
/// For tracked lines.
[[nodiscard]] Parameter weighingParameter();
/// For loaded lines.
[[nodiscard]] std::vector<Parameter> weightRows();
/// For both, in their sections.
[[nodiscard]] std::vector<Parameter> analysisRows();

} // namespace voxloom::track
