#pragma once

#include "core/pipeline/Storage.h"

namespace voxloom::test {

/// The host's memory, posing as OpenGL's objects that kernels share. It counts the uses that a thread makes of them
/// other than the one that made the storage.
class WatchedStorage : public Storage {
public:
    WatchedStorage();

    [[nodiscard]] bool isSharedWithKernels() const override { return true; }
    [[nodiscard]] std::unique_ptr<SharedBuffer> makeBuffer() override;
    [[nodiscard]] ImageCache& images() override { return images_; }
    [[nodiscard]] std::unique_ptr<SharedLabels> makeLabels(const Grid& grid) override;
    [[nodiscard]] std::unique_ptr<SharedCanvas> makeCanvas(const Grid& grid) override;

    [[nodiscard]] int ownUses() const;
    [[nodiscard]] int foreignUses() const;

    struct Watch;

private:
    std::shared_ptr<Watch> watch_;
    ImageCache images_;
};

} // namespace voxloom::test
