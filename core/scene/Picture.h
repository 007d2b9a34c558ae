#pragma once

#include "core/scene/Scene.h"
#include "core/track/LineStore.h"
#include "core/track/fit/Odfs.h"

// What there is to draw, in world space. It points into the workspace, and is valid until that next advances.

namespace voxloom {

enum class ColourMap : std::uint8_t {
    Grey,
    Hot,
    Viridis,
    Labels,
    /** Three frames are red, green and blue. */ Rgb,
    /** One colour for all that is not zero. */ Tint
};

struct ImageDrawing {
    LayerId layer = 0;
    VolumePtr volume;
    ColourMap colourMap = ColourMap::Grey;
    Range range{0, 1};
    float opacity = 1;
    bool smooth = false;
    glm::vec3 tint{1};
    glm::vec3 shift{0};
};

enum class LineColouring : std::uint8_t { Direction, Bundle, Length, Map };

struct LinesDrawing {
    LayerId layer = 0;
    const track::LineStore* lines = nullptr;
    bool tubes = false;
    /// In pixels for lines, and the world's unit for tubes.
    float width = 1;
    LineColouring colouring = LineColouring::Direction;
    glm::vec3 colour{1};
    VolumePtr map;
    /// Of the length or the map, with its title.
    Range range{0, 1};
    std::string rangeTitle;
    float opacity = 1;
    bool inSlices = true;
};

/// A seed sphere or a region, which can be dragged.
struct ShapeDrawing {
    LayerId layer = 0;
    bool isBox = false;
    glm::vec3 centre{0};
    glm::vec3 halfSize{1};
    glm::vec3 colour{1};
};

struct GlyphDrawing {
    std::shared_ptr<const track::Model> model;
    std::shared_ptr<const track::OdfShapes> shapes;
    bool peaks = false;
    /// The amplitude that reaches `radius`; or zero to stretch each ODF from its minimum to its maximum.
    float fullAmplitude = 0;
    float radius = 1;
};

struct Picture {
    /// Bottom first.
    std::vector<ImageDrawing> images;
    std::vector<LinesDrawing> lines;
    std::vector<ShapeDrawing> shapes;
    std::vector<GlyphDrawing> glyphs;
    /// Of the first layer: the slices step by its voxels. Nothing in an empty scene.
    std::optional<Grid> grid;
    /// Around the first layer's content, for the cameras to frame.
    Box focus;
    /// Around everything.
    Box bounds;
    glm::dvec3 cursor{0};
    /// For the planes across x, y and z.
    glm::bvec3 planesInSpace{true};
    float planeOpacity = 1;
    bool occlusion = false;
    bool crosshair = true;
    float slab = 1;
};

} // namespace voxloom
