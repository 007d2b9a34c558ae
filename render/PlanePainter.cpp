#include "render/Painters.h"

namespace voxloom::render {
namespace {

void drawRectangle(const Pass& pass, Program& program, int axis, const Box& box) {
    program.set("axis", axis)
        .set("level", static_cast<float>(pass.picture.cursor[axis]))
        .set("low", glm::vec3(box.low))
        .set("high", glm::vec3(box.high));
    glDrawArrays(GL_TRIANGLES, 0, 6);
}

} // namespace

void paintImages(const Pass& pass, int axis) {
    for (const auto& image : pass.picture.images) {
        Program& program = pass.use("Plane");
        program.set("image", pass.resources.storage->textureOf(image.volume))
            .set("worldToTexture", worldToTexture(image.volume->grid, image.shift))
            .set("interpolate", image.smooth)
            .set("colourMap", static_cast<int>(image.colourMap))
            .set("range", vectorOf(image.range))
            .set("opacity", image.opacity)
            .set("solidity", pass.isSlice() ? 1 : pass.picture.planeOpacity)
            .set("tint", image.tint)
            .set("cutOut",
                 !pass.isSlice() || &image != pass.picture.images.data() || image.colourMap == ColourMap::Tint);
        // In 3D all images share one rectangle, so that their depths are exactly equal.
        const Box own = image.volume->grid.bounds();
        drawRectangle(pass, program, axis,
                      pass.isSlice() ? Box{own.low + glm::dvec3(image.shift), own.high + glm::dvec3(image.shift)}
                                     : pass.picture.bounds);
    }
}

void paintShapes(const Pass& pass) {
    for (const auto& shape : pass.picture.shapes) {
        // A seed with no size must still be seen, and be caught.
        const glm::vec3 halfSize = glm::max(
            shape.halfSize, pass.picture.grid ? static_cast<float>(pass.picture.grid->smallestSpacing()) / 4 : 0);
        Program& program = pass.isSlice() ? pass.use("Plane", "OUTLINE") : pass.use("Shape");
        program.set("centre", shape.centre)
            .set("halfSize", halfSize)
            .set("isBox", shape.isBox)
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
