#pragma once

#include "core/pipeline/Result.h"

#include <nlohmann/json_fwd.hpp>

// Hand-edited results in a project file. Reading throws for anything that is damaged.

namespace voxloom {

[[nodiscard]] nlohmann::ordered_json labelsJson(const Volume& labels);
[[nodiscard]] Volume labelsIn(const nlohmann::ordered_json& json, const Path& project);
[[nodiscard]] nlohmann::ordered_json networkJson(const Network& network);
[[nodiscard]] Network networkIn(const nlohmann::ordered_json& json);

} // namespace voxloom
