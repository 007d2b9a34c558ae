#include "render/ViewProp.h"

#include <vtkObjectFactory.h>
#include <vtkOpenGLRenderWindow.h>
#include <vtkOpenGLShaderCache.h>
#include <vtkOpenGLState.h>
#include <vtkViewport.h>

namespace voxloom::render {
namespace {

bool isTransparent(const LinesDrawing& drawing) {
    return drawing.opacity < 1;
}

/// For colours that are multiplied by their alpha already, the factor is GL_ONE.
void blendOver(vtkOpenGLState& state, GLenum factor = GL_SRC_ALPHA) {
    state.vtkglBlendFuncSeparate(factor, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
}

} // namespace

struct ViewProp::Target {
    Target(glm::ivec2 viewSize, glm::ivec2 ownSize)
        : size(viewSize), sampledSize(ownSize), colour(GL_RGBA8, {ownSize, 0}),
          depth(GL_DEPTH_COMPONENT32F, {ownSize, 0}), drawn({&colour}, &depth), withoutDepth({&colour}, nullptr),
          finishedColour(GL_RGBA8, {viewSize, 0}), finished({&finishedColour}, nullptr) {}

    struct Transparency {
        Transparency(glm::ivec2 ownSize, const GlTexture& opaqueDepth)
            : weightedColour(GL_RGBA32F, {ownSize, 0}), coverage(GL_R32F, {ownSize, 0}),
              sums({&weightedColour, &coverage}, &opaqueDepth) {}
        GlTexture weightedColour;
        GlTexture coverage;
        GlFramebuffer sums;
    };

    glm::ivec2 size;
    glm::ivec2 sampledSize;
    GlTexture colour;
    GlTexture depth;
    GlFramebuffer drawn;
    GlFramebuffer withoutDepth;
    GlTexture finishedColour;
    GlFramebuffer finished;
    std::unique_ptr<Transparency> transparency;
    /// Whichever holds the result: `drawn`, if that needed no resolving.
    const GlFramebuffer* result = &drawn;
};

vtkStandardNewMacro(ViewProp);

void ViewProp::prepare(const Pass& pass, std::uint64_t revision) {
    pass_ = &pass;
    const std::tuple wanted(revision, pass.projection, pass.quality);
    stale_ = stale_ || wanted != shown_;
    shown_ = wanted;
}

void ViewProp::rethrow() {
    if (failure_) {
        std::rethrow_exception(std::exchange(failure_, nullptr));
    }
}

void ViewProp::ReleaseGraphicsResources(vtkWindow* /*window*/) {
    target_.reset();
    lighting_.reset();
    lines_ = {};
    glyphs_.clear();
    stale_ = true;
}

int ViewProp::RenderOpaqueGeometry(vtkViewport* viewport) {
    auto* window = vtkOpenGLRenderWindow::SafeDownCast(viewport->GetVTKWindow());
    vtkOpenGLState& state = *window->GetState();
    if (stale_ || isRefining()) {
        window->GetShaderCache()->ReleaseCurrentShader();
        state.Push();
        state.PushFramebufferBindings();
        try {
            pass_->resources.vertexArray.bind();
            state.vtkglDisable(GL_SCISSOR_TEST);
            state.vtkglDisable(GL_CULL_FACE);
            if (std::exchange(stale_, false)) {
                paint(state);
            }
            resolve(state);
        } catch (const std::exception&) {
            lighting_.reset();
            failure_ = std::current_exception();
        }
        glUseProgram(0);
        glBindVertexArray(0);
        state.PopFramebufferBindings();
        state.Pop();
    }
    if (target_) {
        GLint destination = 0;
        glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &destination);
        const auto& [corner, size] = pass_->projection.area;
        const int bottom = window->GetSize()[1] - corner.y - size.y;
        glBlitNamedFramebuffer(target_->result->name(), destination, 0, 0, target_->size.x, target_->size.y, corner.x,
                               bottom, corner.x + size.x, bottom + size.y, GL_COLOR_BUFFER_BIT,
                               target_->size == size ? GL_NEAREST : GL_LINEAR);
    }
    return 1;
}

void ViewProp::paint(vtkOpenGLState& state) {
    const Pass& pass = *pass_;
    const glm::ivec2 size = pass.resolvedSize();
    pass.resources.refinement->forget(pass.axis());
    if (!target_ || target_->size != size || target_->sampledSize != pass.targetSize()) {
        target_ = std::make_shared<Target>(size, pass.targetSize());
    }
    if (pass.isSlice() || pass.quality.lightsAtOnce == 0) {
        lighting_.reset();
    } else if (lighting_ && lighting_->fits(pass)) {
        lighting_->restart();
    } else {
        lighting_ = std::make_unique<Lighting>(pass.targetSize(), pass.quality.shadowSide);
    }
    state.vtkglBindFramebuffer(GL_FRAMEBUFFER, target_->drawn.name());
    state.vtkglViewport(0, 0, pass.targetSize().x, pass.targetSize().y);
    state.vtkglDepthMask(GL_TRUE);
    const glm::vec3 background = pass.quality.backdrop || pass.isSlice() ? glm::vec3(pass.quality.backdrop.value_or(0))
                                                                         : glm::vec3(0.055, 0.06, 0.075);
    state.vtkglClearColor(background.r, background.g, background.b, 1);
    state.vtkglClearDepth(1);
    state.vtkglClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    state.vtkglEnable(GL_BLEND);
    blendOver(state);
    if (pass.isSlice()) {
        paintSlice(state);
    } else {
        paintSpace(state);
    }
}

void ViewProp::resolve(vtkOpenGLState& state) {
    const Pass& pass = *pass_;
    const glm::ivec2 size = pass.resolvedSize();
    if (lighting_) {
        lighting_->refine(pass, target_->depth, state);
    }
    const bool occlusion = !pass.isSlice() && pass.drawList.occlusion;
    const bool transparent = !pass.isSlice() && std::ranges::any_of(pass.drawList.lines, isTransparent);
    const bool resolved = occlusion || transparent || lighting_ || pass.quality.supersampling > 1;
    target_->result = resolved ? &target_->finished : &target_->drawn;
    if (resolved) {
        state.vtkglBindFramebuffer(GL_FRAMEBUFFER, target_->finished.name());
        state.vtkglViewport(0, 0, size.x, size.y);
        state.vtkglDisable(GL_BLEND);
        Program& program = pass.use("Resolve", std::string(occlusion ? "OCCLUSION" : "") +
                                                   (transparent ? " TRANSPARENT" : "") + (lighting_ ? " SHADOWS" : ""));
        if (lighting_) {
            program.set("lightSums", lighting_->sums()).set("lightCount", static_cast<float>(lighting_->count()));
        }
        program.set("colours", target_->colour).set("depths", target_->depth).set("scale", pass.quality.supersampling);
        program.set("reach", static_cast<float>(glm::distance(pass.drawList.focus.low, pass.drawList.focus.high) / 40));
        if (transparent) {
            program.set("weightedColours", target_->transparency->weightedColour)
                .set("coverages", target_->transparency->coverage);
        }
        glDrawArrays(GL_TRIANGLES, 0, 6);
    }
    checkGl("drawing a view");
}

void ViewProp::paintSlice(vtkOpenGLState& state) {
    const Pass& pass = *pass_;
    state.vtkglDisable(GL_DEPTH_TEST);
    blendOver(state, GL_ONE);
    paintImages(pass, pass.axis());
    blendOver(state);
    paintLabels(pass);
    glyphs_.resize(pass.drawList.glyphs.size());
    for (std::size_t layer = 0; layer < glyphs_.size(); ++layer) {
        glyphs_[layer].paint(pass, pass.drawList.glyphs[layer]);
    }
    // Segments are listed in no fixed order; depth makes the picture the same whatever it is.
    state.vtkglEnable(GL_DEPTH_TEST);
    state.vtkglDepthFunc(GL_LESS);
    if (pass.drawList.lines.empty()) {
        // This frees its list of segments.
        lines_ = {};
    }
    for (const auto& drawing : pass.drawList.lines) {
        lines_.paintSlab(pass, drawing);
    }
    if (!pass.drawList.networks.empty()) {
        state.vtkglClear(GL_DEPTH_BUFFER_BIT);
        paintNetworks(pass, true);
        paintNetworks(pass, false);
    }
    state.vtkglDisable(GL_DEPTH_TEST);
    if (pass.drawList.crosshair && pass.drawList.grid && pass.quality.hasHandles) {
        paintCrosshair();
    }
    paintShapes(pass);
}

void ViewProp::paintCrosshair() {
    const Pass& pass = *pass_;
    const glm::ivec2 size = pass.targetSize();
    const glm::dvec2 inView =
        glm::dvec2(pass.projection.toPixel(pass.drawList.cursor)) - glm::dvec2(pass.projection.area.corner);
    const glm::ivec2 centre =
        glm::ivec2(glm::clamp(glm::dvec2(inView.x, pass.projection.area.size.y - inView.y), -1e5, 1e5)) *
        pass.quality.supersampling;
    const int width = std::max(static_cast<int>(pass.pixelScale()), 1);
    const int opening = 18 * width;
    const glm::vec4 colour(0.45, 0.5, 0.58, 1);
    const auto fill = [&](glm::ivec2 low, glm::ivec2 high) {
        low = glm::max(low, 0);
        if (const auto sides = glm::min(high, size) - low; sides.x > 0 && sides.y > 0) {
            glClearTexSubImage(target_->colour.name(), 0, low.x, low.y, 0, sides.x, sides.y, 1, GL_RGBA, GL_FLOAT,
                               &colour);
        }
    };
    fill({0, centre.y}, {centre.x - opening, centre.y + width});
    fill({centre.x + opening, centre.y}, {size.x, centre.y + width});
    fill({centre.x, 0}, {centre.x + width, centre.y - opening});
    fill({centre.x, centre.y + opening}, {centre.x + width, size.y});
}

void ViewProp::paintSpace(vtkOpenGLState& state) {
    const Pass& pass = *pass_;
    state.vtkglEnable(GL_DEPTH_TEST);
    const auto paintLines = [&](bool transparent) {
        for (const auto& drawing : pass.drawList.lines) {
            if (isTransparent(drawing) == transparent) {
                LinePainter::paintInSpace(pass, drawing);
            }
        }
    };
    state.vtkglDepthFunc(GL_LESS);
    state.vtkglDisable(GL_BLEND);
    paintLines(false);
    castSurfaces(pass, true);
    state.vtkglEnable(GL_BLEND);
    blendOver(state, GL_ONE);
    state.vtkglDepthFunc(GL_LEQUAL);
    state.vtkglDepthMask(pass.drawList.planeOpacity < 1 ? GL_FALSE : GL_TRUE);
    for (int axis = 0; axis < 3; ++axis) {
        if (pass.drawList.planesInSpace[axis]) {
            paintImages(pass, axis);
        }
    }
    state.vtkglDepthMask(GL_FALSE);
    castSurfaces(pass, false);
    state.vtkglBindFramebuffer(GL_FRAMEBUFFER, target_->withoutDepth.name());
    castVolumes(pass, target_->depth);

    if (std::ranges::any_of(pass.drawList.lines, isTransparent)) {
        if (!target_->transparency) {
            target_->transparency = std::make_unique<Target::Transparency>(pass.targetSize(), target_->depth);
        }
        state.vtkglBindFramebuffer(GL_FRAMEBUFFER, target_->transparency->sums.name());
        state.vtkglClearColor(0, 0, 0, 0);
        state.vtkglClear(GL_COLOR_BUFFER_BIT);
        state.vtkglBlendFuncSeparate(GL_ONE, GL_ONE, GL_ONE, GL_ONE);
        paintLines(true);
    }
    state.vtkglBindFramebuffer(GL_FRAMEBUFFER, target_->drawn.name());
    blendOver(state);
    // Tubes come after the volumes, as the very vessels that they lie in would hide them.
    state.vtkglDepthMask(GL_TRUE);
    paintNetworks(pass);
    state.vtkglDisable(GL_DEPTH_TEST);
    paintShapes(pass);
}

} // namespace voxloom::render
