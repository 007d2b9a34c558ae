#pragma once

#include "core/base/Note.h"
#include "core/base/Progress.h"
#include "core/trace/Network.h"
#include "core/trace/Survey.h"

namespace voxloom::trace {

[[nodiscard]] ParameterTable traceParameters();

struct Tracing {
    /// In the world.
    Network network;
    bool dark = false;
    std::uint64_t steps = 0;
    std::vector<Note> notes;
};

/// Traces from the seeds, which are world points and become roots; or, with none, the whole volume. Throws InputError
/// for a seed that lies outside.
[[nodiscard]] Tracing traceNetwork(Kernels& kernels, const ImageView& image, const Grid& grid, const Survey& survey,
                                   const Parameters& parameters, std::span<const glm::dvec3> seeds,
                                   const Progress& progress = ignoreProgress);

} // namespace voxloom::trace
