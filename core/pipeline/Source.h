#pragma once

#include "core/base/Error.h"
#include "core/base/Parameters.h"

namespace voxloom {

/// Zero stands for no layer.
using LayerId = int;

/// A file, with the parameters that it is read by.
struct Source {
    Path file;
    Parameters parameters;
    bool operator==(const Source&) const = default;
};

// A parameter of the type Image names a file, a layer, or one of a diffusion model's maps.

[[nodiscard]] std::string referenceTo(LayerId layer);
/// The layer that a text names, if it is such a reference.
[[nodiscard]] std::optional<LayerId> layerIn(const std::string& text);
[[nodiscard]] bool isMapName(const std::string& name);
/// Whether a parameter that is set to this text names a file.
[[nodiscard]] bool namesAFile(const Parameter& row, const std::string& text);

[[nodiscard]] std::vector<LayerId> layersIn(const Parameters& values);
[[nodiscard]] std::vector<Path> filesNamedBy(const Parameters& values);

} // namespace voxloom
