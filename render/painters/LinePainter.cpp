#include "render/painters/Painters.h"

namespace voxloom::render {
namespace {

/// More segments than this would cover every pixel of a slice many times.
constexpr std::size_t mostSegments = 1U << 21U;

int drawnCount(const Pass& pass, const LinesDrawing& drawing) {
    return static_cast<int>((drawing.lines.selected.lines + pass.quality.lineStride - 1) / pass.quality.lineStride);
}

void bindLines(const Pass& pass, const LineBuffers& lines) {
    glTextureBuffer(pass.resources.points.name(), GL_RGB32F, GlStorage::nameOf(*lines.points));
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, GlStorage::nameOf(*lines.offsets));
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, GlStorage::nameOf(*lines.lengths));
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 2, GlStorage::nameOf(*lines.commands));
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 4, GlStorage::nameOf(*lines.seeds));
}

Program& useLines(const Pass& pass, const LinesDrawing& drawing, const std::string& defines, glm::dvec3 middle,
                  double halfDepth) {
    Program& program = pass.use("Lines", defines);
    if (drawing.map) {
        program.set("map", pass.resources.storage->textureOf(drawing.map))
            .set("valueScale", valueScaleOf(*drawing.map))
            .set("worldToTexture", worldToTexture(drawing.map->grid));
    }
    return program.set("points", pass.resources.points)
        .set("colouring", static_cast<int>(drawing.colouring))
        .set("bundleColour", drawing.colour)
        .set("range", vectorOf(drawing.range))
        .set("growth", pass.drawList.growth)
        .set("opacity", drawing.opacity)
        .set("depthRange", glm::vec2((pass.projection.worldToEye * glm::dvec4(middle, 1)).z, halfDepth));
}

} // namespace

void LinePainter::paintInSpace(const Pass& pass, const LinesDrawing& drawing) {
    const int count = drawnCount(pass, drawing);
    if (count == 0) {
        return;
    }
    bindLines(pass, drawing.lines);
    const Box& focus = pass.drawList.focus;
    useLines(pass, drawing, std::string(drawing.tubes ? "TUBES" : "") + (drawing.opacity < 1 ? " TRANSPARENT" : ""),
             focus.centre(), glm::distance(focus.low, focus.high) / 2)
        .set("shortest", drawing.shortestInSpace)
        .set("width", drawing.width * (drawing.tubes ? 1 : pass.pixelScale()));
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, GlStorage::nameOf(*drawing.lines.commands));
    glMultiDrawArraysIndirect(GL_TRIANGLE_STRIP, nullptr, count,
                              count > 1 ? pass.quality.lineStride * static_cast<int>(sizeof(DrawCommand)) : 0);
}

void LinePainter::paintSlab(const Pass& pass, const LinesDrawing& drawing) {
    const int count = drawnCount(pass, drawing);
    if (count == 0 || !drawing.inSlices) {
        return;
    }
    const DrawCommand none{.instances = 1};
    if (!segments_) {
        segments_ = std::make_unique<GlBuffer>(sizeof(none) + mostSegments * sizeof(glm::uvec2));
    }
    glClearNamedBufferSubData(segments_->name(), GL_RGBA32UI, 0, sizeof(none), GL_RGBA_INTEGER, GL_UNSIGNED_INT, &none);
    bindLines(pass, drawing.lines);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 3, segments_->name());
    pass.use("SlabCull")
        .set("points", pass.resources.points)
        .set("lineCount", count)
        .set("stride", pass.quality.lineStride)
        .set("normal", glm::vec3(pass.normal()))
        .set("slab", glm::vec2(glm::dot(pass.drawList.cursor, pass.normal()), pass.drawList.slab / 2));
    glDispatchCompute(std::min(count / 64 + 1, 65535), 1, 1);
    glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_COMMAND_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);

    useLines(pass, drawing, "SLAB", pass.drawList.cursor, pass.drawList.slab / 2).set("width", pass.pixelScale());
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, segments_->name());
    glDrawArraysIndirect(GL_TRIANGLES, nullptr);
}

} // namespace voxloom::render
