#include "core/pipeline/Cache.h"

#include "core/base/Error.h"

namespace voxloom {

Cache::Cache(std::function<void()> wake, std::size_t spareBytes)
    : wake_(std::move(wake)), spareBytes_(spareBytes), worker_([this](const std::stop_token& stop) { work(stop); }) {}

Cache::~Cache() {
    cancel();
}

std::shared_ptr<const void> Cache::find(const std::string& stage, const std::string& inputs, Maker make) {
    std::unique_lock lock(mutex_);
    auto& slot = entries_[stage + '\n' + inputs];
    if (!slot) {
        slot = std::make_shared<Entry>(Entry{.stage = stage, .make = std::move(make)});
        if (worker_.joinable()) {
            queue_.push_back(slot);
            queued_.notify_one();
        } else {
            lock.unlock();
            run(*slot, progress_);
            lock.lock();
        }
    }
    slot->lastPass = pass_;
    if (slot->failure) {
        std::rethrow_exception(slot->failure);
    }
    if (!slot->made.value) {
        throw NotReady();
    }
    return slot->made.value;
}

void Cache::run(Entry& entry, const Progress& progress) {
    const Stopwatch stopwatch;
    Made made;
    std::exception_ptr failure;
    try {
        progress("Preparing", 0);
        made = entry.make(progress);
    } catch (...) {
        failure = std::current_exception();
    }
    entry.make = nullptr;
    const std::scoped_lock lock(mutex_);
    entry.made = std::move(made);
    entry.failure = failure;
    seconds_[entry.stage] += stopwatch.seconds();
}

void Cache::work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (queued_.wait(lock, stop, [&] { return !queue_.empty(); })) {
        const auto entry = queue_.front();
        lock.unlock();
        Stopwatch sinceWake;
        run(*entry, [&](std::string_view stage, double fraction) {
            {
                const std::scoped_lock progressLock(mutex_);
                if (entry->cancelled) {
                    throw Cancelled();
                }
                activity_ = {std::string(stage), fraction};
            }
            if (sinceWake.milliseconds() > 50) {
                sinceWake = {};
                wake_();
            }
        });
        lock.lock();
        queue_.pop_front();
        lock.unlock();
        wake_();
        lock.lock();
    }
}

void Cache::drop(const std::string& stage, const std::string& inputs) {
    const std::scoped_lock lock(mutex_);
    entries_.erase(stage + '\n' + inputs);
}

void Cache::sweep() {
    const std::scoped_lock lock(mutex_);
    std::multimap<std::uint64_t, std::string, std::greater<>> unused;
    for (const auto& [key, entry] : entries_) {
        if (entry->lastPass != pass_) {
            unused.emplace(entry->lastPass, key);
        }
    }
    std::size_t bytes = 0;
    for (const auto& [pass, key] : unused) {
        auto& entry = *entries_.at(key);
        bytes += entry.made.bytes;
        if (!entry.made.value || bytes > spareBytes_) {
            entry.cancelled = true;
            entries_.erase(key);
        }
    }
    ++pass_;
}

void Cache::forget(const std::string& file) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [&](const auto& item) {
        return item.second->lastPass + 1 < pass_ && item.first.find(file) != std::string::npos;
    });
}

void Cache::clear() {
    cancel();
    const std::scoped_lock lock(mutex_);
    entries_.clear();
}

void Cache::cancel() {
    const std::scoped_lock lock(mutex_);
    for (const auto& entry : queue_) {
        entry->cancelled = true;
    }
}

void Cache::resume() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [](const auto& item) { return item.second->cancelled && !item.second->made.value; });
}

std::optional<Cache::Activity> Cache::activity() const {
    const std::scoped_lock lock(mutex_);
    return queue_.empty() ? std::nullopt : std::optional(activity_);
}

std::map<std::string, double> Cache::secondsByStage() const {
    const std::scoped_lock lock(mutex_);
    return seconds_;
}

} // namespace voxloom
