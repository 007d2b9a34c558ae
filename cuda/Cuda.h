#pragma once

#include "core/Backend.h"
#include "core/compute/Canvas.h"

// The whole interface of the CUDA back end. It needs no CUDA header, and exists in a build without the toolkit too.

namespace voxloom::cuda {

struct Status {
    /// Why CUDA cannot be used; empty if it can.
    std::string obstacle;
    std::string gpu;
    std::string driver;
    /// Of the GPUs that the process may use. It computes on the first.
    int count = 0;

    [[nodiscard]] bool usable() const { return obstacle.empty(); }
};

/// Found once, by running a kernel.
[[nodiscard]] const Status& status();

/// Throws DeviceError unless CUDA is usable.
[[nodiscard]] Backend backend();

/// From now on, up to a sixteenth of the card is kept for reuse when it is freed. CUDA must be usable.
void keepFreedMemory();

/// The GPU's memory that is in use, by all programs.
[[nodiscard]] std::size_t usedBytes();

// OpenGL objects that kernels use in place. They are made, acquired and destroyed with their context current, and
// before the object is deleted. Making one throws DeviceError if the context is not on CUDA's GPU.

/// Its size is that of the GL buffer: reserve does nothing.
[[nodiscard]] std::unique_ptr<Buffer> borrowBuffer(unsigned glBuffer);
/// For a 3D texture with one channel.
[[nodiscard]] std::unique_ptr<Image> borrowTexture(unsigned glTexture, const Grid& grid, TexelScale scale);
/// For a 3D texture of floats.
[[nodiscard]] std::unique_ptr<Canvas> borrowCanvas(unsigned glTexture, const Grid& grid);
/// For a 3D texture of unsigned 32-bit numbers.
[[nodiscard]] std::unique_ptr<LabelImage> borrowLabels(unsigned glTexture, const Grid& grid);

} // namespace voxloom::cuda
