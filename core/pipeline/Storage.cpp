#include "core/pipeline/Storage.h"

namespace voxloom {
namespace {

class PlainBuffer : public SharedBuffer {
public:
    explicit PlainBuffer(Device& device) : buffer_(device.makeBuffer()) {}
    void reserve(std::size_t bytes, std::size_t kept) override { buffer_->reserve(bytes, kept); }
    [[nodiscard]] std::byte* data() const override { return buffer_->data(); }
    bool show() override { return false; }

private:
    std::unique_ptr<Buffer> buffer_;
};

class PlainLabels : public SharedLabels {
public:
    PlainLabels(Device& device, const Grid& grid) : labels_(makeLabelImage(device, grid)) {}
    [[nodiscard]] LabelImage& engineSide() override { return *labels_; }
    [[nodiscard]] bool needsCopies() const override { return false; }
    void show(const Block& /*slices*/) override {}
    void show(const Block& /*block*/, std::span<const std::uint32_t> /*voxels*/) override {}

private:
    std::unique_ptr<LabelImage> labels_;
};

class PlainCanvas : public SharedCanvas {
public:
    PlainCanvas(Device& device, const Grid& grid)
        : volume_(std::make_shared<const Volume>(Volume{grid})), canvas_(device.makeCanvas(grid, {})) {}
    [[nodiscard]] VolumePtr volume() const override { return volume_; }
    [[nodiscard]] Canvas& engineSide() override { return *canvas_; }
    [[nodiscard]] bool needsCopies() const override { return false; }
    void show(const Block& /*block*/, std::span<const float> /*values*/) override {}

private:
    VolumePtr volume_;
    std::unique_ptr<Canvas> canvas_;
};

} // namespace

std::unique_ptr<SharedBuffer> PlainStorage::makeBuffer() {
    return std::make_unique<PlainBuffer>(*device_);
}

std::unique_ptr<SharedLabels> PlainStorage::makeLabels(const Grid& grid) {
    return std::make_unique<PlainLabels>(*device_, grid);
}

std::unique_ptr<SharedCanvas> PlainStorage::makeCanvas(const Grid& grid) {
    return std::make_unique<PlainCanvas>(*device_, grid);
}

} // namespace voxloom
