#include "cuda/Staging.h"

#include "core/compute/Parallel.h"

namespace voxloom::cuda {
namespace {

constexpr std::size_t mostInPiece = std::size_t{16} << 20U;

void copyOnAllThreads(const std::byte* from, std::size_t bytes, std::byte* to) {
    constexpr std::size_t grain = std::size_t{1} << 18U;
    parallelFor((bytes + grain - 1) / grain, [&](std::size_t begin, std::size_t end) {
        std::memcpy(to + begin * grain, from + begin * grain, std::min(end * grain, bytes) - begin * grain);
    });
}

} // namespace

bool Staging::upload(std::span<const std::byte> host, std::size_t unit, const Queue& queue) {
    // The copy on the bus is queued before the next piece is filled.
    return inPieces(
        host.size(), unit,
        [&](std::byte* pinned, std::size_t offset, std::size_t bytes) {
            copyOnAllThreads(&host[offset], bytes, pinned);
            check(cudaStreamSynchronize(stream()), "taking data");
            queue(pinned, offset, bytes);
        },
        [](std::byte* /*pinned*/, std::size_t /*offset*/, std::size_t /*bytes*/) {});
}

bool Staging::download(std::span<std::byte> host, const Queue& queue) {
    return inPieces(
        host.size(), 1,
        [&](std::byte* pinned, std::size_t offset, std::size_t bytes) {
            check(cudaStreamSynchronize(stream()), "running a kernel");
            queue(pinned, offset, bytes);
        },
        [&](const std::byte* pinned, std::size_t offset, std::size_t bytes) {
            copyOnAllThreads(pinned, bytes, &host[offset]);
        });
}

/// Calls `first` for each piece and then `second` for the piece before, with the two halves of the pinned memory in
/// turn.
bool Staging::inPieces(std::size_t bytes, std::size_t unit, const Queue& first, const Queue& second) {
    if (bytes < 4 * mostInPiece || unit > mostInPiece || isBusy_.exchange(true)) {
        return false;
    }
    const std::unique_ptr<Staging, void (*)(Staging*)> use(this, [](Staging* own) { own->isBusy_ = false; });
    if (void* memory = nullptr; !pinned_) {
        check(cudaMallocHost(&memory, 2 * mostInPiece), "pinning memory");
        pinned_.reset(memory);
    }
    const std::size_t each = mostInPiece / unit * unit;
    const std::size_t count = (bytes + each - 1) / each;
    const auto call = [&](const Queue& work, std::size_t piece) {
        work(static_cast<std::byte*>(pinned_.get()) + piece % 2 * mostInPiece, piece * each,
             std::min(each, bytes - piece * each));
    };
    for (std::size_t piece = 0; piece < count; ++piece) {
        call(first, piece);
        if (piece > 0) {
            call(second, piece - 1);
        }
    }
    check(cudaStreamSynchronize(stream()), "copying");
    call(second, count - 1);
    return true;
}

} // namespace voxloom::cuda
