#include "render/painters/Painters.h"

namespace voxloom::render {
namespace {

void drawRectangle(const Pass& pass, Program& program, int axis, const Box& box) {
    // The rectangle is around the box's shadow on the plane, in the slices' own axes.
    const glm::dmat3& axes = pass.drawList.sliceAxes;
    const glm::dvec3 middle = box.centre() * axes;
    const glm::dvec3 half =
        (box.high - box.low) / 2.0 * glm::dmat3(glm::abs(axes[0]), glm::abs(axes[1]), glm::abs(axes[2]));
    program.set("axis", axis)
        .set("sliceAxes", glm::mat4(axes))
        .set("level", static_cast<float>(glm::dot(pass.drawList.cursor, axes[axis])))
        .set("low", glm::vec3(middle - half))
        .set("high", glm::vec3(middle + half));
    glDrawArrays(GL_TRIANGLES, 0, 6);
}

/// A sample for each voxel on either side of the plane.
void setSlab(const Pass& pass, Program& program, const ImageDrawing& image, int axis) {
    const Grid& grid = image.volume->grid;
    const double fineness = finestSpacingOf(pass, image) / grid.smallestSpacing();
    const glm::dvec3 voxels = glm::dmat3(grid.worldToVoxel()) * pass.drawList.sliceAxes[axis];
    const glm::dvec3 step = voxels / glm::length(voxels);
    const double count =
        pass.isSlice() && image.slabMode != SlabMode::Middle ? pass.drawList.slab / 2 * glm::length(voxels) + 1e-4 : 0;
    program.set("slabSteps", static_cast<int>(std::min(count, glm::length(step * glm::dvec3(grid.shape))) / fineness))
        .set("slabStep", glm::vec3(fineness * step / glm::dvec3(grid.shape)))
        .set("slabSense", std::array{0.0F, 1.0F, -1.0F, 0.0F}.at(static_cast<std::size_t>(image.slabMode)));
}

/// For colours that are multiplied by their alpha. Over is the state that the caller has set, and VTK believes in.
void setBlend(Blend blend) {
    glBlendEquationSeparate(blend == Blend::Maximum ? GL_MAX : (blend == Blend::Minimum ? GL_MIN : GL_FUNC_ADD),
                            GL_FUNC_ADD);
    glBlendFuncSeparate(blend == Blend::Multiply ? GL_DST_COLOR : GL_ONE,
                        blend == Blend::Add ? GL_ONE : GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
}

} // namespace

void paintImages(const Pass& pass, int axis) {
    for (const auto& image : pass.drawList.images) {
        const Blend blend = pass.isSlice() && &image != pass.drawList.images.data() ? image.blend : Blend::Over;
        const bool darkens = blend == Blend::Multiply || blend == Blend::Minimum;
        setBlend(blend);
        Program& program = pass.use("Plane", "", std::array{&image});
        program.set("textureToWorld", glm::inverse(worldToTexture(image.volume->grid)));
        program.set("image", pass.resources.storage->textureOf(image.volume))
            .set("worldToTexture", worldToTexture(image.volume->grid, image.shift))
            .set("valueScale", valueScaleOf(*image.volume))
            .set("interpolate", image.smooth)
            .set("colourMap", static_cast<int>(image.colourMap))
            .set("range", vectorOf(image.range))
            .set("gamma", image.gamma)
            .set("opacity", image.opacity)
            .set("onWhite", blend == Blend::Minimum)
            .set("hides", image.colourMap != ColourMap::Channel || darkens || image.covers)
            .set("solidity", pass.isSlice() ? 1 : pass.drawList.planeOpacity)
            .set("tint", image.tint)
            .set("cutOut", !pass.isSlice() || (&image != pass.drawList.images.data() && !darkens && !image.covers) ||
                               image.colourMap == ColourMap::Tint);
        setSlab(pass, program, image, axis);
        // In 3D all images share one rectangle, so that their depths are exactly equal.
        const Box own = image.volume->grid.bounds();
        drawRectangle(pass, program, axis,
                      pass.isSlice() ? Box{own.low + glm::dvec3(image.shift), own.high + glm::dvec3(image.shift)}
                                     : pass.drawList.bounds);
    }
    setBlend(Blend::Over);
}

void paintLabels(const Pass& pass) {
    for (const auto& drawing : pass.drawList.labels) {
        Program& program = setLabels(pass.use("Plane", "LABELS"), drawing);
        program.set("opacity", drawing.filled ? drawing.opacity : 0)
            .set("lineWidth", (drawing.filled ? 1 : 1.6F) * pass.pixelScale());
        drawRectangle(pass, program, pass.axis(), drawing.grid.bounds());
    }
    Program& program = pass.use("Plane", "OUTLINE").set("isBox", false).set("fill", 1.0F).set("lineWidth", 1.0F);
    for (const auto& mark : pass.drawList.marks) {
        if (pass.quality.hasHandles && std::abs(pass.drawList.heightOf(mark.centre, pass.axis())) <
                                           glm::length(pass.normal() * glm::dvec3(mark.halfSize))) {
            program.set("centre", mark.centre).set("halfSize", mark.halfSize).set("tint", mark.colour);
            drawRectangle(pass, program, pass.axis(),
                          {mark.centre - 1.5F * mark.halfSize, mark.centre + 1.5F * mark.halfSize});
        }
    }
}

void paintShapes(const Pass& pass) {
    if (!pass.quality.hasHandles) {
        return;
    }
    auto shapes = pass.drawList.shapes;
    if (const auto& crop = pass.drawList.crop) {
        shapes.push_back({0, true, crop->centre(), (crop->high - crop->low) / 2.0, {0.55, 0.6, 0.68}});
    }
    for (const auto& shape : shapes) {
        // A seed with no size must still be seen, and be caught.
        const glm::vec3 halfSize = glm::max(
            shape.halfSize, pass.drawList.grid ? static_cast<float>(pass.drawList.grid->smallestSpacing()) / 4 : 0);
        Program& program = pass.isSlice() ? pass.use("Plane", "OUTLINE") : pass.use("Shape");
        program.set("centre", shape.centre)
            .set("halfSize", halfSize)
            .set("isBox", shape.isBox)
            .set("fill", shape.layer != 0 ? 0.11F : 0.0F)
            .set("tint", shape.colour);
        if (pass.isSlice()) {
            program.set("lineWidth", 1.6F * pass.pixelScale());
            drawRectangle(pass, program, pass.axis(), {shape.centre - 1.5F * halfSize, shape.centre + 1.5F * halfSize});
        } else {
            const int cells = shape.isBox ? 1 : 10;
            program.set("cells", cells);
            glDrawArrays(GL_TRIANGLES, 0, 6 * 6 * cells * cells);
        }
    }
}

} // namespace voxloom::render
