#include "core/trace/network/Doubts.h"

#include "core/compute/Forest.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace voxloom::trace {
namespace {

/// In voxels.
constexpr double widestGap = 20;

/// The costliest node of each branch is a doubt if that branch closes a loop of cheaper ones, or if it is too costly.
void addWeakPlaces(const Network& network, const std::vector<Branch>& branches, double greatestCost,
                   std::vector<Doubt>& doubts) {
    std::vector<std::tuple<float, int, const Branch*>> weakest;
    for (const Branch& branch : branches) {
        const int middle = branch.nodes[branch.nodes.size() / 2];
        const auto inner = std::span(branch.nodes).subspan(1, branch.nodes.size() - 2);
        const int node = inner.empty() ? middle : std::ranges::max(inner, {}, [&](int any) {
            return std::pair(network.nodes[any].cost, any == middle);
        });
        weakest.emplace_back(network.nodes[node].cost, node, &branch);
    }
    std::ranges::sort(weakest);
    auto parents = countingTo(network.nodes.size());
    const Forest forest{parents.data()};
    for (const auto& [cost, node, branch] : weakest) {
        const bool closesLoop = forest.rootOf(branch->nodes.front()) == forest.rootOf(branch->nodes.back());
        forest.join(branch->nodes.front(), branch->nodes.back());
        if (closesLoop || cost > greatestCost) {
            doubts.push_back(
                {closesLoop ? Doubt::Loop : Doubt::Join, network.nodes[node].position, std::clamp<double>(cost, 0, 1)});
        }
    }
}

using GapBin = std::array<double, 3>;

struct FreeEnd {
    int node = 0;
    int piece = 0;
    /// The nearest node of another piece.
    int nearest = -1;
};

/// Each is listed in its own bin and in those around it.
std::map<GapBin, std::vector<FreeEnd*>> binsOf(std::vector<FreeEnd>& ends, const Network& network, double side) {
    std::map<GapBin, std::vector<FreeEnd*>> bins;
    for (FreeEnd& end : ends) {
        const glm::dvec3 own = glm::floor(network.nodes[end.node].position / side);
        for (int place = 0; place < 27; ++place) {
            const glm::dvec3 bin = own + glm::dvec3(neighbourStep(place));
            bins[{bin.x, bin.y, bin.z}].push_back(&end);
        }
    }
    return bins;
}

std::vector<FreeEnd> freeEndsOf(const Network& network, const std::vector<Branch>& branches) {
    std::vector<FreeEnd> ends;
    for (const Branch& branch : branches) {
        for (const int node : {branch.nodes.front(), branch.nodes.back()}) {
            // An end that the user has cut is no gap.
            if (const Node& own = network.nodes[node];
                own.neighbours.size() == 1 && own.stop != EndReason::Edge && own.stop != EndReason::Cut) {
                ends.push_back({node, branch.piece});
            }
        }
    }
    return ends;
}

void addGaps(const Network& network, const std::vector<Branch>& branches, double reach, std::vector<Doubt>& doubts) {
    auto ends = freeEndsOf(network, branches);
    const auto bins = binsOf(ends, network, reach);
    const auto gapOf = [&](const FreeEnd& end) {
        return end.nearest < 0 ? reach : network.distance(end.node, end.nearest);
    };
    const auto offer = [&](int node, int piece) {
        const glm::dvec3 bin = glm::floor(network.nodes[node].position / reach);
        const auto near = bins.find({bin.x, bin.y, bin.z});
        for (FreeEnd* end : near != bins.end() ? std::span(near->second) : std::span<FreeEnd* const>()) {
            end->nearest = end->piece != piece && network.distance(end->node, node) < gapOf(*end) ? node : end->nearest;
        }
    };
    for (const Branch& branch : branches) {
        std::ranges::for_each(branch.nodes, [&](int node) { offer(node, branch.piece); });
    }
    // Two ends that face each other are one gap.
    std::map<std::pair<int, int>, const FreeEnd*> gaps;
    for (const FreeEnd& end : ends) {
        if (end.nearest >= 0) {
            gaps.emplace(std::minmax(end.node, end.nearest), &end);
        }
    }
    for (const auto& [nodes, end] : gaps) {
        doubts.push_back({Doubt::Gap, network.nodes[end->node].position, 1 - gapOf(*end) / reach});
    }
}

} // namespace

std::vector<Doubt> doubtsOf(const Network& network, const std::vector<Branch>& branches, double voxel,
                            double greatestCost) {
    std::vector<Doubt> doubts;
    addWeakPlaces(network, branches, greatestCost, doubts);
    if (!branches.empty() && branches.front().piece != branches.back().piece) {
        addGaps(network, branches, widestGap * voxel, doubts);
    }
    std::ranges::stable_sort(doubts, std::greater(), &Doubt::severity);
    return doubts;
}

} // namespace voxloom::trace
