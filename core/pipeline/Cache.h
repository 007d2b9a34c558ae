#pragma once

#include "core/base/Progress.h"
#include "core/compute/Device.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

namespace voxloom {

/// Thrown by a cache with a worker in place of a value that is still being made.
class NotReady : public std::exception {};

[[nodiscard]] inline std::size_t footprint(const Volume& volume) {
    return volume.bytes.size();
}

/// The results of stages, each under a key that names all that it depends on. One thread uses it.
class Cache : public NonCopyable {
public:
    /// Makes values on the spot.
    explicit Cache(Progress progress) : progress_(std::move(progress)) {}
    /// Makes values on a worker, which calls `wake` when one is done or its progress has changed.
    Cache(std::function<void()> wake, std::size_t spareBytes);
    ~Cache() override;

    /// The value that `make(progress)` returns, or the exception that it throws. `make` must own what it uses.
    /// The key is `stage`, under which its time is counted, with `inputs`.
    template <class Make>
    auto get(const std::string& stage, const std::string& inputs, Make make) {
        using T = std::invoke_result_t<Make, const Progress&>;
        return std::static_pointer_cast<const T>(
            find(stage, inputs, [make = std::move(make)](const Progress& progress) {
                auto value = std::make_shared<const T>(make(progress));
                return Made{value, footprint(*value)};
            }));
    }

    /// For a value that will not be asked for again.
    void drop(const std::string& stage, const std::string& inputs);
    /// Ends a pass over everything that is wanted. Work that it did not ask for is cancelled, and values that it did
    /// not ask for are kept only within the spare bytes.
    void sweep();
    /// Drops the values that depend on a file, and that are not in use, so that it is read afresh.
    void forget(const std::string& file);
    /// Drops every value, and cancels all work.
    void clear();
    /// Whoever asks for the work that is under way gets Cancelled.
    void cancel();
    /// Lets the work that was cancelled start again when it is next asked for.
    void resume();

    struct Activity {
        std::string stage;
        double fraction = 0;
    };
    [[nodiscard]] std::optional<Activity> activity() const;
    [[nodiscard]] std::map<std::string, double> secondsByStage() const;

private:
    struct Made {
        std::shared_ptr<const void> value;
        std::size_t bytes = 0;
    };
    using Maker = std::function<Made(const Progress&)>;
    struct Entry {
        std::string stage;
        Maker make;
        Made made;
        std::exception_ptr failure;
        std::uint64_t lastPass = 0;
        bool cancelled = false;
    };

    std::shared_ptr<const void> find(const std::string& stage, const std::string& inputs, Maker make);
    void run(Entry& entry, const Progress& progress);
    void work(const std::stop_token& stop);

    Progress progress_;
    std::function<void()> wake_;
    std::size_t spareBytes_ = 0;
    std::uint64_t pass_ = 1;
    mutable std::mutex mutex_;
    std::condition_variable_any queued_;
    std::map<std::string, std::shared_ptr<Entry>> entries_;
    /// The first is running.
    std::deque<std::shared_ptr<Entry>> queue_;
    Activity activity_;
    std::map<std::string, double> seconds_;
    std::jthread worker_;
};

} // namespace voxloom
