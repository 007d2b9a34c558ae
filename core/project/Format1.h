#pragma once

#include "core/project/Project.h"

#include <nlohmann/json_fwd.hpp>

// What a project of format 1 left to the release that wrote it.

namespace voxloom {

/// Gives its layers their operations, and the defaults of that time.
void migrateFormat1(nlohmann::ordered_json& json);
/// Once it is read: the presets of that time, hand edits from keyframes, and a note on where results may differ.
void completeFormat1(Project& project, const Path& path);

} // namespace voxloom
