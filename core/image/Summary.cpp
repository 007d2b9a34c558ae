#include "core/image/Summary.h"
#include "core/compute/Parallel.h"

#include <numeric>

namespace voxloom {

std::vector<double> Summary::histogram(Range range, int bins) const {
    std::vector<double> shares(bins);
    for (const float value : quantiles) {
        if (const double place = (value - range.low) / (range.high - range.low); place >= 0 && place <= 1) {
            shares[std::min(static_cast<int>(place * bins), bins - 1)] += 1 / static_cast<double>(quantiles.size());
        }
    }
    return shares;
}

Summary summaryOf(const Volume& volume) {
    constexpr std::size_t mostSampled = 1'000'000;
    constexpr std::size_t mostQuantiles = 50'000;
    const std::size_t count = volume.grid.voxelCount();
    // A stride that shares no factor with the rows' length meets every column.
    std::size_t stride = (count - 1) / mostSampled + 1;
    while (std::gcd(stride, static_cast<std::size_t>(volume.grid.shape.x)) > 1) {
        ++stride;
    }
    std::vector<float> sample((count - 1) / stride + 1);
    const auto take = [&](std::size_t begin, std::size_t end) {
        for (std::size_t item = begin; item < end; ++item) {
            sample[item] = static_cast<float>(volume.at(item * stride));
        }
    };
    parallelFor(sample.size(), take, fewItems);
    std::erase_if(sample, [](float value) { return !std::isfinite(value); });
    sortInParallel(sample);
    Summary summary;
    if (sample.empty()) {
        return summary;
    }
    const double low = quantileOfNonZero(sample, 0.002);
    const double high = quantileOfNonZero(sample, 0.998);
    // Zero belongs in the range if it is the background.
    summary.display = {std::ranges::count(sample, 0.0F) > 0 ? std::min(low, 0.0) : low, high};
    if (summary.display.high <= summary.display.low) {
        summary.display = {high - std::max(std::abs(high), 1.0), high + (high == 0 ? 1 : 0)};
    }

    summary.whole = {std::min<double>(sample.front(), summary.display.low),
                     std::max<double>(sample.back(), summary.display.high)};
    for (std::size_t rank = 0; rank < sample.size(); rank += (sample.size() - 1) / mostQuantiles + 1) {
        summary.quantiles.push_back(sample[rank]);
    }
    // The middle of an empty stretch between the classes is the level that parts them best.
    constexpr int bins = 256;
    const auto shares = summary.histogram(summary.display, bins);
    const auto last = shares.begin() + static_cast<int>(otsuBinOf(shares));
    const auto next = std::find_if(last + 1, shares.end(), [](double share) { return share > 0; });
    summary.divide = std::lerp(summary.display.low, summary.display.high,
                               static_cast<double>((last - shares.begin()) + (next - shares.begin()) + 1) / (2 * bins));
    return summary;
}

std::size_t otsuBinOf(std::span<const double> counts) {
    double total = 0;
    double moment = 0;
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
        total += counts[bin];
        moment += counts[bin] * static_cast<double>(bin);
    }
    std::size_t best = 0;
    double greatest = 0;
    double below = 0;
    double momentBelow = 0;
    for (std::size_t bin = 0; bin + 1 < counts.size(); ++bin) {
        below += counts[bin];
        momentBelow += counts[bin] * static_cast<double>(bin);
        const double above = total - below;
        if (below > 0 && above > 0) {
            const double variance = below * above * std::pow(momentBelow / below - (moment - momentBelow) / above, 2);
            best = variance > greatest ? bin : best;
            greatest = std::max(greatest, variance);
        }
    }
    return best;
}

} // namespace voxloom
