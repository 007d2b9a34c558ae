#pragma once

#include "core/scene/DrawList.h"
#include "render/Cameras.h"
#include "render/Refinement.h"
#include "render/gl/GlStorage.h"

namespace voxloom::render {

inline constexpr int transferSize = 256;
inline constexpr int volumesInRay = 4;
/// Rays are cast in tiles of this side, which fill a GPU and keep each launch short.
inline constexpr int rayTileSide = 1024;

/// What all views draw with.
class Resources : public NonCopyable {
public:
    Resources(GlStorage& sharedStorage, Refinement& sharedRefinement);
    /// Compiled when first asked for.
    [[nodiscard]] Program& program(const std::string& shader, const std::string& defines);

    GlStorage* storage;
    Refinement* refinement;
    GlVertexArray vertexArray;
    GlTexture colourMaps;
    /// A row of colours and opacities for each volume that a ray passes through.
    GlTexture transfers;
    /// The colour and the depth that each ray of a tile has met.
    GlTexture hits;
    /// Pointed at each line store's points in turn.
    GlTexture points;

private:
    std::map<std::string, Program> programs_;
};

/// How finely a view is drawn.
struct Quality {
    /// The target's pixels along each side of one of the view's.
    int supersampling = 1;
    /// The view's pixels along each side of one of the target's, where that is the smaller.
    int coarsening = 1;
    /// The most steps that a ray takes across a volume.
    int raySteps = 1;
    /// Only every so manyth line is drawn.
    int lineStride = 1;
    /// The view's pixels in one that widths are given in.
    float pixelRatio = 1;
    /// A grey in place of the usual background.
    std::optional<float> backdrop;
    /// Words are dark, for a white page.
    bool onPaper = false;
    /// The crosshair, and whatever is there to be dragged.
    bool hasHandles = true;
    /// The directions of light whose shadows each drawing adds, and the side of their depth maps.
    int lightsAtOnce = 0;
    int shadowSide = 0;

    bool operator==(const Quality&) const = default;
};

/// One drawing of one view.
struct Pass {
    const DrawList& drawList;
    View view;
    Projection projection;
    Quality quality;
    Resources& resources;

    [[nodiscard]] bool isSlice() const { return view != View::Space; }
    [[nodiscard]] int axis() const { return numberOf(view); }
    [[nodiscard]] glm::dvec3 normal() const { return drawList.sliceAxes[axis()]; }
    [[nodiscard]] glm::ivec2 resolvedSize() const {
        return (projection.area.size + quality.coarsening - 1) / quality.coarsening;
    }
    [[nodiscard]] glm::ivec2 targetSize() const { return resolvedSize() * quality.supersampling; }
    /// The target's pixels in one that widths are given in.
    [[nodiscard]] float pixelScale() const {
        return quality.pixelRatio * static_cast<float>(quality.supersampling) / static_cast<float>(quality.coarsening);
    }
    /// Makes it the current program, with the uniforms of Common.glsl set.
    [[nodiscard]] Program& use(const std::string& shader, const std::string& defines = "") const;
    /// The same for a shader that reads images, with BRICKS and the uniforms of Bricks.glsl if any has finer levels.
    [[nodiscard]] Program& use(const std::string& shader, const std::string& defines,
                               std::span<const ImageDrawing* const> images) const;
    /// How large a voxel of a finer level may look, in the target's pixels. Rays make do with a coarser one.
    [[nodiscard]] float pixelsInVoxel() const {
        return (isSlice() ? 1.4F : 2.8F) * static_cast<float>(quality.supersampling);
    }
};

/// To the coordinates in which a grid's texture runs from 0 to 1.
[[nodiscard]] glm::mat4 worldToTexture(const Grid& grid, glm::dvec3 shift = glm::dvec3(0));
/// The least voxel size of the levels of an image that a view may show.
[[nodiscard]] double finestSpacingOf(const Pass& pass, const ImageDrawing& image);
/// What valueOf takes in a shader.
[[nodiscard]] glm::vec3 valueScaleOf(const Volume& volume);
/// Sets the uniforms of Regions.glsl.
Program& setLabels(Program& program, const LabelsDrawing& drawing);
[[nodiscard]] inline glm::vec2 vectorOf(Range range) {
    return {range.low, range.high};
}

} // namespace voxloom::render
