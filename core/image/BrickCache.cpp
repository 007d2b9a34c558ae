#include "core/image/BrickCache.h"

#include "core/compute/Parallel.h"
#include "core/compute/Texels.h"

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <thread>

namespace voxloom {
namespace {

constexpr double secondsBeforeRetry = 10;

Brick brickOf(const Volume& voxels) {
    const Texels texels(voxels);
    const std::size_t size = sizeOf(texels.type());
    const std::span all(texels.data(), voxels.grid.voxelCount() * size);
    if (!std::ranges::equal(all.subspan(size), all.first(all.size() - size))) {
        return {voxels.grid.shape, {all.begin(), all.end()}};
    }
    return {voxels.grid.shape,
            {},
            static_cast<float>(elementOf(all.data(), texels.type(), 0) / std::max(texels.scale().steps, 1.0F))};
}

std::size_t bytesOfBrick(const Brick& brick) {
    return brick.texels.size() + 256;
}

} // namespace

struct BrickCache::Shared {
    void work(const std::stop_token& stop) {
        std::unique_lock lock(mutex);
        while (wished.wait(lock, stop, [&] { return !queue.empty(); }) && !stop.stop_requested()) {
            const Wish next = std::move(queue.back());
            queue.pop_back();
            reading.insert(next.key);
            lock.unlock();
            std::shared_ptr<const Brick> brick;
            std::string failure;
            try {
                brick = std::make_shared<const Brick>(
                    brickOf(next.image->read(next.box, [&](std::string_view /*stage*/, double /*fraction*/) {
                        if (stop.stop_requested()) {
                            throw Cancelled();
                        }
                    })));
            } catch (const std::exception& error) {
                failure = error.what();
            }
            lock.lock();
            keep(next.key, brick, failure);
            done.notify_all();
            if (wake && !stop.stop_requested()) {
                wake();
            }
        }
    }

    void keep(std::uint32_t key, const std::shared_ptr<const Brick>& brick, const std::string& failure) {
        reading.erase(key);
        failures.erase(key);
        ++finished;
        if (!brick) {
            failures[key].first = failure;
            return;
        }
        bricks[key] = latest.emplace(latest.begin(), key, brick);
        for (bytes += bytesOfBrick(*brick); static_cast<double>(bytes) > budget && latest.size() > 1;
             latest.pop_back()) {
            bytes -= bytesOfBrick(*latest.back().second);
            bricks.erase(latest.back().first);
        }
    }

    double budget = 0;
    std::function<void()> wake;
    std::mutex mutex;
    std::condition_variable_any wished;
    std::condition_variable_any done;
    /// The most urgent last.
    std::vector<Wish> queue;
    std::set<std::uint32_t> reading;
    std::uint64_t finished = 0;
    /// The last used first.
    std::list<std::pair<std::uint32_t, std::shared_ptr<const Brick>>> latest;
    std::map<std::uint32_t, decltype(latest)::iterator> bricks;
    std::size_t bytes = 0;
    std::map<std::uint32_t, std::pair<std::string, Stopwatch>> failures;
    std::vector<std::jthread> threads;
};

BrickCache::BrickCache(double bytes, std::function<void()> wake) : shared_(std::make_unique<Shared>()) {
    shared_->budget = bytes;
    shared_->wake = std::move(wake);
}

BrickCache::~BrickCache() {
    std::ranges::for_each(shared_->threads, &std::jthread::request_stop);
}

void BrickCache::wish(std::vector<Wish> wishes) {
    Shared& shared = *shared_;
    const std::scoped_lock lock(shared.mutex);
    std::erase_if(wishes, [&](const Wish& own) {
        const auto failure = shared.failures.find(own.key);
        return shared.bricks.contains(own.key) || shared.reading.contains(own.key) ||
               (failure != shared.failures.end() && failure->second.second.seconds() < secondsBeforeRetry);
    });
    // Threads that wait for a server take no core.
    const bool isRemote =
        std::ranges::any_of(wishes, [](const Wish& own) { return own.image->cost == LargeImage::Remote; });
    while (shared.threads.size() <
           std::min(wishes.size(), isRemote ? 16 : std::clamp<std::size_t>(threadCount() / 2, 2, 8))) {
        shared.threads.emplace_back([&shared](const std::stop_token& stop) { shared.work(stop); });
    }
    std::ranges::reverse(wishes);
    shared.queue = std::move(wishes);
    shared.wished.notify_all();
}

std::shared_ptr<const Brick> BrickCache::find(std::uint32_t key) {
    const std::scoped_lock lock(shared_->mutex);
    const auto found = shared_->bricks.find(key);
    if (found == shared_->bricks.end()) {
        return nullptr;
    }
    shared_->latest.splice(shared_->latest.begin(), shared_->latest, found->second);
    return found->second->second;
}

std::optional<std::string> BrickCache::failureOf(std::uint32_t key) const {
    const std::scoped_lock lock(shared_->mutex);
    const auto found = shared_->failures.find(key);
    return found != shared_->failures.end() ? std::optional(found->second.first) : std::nullopt;
}

bool BrickCache::isReading() const {
    const std::scoped_lock lock(shared_->mutex);
    return !shared_->queue.empty() || !shared_->reading.empty();
}

void BrickCache::wait() const {
    std::unique_lock lock(shared_->mutex);
    shared_->done.wait(lock, [&, before = shared_->finished] {
        return shared_->finished != before || (shared_->queue.empty() && shared_->reading.empty());
    });
}

} // namespace voxloom
