#include "core/trace/junctions/Ridges.h"

#include "core/trace/Rules.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace voxloom::trace {
namespace {

/// A gap has less than this share of its summits' height.
constexpr float gapShare = 0.25F;

/// How far places lie outside the tubes around some nodes, up to a limit.
class Clearance {
public:
    Clearance(glm::vec3 sides, float limit) : scale_(glm::sqrt(glm::sqrt(sides))), limit_(limit) {}

    void add(glm::ivec3 voxel, float halfWidth) {
        const glm::vec4 tube(glm::vec3(voxel) * scale_, halfWidth + 0.5F);
        const float reach = tube.w + limit_;
        const glm::ivec3 first = binOf(glm::vec3(tube) - reach);
        const Grid bins{binOf(glm::vec3(tube) + reach) - first + 1};
        for (std::size_t index = 0; index < bins.voxelCount(); ++index) {
            bins_[keyOf(first + bins.voxelAt(index))].push_back(tube);
        }
    }

    [[nodiscard]] float at(glm::ivec3 voxel) const {
        const glm::vec3 place = glm::vec3(voxel) * scale_;
        float least = limit_;
        if (const auto bin = bins_.find(keyOf(binOf(place))); bin != bins_.end()) {
            for (const glm::vec4 tube : bin->second) {
                least = std::min(least, glm::distance(glm::vec3(tube), place) - tube.w);
            }
        }
        return least;
    }

private:
    [[nodiscard]] glm::ivec3 binOf(glm::vec3 place) const { return glm::max(place, 0.0F) / (4 * limit_ + 12); }
    [[nodiscard]] static std::size_t keyOf(glm::ivec3 bin) { return offsetOf(bin, glm::ivec3(1 << 20)); }

    /// What can be told apart is nearer to a number of voxels than to a length.
    glm::vec3 scale_;
    float limit_;
    std::unordered_map<std::size_t, std::vector<glm::vec4>> bins_;
};

/// Chooses the ways of an ascent tree that become nodes.
class RidgeChooser {
public:
    RidgeChooser(std::span<const AscentVoxel> voxels, glm::vec3 sides, const AscentTree& tree, float shortestBranch)
        : voxels_(voxels), sides_(sides), tree_(&tree), shortestBranch_(shortestBranch),
          clearance_(sides, std::max(shortestBranch, 1.0F)), nodes_(tree.parents.size(), -1) {}

    Ridges run(int root, std::span<const int> terminals) {
        add(root);
        for (const int voxel : terminals) {
            ridges_.terminals.push_back(addWayFrom(voxel));
        }
        for (const int tip : tips() | std::views::transform(&Tip::voxel)) {
            if (standsOut(tip)) {
                const int node = addWayFrom(tip);
                ridges_.network.nodes[node].stop = EndReason::Cost;
            }
        }
        for (const Pass& pass : tree_->closing) {
            if (closesLoop(pass)) {
                const int first = addWayFrom(pass.first);
                ridges_.network.link(first, addWayFrom(pass.second));
                keep(pass);
            }
        }
        std::ranges::for_each(tree_->joining, std::bind_front(&RidgeChooser::keep, this));
        return std::move(ridges_);
    }

private:
    /// The far end of a way. Scores are often equal, and then the height decides and not the voxels' order.
    struct Tip {
        float score = 0;
        float height = 0;
        int voxel = 0;
        /// The greatest height along the way so far.
        float summit = 0;

        auto operator<=>(const Tip&) const = default;
    };

    [[nodiscard]] bool reaches(int voxel, Brightness least) const { return voxels_[voxel].brightness >= least; }
    [[nodiscard]] int parentOf(int voxel) const { return tree_->parents[voxel]; }
    [[nodiscard]] float stepFrom(int voxel) const {
        return glm::length(glm::vec3(voxels_[voxel].voxel - voxels_[parentOf(voxel)].voxel));
    }

    int add(int voxel) {
        const float halfWidth = voxels_[voxel].halfWidth;
        clearance_.add(voxels_[voxel].voxel, halfWidth);
        ridges_.network.nodes.push_back({.position = glm::vec3(voxels_[voxel].voxel) * sides_, .radius = halfWidth});
        ridges_.isBright.push_back(reaches(voxel, Brightness::Ridge));
        return nodes_[voxel] = static_cast<int>(ridges_.isBright.size()) - 1;
    }

    /// From a voxel to the first that has a node.
    [[nodiscard]] std::vector<int> wayFrom(int voxel) const {
        std::vector way{voxel};
        while (nodes_[way.back()] < 0) {
            way.push_back(parentOf(way.back()));
        }
        return way;
    }

    int addWayFrom(int voxel) {
        for (const int next : wayFrom(voxel) | std::views::reverse | std::views::drop(1)) {
            ridges_.network.link(nodes_[parentOf(next)], add(next));
        }
        return nodes_[voxel];
    }

    void keep(const Pass& pass) {
        if (nodes_[pass.first] >= 0 && nodes_[pass.second] >= 0) {
            ridges_.passes.push_back({nodes_[pass.first], nodes_[pass.second], pass.height,
                                      pass.height < gapShare * pass.summit && !reaches(pass.first, Brightness::Entry)});
        }
    }

    /// On a way that has come over a summit. A flank only rises, so what is lower than that is a neck, however dim.
    [[nodiscard]] bool isInTube(int voxel, float summit) const {
        return reaches(voxel, voxels_[voxel].height < summit ? Brightness::Dim : Brightness::Ridge);
    }

    /// One step nearer to the root. A way's score is its bright length less its dark length, but what is long enough to
    /// be a branch is kept beyond any dark stretch.
    [[nodiscard]] Tip extended(Tip tip, int voxel) const {
        tip = tip.score > 0 ? tip : Tip{0, voxels_[voxel].height, voxel};
        const float step = isInTube(voxel, tip.summit) ? stepFrom(voxel) : -stepFrom(voxel);
        tip.summit = std::max(tip.summit, voxels_[voxel].height);
        tip.score = std::max(tip.score + step, tip.score >= shortestBranch_ ? shortestBranch_ : 0);
        return tip;
    }

    /// The best first. Where ways meet, the best goes on and the others end.
    [[nodiscard]] std::vector<Tip> tips() const {
        std::vector<int> children(nodes_.size());
        for (const int parent : tree_->parents) {
            ++children[parent];
        }
        std::vector<Tip> best(nodes_.size());
        std::vector<Tip> found;
        for (int leaf = 0; leaf < std::ssize(nodes_); ++leaf) {
            for (int voxel = leaf; children[voxel] == 0 && nodes_[voxel] < 0; voxel = parentOf(voxel)) {
                children[voxel] = -1;
                --children[parentOf(voxel)];
                Tip tip = extended(best[voxel], voxel);
                if (nodes_[parentOf(voxel)] < 0 && tip > best[parentOf(voxel)]) {
                    std::swap(tip, best[parentOf(voxel)]);
                }
                if (tip.score > shortestBranch_ / 2 && tree_->isJoined[voxel]) {
                    found.push_back(tip);
                }
            }
        }
        std::ranges::sort(found, std::greater());
        return found;
    }

    /// Whether the way from a tip is bright for long enough outside the tubes so far, and gets far enough from them.
    [[nodiscard]] bool standsOut(int tip) const {
        float length = 0;
        float furthest = 0;
        float summit = 0;
        for (int voxel = tip; nodes_[voxel] < 0; voxel = parentOf(voxel)) {
            const float clearance = isInTube(voxel, summit) ? clearance_.at(voxels_[voxel].voxel) : 0;
            summit = std::max(summit, voxels_[voxel].height);
            length += clearance > 0 ? stepFrom(voxel) : 0;
            furthest = std::max(furthest, clearance);
        }
        // The clearance leaves out half a voxel beside each tube, and a way half of its last.
        return std::min(length, furthest) > std::max(shortestBranch_ - 1, 0.0F);
    }

    [[nodiscard]] bool isNearTip(int node) const {
        const auto& nodes = ridges_.network.nodes;
        const auto isTip = [&](int any) { return nodes[any].neighbours.size() == 1; };
        return isTip(node) || std::ranges::any_of(nodes[node].neighbours, [&](int next) {
                   return isTip(next) || std::ranges::any_of(nodes[next].neighbours, isTip);
               });
    }

    /// Whether it is the lowest place on a way between two nodes, which is no mere bypass.
    [[nodiscard]] bool closesLoop(const Pass& pass) const {
        if (!tree_->isJoined[pass.first] || !reaches(pass.first, Brightness::Entry)) {
            return false;
        }
        const auto one = wayFrom(pass.first);
        const auto other = wayFrom(pass.second);
        const auto isLower = [&](int voxel) { return voxels_[voxel].height < pass.height; };
        const Network& network = ridges_.network;
        const int first = nodes_[one.back()];
        const int second = nodes_[other.back()];
        // Between the sides of two tubes, a dim pass is only their blur, and a small loop lies in a shallow fork.
        const bool isEntry = isNearTip(first) || isNearTip(second);
        return (reaches(pass.first, Brightness::Ridge) || isEntry) && std::ranges::none_of(one, isLower) &&
               std::ranges::none_of(other, isLower) &&
               !network.areNear(first, second,
                                (isEntry ? 1 : 1.5) * shortestLoop(network, first, second) -
                                    static_cast<double>(one.size() + other.size()));
    }

    std::span<const AscentVoxel> voxels_;
    glm::vec3 sides_;
    const AscentTree* tree_;
    float shortestBranch_;
    Clearance clearance_;
    /// For each voxel, its node or -1.
    std::vector<int> nodes_;
    Ridges ridges_;
};

} // namespace

std::optional<Ridges> ridgesOf(const ClusterAscents& ascents, glm::vec3 sides, std::span<const int> terminals,
                               float shortestBranch) {
    const auto highest = std::ranges::max_element(ascents.voxels, {}, &AscentVoxel::height) - ascents.voxels.begin();
    const int root = terminals.empty() ? static_cast<int>(highest) : terminals.front();
    const AscentTree tree = ascentTreeOf(ascents, root);
    if (!std::ranges::all_of(terminals, [&](int voxel) { return tree.isJoined[voxel]; })) {
        return std::nullopt;
    }
    return RidgeChooser(ascents.voxels, sides, tree, shortestBranch).run(root, terminals);
}

} // namespace voxloom::trace
