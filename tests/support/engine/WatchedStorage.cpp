#include "tests/support/engine/WatchedStorage.h"

#include <atomic>
#include <thread>

namespace voxloom::test {

struct WatchedStorage::Watch {
    void use() { ++(std::this_thread::get_id() == owner ? own : foreign); }

    std::shared_ptr<Device> device = makeHostDevice();
    std::thread::id owner = std::this_thread::get_id();
    std::atomic<int> own = 0;
    std::atomic<int> foreign = 0;
};

namespace {

using WatchPtr = std::shared_ptr<WatchedStorage::Watch>;

/// Making, viewing and destroying it are uses.
template <class Base, class Inner = Base>
class Watched : public Base {
public:
    Watched(WatchPtr watch, std::unique_ptr<Inner> inner) : watch_(std::move(watch)), inner_(std::move(inner)) {
        watch_->use();
    }
    ~Watched() override { watch_->use(); }
    [[nodiscard]] decltype(std::declval<Inner>().view()) view() const override { return used().view(); }

protected:
    [[nodiscard]] Inner& used() const {
        watch_->use();
        return *inner_;
    }

private:
    WatchPtr watch_;
    std::unique_ptr<Inner> inner_;
};

class WatchedBuffer : public SharedBuffer {
public:
    explicit WatchedBuffer(WatchPtr watch) : watch_(std::move(watch)), buffer_(watch_->device->makeBuffer()) {}
    ~WatchedBuffer() override { watch_->use(); }
    void reserve(std::size_t bytes, std::size_t kept) override {
        watch_->use();
        buffer_->reserve(bytes, kept);
    }
    [[nodiscard]] std::byte* data() const override {
        watch_->use();
        return buffer_->data();
    }
    bool show() override { return false; }

private:
    WatchPtr watch_;
    std::unique_ptr<Buffer> buffer_;
};

class WatchedLabels : public SharedLabels {
public:
    WatchedLabels(const WatchPtr& watch, const Grid& grid) : labels_(watch, makeLabelImage(*watch->device, grid)) {}
    [[nodiscard]] LabelImage& engineSide() override { return labels_; }
    [[nodiscard]] bool needsCopies() const override { return false; }
    void show(const Block& /*slices*/) override {}
    void show(const Block& /*block*/, std::span<const std::uint32_t> /*voxels*/) override {}

private:
    Watched<LabelImage> labels_;
};

class WatchedCanvas : public SharedCanvas {
public:
    WatchedCanvas(const WatchPtr& watch, const Grid& grid)
        : volume_(std::make_shared<const Volume>(Volume{grid})), canvas_(watch, watch->device->makeCanvas(grid, {})) {}
    [[nodiscard]] VolumePtr volume() const override { return volume_; }
    [[nodiscard]] Canvas& engineSide() override { return canvas_; }
    [[nodiscard]] bool needsCopies() const override { return false; }
    void show(const Block& /*block*/, std::span<const float> /*values*/) override {}

private:
    struct Target : Watched<Canvas> {
        using Watched::Watched;
        [[nodiscard]] CanvasView target() const override { return used().target(); }
    };
    VolumePtr volume_;
    Target canvas_;
};

} // namespace

WatchedStorage::WatchedStorage()
    : watch_(std::make_shared<Watch>()), images_([this](const VolumePtr& volume) {
          return std::make_shared<Watched<Image>>(watch_, watch_->device->makeImage(*volume));
      }) {}

std::unique_ptr<SharedBuffer> WatchedStorage::makeBuffer() {
    return std::make_unique<WatchedBuffer>(watch_);
}

std::unique_ptr<SharedLabels> WatchedStorage::makeLabels(const Grid& grid) {
    return std::make_unique<WatchedLabels>(watch_, grid);
}

std::unique_ptr<SharedCanvas> WatchedStorage::makeCanvas(const Grid& grid) {
    return std::make_unique<WatchedCanvas>(watch_, grid);
}

int WatchedStorage::ownUses() const {
    return watch_->own;
}

int WatchedStorage::foreignUses() const {
    return watch_->foreign;
}

} // namespace voxloom::test
