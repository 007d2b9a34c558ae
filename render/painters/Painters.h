#pragma once

#include "render/painters/Pass.h"

// Each draws one kind of thing into the current target, under the depth and blend state that its caller has set.

namespace voxloom::render {

/// The images on a slice's plane.
void paintImages(const Pass& pass, int axis);
/// Outlines in a slice, and glass in 3D.
void paintShapes(const Pass& pass);
/// Regions and their markers, in a slice.
void paintLabels(const Pass& pass);

/// Networks as solid tubes in 3D. In a slice, `inside` draws what lies within their outlines, at the nearest depth, and
/// the outlines follow behind that, so that only the outline of all the tubes together is left.
void paintNetworks(const Pass& pass, bool inside = false);

/// Isosurfaces and regions, with their depths: either those that are opaque, or the others.
void castSurfaces(const Pass& pass, bool opaque);
/// Composites and maximum projections, as far as the depths that were drawn, with their colours multiplied by alpha.
void castVolumes(const Pass& pass, const GlTexture& depths);

/// Only the depths at which rays stop within composites. Over shares from 0 to 1, each place stops as many as it hides.
void castVolumeDepths(const Pass& pass, float share);

class LinePainter {
public:
    static void paintInSpace(const Pass& pass, const LinesDrawing& drawing);
    void paintSlab(const Pass& pass, const LinesDrawing& drawing);

private:
    /// An indirect draw command, followed by the segments that it draws.
    std::unique_ptr<GlBuffer> segments_;
};

class GlyphPainter {
public:
    void paint(const Pass& pass, const GlyphDrawing& drawing);

private:
    std::weak_ptr<const OdfField> odfs_;
    glm::dvec4 plane_{0};
    std::unique_ptr<GlBuffer> glyphs_;
    int count_ = 0;
};

} // namespace voxloom::render
