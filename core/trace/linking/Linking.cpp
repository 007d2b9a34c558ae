#include "core/trace/linking/Linking.h"

#include "core/compute/HostRunner.h"
#include "core/trace/linking/LinkingCells.h"

#include <utility>

namespace voxloom::trace {
namespace {

/// A tracer that loses its tube often hooks aside for its last steps, so a link may leave from a little before a tip.
std::vector<bool> nodesNearTips(const Network& network) {
    constexpr std::size_t hook = 4;
    std::vector<bool> isNear(network.nodes.size());
    for (int tip = 0; tip < std::ssize(isNear); ++tip) {
        if (const auto& neighbours = network.nodes[tip].neighbours; neighbours.size() == 1) {
            const auto path = network.walk(tip, neighbours.front());
            for (const int node : std::span(path).first(path.size() > 4 * hook ? hook + 1 : 0)) {
                isNear[node] = true;
            }
        }
    }
    return isNear;
}

/// Whether a node is an end whose branch heads for another node rather than past it.
bool pointsAt(const Network& network, int end, int target) {
    const auto& nodes = network.nodes;
    if (nodes[end].neighbours.size() != 1) {
        return false;
    }
    const auto path = network.walk(end, nodes[end].neighbours.front());
    const glm::dvec3 heading = nodes[end].position - nodes[path[std::min<std::size_t>(4, path.size() - 1)]].position;
    return glm::dot(heading, nodes[target].position - nodes[end].position) > 0;
}

} // namespace

Linker::Linker(Network& network, const Field& field, const LinkingRules& rules)
    : network_(&network), field_(field), rules_(rules), sets_(network), pieces_(network.nodes.size()),
      firstNew_(pieces_.size()) {
    std::iota(pieces_.begin(), pieces_.end(), 0);
}

WayStart Linker::startAt(int node) const {
    const Node& own = network_->nodes[node];
    return {own.position, static_cast<float>(own.radius), own.pose ? own.pose->smear : 0};
}

std::vector<WayStart> Linker::startsIn(std::span<const CellLevel> cells) {
    starts_ = nodesNear(*network_, network_->nodes.size(), cells, field_);
    const auto isNearTip = nodesNearTips(*network_);
    std::vector<WayStart> starts(starts_.size());
    HostRunner::each(starts.size(), [&](std::uint32_t number) {
        const int node = starts_[number];
        const bool isEnd = network_->nodes[node].neighbours.size() < 2;
        WayStart& start = starts[number] = startAt(node);
        start.piece = pieces_[node] = sets_.pieceOf(pieces_[node]);
        const PieceSets::Extent piece = sets_.extentOf(start.piece);
        start.isOpen = isEnd || isNearTip[node];
        start.goesFar = isEnd && !piece.hasOrigin && piece.length > 4 * rules_.gap;
    });
    return starts;
}

void Linker::link(Ways ways) {
    voxels_ = std::move(ways.voxels);
    cells_.clear();
    for (WayVoxel& voxel : voxels_) {
        voxel.start = starts_[voxel.start];
        voxel.cover = voxel.cover < 0 ? -1 : starts_[voxel.cover];
        cells_.push_back(offsetOf(voxel.voxel / cellSide, cellsOf(field_.shape)));
    }
    std::ranges::for_each(ways.meetings, std::bind_front(&Linker::join, this));
    addBranches();
}

/// Unless that would close a loop.
void Linker::join(const Ways::Meeting& meeting) {
    const WayVoxel& first = voxels_[meeting.first];
    const WayVoxel& second = voxels_[meeting.second];
    const int one = pieces_[first.start];
    const int other = pieces_[second.start];
    const auto isOrphan = [&](const WayVoxel& way, const WayVoxel& toward) {
        return way.isOpen && !sets_.extentOf(pieces_[way.start]).hasOrigin &&
               pointsAt(*network_, way.start, toward.start);
    };
    const double shorter = std::min(sets_.extentOf(one).length, sets_.extentOf(other).length);
    if (!sets_.areOne(one, other) && (!meeting.isFar || ((isOrphan(first, second) || isOrphan(second, first)) &&
                                                         shorter > 4 * (first.dim + second.dim)))) {
        sets_.join(one, other);
        const int end = addWay(meeting.first, one);
        network_->link(end, addWay(meeting.second, other));
    }
}

/// The furthest first, so that a chain of beads is one branch.
void Linker::addBranches() {
    std::vector<std::pair<double, int>> tips;
    for (int tip = 0; tip < std::ssize(voxels_); ++tip) {
        if (voxels_[tip].isTip) {
            double length = 0;
            for (const WayVoxel* step = &voxels_[tip]; step->before >= 0; step = &voxels_[step->before]) {
                length += glm::length(glm::dvec3(step->voxel - voxels_[step->before].voxel));
            }
            tips.emplace_back(length, tip);
        }
    }
    std::ranges::sort(tips, std::greater());
    for (const auto& [length, tip] : tips) {
        if (isBranch(tip)) {
            const int end = addWay(tip);
            network_->nodes[end].stop = EndReason::Cost;
        }
    }
}

/// From its far end on, it must never have been dim for longer than bright, and in all be bright for long enough.
bool Linker::isBranch(int voxel) const {
    float credit = 0;
    for (; voxels_[voxel].cover < 0 && voxels_[voxel].before >= 0 && credit > -1; voxel = voxels_[voxel].before) {
        credit += voxels_[voxel].credit;
    }
    return credit >= rules_.shortestBranch;
}

int Linker::addWay(int voxel, int piece) {
    const auto isInside = [&](int any) {
        return voxels_[any].cover >= 0 && (piece < 0 || pieces_[voxels_[any].cover] == piece);
    };
    std::vector<glm::dvec3> points;
    for (; !isInside(voxel) && voxels_[voxel].before >= 0; voxel = voxels_[voxel].before) {
        points.push_back(pointAt(voxel));
    }
    int last = isInside(voxel) ? voxels_[voxel].cover : voxels_[voxel].start;
    // The mean of three voxels takes out the lattice's steps.
    for (auto next = std::ssize(points) - 1 - (std::ssize(points) + 1) % 2; next >= 0; next -= 2) {
        const glm::dvec3 point =
            next == 0 ? points[0]
                      : (points[next - 1] + points[next] + points[std::min(next + 1, std::ssize(points) - 1)]) / 3.0;
        network_->nodes.push_back({.position = point, .radius = field_.leastRadius});
        pieces_.push_back(pieces_[last]);
        const int node = static_cast<int>(network_->nodes.size()) - 1;
        network_->link(std::exchange(last, node), node);
        cover(node);
    }
    return last;
}

void Linker::cover(int node) {
    const glm::vec3 reach = startAt(node).reachIn(field_);
    const glm::ivec3 middle = field_.voxelNearest(network_->nodes[node].position);
    const auto depthIn = [&](int any, int voxel) {
        return glm::distance(network_->nodes[any].position, pointAt(voxel)) - network_->nodes[any].radius;
    };
    forCellsIn(middle - glm::ivec3(reach), middle + glm::ivec3(reach), field_.shape, [&](std::size_t cell) {
        for (const std::size_t& same : std::ranges::equal_range(cells_, cell)) {
            const auto number = static_cast<int>(&same - cells_.data());
            if (WayVoxel& voxel = voxels_[number];
                glm::length(glm::vec3(voxel.voxel - middle) / reach) <= 1 &&
                (voxel.cover < 0 || depthIn(node, number) < depthIn(voxel.cover, number))) {
                voxel.cover = node;
            }
        }
    });
}

} // namespace voxloom::trace
