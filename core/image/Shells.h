#pragma once

#include "core/io/text/Gradients.h"

namespace voxloom {

struct Shell {
    /// The mean over its volumes, in s/mm².
    double b = 0;
    std::vector<int> volumes;
};

struct Shells {
    std::vector<int> unweighted;
    /// By rising b.
    std::vector<Shell> weighted;
    /// Weighted volumes with no direction, such as a scanner's trace image.
    std::vector<int> ignored;
    /// The b of the unweighted volumes, if it is over 50.
    double unweightedUpTo = 0;

    /// The unweighted volumes and those of every shell.
    [[nodiscard]] std::vector<int> allVolumes() const;
    /// The highest shell that has a fair share of the directions.
    [[nodiscard]] const Shell& forOdfs() const;
    /// Only the shells near these b-values, or all if there are none. Throws InputError for one that is not there.
    [[nodiscard]] Shells chosen(const std::vector<double>& values, const Path& scan) const;
    /// Only the shells up to about this b-value; failing those, the lowest that have twelve directions between them.
    [[nodiscard]] Shells upTo(double b) const;
    /// The volumes of each shell, after the unweighted ones if there are any.
    [[nodiscard]] std::vector<Shell> all() const;
    /// As in "b=0 (5), b=1500 (60)".
    [[nodiscard]] std::string text() const;
};

[[nodiscard]] Shells findShells(const Gradients& gradients);
[[nodiscard]] std::vector<glm::dvec3> directionsOf(const Shell& shell, const Gradients& gradients);

} // namespace voxloom
