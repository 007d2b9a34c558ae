#include "render/painters/Painters.h"

namespace voxloom::render {

void GlyphPainter::paint(const Pass& pass, const GlyphDrawing& drawing) {
    if (const double level = pass.drawList.cursor[pass.axis()]; odfs_.lock() != drawing.odfs || level != level_) {
        odfs_ = drawing.odfs;
        level_ = level;
        const auto [bytes, count] = drawing.odfs->glyphsOn(pass.axis(), level);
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
