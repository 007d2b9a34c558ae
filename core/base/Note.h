#pragma once

#include "core/base/Parameters.h"

namespace voxloom {

/// Something that a stage found, and that the user should know.
struct Note {
    std::string text;
    bool isWarning = false;
    /// The parameter, if any, that would put it right, and its value.
    std::string fixName;
    Value fixValue;
    /// It no longer holds once the user has given the voxel size.
    bool isAboutSpacing = false;

    bool operator==(const Note&) const = default;
};

} // namespace voxloom
