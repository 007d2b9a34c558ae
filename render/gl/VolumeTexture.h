#pragma once

#include "core/compute/Canvas.h"
#include "render/gl/Gl.h"

namespace voxloom::render {

/// For UInt8, UInt16 or Float32.
[[nodiscard]] inline GLenum formatOfTexels(DataType type) {
    return std::array<GLenum, 3>{GL_R8, GL_R16, GL_R32F}.at(sizeOf(type) / 2);
}
/// A block of a 3D texture, from texels of its own format.
void fillTexture(const GlTexture& texture, GLenum ownFormat, const Block& texels, const void* values);

/// A 3D texture that spans a volume. Where the volume is too large for one, each texel has the voxel at its centre.
class VolumeTexture {
public:
    /// Throws DeviceError only if there is no room even for a thumbnail.
    VolumeTexture(GLenum format, glm::ivec3 volumeShape);

    [[nodiscard]] const GlTexture& gl() const { return *texture_; }
    [[nodiscard]] glm::ivec3 shape() const { return shape_; }
    [[nodiscard]] bool hasEveryVoxel() const { return shape_ == volumeShape_; }
    [[nodiscard]] glm::vec3 texelsPerVoxel() const { return glm::dvec3(shape_) / glm::dvec3(volumeShape_); }

    /// From a block of the volume, whose voxels are of the texture's own format.
    void fill(const Block& block, const void* voxels);
    /// For a texture of floats.
    [[nodiscard]] float valueAt(glm::ivec3 voxel) const;

private:
    GLenum format_;
    glm::ivec3 volumeShape_;
    glm::ivec3 shape_;
    std::unique_ptr<GlTexture> texture_;
};

} // namespace voxloom::render
