#pragma once

#include "core/project/Project.h"

namespace voxloom {

struct Replacement {
    Path from;
    Path to;
};

/// What lies to the new file as this one does to the old: in its folder, or with its subject's name. It may not exist.
[[nodiscard]] Path counterpartOf(const Path& file, const Replacement& replacement);
/// Gives a project whose inputs were replaced the other files of the new specimen, but for the parameters that are
/// `given` by name. Throws InputError for a mask or the like that has no counterpart.
void takeCounterparts(Project& project, std::span<const Replacement> replacements,
                      const std::vector<std::string>& given);

} // namespace voxloom
