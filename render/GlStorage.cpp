#include "render/GlStorage.h"

#include "core/base/Texels.h"
#include "cuda/Cuda.h"

namespace voxloom::render {
namespace {

/// Engines write `engineSide`, which is the GL buffer itself on the interop path, and a copy of it on the others.
class SharedBuffer : public Buffer {
public:
    explicit SharedBuffer(const PathChoice& choice) : device_(choice.backend.device), path_(choice.path) {
        if (path_ != ComputePath::Interop) {
            engineSide_ = device_->makeBuffer();
        }
    }

    void reserve(std::size_t bytes, std::size_t kept) override {
        const std::size_t capacity = gl_ ? gl_->bytes() : 0;
        if (bytes <= capacity) {
            return;
        }
        // Registering is slow, so there is room to spare for the next moves of a slider.
        auto larger = std::make_unique<GlBuffer>(
            std::max(bytes + std::min(bytes, std::size_t{64} << 20U), capacity + capacity / 2));
        if (kept > 0) {
            glCopyNamedBufferSubData(gl_->name(), larger->name(), 0, 0, static_cast<GLsizeiptr>(kept));
        }
        if (path_ == ComputePath::Interop) {
            engineSide_ = cuda::borrowBuffer(larger->name());
        } else {
            engineSide_->reserve(larger->bytes(), kept);
        }
        gl_ = std::move(larger);
    }

    void acquire() override { engineSide_->acquire(); }
    void release() noexcept override { engineSide_->release(); }
    [[nodiscard]] std::byte* data() const override { return engineSide_->data(); }

    void wrote(std::size_t offset, std::size_t bytes) override {
        const std::byte* source = data() + offset;
        if (path_ == ComputePath::Copies) {
            staging_.resize(std::max(staging_.size(), bytes));
            device_->download(staging_.data(), source, bytes);
            source = staging_.data();
        }
        if (path_ != ComputePath::Interop) {
            glNamedBufferSubData(gl_->name(), static_cast<GLintptr>(offset), static_cast<GLsizeiptr>(bytes), source);
        }
    }

    [[nodiscard]] GLuint name() const { return gl_->name(); }

private:
    std::shared_ptr<Device> device_;
    ComputePath path_;
    std::unique_ptr<GlBuffer> gl_;
    std::unique_ptr<Buffer> engineSide_;
    std::vector<std::byte> staging_;
};

std::unique_ptr<GlTexture> makeTexture(GLenum format, glm::ivec3 shape) {
    auto texture = std::make_unique<GlTexture>(format, shape);
    checkGl("a texture of " + std::to_string(shape.x) + " x " + std::to_string(shape.y) + " x " +
            std::to_string(shape.z) + " voxels");
    return texture;
}

void fill(const GlTexture& texture, const Block& block, GLenum format, GLenum type, const void* voxels) {
    GLint alignment = 0;
    glGetIntegerv(GL_UNPACK_ALIGNMENT, &alignment);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    const auto& [corner, shape] = block;
    glTextureSubImage3D(texture.name(), 0, corner.x, corner.y, corner.z, shape.x, shape.y, shape.z, format, type,
                        voxels);
    glPixelStorei(GL_UNPACK_ALIGNMENT, alignment);
    checkGl("filling a texture");
}

class LabelTexture : public SharedLabels {
public:
    LabelTexture(const PathChoice& choice, const Grid& grid)
        : device_(choice.backend.device), path_(choice.path), grid_(grid), texture_(makeTexture(GL_R32UI, grid.shape)),
          engineSide_(path_ == ComputePath::Interop ? cuda::borrowLabels(texture_->name(), grid)
                                                    : makeLabelImage(*device_, grid)) {}

    [[nodiscard]] std::shared_ptr<LabelImage> engineSide() override { return engineSide_; }

    void wrote() override {
        if (path_ == ComputePath::Interop) {
            return;
        }
        const std::uint32_t* voxels = engineSide_->view().voxels;
        if (path_ == ComputePath::Copies) {
            staging_.resize(grid_.voxelCount());
            device_->download(staging_.data(), voxels, staging_.size() * sizeof(*voxels));
            voxels = staging_.data();
        }
        fill(*texture_, {.shape = grid_.shape}, GL_RED_INTEGER, GL_UNSIGNED_INT, voxels);
    }

    [[nodiscard]] const GlTexture& texture() const { return *texture_; }

private:
    std::shared_ptr<Device> device_;
    ComputePath path_;
    Grid grid_;
    std::unique_ptr<GlTexture> texture_;
    std::shared_ptr<LabelImage> engineSide_;
    std::vector<std::uint32_t> staging_;
};

class CanvasTexture : public SharedCanvas {
public:
    using Register = std::map<const Volume*, const GlTexture*>;

    CanvasTexture(ComputePath path, const Grid& grid, Register& canvases)
        : volume_(std::make_shared<const Volume>(Volume{grid})), canvases_(&canvases),
          both_(std::make_shared<Both>(makeTexture(GL_R32F, grid.shape))) {
        glClearTexImage(both_->texture->name(), 0, GL_RED, GL_FLOAT, nullptr);
        both_->borrowed = path == ComputePath::Interop ? cuda::borrowCanvas(both_->texture->name(), grid) : nullptr;
        canvases[volume_.get()] = both_->texture.get();
    }
    ~CanvasTexture() override { canvases_->erase(volume_.get()); }

    [[nodiscard]] VolumePtr volume() const override { return volume_; }
    [[nodiscard]] std::shared_ptr<Canvas> borrowed() override {
        return both_->borrowed ? std::shared_ptr<Canvas>(both_, both_->borrowed.get()) : nullptr;
    }
    void show(const Block& block, std::span<const float> values) override {
        fill(*both_->texture, block, GL_RED, GL_FLOAT, values.data());
    }

private:
    /// The texture lasts for as long as any engine has it.
    struct Both {
        std::unique_ptr<GlTexture> texture;
        std::unique_ptr<Canvas> borrowed;
    };

    VolumePtr volume_;
    Register* canvases_;
    std::shared_ptr<Both> both_;
};

/// Each side is made when it is first used.
class SharedImage : public Image {
public:
    SharedImage(const PathChoice& choice, const VolumePtr& volume)
        : device_(choice.backend.device), path_(choice.path), volume_(volume) {}

    const GlTexture& texture() {
        if (!texture_) {
            texture_ = upload(*volume_.lock());
        }
        return *texture_;
    }

    void acquire() override {
        if (!engineSide_) {
            const auto volume = volume_.lock();
            engineSide_ = path_ == ComputePath::Interop
                              ? cuda::borrowTexture(texture().name(), volume->grid, texelScaleOf(*volume))
                              : device_->makeImage(*volume);
        }
        engineSide_->acquire();
    }
    void release() noexcept override { engineSide_->release(); }
    [[nodiscard]] ImageView view() const override { return engineSide_->view(); }

private:
    static std::unique_ptr<GlTexture> upload(const Volume& volume) {
        const glm::ivec3 shape = volume.grid.shape;
        if (volume.frames == 3) {
            std::vector<float> colours(3 * volume.grid.voxelCount());
            for (std::size_t index = 0; index < colours.size(); ++index) {
                colours[index] = static_cast<float>(volume.at(index / 3, static_cast<int>(index % 3)));
            }
            auto texture = makeTexture(GL_RGBA8, shape);
            fill(*texture, {.shape = shape}, GL_RGB, GL_FLOAT, colours.data());
            return texture;
        }
        const Texels texels(volume);
        const auto size = sizeOf(texels.type()) / 2;
        auto texture = makeTexture(std::array<GLenum, 3>{GL_R8, GL_R16, GL_R32F}.at(size), shape);
        fill(*texture, {.shape = shape}, GL_RED,
             std::array<GLenum, 3>{GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_FLOAT}.at(size), texels.data());
        return texture;
    }

    std::shared_ptr<Device> device_;
    ComputePath path_;
    std::weak_ptr<const Volume> volume_;
    std::unique_ptr<GlTexture> texture_;
    std::unique_ptr<Image> engineSide_;
};

} // namespace

GlStorage::GlStorage(PathChoice choice)
    : choice_(std::move(choice)),
      images_([this](const VolumePtr& volume) { return std::make_shared<SharedImage>(choice_, volume); }) {}

std::unique_ptr<Buffer> GlStorage::makeBuffer() {
    return std::make_unique<SharedBuffer>(choice_);
}

std::unique_ptr<SharedLabels> GlStorage::makeLabels(const Grid& grid) {
    return std::make_unique<LabelTexture>(choice_, grid);
}

std::unique_ptr<SharedCanvas> GlStorage::makeCanvas(const Grid& grid) {
    return std::make_unique<CanvasTexture>(choice_.path, grid, canvases_);
}

float GlStorage::valueAt(const Volume& canvas, glm::ivec3 voxel) const {
    float value = std::numeric_limits<float>::quiet_NaN();
    if (const auto found = canvases_.find(&canvas); found != canvases_.end()) {
        glGetTextureSubImage(found->second->name(), 0, voxel.x, voxel.y, voxel.z, 1, 1, 1, GL_RED, GL_FLOAT,
                             sizeof(value), &value);
    }
    return value;
}

const GlTexture& GlStorage::textureOf(const SharedLabels& labels) {
    return dynamic_cast<const LabelTexture&>(labels).texture();
}

GLuint GlStorage::nameOf(const Buffer& buffer) {
    return dynamic_cast<const SharedBuffer&>(buffer).name();
}

const GlTexture& GlStorage::textureOf(const VolumePtr& volume) {
    return volume->bytes.empty() ? *canvases_.at(volume.get())
                                 : dynamic_cast<SharedImage&>(*images_.of(volume)).texture();
}

} // namespace voxloom::render
