#include "render/painters/ColourMaps.h"
#include "render/painters/Painters.h"

namespace voxloom::render {
namespace {

Program& useTubes(const Pass& pass, const Buffer& buffer, const std::string& defines, bool inside) {
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, GlStorage::nameOf(buffer));
    Program& program = pass.use("Tubes", defines + (pass.isSlice() ? " SLICE" : ""));
    if (pass.isSlice()) {
        // A slice shows all that lies within its voxels.
        const double thickness = std::max<double>(pass.drawList.slab, pass.drawList.sliceSpacing(pass.axis()));
        program.set("slab",
                    glm::vec2((pass.projection.worldToEye * glm::dvec4(pass.drawList.cursor, 1)).z, thickness / 2));
    }
    return program.set("pixelScale", pass.pixelScale()).set("inside", inside).set("mapStart", networkMapStart);
}

} // namespace

void paintNetworks(const Pass& pass, bool inside) {
    for (const auto& drawing : pass.drawList.networks) {
        if (pass.isSlice() && !drawing.inSlices) {
            continue;
        }
        if (drawing.count > 0) {
            useTubes(pass, *drawing.capsules, "", inside);
            glDrawArrays(GL_TRIANGLES, 0, 6 * drawing.count);
        }
        if (drawing.stepCount > 0) {
            useTubes(pass, *drawing.steps, "STEPS", inside)
                .set("stride", drawing.floatsInStep)
                .set("stepsToWorld", drawing.stepsToWorld);
            glDrawArrays(GL_TRIANGLES, 0, 6 * drawing.stepCount);
        }
    }
}

} // namespace voxloom::render
