// A search from several starts on coarse images, of which the best few go on to finer ones.

#include "core/register/Registration.h"

#include "core/base/Error.h"
#include "core/register/Similarity.h"

#include <glm/ext/matrix_transform.hpp>

#include <algorithm>

namespace voxloom::registration {
namespace {

/// Where an image's signal is.
struct Mass {
    glm::dvec3 centre{0};
    double radius = 0;
};

Mass massOf(const Volume& binned) {
    glm::dvec4 sum(0);
    double squares = 0;
    for (std::size_t voxel = 0; voxel < binned.grid.voxelCount(); ++voxel) {
        const glm::dvec3 place = binned.grid.toWorld(binned.grid.voxelAt(voxel));
        sum += binned.at(voxel) * glm::dvec4(place, 1);
        squares += binned.at(voxel) * glm::dot(place, place);
    }
    if (sum.w == 0) {
        throw InputError("One of the images has the same value everywhere, and so cannot be registered.");
    }
    const glm::dvec3 centre = sum / sum.w;
    return {centre,
            std::sqrt(std::max(squares / sum.w - glm::dot(centre, centre), 0.0)) + binned.grid.smallestSpacing()};
}

/// Three shifts, three turns, three stretches and three shears about the fixed image's mass, each by how far it moves a
/// point at the mass's radius.
using Move = std::array<double, 12>;
constexpr int rigidFreedoms = 6;

glm::dmat4 matrixOf(const Move& move, const Mass& mass) {
    const glm::dvec3 turn = glm::dvec3(move[3], move[4], move[5]) / mass.radius;
    const glm::dmat3 strain(move[6], move[9], move[10], move[9], move[7], move[11], move[10], move[11], move[8]);
    glm::dmat4 matrix = glm::translate(glm::dmat4(1), mass.centre + glm::dvec3(move[0], move[1], move[2]));
    matrix = turn != glm::dvec3(0) ? glm::rotate(matrix, glm::length(turn), turn) : matrix;
    return glm::translate(matrix * glm::dmat4(glm::dmat3(1) + strain / mass.radius), -mass.centre);
}

struct Candidate {
    /// From the fixed world to the moving one.
    glm::dmat4 transform{1};
    double similarity = 0;
};

/// Tries a step each way in each freedom, and then several multiples of the move to the top of each one's parabola. The
/// step is halved once the best of those is short.
Candidate climbed(Candidate best, Similarity& similarity, const Mass& mass, int freedoms, double step,
                  double leastStep) {
    best.similarity = similarity.of({&best.transform, 1}).front();
    for (int round = 0; round < 200 && step >= leastStep; ++round) {
        const Candidate from = best;
        double reach = 0;
        const auto tryMoves = [&](std::span<const Move> moves) {
            std::vector<glm::dmat4> transforms(moves.size());
            std::ranges::transform(moves, transforms.begin(),
                                   [&](const Move& move) { return from.transform * matrixOf(move, mass); });
            const auto values = similarity.of(transforms);
            if (const auto top = std::ranges::max_element(values) - values.begin(); values[top] > best.similarity) {
                best = {transforms[top], values[top]};
                reach = std::max(std::ranges::max(moves[top]), -std::ranges::min(moves[top]));
            }
            return values;
        };
        std::vector<Move> probes(2 * static_cast<std::size_t>(freedoms));
        for (std::size_t probe = 0; probe < probes.size(); ++probe) {
            probes[probe].at(probe / 2) = probe % 2 == 0 ? step : -step;
        }
        const auto values = tryMoves(probes);
        std::array<Move, 4> leaps{};
        for (std::size_t freedom = 0; 2 * freedom < probes.size(); ++freedom) {
            const double slope = (values[2 * freedom] - values[2 * freedom + 1]) / 2;
            const double bend = 2 * from.similarity - values[2 * freedom] - values[2 * freedom + 1];
            for (std::size_t leap = 0; leap < leaps.size(); ++leap) {
                leaps.at(leap).at(freedom) =
                    std::ldexp(step * slope / std::max({bend, std::abs(slope), 1e-30}), static_cast<int>(leap) - 1);
            }
        }
        tryMoves(leaps);
        step /= reach < step / 3 ? 2 : 1;
    }
    return best;
}

/// As the files place them, and with their masses together; each also turned, and shifted, as a neck or a face that
/// only one image has moves its mass.
std::vector<Candidate> startsFor(const Mass& moving, const Mass& fixed) {
    std::vector<Candidate> starts;
    for (const glm::dvec3 shift : {glm::dvec3(0), moving.centre - fixed.centre}) {
        for (int start = 0; start <= 2 * rigidFreedoms; ++start) {
            Move move{};
            move.at(start / 2) = start < 2 * rigidFreedoms ? (start % 2 == 0 ? 0.45 : -0.45) * fixed.radius : 0;
            starts.push_back({glm::translate(glm::dmat4(1), shift) * matrixOf(move, fixed)});
        }
    }
    return starts;
}

double voxelSizeOf(const Grid& grid) {
    return std::cbrt(grid.spacing().x * grid.spacing().y * grid.spacing().z);
}

} // namespace

Registration registerImages(const Backend& backend, const Volume& moving, const Volume& fixed, bool isAffine,
                            const Progress& progress) {
    // Unrelated images with a bright middle and dark corners come to about 1.02.
    constexpr double leastSimilarity = 1.035;
    const double side = voxelSizeOf(fixed.grid) * std::cbrt(static_cast<double>(fixed.grid.voxelCount()));
    const double finest = std::max({voxelSizeOf(moving.grid), voxelSizeOf(fixed.grid), side / 200});
    const int levels = std::max(static_cast<int>(std::log2(side / finest / 18)), 1) + 1;
    std::vector<Candidate> candidates;
    Mass mass;
    for (int level = levels - 1; level >= 0; --level) {
        const double size = std::ldexp(finest, level);
        const Volume own = binnedAt(moving, size);
        const Volume target = binnedAt(fixed, size);
        const bool isFirst = candidates.empty();
        if (isFirst) {
            mass = massOf(target);
            candidates = startsFor(massOf(own), mass);
        }
        Similarity similarity(backend, own, target, isFirst ? 1 << 13 : (level > 0 ? 1 << 15 : 1 << 17));
        for (std::size_t number = 0; number < candidates.size(); ++number) {
            progress("Registering",
                     (levels - 1 - level + static_cast<double>(number) / static_cast<double>(candidates.size())) /
                         levels);
            Candidate& candidate = candidates[number];
            candidate =
                climbed(candidate, similarity, mass, isAffine && !isFirst ? std::tuple_size_v<Move> : rigidFreedoms,
                        isFirst ? size : size / 2, level > 0 ? size / 4 : size / 16);
        }
        std::ranges::stable_sort(candidates, std::greater(), &Candidate::similarity);
        candidates.resize(isFirst && level > 1 ? 3 : 1);
    }
    if (candidates.front().similarity < leastSimilarity) {
        throw InputError(
            "No transform makes the two images alike. Are they of the same object, with the right voxel sizes?");
    }
    return {glm::inverse(candidates.front().transform), candidates.front().similarity};
}

} // namespace voxloom::registration
