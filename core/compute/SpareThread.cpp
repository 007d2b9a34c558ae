#include "core/compute/SpareThread.h"

#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace voxloom {

class SpareThread::Thread {
public:
    void start(std::function<void()> work) {
        const std::scoped_lock lock(mutex_);
        work_ = std::move(work);
        changed_.notify_all();
    }

    void wait() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return !work_; });
    }

private:
    void loop(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (changed_.wait(lock, stop, [this] { return static_cast<bool>(work_); })) {
            lock.unlock();
            work_();
            lock.lock();
            work_ = nullptr;
            changed_.notify_all();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::function<void()> work_;
    std::jthread thread_{[this](const std::stop_token& stop) { loop(stop); }};
};

struct SpareThread::Spares {
    /// Each holds on to its codecs' buffers.
    static constexpr std::size_t most = 4;

    /// It is never destroyed, as a thread must not end while the program unloads CUDA. A forked process has none of its
    /// threads, and so begins another.
    static Spares*& ofProcess() {
        static Spares* spares = [] {
            pthread_atfork(nullptr, nullptr, [] { ofProcess() = std::make_unique<Spares>().release(); });
            return std::make_unique<Spares>().release();
        }();
        return spares;
    }

    std::mutex mutex;
    std::vector<std::unique_ptr<Thread>> threads;
};

SpareThread::SpareThread(std::function<void()> work) {
    Spares& spares = *Spares::ofProcess();
    if (const std::scoped_lock lock(spares.mutex); !spares.threads.empty()) {
        thread_ = std::move(spares.threads.back());
        spares.threads.pop_back();
    }
    if (!thread_) {
        thread_ = std::make_unique<Thread>();
    }
    thread_->start(std::move(work));
}

SpareThread::~SpareThread() {
    thread_->wait();
    Spares& spares = *Spares::ofProcess();
    if (const std::scoped_lock lock(spares.mutex); spares.threads.size() < Spares::most) {
        spares.threads.push_back(std::move(thread_));
    }
}

} // namespace voxloom
