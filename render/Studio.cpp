#include "render/Studio.h"

#include "render/Annotation.h"
#include "render/ViewProp.h"

#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkLeaderActor2D.h>
#include <vtkOpenGLFramebufferObject.h>
#include <vtkOpenGLState.h>
#include <vtkRenderer.h>
#include <vtkScalarBarActor.h>
#include <vtkTextActor.h>

#include <deque>

namespace voxloom::render {
namespace {

vtkSmartPointer<vtkGenericOpenGLRenderWindow> makeWindow(GlLoader loader) {
    auto window = vtkSmartPointer<vtkGenericOpenGLRenderWindow>::New();
    window->SetOpenGLSymbolLoader(loader, nullptr);
    window->SetOwnContext(0);
    window->SetIsCurrent(true);
    window->SetReadyForRendering(true);
    window->SetFrameBlitModeToNoBlit();
    window->SetMultiSamples(0);
    window->OpenGLInitContext();
    return window;
}

/// The points that a renderer draws in about a frame, and in a wait that is still bearable.
std::uint64_t pointBudget(bool software, Studio::Detail detail) {
    if (detail == Studio::Detail::Moving) {
        return software ? 30'000 : 2'000'000;
    }
    return software ? 400'000 : 60'000'000;
}

/// Casts no more rays, and no finer, than the renderer can at this detail.
Quality withRays(Quality quality, bool software, Studio::Detail detail, glm::ivec2 size) {
    const bool moving = detail == Studio::Detail::Moving;
    quality.supersampling = moving ? 1 : quality.supersampling;
    quality.raySteps = moving ? 1200 : 4000;
    if (software && detail != Studio::Detail::Full) {
        quality.raySteps = moving ? 160 : 600;
        quality.coarsening = static_cast<int>(std::sqrt(size.x * size.y / (moving ? 4e4 : 5e5))) + 1;
    }
    return quality;
}

} // namespace

struct Studio::Parts {
    Parts(GlLoader loader, ComputePath best, std::function<void()> wake)
        : window(makeWindow(loader)), path(choosePath(best)), storage(path), resources(storage),
          workspace(path.backend, storage, std::move(wake)) {
        // The first renderer only fills the gaps between the others.
        const vtkNew<vtkRenderer> gaps;
        gaps->SetBackground(0.16, 0.17, 0.2);
        window->AddRenderer(gaps);
        for (const View view : allViews) {
            auto& renderer = renderers.at(numberOf(view));
            renderer->EraseOff();
            renderer->AddViewProp(props.at(numberOf(view)));
            annotations.emplace_back(*renderer, view);
            window->AddRenderer(renderer);
        }
    }

    vtkSmartPointer<vtkGenericOpenGLRenderWindow> window;
    PathChoice path;
    GlStorage storage;
    Resources resources;
    Workspace workspace;
    Cameras cameras;
    std::array<vtkNew<vtkRenderer>, 4> renderers;
    std::array<vtkNew<ViewProp>, 4> props;
    std::vector<Annotation> annotations;
    Picture picture;
    Box framed;
    float pixelRatio = 1;
};

Studio::Studio(GlLoader loader, ComputePath best, std::function<void()> wake)
    : parts_(std::make_unique<Parts>(loader, best, std::move(wake))) {}

Studio::~Studio() {
    parts_->window->Finalize();
}

const PathChoice& Studio::path() const {
    return parts_->path;
}
Workspace& Studio::workspace() {
    return parts_->workspace;
}
Cameras& Studio::cameras() {
    return parts_->cameras;
}
const Picture& Studio::picture() const {
    return parts_->picture;
}

double Studio::valueAt(const Volume& image, glm::ivec3 voxel) const {
    return image.bytes.empty() ? parts_->storage.valueAt(image, voxel) : image.at(image.grid.indexOf(voxel));
}

void Studio::resize(glm::ivec2 size, double pixelRatio) {
    parts_->cameras.resize(size);
    parts_->pixelRatio = static_cast<float>(pixelRatio);
}

void Studio::resetCameras() {
    parts_->framed = {};
}

bool Studio::draw(Detail detail) {
    Parts& parts = *parts_;
    parts.picture = parts.workspace.picture();
    if (parts.picture.grid) {
        if (std::exchange(parts.framed, parts.picture.focus) != parts.picture.focus) {
            parts.cameras.frame(parts.framed, parts.picture.isAnatomy());
        }
        parts.cameras.cover(parts.picture.bounds);
    }

    std::uint64_t points = 0;
    for (const auto& drawing : parts.picture.lines) {
        points += drawing.lines->selected().points;
    }
    const bool software = parts.path.isSoftwareRenderer();
    const auto strideFor = [&](Detail level) {
        return level == Detail::Full ? 1 : static_cast<int>(points / pointBudget(software, level)) + 1;
    };
    const bool antialiased = detail == Detail::Full || (!software && parts.pixelRatio < 2);
    const Quality flat{
        .supersampling = antialiased ? 2 : 1, .lineStride = strideFor(detail), .pixelRatio = parts.pixelRatio};
    const auto inSpace = [&](Detail level) {
        return parts.picture.castsRays() ? withRays(flat, software, level, parts.cameras.areaOf(View::Space).size)
                                         : flat;
    };

    const glm::dvec2 size = parts.cameras.size();
    parts.window->SetSize(parts.cameras.size().x, parts.cameras.size().y);
    std::deque<Pass> passes;
    for (const View view : allViews) {
        const Pass& pass = passes.emplace_back(parts.picture, view, parts.cameras.projection(view),
                                               view == View::Space ? inSpace(detail) : flat, parts.resources);
        const glm::dvec2 low = glm::dvec2(pass.projection.area.corner) / size;
        const glm::dvec2 high = low + glm::dvec2(pass.projection.area.size) / size;
        auto& renderer = parts.renderers.at(numberOf(view));
        renderer->SetDraw(pass.projection.area.size.x > 0 ? 1 : 0);
        renderer->SetViewport(low.x, 1 - high.y, high.x, 1 - low.y);
        parts.props.at(numberOf(view))->prepare(pass, parts.workspace.revision());
        parts.annotations.at(numberOf(view)).update(pass);
    }
    parts.window->Render();
    for (const auto& prop : parts.props) {
        prop->rethrow();
    }
    return flat.lineStride > strideFor(Detail::Still) || inSpace(detail) != inSpace(Detail::Still);
}

void Studio::copyTo(unsigned framebuffer) {
    const glm::ivec2 size = parts_->cameras.size();
    const vtkOpenGLState::ScopedglEnableDisable scissor(parts_->window->GetState(), GL_SCISSOR_TEST);
    parts_->window->GetState()->vtkglDisable(GL_SCISSOR_TEST);
    glBlitNamedFramebuffer(parts_->window->GetDisplayFramebuffer()->GetFBOIndex(), framebuffer, 0, 0, size.x, size.y, 0,
                           0, size.x, size.y, GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

Screenshot Studio::screenshot() {
    parts_->workspace.settle();
    draw(Detail::Full);
    const glm::ivec2 size = parts_->cameras.size();
    const GlTexture texture(GL_RGBA8, {size, 0});
    const GlFramebuffer framebuffer({&texture}, nullptr);
    copyTo(framebuffer.name());
    std::vector<std::array<std::uint8_t, 4>> bottomUp(static_cast<std::size_t>(size.x) * size.y);
    glGetTextureImage(texture.name(), 0, GL_RGBA, GL_UNSIGNED_BYTE, static_cast<GLsizei>(4 * bottomUp.size()),
                      bottomUp.data());
    checkGl("reading the picture");
    Screenshot result{.size = size};
    for (int row = size.y - 1; row >= 0; --row) {
        for (const auto& pixel : std::span(bottomUp).subspan(static_cast<std::size_t>(row) * size.x, size.x)) {
            result.pixels.insert(result.pixels.end(), pixel.begin(), pixel.begin() + 3);
        }
    }
    return result;
}

void Studio::finish() {
    glFinish();
}

} // namespace voxloom::render
