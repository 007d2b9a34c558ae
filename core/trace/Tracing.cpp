#include "core/trace/Tracing.h"

#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/trace/Tables.h"
#include "core/trace/Tidying.h"

#include <glm/ext/matrix_transform.hpp>

#include <utility>

namespace voxloom::trace {
namespace {

constexpr double thickRadius = 4;

/// A length parameter in the tracer's space.
float lengthOf(const Parameters& parameters, std::string_view name, const Grid& grid) {
    return static_cast<float>(parameters.isSet(name) ? parameters.number(name) / grid.smallestSpacing()
                                                     : std::ranges::find_if(usualLengths, [&](const auto& usual) {
                                                           return usual.first == name;
                                                       })->second);
}

std::vector<glm::vec3> placesOf(const Numbers& seeds, const Grid& grid) {
    std::vector<glm::vec3> places;
    for (std::size_t first = 0; first < seeds.size(); first += 3) {
        const glm::dvec3 seed(seeds[first], seeds[first + 1], seeds[first + 2]);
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

Field fieldOf(const Grid& grid, const ImageStatistics& statistics, const Parameters& parameters) {
    const bool dark =
        parameters.text("polarity") == "auto" ? statistics.looksDark() : parameters.text("polarity") == "dark";
    const auto cost = parameters.choice<Cost>("cost");
    const float least = lengthOf(parameters, "min-radius", grid);
    const float greatest =
        std::max(lengthOf(parameters, "max-radius", grid), parameters.isSet("max-radius") ? 0 : 2 * least);
    if (greatest < least && parameters.isSet("min-radius")) {
        throw InputError("--max-radius must be no less than --min-radius.");
    }
    if (greatest > 200) {
        throw InputError("Tubes can have a radius of at most 200 voxels, which is " +
                         numberText(200 * grid.smallestSpacing(), 4) + " " + grid.unit +
                         ". Lower --max-radius and --min-radius.");
    }
    return {.image = imageViewOf(grid),
            .sides = grid.spacing() / grid.smallestSpacing(),
            .background = statistics.background(),
            .gain = (dark ? -1.0F : 1.0F) / statistics.contrast(dark),
            .noise = std::max(statistics.noise() / statistics.contrast(dark), parameters.real("noise-floor") / 100),
            .cost = cost,
            .threshold =
                parameters.isSet("max-cost") ? parameters.real("max-cost") : (cost == Cost::Difference ? 0.22F : 0.45F),
            .turn = parameters.real("max-angle") * pi / 180,
            .leastRadius = std::max(std::min(least, greatest), 0.5F),
            .greatestRadius = std::max(greatest, 0.5F)};
}

glm::dmat4 tracerToWorld(const Grid& grid) {
    return glm::scale(grid.voxelToWorld, grid.smallestSpacing() / grid.spacing());
}

Search::Search(Backend backend, Grid grid, const ImageStatistics& statistics, Parameters parameters)
    : backend_(std::move(backend)), grid_(std::move(grid)), parameters_(std::move(parameters)),
      field_(fieldOf(grid_, statistics, parameters_)), tracers_(field_, lengthOf(parameters_, "gap", grid_)),
      seeds_(placesOf(parameters_.numbers("seed-list"), grid_)), result_{.dark = field_.gain < 0} {
    if (parameters_.flag("whole-volume")) {
        peaks_ = statistics.peaks(result_.dark, 3 * field_.noise * statistics.contrast(result_.dark));
        peaksAtStart_ = peaks_.size();
    }
    plan();
}

std::size_t Search::advance(const ImageView& image, std::span<Step> room) {
    const std::size_t count = launch(image, room);
    admit();
    return count;
}

std::size_t Search::launch(const ImageView& image, std::span<Step> room) {
    const auto left = std::span(jobs_).subspan(steps_.size() / stepsEach_);
    const auto jobs = left.first(std::min(left.size(), room.size() / stepsEach_));
    const std::size_t count = jobs.size() * stepsEach_;
    if (count > 0) {
        const Stopwatch stopwatch;
        field_.image = image;
        backend_.trace->run(field_, jobs, stepsEach_, room.data());
        steps_.resize(steps_.size() + count);
        backend_.device->download(std::span(steps_).last(count).data(), room.data(), count * sizeof(Step));
        result_.steppingSeconds += stepsEach_ > 1 ? stopwatch.seconds() : 0;
    }
    return count;
}

bool Search::admitRound() {
    if (then_ && steps_.size() == jobs_.size() * stepsEach_) {
        std::exchange(then_, nullptr)(steps_);
        if (auto jobs = tracers_.jobs(); !jobs.empty()) {
            send(std::move(jobs), TracerSet::stepsInRound, [this](std::span<const Step> steps) {
                result_.steps += steps.size();
                tracers_.endRound(steps);
            });
        }
    }
    return then_ != nullptr;
}

void Search::admit() {
    if (!admitRound() && !isDone_) {
        plan();
    }
}

double Search::fraction() const {
    return peaksAtStart_ > 0 ? 1 - static_cast<double>(peaks_.size()) / static_cast<double>(peaksAtStart_) : 0;
}

void Search::send(std::vector<TracerJob> jobs, int stepsEach, Then then) {
    jobs_ = std::move(jobs);
    stepsEach_ = stepsEach;
    steps_.clear();
    then_ = std::move(then);
}

void Search::plan() {
    if (!peaks_.empty()) {
        seedPeaks();
    } else if (!seeds_.empty()) {
        seedPoints();
    } else if (!std::exchange(isTidied_, true)) {
        tidy();
    } else {
        finish();
        isDone_ = true;
    }
}

/// The strongest peak that is still untraced in every block, so that few seeds share a tube.
void Search::seedPeaks() {
    // No block is shorter than a voxel, so that there are never more blocks than voxels.
    const glm::vec3 blockSides = glm::max(field_.sides, 48.0F);
    std::vector<glm::vec3> places;
    const auto placeOf = [&](glm::ivec3 voxel) { return glm::vec3(voxel) * field_.sides; };
    const Grid blocks{glm::ivec3(placeOf(grid_.shape) / blockSides) + 1};
    std::vector<bool> taken(blocks.voxelCount());
    tracers_.occupancy().eraseTaken(peaks_);
    refused_.eraseTaken(peaks_);
    std::erase_if(peaks_, [&](glm::ivec3 voxel) {
        const glm::vec3 place = placeOf(voxel);
        const std::size_t block = blocks.indexOf(glm::ivec3(place / blockSides));
        const bool isChosen = !taken[block];
        if (isChosen) {
            taken[block] = true;
            places.push_back(place);
        }
        return isChosen;
    });
    send(snapsAt(field_, places), 1, [this, places](std::span<const Step> steps) {
        const auto found = bestSnaps(field_, places, steps);
        for (std::size_t place = 0; place < places.size(); ++place) {
            // A seed has nothing to vouch for it, and so must do better than a step.
            if (found[place].cost <= 0.7F * field_.threshold &&
                withinVoxels(found[place].pose.position / field_.sides, grid_.shape)) {
                tracers_.seed(found[place]);
            } else {
                refused_.add({.position = places[place]}, 0);
            }
        }
    });
}

void Search::seedPoints() {
    send(snapsAt(field_, seeds_), 1, [this](std::span<const Step> steps) {
        const auto found = bestSnaps(field_, std::exchange(seeds_, {}), steps);
        const auto given = parameters_.numbers("seed-list");
        for (std::size_t seed = 0; seed < found.size(); ++seed) {
            // The user vouches for a seed, which may well lie at a tube's end or in a junction.
            if (found[seed].cost <= 0.5F * (1 + field_.threshold)) {
                tracers_.occupancy().network.roots.push_back(tracers_.seed(found[seed]));
                continue;
            }
            result_.missedSeeds.push_back(seed);
            result_.notes.push_back({"There is no " + std::string(result_.dark ? "dark" : "bright") +
                                         " tube at the seed " +
                                         numbersText({given[3 * seed], given[3 * seed + 1], given[3 * seed + 2]}) + ".",
                                     true});
        }
    });
}

void Search::tidy() {
    Network& network = result_.network = tracers_.network().alongTubes();
    if (parameters_.text("topology") == "tree") {
        network.cutLoops();
    }
    // What is too short to be real is so in voxels, as they limit what can be seen.
    network.transform(glm::scale(glm::dmat4(1), 1.0 / glm::dvec3(field_.sides)), 1);
    pruneSpurs(network, lengthOf(parameters_, "min-branch", grid_));
    dropShortPieces(network, lengthOf(parameters_, "min-piece", grid_));
    trimTips(network);
    smooth(network);
    network.transform(glm::scale(glm::dmat4(1), glm::dvec3(field_.sides)), 1);

    // A step's candidates lie far apart in a thick tube, and its direction is a guess ahead; both are now known better.
    std::vector<int> thick;
    std::vector<TracerJob> jobs;
    for (int number = 0; number < std::ssize(network.nodes); ++number) {
        const Node& node = network.nodes[number];
        if (node.radius > thickRadius && node.neighbours.size() == 2) {
            const glm::vec3 chord =
                network.nodes[node.neighbours[0]].position - network.nodes[node.neighbours[1]].position;
            thick.push_back(number);
            jobs.push_back({{node.position, glm::normalize(chord + 1e-6F), static_cast<float>(node.radius),
                             node.pose.value().smear},
                            TracerJob::Polish});
        }
    }
    send(std::move(jobs), 1, [&network, thick](std::span<const Step> steps) {
        for (std::size_t place = 0; place < thick.size(); ++place) {
            Node& node = network.nodes[thick[place]];
            node.pose = steps[place].pose;
            node.cost = steps[place].cost;
            node.position = node.pose->position;
            node.radius = node.pose->radius;
        }
    });
}

void Search::finish() {
    Network& network = result_.network;
    smooth(network, thickRadius);
    straightenJunctions(network, thickRadius);
    network.transform(tracerToWorld(grid_), grid_.smallestSpacing());
    if (network.nodes.empty() && (parameters_.flag("whole-volume") || parameters_.isSet("seed-list"))) {
        result_.notes.push_back(
            {"No tube was found. Try the other --polarity, a higher --max-cost or a lower --noise-floor."});
    }
}

} // namespace voxloom::trace
