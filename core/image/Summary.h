#pragma once

#include "core/base/Parameters.h"
#include "core/data/Volume.h"

namespace voxloom {

/// The finite values of a volume's first frame, for choosing how to show it. From an even sample, if it is large.
struct Summary {
    Range whole{0, 1};
    /// All but the most extreme.
    Range display{0, 1};
    /// By Otsu's method, within the display range.
    double divide = 0.5;
    /// Evenly spaced ranks of the values, from the least to the greatest.
    std::vector<float> quantiles;

    /// The share of the values in each of so many equal parts of a range.
    [[nodiscard]] std::vector<double> histogram(Range range, int bins) const;
};

[[nodiscard]] Summary summaryOf(const Volume& volume);

/// The last bin of the lower class (Otsu, IEEE Trans. SMC 1979).
[[nodiscard]] std::size_t otsuBinOf(std::span<const double> counts);

} // namespace voxloom
