#pragma once

#include "core/scene/Timeline.h"
#include "render/MovieFile.h"
#include "render/Viewer.h"

namespace voxloom::render {

/// By the scene's film parameters. Throws InputError for a size that cannot be.
[[nodiscard]] Framing framingOf(Viewer& viewer, bool isMovie);
/// The settings of the scene's figures and movies, and its layers' recipes.
[[nodiscard]] io::Provenance provenanceOfPictures(const Scene& scene);

/// Takes a viewer through the frames of its scene's movie, and back to where it was.
class Filming : public NonCopyable {
public:
    /// The workspace must be settled.
    explicit Filming(Viewer& viewer);
    ~Filming() override;

    [[nodiscard]] int frameCount() const { return frameCountOf(start_.scene); }
    [[nodiscard]] int rate() const { return start_.scene.film.integer("rate"); }
    [[nodiscard]] const Framing& framing() const { return framing_; }
    void stage(int frame);
    /// Draws the frame that is staged, computed exactly. Each frame reaches the movie while the GPU draws the next, and
    /// the last at once. Throws InputError if a layer in view fails in it.
    void renderFrame(MovieFile& movie);

private:
    Viewer* viewer_;
    Moment start_;
    Framing framing_;
    Box bounds_;
    int staged_ = 0;
    std::function<Screenshot()> lastShot_;
};

} // namespace voxloom::render
