#include "core/pipeline/Worker.h"

#include "core/base/Error.h"
#include "core/compute/SpareThread.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace voxloom {
namespace {

/// Waking a thread takes about as long as a small kernel, so short waits are spent awake.
template <class Condition>
bool spinUntil(const Condition& condition, double milliseconds) {
    const Stopwatch stopwatch;
    while (!condition() && stopwatch.milliseconds() < milliseconds) {
        std::this_thread::yield();
    }
    return condition();
}

} // namespace

struct Notifier::Waiting {
    std::mutex mutex;
    std::condition_variable notified;
};

Notifier::Notifier(std::function<void()> wake) : wake_(std::move(wake)), waiting_(std::make_unique<Waiting>()) {}

Notifier::~Notifier() = default;

void Notifier::notify() {
    {
        const std::scoped_lock lock(waiting_->mutex);
        ++count_;
    }
    waiting_->notified.notify_all();
    if (wake_ && !isListening) {
        wake_();
    }
}

bool Notifier::waitBeyond(std::uint64_t seen, double milliseconds) {
    const auto hasPassed = [&] { return count_ != seen; };
    if (spinUntil(hasPassed, std::min(milliseconds, 0.3))) {
        return true;
    }
    std::unique_lock lock(waiting_->mutex);
    return waiting_->notified.wait_for(lock, std::chrono::duration<double, std::milli>(milliseconds), hasPassed);
}

struct Worker::Thread {
    std::mutex mutex;
    std::condition_variable entered;
    Activity activity;
    Stopwatch sinceNotice;
    std::optional<SpareThread> thread;
};

Worker::Worker(Notifier& notifier) : notifier_(&notifier), thread_(std::make_unique<Thread>()) {
    thread_->thread.emplace([this] { loop(); });
}

Worker::~Worker() {
    abandon();
    enter(State::Closed);
    thread_->thread.reset();
}

void Worker::abandon() {
    stopAfter(0);
    while (isBusy()) {
        const auto seen = notifier_->count();
        if (isCalling()) {
            answer();
        } else if (!takeEnd()) {
            notifier_->waitBeyond(seen, 100);
        }
    }
}

void Worker::enter(State state) {
    {
        const std::scoped_lock lock(thread_->mutex);
        state_ = state;
    }
    thread_->entered.notify_all();
}

void Worker::loop() {
    while (true) {
        // In a fast drag the next run follows at once.
        if (const auto isWanted = [&] { return state_ == State::Working || state_ == State::Closed; };
            !spinUntil(isWanted, 0.3)) {
            std::unique_lock lock(thread_->mutex);
            thread_->entered.wait(lock, isWanted);
        }
        if (state_ == State::Closed) {
            return;
        }
        try {
            work_();
        } catch (...) {
            failure_ = std::current_exception();
        }
        state_ = State::Ended;
        notifier_->notify();
    }
}

void Worker::start(std::function<void()> work) {
    work_ = std::move(work);
    age_ = thread_->sinceNotice = {};
    stopAfter_ = std::numeric_limits<double>::infinity();
    thread_->activity = {"Computing"};
    enter(State::Working);
}

std::optional<std::exception_ptr> Worker::takeEnd() {
    if (state_ != State::Ended) {
        return std::nullopt;
    }
    work_ = nullptr;
    state_ = State::Idle;
    return std::exchange(failure_, nullptr);
}

void Worker::answer() {
    try {
        if (mustStop()) {
            throw Cancelled();
        }
        (*call_)();
    } catch (...) {
        failure_ = std::current_exception();
    }
    enter(State::Working);
}

void Worker::stopAfter(double milliseconds) {
    stopAfter_ = std::min<double>(stopAfter_, milliseconds);
}

Activity Worker::activity() const {
    const std::scoped_lock lock(thread_->mutex);
    return thread_->activity;
}

void Worker::report(std::string_view stage, double fraction) {
    if (mustStop()) {
        throw Cancelled();
    }
    std::unique_lock lock(thread_->mutex);
    thread_->activity = {std::string(stage), fraction};
    if (thread_->sinceNotice.milliseconds() > 100) {
        thread_->sinceNotice = {};
        lock.unlock();
        notifier_->notify();
    }
}

void Worker::call(const std::function<void()>& function, double spinMilliseconds) {
    call_ = &function;
    state_ = State::Calling;
    notifier_->notify();
    if (const auto isAnswered = [&] { return state_ != State::Calling; }; !spinUntil(isAnswered, spinMilliseconds)) {
        std::unique_lock lock(thread_->mutex);
        thread_->entered.wait(lock, isAnswered);
    }
    if (failure_) {
        std::rethrow_exception(std::exchange(failure_, nullptr));
    }
}

} // namespace voxloom
