#pragma once

#include "core/scene/Workspace.h"
#include "render/Cameras.h"
#include "render/Screenshot.h"
#include "render/gl/ComputePath.h"

namespace voxloom::render {

/// In the order of the choices.
enum class Backdrop : std::uint8_t { Dark, White, Transparent };

struct Framing {
    glm::ivec2 size{0};
    /// Nothing for the layout.
    std::optional<View> view;
    Backdrop backdrop = Backdrop::Dark;
    /// The crosshair, and whatever is there to be dragged.
    bool hasHandles = true;
};

/// Finds an OpenGL function by its name.
using GlLoader = void (*(*)(void* unused, const char* name))();

/// A workspace and its four views, on one OpenGL 4.5 context, with no widget. The context must be current whenever
/// it is made, destroyed, advanced or drawn.
class Viewer : public NonCopyable {
public:
    Viewer(GlLoader loader, ComputePath best, std::function<void()> wake = {});
    ~Viewer() override;

    [[nodiscard]] const PathChoice& path() const;
    /// Computes everything again without CUDA, as after a fault.
    void goOnWithCpu();
    /// About the drawing, since the last call.
    [[nodiscard]] std::vector<std::string> takeWarnings();
    [[nodiscard]] Workspace& workspace();
    [[nodiscard]] Cameras& cameras();
    /// As it was last drawn. Only its values may be used: the workspace may have dropped what it points to.
    [[nodiscard]] const DrawList& drawList() const;

    /// Of an image in the picture. For one that an engine made, the context must be current.
    [[nodiscard]] double valueAt(const Volume& image, glm::ivec3 voxel) const;

    /// The size in device pixels, and how many of them make a pixel of the desktop's.
    void resize(glm::ivec2 size, double pixelRatio);
    /// Frames the first layer again.
    void resetCameras();
    /// The cameras stay so while the layers load.
    void holdCameras(const CameraLayout& cameraLayout);
    /// As they will be when next drawn.
    [[nodiscard]] CameraLayout cameraLayout();

    enum class Detail : std::uint8_t {
        /// As many lines as keep a drag smooth.
        Moving,
        Still,
        /// For a file: every line, antialiased.
        Full,
    };
    /// Draws what the workspace has now, and returns whether a higher detail would show more.
    bool draw(Detail detail);
    /// Whether drawing again at the same detail would add to the shadows.
    [[nodiscard]] bool isRefining() const;
    /// Whether bricks of a large image have come that drawing again would show; and whether any are still on their way.
    [[nodiscard]] bool hasNewBricks();
    [[nodiscard]] bool isLoadingBricks();
    /// Whether the slices, as they were last drawn, had every brick.
    [[nodiscard]] bool areSlicesSharp() const;
    /// Copies what was drawn into a framebuffer of the same size.
    void copyTo(unsigned framebuffer);
    /// Waits for the exact result, and draws it in full.
    [[nodiscard]] Screenshot screenshot();
    /// The same at any size, in tiles. Lines and text grow as the view does from its size in the window.
    [[nodiscard]] Screenshot figure(const Framing& framing) { return startFigure(framing)(); }
    /// Returns before the GPU has finished, with what waits for the figure. Call that with the context current.
    [[nodiscard]] std::function<Screenshot()> startFigure(const Framing& framing);
    /// Waits until the GPU has finished drawing.
    static void finish();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

} // namespace voxloom::render
