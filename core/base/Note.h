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

    bool operator==(const Note&) const = default;
};

} // namespace voxloom
