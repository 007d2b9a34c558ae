#include "core/compute/Device.h"

#include "core/compute/Canvas.h"
#include "core/compute/Texels.h"

namespace voxloom {
namespace {

class HostBuffer : public Buffer {
public:
    void reserve(std::size_t bytes, std::size_t kept) override {
        if (bytes > capacity_) {
            const auto capacity = std::max(bytes, capacity_ + capacity_ / 2);
            // Left uninitialised, so that pages which are never written cost no memory.
            auto larger = std::make_unique_for_overwrite<std::byte[]>(capacity); // NOLINT(*-avoid-c-arrays)
            std::copy_n(bytes_.get(), kept, larger.get());
            bytes_ = std::move(larger);
            capacity_ = capacity;
        }
    }
    [[nodiscard]] std::byte* data() const override { return bytes_.get(); }

private:
    std::unique_ptr<std::byte[]> bytes_; // NOLINT(*-avoid-c-arrays)
    std::size_t capacity_ = 0;
};

class HostImage : public Image {
public:
    explicit HostImage(const Volume& volume) : voxels_(Texels(volume).values()), view_(imageViewOf(volume.grid)) {
        view_.voxels = voxels_.data();
    }
    [[nodiscard]] ImageView view() const override { return view_; }

private:
    std::vector<float> voxels_;
    ImageView view_;
};

class HostCanvas : public Canvas {
public:
    explicit HostCanvas(const Grid& grid)
        : voxels_(grid.voxelCount()), view_(imageViewOf(grid)), target_{.voxels = voxels_.data(), .shape = grid.shape} {
        view_.voxels = voxels_.data();
    }
    [[nodiscard]] ImageView view() const override { return view_; }
    [[nodiscard]] CanvasView target() const override { return target_; }

private:
    std::vector<float> voxels_;
    ImageView view_;
    CanvasView target_;
};

class HostDevice : public Device {
public:
    [[nodiscard]] bool isCuda() const override { return false; }
    [[nodiscard]] std::string name() const override { return "CPU"; }
    [[nodiscard]] std::unique_ptr<Buffer> makeBuffer() override { return std::make_unique<HostBuffer>(); }
    [[nodiscard]] std::unique_ptr<Image> makeImage(const Volume& volume) override {
        return std::make_unique<HostImage>(volume);
    }
    [[nodiscard]] std::unique_ptr<Canvas> makeCanvas(const Grid& grid, TexelScale /*scale*/) override {
        return std::make_unique<HostCanvas>(grid);
    }
    void upload(void* device, const void* host, std::size_t bytes) override { copy(device, host, bytes); }
    void download(void* host, const void* device, std::size_t bytes) override { copy(host, device, bytes); }
    void copy(void* to, const void* from, std::size_t bytes) override {
        std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
    }
};

class ArrayOfLabels : public LabelImage {
public:
    ArrayOfLabels(Device& device, const Grid& grid) : labels_(device), shape_(grid.shape) {
        labels_.resize(grid.voxelCount());
    }
    [[nodiscard]] LabelView view() const override { return {.voxels = labels_.data(), .shape = shape_}; }

private:
    DeviceArray<std::uint32_t> labels_;
    glm::ivec3 shape_;
};

} // namespace

std::unique_ptr<LabelImage> makeLabelImage(Device& device, const Grid& grid) {
    return std::make_unique<ArrayOfLabels>(device, grid);
}

ImageView imageViewOf(const Grid& grid, TexelScale scale) {
    return {.scale = scale, .shape = grid.shape, .worldToVoxel = glm::dmat4x3(grid.worldToVoxel())};
}

Access::~Access() {
    for (auto* resource : held_) {
        resource->release();
    }
}

void Access::hold(Resource& resource) {
    if (std::ranges::find(held_, &resource) == held_.end()) {
        resource.acquire();
        held_.push_back(&resource);
    }
}

std::shared_ptr<Device> makeHostDevice() {
    return std::make_shared<HostDevice>();
}

ImageCache imagesOn(Device& device) {
    return ImageCache([&device](const VolumePtr& volume) { return device.makeImage(*volume); });
}

} // namespace voxloom
