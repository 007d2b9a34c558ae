#include "render/painters/Painters.h"

namespace voxloom::render {
namespace {

/// As in Glyphs.glsl.
struct Glyph {
    track::Fod fod;
    track::VoxelPeaks peaks;
    glm::vec4 centre;
};

float leastAmplitudeOf(const track::Fod& fod) {
    const auto& sphere = track::hemisphere();
    float least = fod.largest();
    for (int axis = 0; axis < track::Hemisphere::size; ++axis) {
        least = std::min(least, fod.amplitude(sphere.axis(axis)));
    }
    return least;
}

} // namespace

void GlyphPainter::gather(const Pass& pass, const GlyphDrawing& drawing) {
    const auto& support = drawing.model->support;
    const int axis = pass.axis();
    // One layer of voxels, however oblique the grid: those within half of its longest step across the plane.
    const auto& matrix = support.grid().voxelToWorld;
    const double half = std::max({std::abs(matrix[0][axis]), std::abs(matrix[1][axis]), std::abs(matrix[2][axis])}) / 2;
    std::vector<Glyph> glyphs;
    for (std::size_t item = 0; item < support.size(); ++item) {
        const glm::vec3 centre = support.position(item);
        if (const double height = centre[axis] - level_; height < -half || height >= half) {
            continue;
        }
        Glyph glyph{drawing.shapes->fods[item], drawing.shapes->peaks[item], {centre, 1}};
        auto& terms = glyph.fod.terms;
        terms[46] = drawing.fullAmplitude > 0 ? 0 : std::max(leastAmplitudeOf(glyph.fod), 0.0F);
        terms[47] = std::max(drawing.fullAmplitude, glyph.fod.largest());
        if (glyph.fod.largest() > terms[46]) {
            glyphs.push_back(glyph);
        }
    }
    count_ = static_cast<int>(glyphs.size());
    glyphs_ = std::make_unique<GlBuffer>(glyphs.size() * sizeof(Glyph), glyphs.data());
}

void GlyphPainter::paint(const Pass& pass, const GlyphDrawing& drawing) {
    if (const double level = pass.drawList.cursor[pass.axis()]; shapes_.lock() != drawing.shapes || level != level_) {
        shapes_ = drawing.shapes;
        level_ = level;
        gather(pass, drawing);
    }
    if (count_ > 0) {
        pass.use("Glyphs", drawing.peaks ? "PEAKS" : "").set("radius", drawing.radius);
        glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, glyphs_->name());
        glDrawArrays(GL_TRIANGLES, 0, 6 * count_);
    }
}

} // namespace voxloom::render
