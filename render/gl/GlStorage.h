#pragma once

#include "core/pipeline/Storage.h"
#include "render/gl/ComputePath.h"
#include "render/gl/VolumeTexture.h"

#include <map>

namespace voxloom::render {

/// Buffers and images that are OpenGL objects, and that engines reach by one of the compute paths.
class GlStorage : public Storage {
public:
    explicit GlStorage(PathChoice choice);
    /// Drops its images. Nothing else that it made may be in use.
    void restart(PathChoice choice);

    [[nodiscard]] bool isSharedWithKernels() const override { return choice_.path == ComputePath::Interop; }
    [[nodiscard]] std::unique_ptr<SharedBuffer> makeBuffer() override;
    [[nodiscard]] ImageCache& images() override { return images_; }
    bool fillAhead(const VolumePtr& volume) override;
    [[nodiscard]] std::unique_ptr<SharedLabels> makeLabels(const Grid& grid) override;
    [[nodiscard]] std::unique_ptr<SharedCanvas> makeCanvas(const Grid& grid) override;

    /// Of a buffer that was made here and has had room reserved.
    [[nodiscard]] static GLuint nameOf(const Buffer& buffer);
    [[nodiscard]] static const VolumeTexture& textureOf(const SharedLabels& labels);
    /// As Texels has it; or, for a volume with three frames, their colour.
    [[nodiscard]] const GlTexture& textureOf(const VolumePtr& volume);
    /// Of a canvas, read from its texture; NaN if that is gone.
    [[nodiscard]] float valueAt(const Volume& canvas, glm::ivec3 voxel) const;
    /// About volumes that are shown at a lower resolution, since the last call.
    [[nodiscard]] std::vector<std::string> takeWarnings() { return std::exchange(warnings_, {}); }

private:
    [[nodiscard]] VolumeTexture makeTexture(GLenum format, glm::ivec3 shape);
    [[nodiscard]] VolumeTexture upload(const Volume& volume);
    [[nodiscard]] ImageCache makeImages();

    std::vector<std::string> warnings_;
    PathChoice choice_;
    ImageCache images_;
    /// The textures of the volumes that have no bytes.
    std::map<const Volume*, const VolumeTexture*> canvases_;
};

} // namespace voxloom::render
