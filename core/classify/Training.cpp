#include "core/classify/Model.h"
#include "core/compute/Parallel.h"

#include <numeric>
#include <random>

namespace voxloom::classify {
namespace {

using Counts = std::array<double, mostClasses>;

/// The greater, the purer; Gini's impurity is one less this over the count.
double purityOf(std::span<const double> counts) {
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    return total > 0 ? std::inner_product(counts.begin(), counts.end(), counts.begin(), 0.0) / total : 0;
}

class TreeBuilder {
public:
    TreeBuilder(std::span<const float> features, std::span<const std::uint8_t> classes, std::size_t seed)
        : features_(features), classes_(classes), classCount_(std::ranges::max(classes) + 1U),
          order_(features.size() / classes.size()), random_(seed) {
        std::iota(order_.begin(), order_.end(), 0);
    }

    std::vector<Node> build() {
        std::vector<std::uint32_t> samples(classes_.size());
        std::ranges::generate(samples, [&] { return random_() % classes_.size(); });
        std::vector<Node> nodes;
        for (std::vector<std::span<std::uint32_t>> parts{samples}; nodes.size() < parts.size();) {
            const auto part = parts[nodes.size()];
            Node& node = nodes.emplace_back(bestSplitOf(part));
            if (node.feature >= 0) {
                const auto higher = std::ranges::partition(
                    part, [&](std::uint32_t sample) { return valuesOf(node.feature)[sample] <= node.threshold; });
                node.next = static_cast<std::uint16_t>(parts.size());
                parts.insert(parts.end(), {part.first(part.size() - higher.size()), higher});
            }
        }
        return nodes;
    }

private:
    [[nodiscard]] std::span<const float> valuesOf(std::size_t feature) const {
        return features_.subspan(feature * classes_.size(), classes_.size());
    }

    /// Of some features that are drawn at random, each tried at even steps between its extremes; or a leaf.
    Node bestSplitOf(std::span<const std::uint32_t> samples) {
        Counts all{};
        for (const auto sample : samples) {
            ++all.at(classes_[sample]);
        }
        Node best{.next = static_cast<std::uint16_t>(std::ranges::max_element(all) - all.begin())};
        double purest = 0;
        const auto wanted = static_cast<std::size_t>(std::ceil(std::sqrt(order_.size())));
        const bool isPure = all.at(best.next) == static_cast<double>(samples.size());
        for (std::size_t tried = 0; !isPure && tried < order_.size() && (tried < wanted || best.feature < 0); ++tried) {
            std::swap(order_[tried], order_[tried + random_() % (order_.size() - tried)]);
            if (const auto [threshold, purity] = bestCutOf(valuesOf(order_[tried]), samples, all); purity > purest) {
                purest = purity;
                best = {threshold, order_[tried]};
            }
        }
        return best;
    }

    std::pair<float, double> bestCutOf(std::span<const float> values, std::span<const std::uint32_t> samples,
                                       Counts above) {
        constexpr std::size_t cuts = 7;
        const auto [lowest, highest] =
            std::ranges::minmax(samples, {}, [&](std::uint32_t sample) { return values[sample]; });
        const float phase = static_cast<float>(random_() % 1024) / 1024;
        std::array<float, cuts> thresholds{};
        for (std::size_t cut = 0; cut < cuts; ++cut) {
            thresholds.at(cut) = std::lerp(values[lowest], values[highest], (static_cast<float>(cut) + phase) / cuts);
        }
        std::array<Counts, cuts + 1> between{};
        for (const auto sample : samples) {
            ++between.at(std::ranges::count_if(thresholds, [&](float threshold) { return values[sample] > threshold; }))
                  .at(classes_[sample]);
        }
        Counts below{};
        std::pair<float, double> best{0, 0};
        for (std::size_t cut = 0; cut < cuts && thresholds.at(cut) < values[highest]; ++cut) {
            std::ranges::transform(below, between.at(cut), below.begin(), std::plus());
            std::ranges::transform(above, between.at(cut), above.begin(), std::minus());
            if (const double purity =
                    purityOf(std::span(below).first(classCount_)) + purityOf(std::span(above).first(classCount_));
                purity > best.second) {
                best = {thresholds.at(cut), purity};
            }
        }
        return best;
    }

    std::span<const float> features_;
    std::span<const std::uint8_t> classes_;
    std::size_t classCount_;
    std::vector<std::int16_t> order_;
    std::mt19937 random_;
};

} // namespace

std::vector<std::vector<Node>> trainTrees(std::span<const float> features, std::span<const std::uint8_t> classes) {
    std::vector<std::vector<Node>> trees(32);
    parallelFor(trees.size(), [&](std::size_t begin, std::size_t end) {
        for (std::size_t tree = begin; tree < end; ++tree) {
            trees[tree] = TreeBuilder(features, classes, tree).build();
        }
    });
    return trees;
}

} // namespace voxloom::classify
