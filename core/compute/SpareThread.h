#pragma once

#include "core/base/NonCopyable.h"

#include <functional>
#include <memory>

namespace voxloom {

/// Runs one function beside its owner, on a thread that an earlier one has left if there is any. Starting and ending a
/// thread that uses CUDA takes as long as a large kernel.
class SpareThread : public NonCopyable {
public:
    /// The work must not throw.
    explicit SpareThread(std::function<void()> work);
    /// Waits until the work has returned.
    ~SpareThread() override;

private:
    class Thread;
    struct Spares;

    std::unique_ptr<Thread> thread_;
};

} // namespace voxloom
