#include "core/trace/junctions/Junctions.h"

#include "core/compute/Forest.h"
#include "core/compute/HostRunner.h"
#include "core/trace/linking/LinkingCells.h"

#include <ranges>
#include <utility>

namespace voxloom::trace {
namespace {

/// In voxels: about a tracer's stride in a thin tube, and more than two steps along the lattice's axes.
constexpr double longestLink = 2.6;
/// One thread chooses all of a cluster's ridges.
constexpr std::size_t mostClusterCells = std::size_t{1} << 16U;

/// That of a tube which the smoothing has given this half width.
double radiusOf(double halfWidth) {
    // A Gaussian's half width at half maximum is the root of 1.39 variances.
    return std::sqrt(std::max(halfWidth * halfWidth - 1.39 * ridgeVariance, 0.0));
}

} // namespace

JunctionRedrawer::JunctionRedrawer(Network& network, const Field& field, const ImageStatistics& statistics,
                                   JunctionRules rules)
    : network_(&network), field_(field), statistics_(&statistics), rules_(std::move(rules)),
      clusters_(clustersOf(network, field, rules_.fixed, std::min(rules_.cellsAtOnce, mostClusterCells))),
      firstNew_(static_cast<int>(network.nodes.size())), clusterOf_(firstNew_, -1), roles_(firstNew_) {
    parallelForEach(clusters_.size(), [&](std::size_t number) {
        for (const int node : clusters_[number].nodes) {
            clusterOf_[node] = static_cast<int>(number);
            roles_[node] = ClusterNode::Member;
        }
        for (const int node : clusters_[number].exits | std::views::keys) {
            roles_[node] = ClusterNode::Exit;
        }
    });
}

std::vector<CellLevel> JunctionRedrawer::nextCells() {
    std::vector<std::uint32_t> numbers;
    for (first_ = end_; end_ < std::ssize(clusters_); ++end_) {
        const auto& cells = clusters_[end_].cells;
        if (numbers.size() + cells.size() > rules_.cellsAtOnce) {
            break;
        }
        numbers.insert(numbers.end(), cells.begin(), cells.end());
    }
    std::ranges::sort(numbers);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
    return levelsOf(numbers, field_, *statistics_, rules_.floor);
}

ClusterBatch JunctionRedrawer::batchIn(std::span<const CellLevel> cells) const {
    const auto near = nodesNear(*network_, firstNew_, cells, field_);
    ClusterBatch batch{std::vector<ClusterNode>(near.size()), end_ - first_};
    HostRunner::each(near.size(), [&](std::uint32_t number) {
        const Node& node = network_->nodes[near[number]];
        const int cluster = clusterOf_[near[number]];
        batch.nodes[number] = {node.position, static_cast<float>(node.radius),
                               cluster >= first_ && cluster < end_ ? cluster - first_ : -1, roles_[near[number]]};
    });
    for (const Cluster& cluster : std::span(clusters_).subspan(first_, batch.clusterCount)) {
        for (const int node : cluster.exits | std::views::keys) {
            batch.terminals.push_back(field_.voxelNearest(network_->nodes[node].position));
        }
    }
    return batch;
}

void JunctionRedrawer::redraw(const Ascents& ascents) {
    const auto batch = std::span(clusters_).subspan(first_, end_ - first_);
    std::vector<std::size_t> firstTerminals(batch.size());
    std::transform_exclusive_scan(batch.begin(), batch.end(), firstTerminals.begin(), std::size_t{0}, std::plus(),
                                  [](const Cluster& cluster) { return cluster.exits.size(); });
    std::vector<std::optional<Ridges>> ridges(batch.size());
    parallelForEach(batch.size(), [&](std::size_t number) {
        ridges[number] = ridgesIn(
            ascents, number, std::span(ascents.terminals).subspan(firstTerminals[number], batch[number].exits.size()));
    });
    for (std::size_t number = 0; number < batch.size(); ++number) {
        if (auto& own = ridges[number]) {
            replace(batch[number], std::move(*own));
        }
    }
}

int JunctionRedrawer::finish() {
    openLoops();
    straighten();
    const auto added = std::ranges::count_if(std::span(network_->nodes).subspan(firstNew_),
                                             [](const Node& node) { return !node.neighbours.empty(); });
    network_->dropLoneNodes();
    return static_cast<int>(added);
}

std::optional<Ridges> JunctionRedrawer::ridgesIn(const Ascents& ascents, std::size_t cluster,
                                                 std::span<const int> terminals) const {
    const int first = ascents.firsts[cluster];
    const int end = ascents.firsts[cluster + 1];
    // Two clusters may end in one voxel.
    if (first == end || std::ranges::any_of(terminals, [&](int voxel) { return voxel < first || voxel >= end; })) {
        return std::nullopt;
    }
    const auto passFrom = [&](int voxel) {
        return std::ranges::partition_point(ascents.passes, [&](glm::ivec2 pass) { return pass.x < voxel; });
    };
    std::vector<int> own(terminals.size());
    std::ranges::transform(terminals, own.begin(), [&](int voxel) { return voxel - first; });
    return ridgesOf({std::span(ascents.voxels).subspan(first, end - first), {passFrom(first), passFrom(end)}, first},
                    field_.sides, own, rules_.shortestBranch);
}

void JunctionRedrawer::replace(const Cluster& cluster, Ridges ridges) {
    const auto first = static_cast<int>(network_->nodes.size());
    for (Node& node : ridges.network.nodes) {
        std::ranges::for_each(node.neighbours, [&](int& other) { other += first; });
        node.radius = std::clamp<double>(radiusOf(node.radius), field_.leastRadius, field_.greatestRadius);
        network_->nodes.push_back(std::move(node));
    }
    isBright_.insert(isBright_.end(), ridges.isBright.begin(), ridges.isBright.end());
    for (const Ridges::Link& pass : ridges.passes) {
        passes_.push_back({first + pass.first, first + pass.second, pass.height, pass.isGap});
    }
    for (std::size_t exit = 0; const auto& [inner, outer] : cluster.exits) {
        network_->unlink(inner, outer);
        network_->link(outer, first + ridges.terminals[exit++]);
    }
    for (const int node : cluster.nodes) {
        network_->nodes[node].neighbours.clear();
    }
}

/// A loop's lowest pass is where it is to be cut, and if that is a gap, it is no loop.
void JunctionRedrawer::openLoops() {
    for (const auto& pass : passes_) {
        network_->unlink(pass.first, pass.second);
    }
    auto sets = countingTo(network_->nodes.size());
    const Forest forest{sets.data()};
    network_->forEachLink([&](int first, int second) { forest.join(first, second); });
    std::ranges::stable_sort(passes_, std::greater(),
                             [](const auto& pass) { return std::pair(!pass.isGap, pass.height); });
    std::vector<int> ends;
    for (const auto& [first, second, height, isGap] : passes_) {
        const bool closes = forest.rootOf(first) == forest.rootOf(second);
        if (closes && isGap) {
            ends.insert(ends.end(), {first, second});
            continue;
        }
        network_->link(first, second);
        forest.join(first, second);
        if (closes) {
            network_->nodes[first].stop = network_->nodes[second].stop = EndReason::Joined;
        }
    }
    std::ranges::for_each(ends, std::bind_front(&JunctionRedrawer::retreat, this));
}

void JunctionRedrawer::retreat(int tip) {
    while (tip >= firstNew_ && network_->nodes[tip].neighbours.size() == 1 && !isBright_[tip - firstNew_]) {
        const int next = network_->nodes[tip].neighbours.front();
        network_->unlink(std::exchange(tip, next), next);
    }
    network_->nodes[tip].stop = EndReason::Cost;
}

/// Takes out the lattice's steps, and every other node.
void JunctionRedrawer::straighten() {
    auto& nodes = network_->nodes;
    const auto added = std::span(nodes).subspan(firstNew_);
    std::vector<glm::dvec3> means(added.size());
    for (int round = 0; round < 2; ++round) {
        std::ranges::transform(added, means.begin(), [&](const Node& node) {
            glm::dvec3 sum = node.position;
            for (const int other : node.neighbours) {
                sum += nodes[other].position;
            }
            return node.neighbours.size() > 1 ? sum / (1.0 + static_cast<double>(node.neighbours.size()))
                                              : node.position;
        });
        for (std::size_t number = 0; Node& node : added) {
            node.position = means[number++];
        }
    }
    // A tube ends beyond its last bright voxel, and trimTips measures from there.
    const glm::dvec3 corner = glm::vec3(field_.shape - 1) * field_.sides;
    for (Node& node : added) {
        if (node.neighbours.size() == 1) {
            node.position = glm::clamp(glm::mix(node.position, nodes[node.neighbours.front()].position, -1.0),
                                       glm::dvec3(0), corner);
        }
    }
    for (int number = firstNew_; number < std::ssize(nodes); ++number) {
        if (nodes[number].neighbours.size() != 2 || nodes[number].stop != EndReason::None) {
            continue;
        }
        const int before = nodes[number].neighbours.front();
        const int after = nodes[number].neighbours.back();
        if (glm::length((nodes[before].position - nodes[after].position) / glm::dvec3(field_.sides)) < longestLink) {
            network_->unlink(number, before);
            network_->unlink(number, after);
            network_->link(before, after);
        }
    }
}

} // namespace voxloom::trace
