#pragma once

#include "core/compute/Canvas.h"

// Memory that tasks write and the views draw. Where the two are the same memory, only the window's thread may use it.
// Otherwise a task's thread may use the engines' side, and `show` copies it over. Only the window's thread calls that,
// and makes and destroys labels and canvases.

namespace voxloom {

class SharedBuffer : public Buffer {
public:
    /// Shows a piece of what has been written, small enough for a frame, and returns whether more is left.
    virtual bool show() = 0;
};

class SharedLabels : public NonCopyable {
public:
    [[nodiscard]] virtual LabelImage& engineSide() = 0;
    /// Whether what is written must be shown.
    [[nodiscard]] virtual bool needsCopies() const = 0;
    /// A block of whole slices.
    virtual void show(const Block& slices) = 0;
    /// From the host, and past the engines' side.
    virtual void show(const Block& block, std::span<const std::uint32_t> voxels) = 0;
};

class SharedCanvas : public NonCopyable {
public:
    /// Stands for it in a draw list, and has no bytes.
    [[nodiscard]] virtual VolumePtr volume() const = 0;
    /// Another such, for the same voxels on a grid of their shape. Only the window's thread calls it.
    [[nodiscard]] virtual VolumePtr volumeOn(const Grid& grid) { return std::make_shared<const Volume>(Volume{grid}); }
    [[nodiscard]] virtual Canvas& engineSide() = 0;
    /// Whether what is written must be passed to `show`.
    [[nodiscard]] virtual bool needsCopies() const = 0;
    virtual void show(const Block& block, std::span<const float> values) = 0;
};

class Storage : public NonCopyable {
public:
    /// Whether kernels read and write the very objects that are drawn.
    [[nodiscard]] virtual bool isSharedWithKernels() const = 0;
    [[nodiscard]] virtual std::unique_ptr<SharedBuffer> makeBuffer() = 0;
    /// The textures of volumes from the host. Only the window's thread uses them.
    [[nodiscard]] virtual ImageCache& images() = 0;
    /// Fills a piece of a single frame's texture before it is drawn, and returns whether more is left.
    virtual bool fillAhead(const VolumePtr& /*volume*/) { return false; }
    [[nodiscard]] virtual std::unique_ptr<SharedLabels> makeLabels(const Grid& grid) = 0;
    /// It shows zero at first.
    [[nodiscard]] virtual std::unique_ptr<SharedCanvas> makeCanvas(const Grid& grid) = 0;
};

/// In a device's own memory, for work that nothing draws.
class PlainStorage : public Storage {
public:
    explicit PlainStorage(std::shared_ptr<Device> device) : device_(std::move(device)), images_(imagesOn(*device_)) {}

    [[nodiscard]] bool isSharedWithKernels() const override { return false; }
    [[nodiscard]] std::unique_ptr<SharedBuffer> makeBuffer() override;
    [[nodiscard]] ImageCache& images() override { return images_; }
    [[nodiscard]] std::unique_ptr<SharedLabels> makeLabels(const Grid& grid) override;
    [[nodiscard]] std::unique_ptr<SharedCanvas> makeCanvas(const Grid& grid) override;

private:
    std::shared_ptr<Device> device_;
    ImageCache images_;
};

} // namespace voxloom
