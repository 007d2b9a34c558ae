#pragma once

#include "core/base/Error.h"
#include "core/base/Shard.h"

namespace voxloom {

/// How work on a volume is divided when it does not fit at once.
struct BlockOptions {
    /// Of the host.
    std::optional<double> memory;
    /// Where finished blocks are kept, for a later run or for other shards. Empty for a temporary folder.
    Path folder;
    Shard shard;
    /// Names whatever else the work depends on, beside a layer's own recipe and files.
    std::string key;

    [[nodiscard]] double hostBytes() const;
    /// Whether the work goes by blocks whatever its size: this is a shard, or shards have begun it.
    [[nodiscard]] bool isShared() const;
    /// Makes a job's own folder, and returns that.
    [[nodiscard]] Path folderFor(const std::string& job) const;
    /// Once the results are written.
    void removeFolder() const;
    bool operator==(const BlockOptions&) const = default;
};

/// From --memory; nothing for an empty text. Throws InputError for one that is no size.
[[nodiscard]] std::optional<double> memoryIn(const std::string& text);

/// Ends a shard's work once its blocks are done.
class ShardFinished : public std::exception {
public:
    ShardFinished(std::uint64_t ownBlocks, std::uint64_t allBlocks) : blocks(ownBlocks), ofBlocks(allBlocks) {}

    std::uint64_t blocks;
    std::uint64_t ofBlocks;
};

} // namespace voxloom
