#include "core/trace/linking/Origins.h"

#include "core/data/Volume.h"
#include <algorithm>

namespace voxloom::trace {
namespace {

/// How far beyond a junction's wall a neck is sought, and the least length of a cell.
constexpr double neckReach = 16;
constexpr double shortestCell = 100;
/// A neck has less than this share of the brightness on its dimmer side.
constexpr float deepestKept = 0.25F;

/// The places along a branch from its junction, each with its link; and then the nodes a little beyond a next junction.
struct NeckProbe {
    std::vector<std::pair<int, int>> links;
    std::size_t first = 0;
    std::size_t end = 0;
};

NeckProbe probeOf(const Network& network, int junction, int through, std::vector<glm::vec3>& places) {
    NeckProbe probe{.first = places.size()};
    const auto path = network.walk(junction, through);
    double left = network.nodes[junction].radius + neckReach;
    for (std::size_t place = 1; place < path.size() && left > 0; ++place) {
        const double length = network.distance(path[place - 1], path[place]);
        for (int part = 0, parts = static_cast<int>(length) + 1; part < parts; ++part) {
            places.emplace_back(glm::mix(network.nodes[path[place - 1]].position, network.nodes[path[place]].position,
                                         static_cast<double>(part) / parts));
            probe.links.emplace_back(path[place - 1], path[place]);
        }
        left -= length;
    }
    for (const int next : left > 0 ? network.nodes[path.back()].neighbours : Neighbours()) {
        const auto beyond = next != path[path.size() - 2] ? network.walk(path.back(), next) : std::vector<int>();
        for (const int node : std::span(beyond).first(std::min<std::size_t>(beyond.size(), 5))) {
            places.emplace_back(network.nodes[node].position);
        }
    }
    probe.end = places.size();
    return probe;
}

struct Neck {
    float share = 1;
    std::pair<int, int> link;
};

Neck neckOf(const NeckProbe& probe, std::span<const float> values) {
    Neck neck;
    std::vector<float> beyond(values.begin(), values.end());
    for (auto place = std::ssize(beyond) - 2; place >= 0; --place) {
        beyond[place] = std::max(beyond[place], beyond[place + 1]);
    }
    float before = 0;
    for (std::size_t place = 0; place < probe.links.size(); ++place) {
        before = std::max(before, values[place]);
        if (const float level = std::min(before, beyond[place]); level > 0 && values[place] / level < neck.share) {
            neck = {values[place] / level, probe.links[place]};
        }
    }
    return neck;
}

} // namespace

PieceSets::PieceSets(const Network& network) : parents_(countingTo(network.nodes.size())) {
    std::vector<float> radii(parents_.size());
    std::ranges::transform(network.nodes, radii.begin(),
                           [](const Node& node) { return static_cast<float>(node.radius); });
    // A bouton is a ball too, but a smaller one.
    double leastSoma = 3.5 * quantileOf(std::move(radii), 0.5);
    for (const Node& node : network.nodes) {
        leastSoma = std::max(leastSoma, node.type != 0 ? node.radius / 2 : 0);
    }
    extents_.reserve(parents_.size());
    for (const Node& node : network.nodes) {
        const bool isSoma = node.type != 0 && node.radius > leastSoma;
        extents_.push_back({0, isSoma || node.stop == EndReason::Edge, isSoma});
    }
    network.forEachLink([&](int first, int second) {
        join(first, second);
        extents_[rootOf(first)].length += network.distance(first, second);
    });
}

void PieceSets::join(int first, int second) {
    if (!areOne(first, second)) {
        const Extent one = extentOf(first);
        const Extent other = extentOf(second);
        Forest{parents_.data()}.join(first, second);
        extents_[rootOf(first)] = {one.length + other.length, one.hasOrigin || other.hasOrigin,
                                   one.hasSoma || other.hasSoma};
    }
}

void partTouchingCells(Network& network, const ImageReader& valuesAt) {
    if (std::ranges::all_of(network.nodes, [](const Node& node) { return node.type == 0; })) {
        return;
    }
    std::vector<NeckProbe> probes;
    std::vector<glm::vec3> places;
    for (int node = 0; node < std::ssize(network.nodes); ++node) {
        const Node& own = network.nodes[node];
        for (const int through : own.neighbours.size() > 2 || own.type != 0 ? own.neighbours : Neighbours()) {
            probes.push_back(probeOf(network, node, through, places));
        }
    }
    const auto values = places.empty() ? std::vector<float>() : valuesAt(places);
    PieceSets whole(network);
    std::vector<Neck> necks;
    for (const NeckProbe& probe : probes) {
        if (const Neck neck = neckOf(probe, std::span(values).subspan(probe.first, probe.end - probe.first));
            neck.share < deepestKept) {
            necks.push_back(neck);
            network.unlink(neck.link.first, neck.link.second);
        }
    }
    std::ranges::stable_sort(necks, std::greater(), &Neck::share);
    PieceSets sets(network);
    const auto isCell = [&](int node) {
        return sets.extentOf(node).hasOrigin && sets.extentOf(node).length > shortestCell;
    };
    for (const auto& [share, link] : necks) {
        const auto [first, second] = link;
        if (!sets.areOne(first, second) && isCell(first) && isCell(second) && whole.extentOf(first).hasSoma) {
            network.nodes[first].stop = network.nodes[second].stop = EndReason::Cost;
        } else {
            sets.join(first, second);
            network.link(first, second);
        }
    }
    network.dropLoneNodes();
}

} // namespace voxloom::trace
