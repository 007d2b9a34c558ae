#include "core/reconstruct/scan/Dropping.h"

#include "core/base/Text.h"
#include "core/reconstruct/scan/axis/Profiles.h"

#include <numeric>

namespace voxloom::reconstruct {
namespace {

std::vector<int> numbersToDrop(const Path& path, const std::string& text, int count) {
    std::vector<int> numbers;
    for (const auto& piece : split(text, ", ")) {
        const double alone = parseNumber(piece).value_or(-1);
        const auto [first, end] = rangeIn(piece).value_or(Range{alone, alone + 1});
        if (first < 0 || end <= first || end > count || first != std::floor(first) || end != std::floor(end)) {
            throw InputError(path, "has " + countText(count, "projection") +
                                       ", counted from 0, so --drop cannot have '" + piece + "'.");
        }
        for (auto number = static_cast<int>(first); number < static_cast<int>(end); ++number) {
            numbers.push_back(number);
        }
    }
    return numbers;
}

/// A sample has much the same mass from all sides, or one that changes slowly.
std::vector<int> outliersOf(const Slab& sample, std::span<const double> angles) {
    constexpr int reach = 7;
    const auto profiles = profile::profilesOf(sample, {});
    const auto count = static_cast<int>(angles.size());
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int view) { return angles[view]; });
    std::vector<float> means(count);
    std::vector<float> sizes(count);
    for (int rank = 0; rank < count; ++rank) {
        means[rank] = static_cast<float>(profiles[order[rank]].mean());
        sizes[rank] = static_cast<float>(profiles[order[rank]].abs().mean());
    }
    std::vector<float> deviations(count > 4 * reach ? count : 0);
    for (int rank = 0; rank < std::ssize(deviations); ++rank) {
        const auto first = means.begin() + std::clamp(rank - reach, 0, count - 2 * reach - 1);
        deviations[rank] = std::abs(means[rank] - quantileOf(std::vector(first, first + 2 * reach + 1), 0.5));
    }
    std::vector<int> outliers;
    const float most = std::max(20 * quantileOf(deviations, 0.75), 0.6F * quantileOf(sizes, 0.5));
    for (int rank = 0; rank < std::ssize(deviations); ++rank) {
        outliers.insert(outliers.end(), deviations[rank] > most && most > 0 ? 1 : 0, order[rank]);
    }
    std::ranges::sort(outliers);
    return outliers;
}

} // namespace

std::vector<FrameKind> framesToKeep(const Path& path, const Slab& sample, std::span<const double> angles,
                                    const Parameters& recipe, std::vector<Note>& notes) {
    const auto text = recipe.text("drop");
    const auto dropped =
        text.empty() ? outliersOf(sample, angles) : numbersToDrop(path, text != "none" ? text : "", sample.shape.z);
    std::vector<FrameKind> kinds(sample.shape.z);
    for (const int number : dropped) {
        kinds[number] = FrameKind::Dark;
    }
    if (text.empty() && !dropped.empty()) {
        notes.push_back({countText(dropped.size(), "projection") +
                         " with far more or less light than those around, from number " +
                         std::to_string(dropped.front()) + " on, " + (dropped.size() > 1 ? "are" : "is") +
                         " left out. --drop none keeps all."});
    }
    return kinds;
}

} // namespace voxloom::reconstruct
