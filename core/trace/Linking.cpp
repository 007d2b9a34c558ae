#include "core/trace/Linking.h"

#include "core/trace/LinkingCells.h"
#include "core/trace/Origins.h"

#include <map>
#include <queue>
#include <ranges>
#include <utility>

namespace voxloom::trace {
namespace {

/// A spot that a way may end at is twice as high as the threshold.
constexpr float spotCode = 1.42F * thresholdCode;

/// A piece that has no soma and does not leave the volume came from somewhere, and so may be linked over so many gaps.
constexpr float orphanGaps = 2;

class Linker {
public:
    Linker(Network& network, std::span<const CellLevel> cells, std::span<const std::uint8_t> codes, const Field& field,
           const LinkingRules& rules)
        : network_(&network), cells_(cells), codes_(codes), field_(field), rules_(rules),
          counts_(cellsOf(field.image.shape)), slots_(Grid{counts_}.voxelCount(), -1), ways_(codes.size()),
          covers_(codes.size(), -1), pieces_(pieceNumbersOf(network)) {
        for (int slot = 0; slot < std::ssize(cells); ++slot) {
            slots_[cells[slot].number] = slot;
        }
        for (int number = 0; number < 27; ++number) {
            const glm::ivec3 step = glm::ivec3(number % 3, number / 3 % 3, number / 9) - 1;
            if (step != glm::ivec3(0) && (step.z == 0 || !field.isFlat())) {
                moves_.push_back({step, step.x + cellSide * (step.y + cellSide * step.z), glm::length(glm::vec3(step)),
                                  glm::length(glm::vec3(step) * field.sides)});
            }
        }
    }

    void run() {
        for (int node = 0; node < std::ssize(network_->nodes); ++node) {
            cover(node);
            start(node);
        }
        // The search would otherwise have to cross a soma or a thick tube, whose cells it may not have.
        for (int place = 0; place < std::ssize(covers_); ++place) {
            if (const int node = covers_[place];
                node >= 0 && network_->nodes[node].radius > cellSide / 2.0 && depthIn(node, place) < 0) {
                ways_[place] = {.cost = 0, .node = node, .isOpen = ways_[place].isOpen};
                waiting_.emplace(0, place);
            }
        }
        spread();
        joinMeetings();
        // The furthest first, so that a chain of beads is one branch.
        std::ranges::stable_sort(spots_, std::greater(), [&](int spot) { return ways_[spot].length; });
        for (const int spot : spots_) {
            if (isBranch(spot)) {
                const int tip = addWay(spot);
                network_->nodes[tip].stop = EndReason::Cost;
            }
        }
    }

private:
    /// The cheapest way to a voxel.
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
    /// To a neighbour: how far it lies among a cell's voxels, in voxels, and in the tracer's space.
    struct Move {
        glm::ivec3 step;
        int offset;
        float voxels;
        float length;
    };

    /// -1 outside the cells.
    [[nodiscard]] int placeOf(glm::ivec3 voxel) const {
        const int slot = isVoxelOf(voxel, field_.image.shape) ? slots_[offsetOf(voxel / cellSide, counts_)] : -1;
        return slot < 0 ? -1 : slot * cellVoxels_ + static_cast<int>(offsetOf(voxel % cellSide, glm::ivec3(cellSide)));
    }
    [[nodiscard]] glm::ivec3 voxelAt(int place) const {
        return voxelInCell(field_.image.shape, cells_[place / cellVoxels_].number, place % cellVoxels_);
    }
    [[nodiscard]] glm::dvec3 pointAt(int place) const { return glm::vec3(voxelAt(place)) * field_.sides; }
    /// 1 at the threshold.
    [[nodiscard]] float heightAt(int place) const {
        return static_cast<float>(codes_[place] * codes_[place]) / (thresholdCode * thresholdCode);
    }

    template <class Visit>
    void forNeighbours(int place, const Visit& visit) const {
        const glm::ivec3 voxel = voxelAt(place);
        const glm::ivec3 inCell = voxel & (cellSide - 1);
        const glm::ivec3 room = glm::min(field_.image.shape - (voxel - inCell), cellSide);
        for (const Move& move : moves_) {
            if (const int other =
                    isVoxelOf(inCell + move.step, room) ? place + move.offset : placeOf(voxel + move.step);
                other >= 0) {
                visit(other, move);
            }
        }
    }

    /// Gives the voxels in and beside a node's tube to it, unless they have a nearer node.
    void cover(int number) {
        const Node& node = network_->nodes[number];
        const Pose pose{.radius = 1.15F * static_cast<float>(node.radius), .smear = node.pose ? node.pose->smear : 0};
        const glm::vec3 reach =
            glm::vec3(pose.radius, pose.radius, field_.reachOf(pose, {0, 0, 1})) / field_.sides + 2.0F;
        const glm::ivec3 middle = voxelNearest(node.position, field_);
        if (placeOf(middle) < 0 && pose.radius < cellSide) {
            return;
        }
        const Grid box{2 * glm::ivec3(reach) + 1};
        for (std::size_t index = 0; index < box.voxelCount(); ++index) {
            const glm::ivec3 step = box.voxelAt(index) - box.shape / 2;
            const int place = glm::length(glm::vec3(step) / reach) <= 1 ? placeOf(middle + step) : -1;
            if (place >= 0 && (covers_[place] < 0 || depthIn(number, place) < depthIn(covers_[place], place))) {
                covers_[place] = number;
            }
        }
    }
    [[nodiscard]] double depthIn(int node, int place) const {
        return glm::distance(network_->nodes[node].position, pointAt(place)) - network_->nodes[node].radius;
    }

    void start(int node) {
        if (const int place = placeOf(voxelNearest(network_->nodes[node].position, field_)); place >= 0) {
            const bool isEnd = network_->nodes[node].neighbours.size() < 2;
            const PieceSets::Extent piece = sets_.extentOf(node);
            ways_[place] = {.cost = 0,
                            .node = node,
                            .isOpen = isEnd,
                            .goesFar = isEnd && !piece.hasOrigin && piece.length > 4 * rules_.gap};
            waiting_.emplace(0, place);
        }
    }

    [[nodiscard]] bool isSpot(int place) const {
        bool isHighest = covers_[place] < 0 && static_cast<float>(codes_[place]) >= spotCode;
        if (isHighest) {
            forNeighbours(place, [&](int other, const Move& /*move*/) {
                isHighest = isHighest && codes_[other] <= codes_[place];
            });
        }
        return isHighest;
    }

    /// Dijkstra's search, with a toll that falls with the square of the height.
    void spread() {
        while (!waiting_.empty()) {
            const int place = waiting_.top().second;
            waiting_.pop();
            Way& way = ways_[place];
            if (std::exchange(way.isSettled, true)) {
                continue;
            }
            if (isSpot(place)) {
                spots_.push_back(place);
                way.dim = 0;
                way.isOpen = true;
            }
            forNeighbours(place, [&](int other, const Move& move) {
                if (ways_[other].isSettled) {
                    meet(place, other);
                } else {
                    offer(place, other, move);
                }
            });
        }
    }

    void offer(int from, int to, const Move& move) {
        const Way& way = ways_[from];
        const float height = heightAt(to);
        const float cost = way.cost + move.length / ((height + 0.3F) * (height + 0.3F));
        const float dim = way.dim + std::max(1 - height, 0.0F) * move.voxels;
        if (cost < ways_[to].cost &&
            dim <= (way.isOpen ? (way.goesFar ? orphanGaps : 1) * rules_.gap : std::min(rules_.gap, 2.0F))) {
            ways_[to] = {cost, from, way.node, way.length + move.voxels, dim, way.isOpen, way.goesFar};
            waiting_.emplace(cost, to);
        }
    }

    /// Tubes that only run side by side are not linked.
    void meet(int one, int other) {
        const Way& first = ways_[one];
        const Way& second = ways_[other];
        const float dim = first.dim + second.dim;
        if ((first.isOpen || second.isOpen) && first.node != second.node &&
            pieces_[first.node] != pieces_[second.node] && dim <= orphanGaps * rules_.gap) {
            const Meeting meeting{dim > (first.isOpen && second.isOpen ? 1 : 0.5) * rules_.gap,
                                  first.cost + second.cost, one, other};
            auto& best =
                meetings_.try_emplace(std::minmax(pieces_[first.node], pieces_[second.node]), meeting).first->second;
            best = std::min(best, meeting);
        }
    }

    /// The cheapest that close no loop.
    void joinMeetings() {
        std::vector<Meeting> meetings;
        std::ranges::copy(meetings_ | std::views::values, std::back_inserter(meetings));
        std::ranges::sort(meetings);

        for (const auto& [isFar, cost, one, other] : meetings) {
            const Way& first = ways_[one];
            const Way& second = ways_[other];
            const auto isOrphan = [&](const Way& way) { return way.isOpen && !sets_.extentOf(way.node).hasOrigin; };
            const double shorter = std::min(sets_.extentOf(first.node).length, sets_.extentOf(second.node).length);

            if (!sets_.areOne(first.node, second.node) &&
                (!isFar || ((isOrphan(first) || isOrphan(second)) && shorter > 4 * (first.dim + second.dim)))) {
                sets_.join(first.node, second.node);
                const int end = addWay(one, pieces_[first.node]);
                network_->link(end, addWay(other, pieces_[second.node]));
            }
        }
    }

    /// From its far end on, it must never have been dim for longer than bright, and in all be bright for long enough.
    [[nodiscard]] bool isBranch(int place) const {
        float credit = 0;
        for (; covers_[place] < 0 && ways_[place].before >= 0 && credit > -1; place = ways_[place].before) {
            credit +=
                (2 * std::min(heightAt(place), 1.0F) - 1) * (ways_[place].length - ways_[ways_[place].before].length);
        }
        return credit >= rules_.shortestBranch;
    }

    /// Adds the way to a voxel from where it leaves the tubes, or those of one piece, and returns its last node.
    int addWay(int place, int piece = -1) {
        const auto isInside = [&](int any) {
            return covers_[any] >= 0 && (piece < 0 || pieces_[covers_[any]] == piece);
        };
        std::vector<glm::dvec3> points;
        for (; !isInside(place) && ways_[place].before >= 0; place = ways_[place].before) {
            points.push_back(pointAt(place));
        }
        int last = isInside(place) ? covers_[place] : ways_[place].node;
        const auto first = static_cast<int>(network_->nodes.size());
        // The mean of three voxels takes out the lattice's steps.
        for (auto next = std::ssize(points) - 1 - (std::ssize(points) + 1) % 2; next >= 0; next -= 2) {
            const glm::dvec3 point =
                next == 0
                    ? points[0]
                    : (points[next - 1] + points[next] + points[std::min(next + 1, std::ssize(points) - 1)]) / 3.0;
            network_->nodes.push_back({.position = point, .radius = field_.leastRadius});
            pieces_.push_back(pieces_[last]);
            const int node = static_cast<int>(network_->nodes.size()) - 1;
            network_->link(std::exchange(last, node), node);
        }
        for (int node = first; node < std::ssize(network_->nodes); ++node) {
            cover(node);
        }
        return last;
    }

    /// Whether it is over more than a gap, its cost, and its two voxels.
    using Meeting = std::tuple<bool, float, int, int>;
    using Waiting = std::pair<float, int>;

    Network* network_;
    std::span<const CellLevel> cells_;
    std::span<const std::uint8_t> codes_;
    Field field_;
    LinkingRules rules_;
    glm::ivec3 counts_;
    int cellVoxels_ = cellVoxelsOf(field_.image.shape);
    /// For each cell of the volume, its place in `cells_`, or -1.
    std::vector<int> slots_;
    std::vector<Way> ways_;
    /// For each voxel, the node whose tube it lies in, or -1.
    std::vector<int> covers_;
    std::vector<int> pieces_;
    PieceSets sets_{*network_};
    std::vector<Move> moves_;
    std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting_;
    std::map<std::pair<int, int>, Meeting> meetings_;
    std::vector<int> spots_;
};

} // namespace

void linkPieces(Network& network, std::span<const CellLevel> cells, std::span<const std::uint8_t> codes,
                const Field& field, const LinkingRules& rules) {
    Linker(network, cells, codes, field, rules).run();
}

} // namespace voxloom::trace
