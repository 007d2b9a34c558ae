#include "core/trace/Tracing.h"

#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/trace/Swarm.h"
#include "core/trace/Tidying.h"

#include <set>

namespace voxloom::trace {
namespace {

/// A length parameter in the tracer's space.
float lengthOf(const Parameters& parameters, std::string_view name, const Grid& grid, float otherwise) {
    return parameters.isSet(name) ? static_cast<float>(parameters.number(name) / grid.smallestSpacing()) : otherwise;
}

Field fieldOf(const ImageView& image, const Grid& grid, const Survey& survey, const Parameters& parameters, bool dark) {
    const auto cost = parameters.choice<Cost>("cost");
    const float least = lengthOf(parameters, "min-radius", grid, 0.8F);
    const float greatest = lengthOf(parameters, "max-radius", grid, std::max(16.0F, 2 * least));
    if (greatest < least && parameters.isSet("min-radius")) {
        throw InputError("--max-radius must be no less than --min-radius.");
    }
    if (greatest > 200) {
        throw InputError("Tubes can have a radius of at most 200 voxels, which is " +
                         numberText(200 * grid.smallestSpacing(), 4) + " " + grid.unit +
                         ". Lower --max-radius and --min-radius.");
    }
    return {.image = image,
            .sides = grid.spacing() / grid.smallestSpacing(),
            .background = survey.background(),
            .gain = (dark ? -1.0F : 1.0F) / survey.contrast(dark),
            .noise = std::max(survey.noise() / survey.contrast(dark), parameters.real("noise-floor") / 100),
            .cost = cost,
            .threshold =
                parameters.isSet("max-cost") ? parameters.real("max-cost") : (cost == Cost::Difference ? 0.22F : 0.45F),
            .turn = parameters.real("max-angle") * pi / 180,
            .leastRadius = std::max(std::min(least, greatest), 0.5F),
            .greatestRadius = std::max(greatest, 0.5F)};
}

/// In waves, each of the strongest peak that is still untraced in every block, so that few seeds share a tube.
void traceEverywhere(Swarm& swarm, const Field& field, std::vector<glm::ivec3> peaks, const Progress& progress) {
    constexpr float blockSide = 48;
    const auto all = static_cast<double>(peaks.size());
    Territory refused(field);
    while (!peaks.empty()) {
        std::set<std::array<int, 3>> taken;
        std::vector<glm::vec3> places;
        std::erase_if(peaks, [&](glm::ivec3 voxel) {
            const glm::vec3 place = glm::vec3(voxel) * field.sides;
            if (swarm.territory().ownerOf(place, 99) >= 0 || refused.ownerOf(place, 99) >= 0) {
                return true;
            }
            const glm::ivec3 block = place / blockSide;
            const bool isChosen = taken.insert({block.x, block.y, block.z}).second;
            if (isChosen) {
                places.push_back(place);
            }
            return isChosen;
        });
        const auto found = swarm.snap(places);
        for (std::size_t place = 0; place < places.size(); ++place) {
            // A seed has nothing to vouch for it, and so must do better than a step.
            if (found[place].cost <= 0.7F * field.threshold &&
                withinVoxels(found[place].pose.position / field.sides, field.image.shape)) {
                swarm.seed(found[place]);
            } else {
                refused.add({.position = places[place]}, 0);
            }
        }
        swarm.run([&] { progress("Tracing", 1 - static_cast<double>(peaks.size()) / all); });
    }
}

std::vector<glm::vec3> placesOf(std::span<const glm::dvec3> seeds, const Grid& grid) {
    std::vector<glm::vec3> places;
    for (const auto seed : seeds) {
        const glm::dvec3 voxel = grid.worldToVoxel() * glm::dvec4(seed, 1);
        if (!withinVoxels(voxel, grid.shape)) {
            const auto [low, high] = grid.bounds();
            const auto listed = [](glm::dvec3 point) {
                return join({numberText(point.x, 5), numberText(point.y, 5), numberText(point.z, 5)}, ",");
            };
            throw InputError("The seed " + listed(seed) + " lies outside the volume, which runs from " + listed(low) +
                             " to " + listed(high) + " " + grid.unit + ". Seeds are world coordinates, in RAS.");
        }
        places.emplace_back(voxel * grid.spacing() / grid.smallestSpacing());
    }
    return places;
}

} // namespace

Tracing traceNetwork(Kernels& kernels, const ImageView& image, const Grid& grid, const Survey& survey,
                     const Parameters& parameters, std::span<const glm::dvec3> seeds, const Progress& progress) {
    const auto places = placesOf(seeds, grid);
    Tracing result{.dark = parameters.text("polarity") == "auto" ? survey.looksDark()
                                                                 : parameters.text("polarity") == "dark"};
    const Field field = fieldOf(image, grid, survey, parameters, result.dark);
    Swarm swarm(kernels, field, lengthOf(parameters, "gap", grid, 6));
    if (seeds.empty()) {
        traceEverywhere(swarm, field, survey.peaks(result.dark, 3 * field.noise * survey.contrast(result.dark)),
                        progress);
    }
    const auto found = swarm.snap(places);
    for (std::size_t seed = 0; seed < found.size(); ++seed) {
        // The user vouches for a seed, which may well lie at a tube's end or in a junction.
        if (found[seed].cost <= 0.5F * (1 + field.threshold)) {
            swarm.territory().network.roots.push_back(swarm.seed(found[seed]));
        } else {
            result.notes.push_back({"There is no " + std::string(result.dark ? "dark" : "bright") +
                                        " tube at the seed " +
                                        numbersText({seeds[seed].x, seeds[seed].y, seeds[seed].z}) + ".",
                                    true});
        }
    }
    swarm.run([&] { progress("Tracing", 0); });
    result.steps = swarm.stepsTaken();

    Network& network = result.network = std::move(swarm.territory().network);
    if (parameters.text("topology") == "tree") {
        network.cutLoops();
    }
    // What is too short to be real is so in voxels, as they limit what can be seen.
    for (auto& node : network.nodes) {
        node.position /= glm::dvec3(field.sides);
    }
    pruneSpurs(network, lengthOf(parameters, "min-branch", grid, 4));
    dropShortPieces(network, lengthOf(parameters, "min-piece", grid, 30));
    trimTips(network);
    smooth(network);
    for (auto& node : network.nodes) {
        node.position = grid.toWorld(node.position);
        node.radius *= grid.smallestSpacing();
    }
    if (network.nodes.empty()) {
        result.notes.push_back(
            {"No tube was found. Try the other --polarity, a higher --max-cost or a lower --noise-floor."});
    }
    return result;
}

} // namespace voxloom::trace
