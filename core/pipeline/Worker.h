#pragma once

#include "core/base/NonCopyable.h"
#include "core/base/Progress.h"

#include <atomic>
#include <memory>
#include <optional>
#include <string>

namespace voxloom {

/// Tells the thread that owns some workers that one of them needs it.
class Notifier : public NonCopyable {
public:
    /// `wake` is called, from any thread, unless the owner is listening.
    explicit Notifier(std::function<void()> wake);
    ~Notifier() override;

    void notify();
    [[nodiscard]] std::uint64_t count() const { return count_; }
    /// Returns whether the count has passed this one by that time.
    bool waitBeyond(std::uint64_t seen, double milliseconds);

    std::atomic<bool> isListening = false;

private:
    struct Waiting;
    std::function<void()> wake_;
    std::atomic<std::uint64_t> count_ = 0;
    std::unique_ptr<Waiting> waiting_;
};

struct Activity {
    std::string stage;
    double fraction = 0;
};

/// A thread that does one piece of work at a time, and can have its owner's thread make a call for it.
class Worker : public NonCopyable {
public:
    explicit Worker(Notifier& notifier);
    ~Worker() override;

    // For the owner.

    /// It must not be busy.
    void start(std::function<void()> work);
    /// From `start` until `takeEnd` has given its end.
    [[nodiscard]] bool isBusy() const { return state_ != State::Idle; }
    /// Once the work is over: what it threw, or null.
    [[nodiscard]] std::optional<std::exception_ptr> takeEnd();
    [[nodiscard]] bool isCalling() const { return state_ == State::Calling; }
    /// Makes that call; or refuses it, if the work is to stop.
    void answer();
    /// The work gets Cancelled when it next reports or calls, once it has run for so long.
    void stopAfter(double milliseconds);
    /// Stops the work, and waits for it.
    void abandon();
    [[nodiscard]] bool mustStop() const { return age_.milliseconds() >= stopAfter_; }
    [[nodiscard]] double milliseconds() const { return age_.milliseconds(); }
    [[nodiscard]] Activity activity() const;

    // For the work.

    /// Any of its threads may call it.
    void report(std::string_view stage, double fraction);
    /// Returns once the owner has made the call, and throws what that does. To save a wake-up, it keeps its processor
    /// for so long.
    void call(const std::function<void()>& function, double spinMilliseconds);

private:
    enum class State : std::uint8_t { Idle, Working, Calling, Ended, Closed };
    struct Thread;

    void loop();
    void enter(State state);

    Notifier* notifier_;
    std::atomic<State> state_ = State::Idle;
    std::atomic<double> stopAfter_ = 0;
    Stopwatch age_;
    std::function<void()> work_;
    const std::function<void()>* call_ = nullptr;
    std::exception_ptr failure_;
    std::unique_ptr<Thread> thread_;
};

} // namespace voxloom
