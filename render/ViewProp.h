#pragma once

#include "render/Lighting.h"
#include "render/painters/Painters.h"

#include <vtkProp.h>

class vtkOpenGLState;

namespace voxloom::render {

/// Draws a view's data into a target of its own, which it keeps until something that it shows has changed, and copies
/// that under VTK's annotation.
class ViewProp : public vtkProp {
public:
    static ViewProp* New();
    vtkTypeMacro(ViewProp, vtkProp);

    /// The pass must stay valid until the window has rendered. `revision` tells one picture from another.
    void prepare(const Pass& pass, std::uint64_t revision);
    /// The next drawing is made anew.
    void invalidate() { stale_ = true; }
    int RenderOpaqueGeometry(vtkViewport* viewport) override;
    void ReleaseGraphicsResources(vtkWindow* window) override;
    /// Throws what drawing threw, which could not pass through VTK.
    void rethrow();
    /// Whether drawing again would add to its shadows.
    [[nodiscard]] bool isRefining() const { return lighting_ && lighting_->count() < Lighting::directions; }

private:
    struct Target;

    void paint(vtkOpenGLState& state);
    /// From what was painted to the finished pixels.
    void resolve(vtkOpenGLState& state);
    void paintSlice(vtkOpenGLState& state);
    void paintCrosshair();
    void paintSpace(vtkOpenGLState& state);

    const Pass* pass_ = nullptr;
    std::tuple<std::uint64_t, Projection, Quality> shown_;
    bool stale_ = true;
    std::shared_ptr<Target> target_;
    std::unique_ptr<Lighting> lighting_;
    LinePainter lines_;
    std::vector<GlyphPainter> glyphs_;
    std::exception_ptr failure_;
};

} // namespace voxloom::render
