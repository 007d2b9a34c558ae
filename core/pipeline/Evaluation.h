#pragma once

#include "core/pipeline/Result.h"

namespace voxloom {

/// How far a layer has come, with the result that it last published.
struct Evaluation : Result {
    bool working = true;
    /// Why it has no result, and the same in words.
    std::exception_ptr failure;
    std::string problem;
    /// The setting that would give it one, if that is known.
    std::optional<Note> question;
    /// The CPU may succeed where this failed.
    bool isGpuFault = false;
    bool wasCancelled = false;
    /// Differs whenever any of this may.
    std::uint64_t revision = 0;
};

} // namespace voxloom
