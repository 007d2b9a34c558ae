#include "core/image/Shells.h"

#include "core/base/Text.h"

#include <algorithm>
#include <ranges>

namespace voxloom {
namespace {

/// Scanners vary b within a shell by a few per cent.
bool isSameShell(double first, double second) {
    return std::abs(first - second) <= std::max(80.0, 0.03 * first);
}

} // namespace

std::vector<int> Shells::allVolumes() const {
    auto volumes = unweighted;
    for (const auto& shell : weighted) {
        volumes.insert(volumes.end(), shell.volumes.begin(), shell.volumes.end());
    }
    return volumes;
}

const Shell& Shells::forOdfs() const {
    const auto most =
        std::ranges::max(weighted, {}, [](const Shell& shell) { return shell.volumes.size(); }).volumes.size();
    return *std::find_if(weighted.rbegin(), weighted.rend(),
                         [&](const Shell& shell) { return 3 * shell.volumes.size() >= most; });
}

Shells Shells::chosen(const std::vector<double>& values, const Path& scan) const {
    for (const double value : values) {
        if (value > 50 && (unweightedUpTo == 0 || !isSameShell(unweightedUpTo, value)) &&
            std::ranges::none_of(weighted, [&](const Shell& shell) { return isSameShell(shell.b, value); })) {
            throw InputError(scan, "has no shell at b=" + numberText(value) + ". Give --shells from: " + text() + ".");
        }
    }
    auto result = *this;
    std::erase_if(result.weighted, [&](const Shell& shell) {
        return !values.empty() &&
               std::ranges::none_of(values, [&](double value) { return isSameShell(shell.b, value); });
    });
    return result;
}

Shells Shells::upTo(double b) const {
    Shells result = *this;
    result.weighted.clear();
    std::size_t directions = 0;
    for (const auto& shell : weighted) {
        if (shell.b <= b || isSameShell(b, shell.b) || directions < 12 || result.all().size() < 2) {
            result.weighted.push_back(shell);
            directions += shell.volumes.size();
        }
    }
    return result;
}

std::vector<Shell> Shells::all() const {
    auto shells = weighted;
    if (!unweighted.empty()) {
        shells.insert(shells.begin(), {0, unweighted});
    }
    return shells;
}

std::string Shells::text() const {
    std::vector<std::string> pieces{"b=0" +
                                    (unweightedUpTo > 0 ? " to " + numberText(std::round(unweightedUpTo)) : "") + " (" +
                                    std::to_string(unweighted.size()) + ")"};
    for (const auto& shell : weighted) {
        pieces.push_back("b=" + numberText(std::round(shell.b)) + " (" + std::to_string(shell.volumes.size()) + ")");
    }
    return join(pieces, ", ");
}

namespace {

/// Imaging gradients and crushers can give the reference volumes a b of well over 50. A true low shell has directions
/// of its own, and a reference beside it.
bool isReference(const Shells& shells, const Gradients& gradients) {
    const Shell& lowest = shells.weighted.front();
    const glm::dvec3 first = gradients[lowest.volumes.front()].direction;
    const bool hasOneDirection = std::ranges::all_of(
        lowest.volumes, [&](int volume) { return std::abs(glm::dot(gradients[volume].direction, first)) > 0.99; });
    return 8 * lowest.b <= shells.weighted.back().b && lowest.b <= 200 &&
           (shells.unweighted.empty() || hasOneDirection || lowest.b <= 80);
}

} // namespace

Shells findShells(const Gradients& gradients) {
    Shells shells;
    std::vector<int> weighted;
    for (int volume = 0; volume < std::ssize(gradients); ++volume) {
        const auto& gradient = gradients[volume];
        (gradient.isWeighted() ? weighted : (gradient.b > 50 ? shells.ignored : shells.unweighted)).push_back(volume);
    }
    // Some tables mark the unweighted volumes by a zero vector alone.
    if (shells.unweighted.empty()) {
        std::swap(shells.unweighted, shells.ignored);
    }
    std::ranges::stable_sort(weighted, {}, [&](int volume) { return gradients[volume].b; });
    for (const int volume : weighted) {
        if (shells.weighted.empty() ||
            !isSameShell(gradients[shells.weighted.back().volumes.back()].b, gradients[volume].b)) {
            shells.weighted.emplace_back();
        }
        shells.weighted.back().volumes.push_back(volume);
        shells.weighted.back().b += gradients[volume].b;
    }
    for (auto& shell : shells.weighted) {
        shell.b /= static_cast<double>(shell.volumes.size());
        std::ranges::sort(shell.volumes);
    }
    if (!shells.weighted.empty() && isReference(shells, gradients)) {
        std::ranges::copy(shells.weighted.front().volumes, std::back_inserter(shells.unweighted));
        std::ranges::sort(shells.unweighted);
        shells.unweightedUpTo = shells.weighted.front().b;
        shells.weighted.erase(shells.weighted.begin());
    }
    return shells;
}

std::vector<glm::dvec3> directionsOf(const Shell& shell, const Gradients& gradients) {
    std::vector<glm::dvec3> directions;
    directions.reserve(shell.volumes.size());
    for (const int volume : shell.volumes) {
        directions.push_back(gradients[volume].direction);
    }
    return directions;
}

} // namespace voxloom
