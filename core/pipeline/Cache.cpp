#include "core/pipeline/Cache.h"

#include "core/base/Text.h"
#include "core/image/Images.h"
#include "core/io/Companions.h"

#include <glm/gtc/type_ptr.hpp>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

namespace voxloom {

struct Cache::Entry {
    std::string stage;
    std::string key;
    Maker make;
    Made made;
    std::exception_ptr failure;
    int waiters = 0;
    Stopwatch sinceWanted;
    bool wasAbandoned = false;
};

/// One thread makes all values in turn, as several of the libraries that read files cannot run twice at once.
struct Cache::Store {
    explicit Store(std::size_t spare)
        : spareBytes(spare), thread([this](const std::stop_token& stop) { work(stop); }) {}

    void work(const std::stop_token& stop) {
        std::unique_lock lock(mutex);
        while (changed.wait(lock, stop, [&] { return !queue.empty(); })) {
            const auto entry = queue.front();
            queue.pop_front();
            run(*entry, stop, lock);
            changed.notify_all();
        }
    }

    /// Unlocks only while the value is made. Nobody then sees it before this thread has let go of the entry, which
    /// `trim` would take for a holder.
    void run(Entry& entry, const std::stop_token& stop, std::unique_lock<std::mutex>& lock) {
        // Long enough for a task that a slider has stopped to start again, and ask for the same value.
        constexpr double graceMilliseconds = 300;
        const Progress report = [&](std::string_view what, double share) {
            const std::scoped_lock reporting(mutex);
            if (stop.stop_requested() || (entry.waiters == 0 && entry.sinceWanted.milliseconds() > graceMilliseconds)) {
                entry.wasAbandoned = true;
                throw Cancelled();
            }
            stage = what;
            fraction = share;
        };
        const Stopwatch stopwatch;
        Made made;
        std::exception_ptr failure;
        lock.unlock();
        try {
            report("Preparing", 0);
            made = std::exchange(entry.make, nullptr)(report);
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        entry.made = std::move(made);
        entry.failure = failure;
        seconds[entry.stage] += stopwatch.seconds();
        if (failure) {
            entries.erase(entry.key);
        }
    }

    /// Drops the values that nobody holds, the longest unused first, down to the spare bytes.
    void trim() {
        // They are freed after the lock is, as that takes a while.
        std::multimap<double, std::shared_ptr<Entry>> unused;
        const std::scoped_lock lock(mutex);
        for (const auto& [key, entry] : entries) {
            if (entry.use_count() == 1) {
                unused.emplace(entry->sinceWanted.seconds(), entry);
            }
        }
        std::size_t bytes = 0;
        for (const auto& [age, entry] : unused) {
            if (entry->made.bytes > spareBytes - bytes) {
                entries.erase(entry->key);
            } else {
                bytes += entry->made.bytes;
            }
        }
    }

    std::size_t spareBytes;
    std::mutex mutex;
    std::condition_variable_any changed;
    std::map<std::string, std::shared_ptr<Entry>> entries;
    std::deque<std::shared_ptr<Entry>> queue;
    std::map<Path, std::string> stamps;
    std::map<std::string, double> seconds;
    std::string stage = "Preparing";
    double fraction = 0;
    std::jthread thread;
};

Cache::Cache(Progress progress) : Cache(std::move(progress), std::numeric_limits<std::size_t>::max()) {}

Cache::Cache(Progress progress, std::size_t spareBytes)
    : progress_(std::move(progress)), store_(std::make_shared<Store>(spareBytes)) {}

Cache::Cache(Progress progress, const Cache& sharer) : progress_(std::move(progress)), store_(sharer.store_) {}

Cache::~Cache() {
    held_.clear();
    releaseUnused();
}

std::shared_ptr<const void> Cache::find(const std::string& stage, const std::string& inputs, const Maker& make) {
    const std::string key = stage + '\n' + inputs;
    std::shared_ptr<Entry> entry;
    std::unique_lock lock(store_->mutex);
    while (!entry || !entry->made.value) {
        if (!entry || (entry->failure && entry->wasAbandoned)) {
            auto& slot = store_->entries[key];
            if (!slot) {
                slot = store_->queue.emplace_back(std::make_shared<Entry>(Entry{stage, key, make}));
                store_->changed.notify_all();
            }
            entry = slot;
        } else if (entry->failure) {
            std::rethrow_exception(entry->failure);
        }
        ++entry->waiters;
        const bool isOver = store_->changed.wait_for(lock, std::chrono::milliseconds(20),
                                                     [&] { return entry->made.value || entry->failure; });
        --entry->waiters;
        entry->sinceWanted = {};
        if (!isOver) {
            const auto [what, fraction] = std::pair(store_->stage, store_->fraction);
            lock.unlock();
            progress_(what, fraction);
            lock.lock();
        }
    }
    held_.insert(entry);
    return entry->made.value;
}

void Cache::releaseReplaced() {
    std::set<std::string> renewed;
    for (const auto& entry : held_) {
        if (!heldByStopped_.contains(entry) && !heldByWhole_.contains(entry)) {
            renewed.insert(entry->stage);
        }
    }
    std::erase_if(heldByStopped_, [&](const auto& entry) { return renewed.contains(entry->stage); });
    heldByStopped_.merge(std::exchange(held_, {}));
    store_->trim();
}

void Cache::releaseUnused() {
    heldByStopped_.clear();
    heldByWhole_ = std::exchange(held_, {});
    store_->trim();
}

std::string Cache::keyOf(const Path& input) {
    if (const auto layer = provided.find(input.string()); layer != provided.end()) {
        return layer->second->key;
    }
    std::unique_lock lock(store_->mutex);
    if (!store_->stamps.contains(input)) {
        lock.unlock();
        const auto stamp = input.string() + '\n' + std::to_string(std::hash<std::string>()(io::stampOf(input)));
        lock.lock();
        store_->stamps.emplace(input, stamp);
    }
    return store_->stamps.at(input);
}

std::string Cache::keyOf(const Source& source, Stage last) {
    const Parameters values = source.parameters.upTo(last);
    std::string key = keyOf(source.file) + values.keyUpTo(last);
    for (const auto& file : filesNamedBy(values)) {
        key += '\n' + keyOf(file);
    }
    for (const LayerId layer : layersIn(values)) {
        key += '\n' + keyOf(referenceTo(layer));
    }
    return key;
}

void Cache::refresh(const Path& input) {
    const std::scoped_lock lock(store_->mutex);
    store_->stamps.erase(input);
}

std::map<std::string, double> Cache::secondsByStage() const {
    const std::scoped_lock lock(store_->mutex);
    return store_->seconds;
}

std::string placementKey(const Grid& grid) {
    const auto affine = std::span(glm::value_ptr(grid.voxelToWorld), 16);
    return '\n' + numbersText({affine.begin(), affine.end()}) + grid.unit;
}

} // namespace voxloom
