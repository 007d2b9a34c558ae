#include "render/gl/GlStorage.h"

#include "core/compute/Texels.h"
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

class LabelTexture : public SharedLabels {
public:
    LabelTexture(const PathChoice& choice, const Grid& grid, VolumeTexture texture)
        : device_(choice.backend.device), isBorrowed_(choice.path == ComputePath::Interop && texture.hasEveryVoxel()),
          grid_(grid), texture_(std::move(texture)),
          engineSide_(isBorrowed_ ? cuda::borrowLabels(texture_.gl().name(), grid) : makeLabelImage(*device_, grid)) {}

    [[nodiscard]] std::shared_ptr<LabelImage> engineSide() override { return engineSide_; }

    void wrote() override {
        if (isBorrowed_) {
            return;
        }
        const std::uint32_t* voxels = engineSide_->view().voxels;
        if (device_->isCuda()) {
            staging_.resize(grid_.voxelCount());
            device_->download(staging_.data(), voxels, staging_.size() * sizeof(*voxels));
            voxels = staging_.data();
        }
        texture_.fill({.shape = grid_.shape}, voxels);
    }

    [[nodiscard]] const VolumeTexture& texture() const { return texture_; }

private:
    std::shared_ptr<Device> device_;
    bool isBorrowed_;
    Grid grid_;
    VolumeTexture texture_;
    std::shared_ptr<LabelImage> engineSide_;
    std::vector<std::uint32_t> staging_;
};

class CanvasTexture : public SharedCanvas {
public:
    using Register = std::map<const Volume*, const VolumeTexture*>;

    CanvasTexture(ComputePath path, const Grid& grid, VolumeTexture texture, Register& canvases)
        : volume_(std::make_shared<const Volume>(Volume{grid})), canvases_(&canvases),
          both_(std::make_shared<Both>(Both{std::move(texture)})) {
        const GLuint name = both_->texture.gl().name();
        glClearTexImage(name, 0, GL_RED, GL_FLOAT, nullptr);
        if (path == ComputePath::Interop && both_->texture.hasEveryVoxel()) {
            both_->borrowed = cuda::borrowCanvas(name, grid);
        }
        canvases[volume_.get()] = &both_->texture;
    }
    ~CanvasTexture() override { canvases_->erase(volume_.get()); }

    [[nodiscard]] VolumePtr volume() const override { return volume_; }
    [[nodiscard]] std::shared_ptr<Canvas> borrowed() override {
        return both_->borrowed ? std::shared_ptr<Canvas>(both_, both_->borrowed.get()) : nullptr;
    }
    void show(const Block& block, std::span<const float> values) override { both_->texture.fill(block, values.data()); }

private:
    /// The texture lasts for as long as any engine has it.
    struct Both {
        VolumeTexture texture;
        std::unique_ptr<Canvas> borrowed;
    };

    VolumePtr volume_;
    Register* canvases_;
    std::shared_ptr<Both> both_;
};

/// Each side is made when it is first used.
class SharedImage : public Image {
public:
    SharedImage(const PathChoice& choice, const VolumePtr& volume, std::function<VolumeTexture(const Volume&)> upload)
        : device_(choice.backend.device), path_(choice.path), volume_(volume), upload_(std::move(upload)) {}

    const VolumeTexture& texture() {
        if (!texture_) {
            texture_ = std::make_unique<VolumeTexture>(upload_(*volume_.lock()));
        }
        return *texture_;
    }

    void acquire() override {
        if (!engineSide_) {
            const auto volume = volume_.lock();
            engineSide_ = path_ == ComputePath::Interop && texture().hasEveryVoxel()
                              ? cuda::borrowTexture(texture().gl().name(), volume->grid, texelScaleOf(*volume))
                              : device_->makeImage(*volume);
        }
        engineSide_->acquire();
    }
    void release() noexcept override { engineSide_->release(); }
    [[nodiscard]] ImageView view() const override { return engineSide_->view(); }

private:
    std::shared_ptr<Device> device_;
    ComputePath path_;
    std::weak_ptr<const Volume> volume_;
    std::function<VolumeTexture(const Volume&)> upload_;
    std::unique_ptr<VolumeTexture> texture_;
    std::unique_ptr<Image> engineSide_;
};

std::string shapeText(glm::ivec3 shape) {
    return std::to_string(shape.x) + " x " + std::to_string(shape.y) + " x " + std::to_string(shape.z);
}

} // namespace

GlStorage::GlStorage(PathChoice choice) : choice_(std::move(choice)), images_(makeImages()) {}

void GlStorage::restart(PathChoice choice) {
    images_ = makeImages();
    choice_ = std::move(choice);
}

ImageCache GlStorage::makeImages() {
    return ImageCache([this](const VolumePtr& volume) {
        return std::make_shared<SharedImage>(choice_, volume, [this](const Volume& voxels) { return upload(voxels); });
    });
}

VolumeTexture GlStorage::makeTexture(GLenum format, glm::ivec3 shape) {
    VolumeTexture texture(format, shape);
    if (!texture.hasEveryVoxel()) {
        warnings_.push_back(shapeText(shape) + " voxels do not fit in a texture here, and are shown as " +
                            shapeText(texture.shape()) + ". Engines and saved files use every voxel.");
    }
    return texture;
}

VolumeTexture GlStorage::upload(const Volume& volume) {
    const Block whole{.shape = volume.grid.shape};
    if (volume.frames == 3) {
        std::vector<std::uint8_t> colours(4 * whole.voxelCount(), 255);
        for (int frame = 0; frame < 3; ++frame) {
            for (std::size_t voxel = 0; voxel < whole.voxelCount(); ++voxel) {
                const double share = std::fmin(std::fmax(volume.at(voxel, frame), 0), 1);
                colours[4 * voxel + frame] = static_cast<std::uint8_t>(std::lround(255 * share));
            }
        }
        auto texture = makeTexture(GL_RGBA8, whole.shape);
        texture.fill(whole, colours.data());
        return texture;
    }
    const Texels texels(volume);
    auto texture =
        makeTexture(std::array<GLenum, 3>{GL_R8, GL_R16, GL_R32F}.at(sizeOf(texels.type()) / 2), whole.shape);
    texture.fill(whole, texels.data());
    return texture;
}

std::unique_ptr<Buffer> GlStorage::makeBuffer() {
    return std::make_unique<SharedBuffer>(choice_);
}

std::unique_ptr<SharedLabels> GlStorage::makeLabels(const Grid& grid) {
    return std::make_unique<LabelTexture>(choice_, grid, makeTexture(GL_R32UI, grid.shape));
}

std::unique_ptr<SharedCanvas> GlStorage::makeCanvas(const Grid& grid) {
    return std::make_unique<CanvasTexture>(choice_.path, grid, makeTexture(GL_R32F, grid.shape), canvases_);
}

float GlStorage::valueAt(const Volume& canvas, glm::ivec3 voxel) const {
    const auto found = canvases_.find(&canvas);
    return found != canvases_.end() ? found->second->valueAt(voxel) : std::numeric_limits<float>::quiet_NaN();
}

const VolumeTexture& GlStorage::textureOf(const SharedLabels& labels) {
    return dynamic_cast<const LabelTexture&>(labels).texture();
}

GLuint GlStorage::nameOf(const Buffer& buffer) {
    return dynamic_cast<const SharedBuffer&>(buffer).name();
}

const GlTexture& GlStorage::textureOf(const VolumePtr& volume) {
    return volume->bytes.empty() ? canvases_.at(volume.get())->gl()
                                 : dynamic_cast<SharedImage&>(*images_.of(volume)).texture().gl();
}

} // namespace voxloom::render
