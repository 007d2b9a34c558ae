#pragma once

#include "cuda/Runtime.h"

#include <atomic>

namespace voxloom::cuda {

/// Large copies between the host and the GPU. The driver takes pageable memory through pinned memory on one thread;
/// this does so on all, for one piece while the other is on the bus.
class Staging : public NonCopyable {
public:
    /// Queues the copy of a piece between pinned memory and the GPU.
    using Queue = std::function<void(std::byte* pinned, std::size_t offset, std::size_t bytes)>;

    /// Each piece is a whole number of `unit` bytes. They return false, having done nothing, for a copy that is too
    /// small to gain, or while another thread is at it.
    [[nodiscard]] bool upload(std::span<const std::byte> host, std::size_t unit, const Queue& queue);
    [[nodiscard]] bool download(std::span<std::byte> host, const Queue& queue);

private:
    bool inPieces(std::size_t bytes, std::size_t unit, const Queue& first, const Queue& second);

    std::atomic<bool> isBusy_ = false;
    std::unique_ptr<void, decltype(&cudaFreeHost)> pinned_{nullptr, cudaFreeHost};
};

} // namespace voxloom::cuda
