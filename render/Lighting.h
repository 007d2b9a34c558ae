#pragma once

#include "render/painters/Pass.h"

class vtkOpenGLState;

namespace voxloom::render {

/// Soft shadows, as the mean of hard ones. The scene is drawn into a depth map from each of many directions, some near
/// the lamp and the rest all over the sky behind the viewer, so that every kind of thing shades every other.
class Lighting : public NonCopyable {
public:
    static constexpr int directions = 48;

    Lighting(glm::ivec2 targetSize, int mapSide);
    [[nodiscard]] bool fits(const Pass& pass) const {
        return size_ == pass.targetSize() && mapSide_ == pass.quality.shadowSide;
    }
    void restart() { count_ = 0; }
    /// Adds as many directions as the pass's quality asks for. `depths` are those of the view's solid things.
    void refine(const Pass& pass, const GlTexture& depths, vtkOpenGLState& state);

    [[nodiscard]] int count() const { return count_; }
    /// Of each pixel's brightness, over the directions so far.
    [[nodiscard]] const GlTexture& sums() const { return sums_; }

private:
    void addDirection(const Pass& pass, const GlTexture& depths, vtkOpenGLState& state);

    glm::ivec2 size_;
    int mapSide_;
    int count_ = 0;
    GlTexture map_;
    GlFramebuffer toMap_;
    /// Where the view's own rays stop within volumes.
    GlTexture stops_;
    GlFramebuffer toStops_;
    GlTexture sums_;
    GlFramebuffer toSums_;
};

} // namespace voxloom::render
