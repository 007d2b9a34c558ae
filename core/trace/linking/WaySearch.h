#pragma once

#include "core/base/Bytes.h"
#include "core/trace/linking/CellVoxels.h"

#include <queue>

namespace voxloom::trace {

/// A piece that has no soma and does not leave the volume came from somewhere, and so may be linked over so many gaps.
inline constexpr float orphanGaps = 2;

/// The cheapest way from a network to a voxel.
struct Way {
    float cost = std::numeric_limits<float>::max();
    int before = -1;
    int node = -1;
    /// In voxels: all of it, and what has not been bright since the last spot.
    float length = 0;
    float dim = 0;
    /// It left an end or has passed a spot, and so may cross a gap.
    bool isOpen = false;
    /// It left an end of an orphan. Any other way need only reach the middle of a far gap.
    bool goesFar = false;
    bool isSettled = false;
};

/// Dijkstra's search, with a step's cost that falls with the square of the height. Blocks of the volume search side by
/// side up to a cost that rises in steps, and pass on what has reached their faces in between. So a way across a face
/// may cost up to a step more than the cheapest, and none depends on the threads.
class WaySearch {
public:
    /// `covers` is not negative for the voxels in a tube.
    WaySearch(const CellVoxels& voxels, std::span<const int> covers, float gap);

    void start(int place, const Way& way);
    void spread();

    [[nodiscard]] const Way& operator[](int place) const { return ways_[place]; }
    /// The bright summits outside the tubes that were reached.
    [[nodiscard]] std::vector<int> spots() const;
    /// For each block, the voxels whose ways are open.
    [[nodiscard]] std::vector<std::span<const int>> openPlaces() const;

private:
    using Waiting = std::pair<float, int>;
    struct Block {
        std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting;
        /// Settled voxels of other blocks beside this one; and its own, each with the block that it lies beside.
        std::vector<int> arrivals;
        std::vector<std::pair<int, int>> departures;
        std::vector<int> spots;
        std::vector<int> open;
    };

    [[nodiscard]] int blockOf(int place) const { return cellBlocks_[place / voxels_->cellVoxels()]; }
    [[nodiscard]] bool isSpot(int place) const;
    void advance(int number, float bound);
    void leave(int place, int number);
    void offer(int from, int to, const CellVoxels::Move& move, Block& block);

    const CellVoxels* voxels_;
    std::span<const int> covers_;
    float gap_;
    std::vector<Way, ZeroAllocator<Way>> ways_;
    std::vector<int> cellBlocks_;
    std::vector<Block> blocks_;
};

} // namespace voxloom::trace
