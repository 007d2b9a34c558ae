#include "render/gl/VolumeTexture.h"

#include "core/base/Error.h"

namespace voxloom::render {
namespace {

/// The format and the type by which a texture's own texels are passed.
std::pair<GLenum, GLenum> transferOf(GLenum format) {
    switch (format) {
    case GL_R8: return {GL_RED, GL_UNSIGNED_BYTE};
    case GL_R16: return {GL_RED, GL_UNSIGNED_SHORT};
    case GL_R32UI: return {GL_RED_INTEGER, GL_UNSIGNED_INT};
    case GL_RGBA8: return {GL_RGBA, GL_UNSIGNED_BYTE};
    default: return {GL_RED, GL_FLOAT};
    }
}

/// The texels along an axis whose voxels lie in a block.
struct Picks {
    int firstTexel = 0;
    /// Counted from the block's corner.
    std::vector<int> voxels;
};

Picks picksOf(int texels, int voxels, int first, int count) {
    Picks picks;
    for (int texel = 0; texel < texels; ++texel) {
        const int voxel = static_cast<int>((texel + 0.5) * voxels / texels) - first;
        picks.firstTexel += voxel < 0 ? 1 : 0;
        if (voxel >= 0 && voxel < count) {
            picks.voxels.push_back(voxel);
        }
    }
    return picks;
}

} // namespace

VolumeTexture::VolumeTexture(GLenum format, glm::ivec3 volumeShape)
    : format_(format), volumeShape_(volumeShape), shape_(volumeShape) {
    GLint longest = 0;
    glGetIntegerv(GL_MAX_3D_TEXTURE_SIZE, &longest);
    shape_ = glm::min(shape_, longest);
    constexpr int thumbnail = 32;
    while (true) {
        const int side = std::max({shape_.x, shape_.y, shape_.z});
        // The views need room too.
        const auto bytes = static_cast<double>(Grid{shape_}.voxelCount() * bytesOfTexel(format));
        if (bytes <= 0.8 * spareGpuBytes()) {
            texture_ = std::make_unique<GlTexture>(format, shape_);
            if (glGetError() == GL_NO_ERROR) {
                return;
            }
            texture_.reset();
        }
        if (side <= thumbnail) {
            throw DeviceError("There is not enough graphics memory for a volume.");
        }
        shape_ = glm::min(shape_, (3 * side + 3) / 4);
    }
}

void fillTexture(const GlTexture& texture, GLenum ownFormat, const Block& texels, const void* values) {
    const PixelStore packed(GL_UNPACK_ALIGNMENT, 1);
    const auto [format, type] = transferOf(ownFormat);
    const auto& [corner, shape] = texels;
    // Drivers stage what they are given, and count its bytes in 32 bits.
    const std::size_t sliceBytes = bytesOfTexel(ownFormat) * shape.x * shape.y;
    const int atOnce = static_cast<int>(std::clamp<std::size_t>((std::size_t{256} << 20U) / sliceBytes, 1, shape.z));
    for (int slice = 0; slice < shape.z; slice += atOnce) {
        glTextureSubImage3D(texture.name(), 0, corner.x, corner.y, corner.z + slice, shape.x, shape.y,
                            std::min(atOnce, shape.z - slice), format, type,
                            static_cast<const std::byte*>(values) + slice * sliceBytes);
    }
    checkGl("filling a texture");
}

void VolumeTexture::fill(const Block& block, const void* voxels) {
    if (hasEveryVoxel()) {
        fillTexture(*texture_, format_, block, voxels);
        return;
    }
    const auto along = [&](int axis) {
        return picksOf(shape_[axis], volumeShape_[axis], block.corner[axis], block.shape[axis]);
    };
    const Picks columns = along(0);
    const Picks rows = along(1);
    const Picks slices = along(2);
    const std::size_t size = bytesOfTexel(format_);
    Block texels{{columns.firstTexel, rows.firstTexel, slices.firstTexel},
                 {columns.voxels.size(), rows.voxels.size(), 1}};
    std::vector<std::byte> plane(texels.voxelCount() * size);
    if (plane.empty()) {
        return;
    }
    for (const int slice : slices.voxels) {
        std::byte* target = plane.data();
        for (const int row : rows.voxels) {
            const auto* source = static_cast<const std::byte*>(voxels) + size * offsetOf({0, row, slice}, block.shape);
            for (const int column : columns.voxels) {
                target = std::copy_n(source + size * column, size, target);
            }
        }
        fillTexture(*texture_, format_, texels, plane.data());
        ++texels.corner.z;
    }
}

float VolumeTexture::valueAt(glm::ivec3 voxel) const {
    const glm::ivec3 texel = (glm::vec3(voxel) + 0.5F) * texelsPerVoxel();
    float value = 0;
    glGetTextureSubImage(texture_->name(), 0, texel.x, texel.y, texel.z, 1, 1, 1, GL_RED, GL_FLOAT, sizeof(value),
                         &value);
    return value;
}

} // namespace voxloom::render
