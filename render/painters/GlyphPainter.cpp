#include "render/painters/Painters.h"

namespace voxloom::render {

void GlyphPainter::paint(const Pass& pass, const GlyphDrawing& drawing) {
    if (const glm::dvec4 plane(pass.normal(), glm::dot(pass.normal(), pass.drawList.cursor));
        odfs_.lock() != drawing.odfs || plane != plane_) {
        odfs_ = drawing.odfs;
        plane_ = plane;
        const auto [bytes, count] = drawing.odfs->glyphsOn(plane, plane.w);
        glyphs_ = std::make_unique<GlBuffer>(bytes.size(), bytes.data());
        count_ = count;
    }
    if (count_ > 0) {
        pass.use("Glyphs", drawing.peaks ? "PEAKS" : "").set("radius", drawing.radius);
        glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, glyphs_->name());
        glDrawArrays(GL_TRIANGLES, 0, 6 * count_);
    }
}

} // namespace voxloom::render
