#include "cuda/MemoryPool.h"

#include "core/compute/GpuMemory.h"
#include "cuda/Runtime.h"

#include <atomic>
#include <list>
#include <mutex>

namespace voxloom::cuda {
namespace {

struct Kind {
    std::size_t bytes = 0;
    /// Zero for plain bytes.
    glm::ivec3 shape{0};
    unsigned flags = 0;

    bool operator==(const Kind&) const = default;
};

class Pool {
public:
    Allocation allocate(const Kind& kind, const std::function<cudaError_t(void**)>& make, const char* doing) {
        void* memory = take(kind);
        if (memory == nullptr) {
            // What is kept has no claim, and so must fit beside the claims.
            shrinkTo(spareGpuBytes());
            if (const cudaError_t error = make(&memory); error != cudaSuccess) {
                disregard(error);
                shrinkTo(0);
                check(make(&memory), doing);
            }
        }
        return {memory, [this, kind](void* freed) { keep(kind, freed); }};
    }
    void limit(std::size_t bytes) { limit_ = bytes; }
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

private:
    using Entry = std::pair<Kind, void*>;
    static constexpr std::size_t mostEntries = 256;

    static void release(const Entry& entry) {
        disregard(entry.first.shape.x > 0 ? cudaFreeArray(static_cast<cudaArray_t>(entry.second))
                                          : cudaFree(entry.second));
    }

    void* take(const Kind& kind) {
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find(entries_, kind, &Entry::first);
        if (found == entries_.end()) {
            return nullptr;
        }
        void* memory = found->second;
        bytes_ -= kind.bytes;
        entries_.erase(found);
        return memory;
    }

    void keep(const Kind& kind, void* memory) {
        if (kind.bytes > limit_) {
            release({kind, memory});
            return;
        }
        // As cudaFree does, since any stream may still be reading it, another library's too.
        disregard(cudaDeviceSynchronize());
        {
            const std::scoped_lock lock(mutex_);
            entries_.emplace_front(kind, memory);
            bytes_ += kind.bytes;
        }
        shrinkTo(static_cast<double>(limit_));
    }

    /// The oldest go first.
    void shrinkTo(double bytes) {
        const std::scoped_lock lock(mutex_);
        for (; static_cast<double>(bytes_) > bytes || entries_.size() > mostEntries; entries_.pop_back()) {
            release(entries_.back());
            bytes_ -= entries_.back().first.bytes;
        }
    }

    std::mutex mutex_;
    std::list<Entry> entries_;
    std::atomic<std::size_t> bytes_ = 0;
    std::atomic<std::size_t> limit_ = 0;
};

Pool& pool() {
    static Pool only;
    return only;
}

} // namespace

Allocation allocateBytes(std::size_t bytes) {
    return pool().allocate({bytes}, [&](void** memory) { return cudaMalloc(memory, bytes); }, "allocating memory");
}

Allocation allocateArray(glm::ivec3 shape, DataType type, unsigned flags) {
    const auto format =
        cudaCreateChannelDesc(static_cast<int>(8 * sizeOf(type)), 0, 0, 0,
                              type == DataType::Float32 ? cudaChannelFormatKindFloat : cudaChannelFormatKindUnsigned);
    const auto make = [&](void** memory) {
        return cudaMalloc3DArray(reinterpret_cast<cudaArray_t*>(memory), &format, extentOf(shape), flags);
    };
    return pool().allocate({Grid{shape}.voxelCount() * sizeOf(type), shape, flags}, make, "allocating an image");
}

void limitPool(std::size_t bytes) {
    pool().limit(bytes);
}

std::size_t pooledBytes() {
    return pool().bytes();
}

} // namespace voxloom::cuda
