#pragma once

#include "core/pipeline/Result.h"
#include "core/scene/Measurements.h"

// What there is to draw, in world space. It points into the workspace, and is valid until that next advances.

namespace voxloom {

enum class ColourMap : std::uint8_t {
    Grey,
    Hot,
    Viridis,
    Magma,
    Cividis,
    CoolWarm,
    Labels,
    /** Three frames are red, green and blue. */ Rgb,
    /** One colour for all that is not zero. */ Tint,
    /** From black to one colour, added to what lies below. */ Channel
};

/// How a volume shows in 3D.
enum class Rendering : std::uint8_t { None, Composite, Maximum, Surface };

// These are in the order of their choices.
enum class Blend : std::uint8_t { Over, Add, Multiply, Maximum, Minimum };
enum class SlabMode : std::uint8_t { Middle, Maximum, Minimum, Mean };
enum class Layout : std::uint8_t {
    Sagittal,
    Coronal,
    Axial,
    Space,
    SagittalAndSpace,
    CoronalAndSpace,
    AxialAndSpace,
    Four
};

struct ImageDrawing {
    LayerId layer = 0;
    VolumePtr volume;
    ColourMap colourMap = ColourMap::Grey;
    Range range{0, 1};
    float gamma = 1;
    float opacity = 1;
    Blend blend = Blend::Over;
    /// It is a finer part of what lies below it, and hides that entirely.
    bool covers = false;
    bool smooth = false;
    glm::vec3 tint{1};
    glm::vec3 shift{0};
    Rendering rendering = Rendering::None;
    /// A Curve of opacity over the range.
    Numbers transfer;
    /// For faint, middle and dense values of a composite, in place of the colour map's.
    std::optional<std::array<glm::vec3, 3>> ownColours;
    float surfaceLevel = 0;
    float surfaceOpacity = 1;
    SlabMode slabMode = SlabMode::Middle;
    /// Shown in the volume's place wherever that would look coarse. It may be null.
    std::shared_ptr<const FinerLevels> finer;
};

struct LabelsDrawing {
    /// Of basins.
    const SharedLabels* labels = nullptr;
    /// A BasinLook for each.
    const Buffer* looks = nullptr;
    Grid grid;
    bool filled = true;
    float opacity = 1;
    float opacityInSpace = 1;
    bool anySelected = false;
};

enum class LineColouring : std::uint8_t { Direction, Bundle, Length, Map, /** A colour for each line. */ Line };

struct LinesDrawing {
    LineBuffers lines;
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
    /// The 3D view leaves out the lines that are shorter.
    float shortestInSpace = 0;
    LayerId layer = 0;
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
    std::shared_ptr<const OdfField> odfs;
    bool peaks = false;
    float radius = 1;
};

/// In the order of the choices.
enum class ColourBars : std::uint8_t { ForColours, Always, Never };

/// The words and scales over the views.
struct Captions {
    bool titles = true;
    bool orientation = true;
    bool scaleBar = true;
    ColourBars colourBars = ColourBars::ForColours;
};

struct DrawList {
    /// Bottom first.
    std::vector<ImageDrawing> images;
    std::vector<LinesDrawing> lines;
    std::vector<NetworkDrawing> networks;
    std::vector<ShapeDrawing> shapes;
    std::vector<GlyphDrawing> glyphs;
    std::vector<LabelsDrawing> labels;
    /// Painted markers, which are solid and cannot be dragged.
    std::vector<ShapeDrawing> marks;
    /// The 3D view shows only what is within it.
    std::optional<Box> crop;
    /// For each slice, the side of it that the 3D view keeps: 1 along its normal, -1 against it, and 0 for both.
    glm::ivec3 keptSides{0};
    /// Two points, or none.
    std::vector<glm::dvec3> ruler;
    /// Three points, once it is whole.
    std::vector<glm::dvec3> angle;
    std::vector<NamedPoint> namedPoints;
    /// The line or branch that was picked.
    std::vector<glm::dvec3> path;
    std::string pathName;
    /// Of the first layer: the slices step by its voxels. Nothing in an empty scene.
    std::optional<Grid> grid;
    /// Around the first layer's content, for the cameras to frame.
    Box focus;
    /// Around everything.
    Box bounds;
    glm::dvec3 cursor{0};
    /// The slices' normals.
    glm::dmat3 sliceAxes{1};
    Layout layout = Layout::Four;
    bool isOrthographic = false;
    bool shadows = false;
    /// For each slice.
    glm::bvec3 planesInSpace{true};
    float planeOpacity = 1;
    bool occlusion = false;
    bool crosshair = true;
    Captions captions;
    /// How far lines have grown from their seeds, from 0 to 1.
    float growth = 1;
    float slab = 1;

    /// Bodies are measured in mm, and only they have a left and a right.
    [[nodiscard]] bool isAnatomy() const { return !grid || grid->unit == "mm"; }
    /// The selected layer's image, or else the topmost, of those that have values to show.
    [[nodiscard]] const ImageDrawing* currentImage(LayerId selected, bool takesRgb) const {
        const ImageDrawing* current = nullptr;
        for (const auto& image : images) {
            if (image.colourMap != ColourMap::Tint && (takesRgb || image.colourMap != ColourMap::Rgb) &&
                (current == nullptr || current->layer != selected)) {
                current = &image;
            }
        }
        return current;
    }
    [[nodiscard]] bool isOblique() const { return sliceAxes != glm::dmat3(1); }
    /// Of a point above a slice.
    [[nodiscard]] double heightOf(glm::dvec3 point, int axis) const {
        return glm::dot(point - cursor, sliceAxes[axis]);
    }
    /// From one slice to the next. There must be a grid.
    [[nodiscard]] double sliceSpacing(int axis) const {
        return isOblique() ? 1 / glm::length(glm::dmat3(grid.value().worldToVoxel()) * sliceAxes[axis])
                           : CanonicalGrid(grid.value()).grid.spacing()[axis];
    }
    [[nodiscard]] bool isCut() const { return crop || keptSides != glm::ivec3(0); }
    [[nodiscard]] bool castsRays() const {
        return std::ranges::any_of(images, [](const auto& image) { return image.rendering != Rendering::None; }) ||
               std::ranges::any_of(labels, [](const auto& drawing) { return drawing.opacityInSpace > 0; });
    }
};

} // namespace voxloom
