#pragma once

#include "core/compute/Device.h"
#include "core/data/DrawCommand.h"

#include <array>

// Lines, networks and orientations in the forms that the views draw.

namespace voxloom {

/// Packed lines, and the part of them that passes a selection.
struct LineBuffers {
    /// Three floats for each point.
    const Buffer* points = nullptr;
    /// As in Streamlines.
    const Buffer* offsets = nullptr;
    /// For each line, the number of its seed among its points; zero for lines from a file.
    const Buffer* seeds = nullptr;
    /// A float for each line.
    const Buffer* lengths = nullptr;
    /// A DrawCommand for each selected line.
    const Buffer* commands = nullptr;
    SelectedCounts selected;
};

/// A link of a network, or a ball where both ends are the same, as Tubes.glsl reads it.
struct Capsule {
    /// With the radius last.
    glm::vec4 first;
    glm::vec4 second;
    /// A colour, with a last number of 1 for a marker that keeps a least size on screen; or else -1, and before it the
    /// shares of the colour map at both ends.
    glm::vec4 paint;
};

/// An orientation distribution in each voxel of a mask.
class OdfField : public NonCopyable {
public:
    struct Glyphs {
        /// As Glyphs.glsl reads them.
        std::vector<std::byte> bytes;
        int count = 0;
    };
    /// Those of one layer of voxels, at a level along a world axis.
    [[nodiscard]] virtual Glyphs glyphsOn(glm::dvec3 normal, double level) const = 0;
};

} // namespace voxloom
