#include "core/trace/Proofreading.h"

#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/trace/Tidying.h"

#include <glm/matrix.hpp>

namespace voxloom::trace {
namespace {

constexpr std::array<std::string_view, 5> verbs{"between", "join", "cut", "delete", "root"};

std::vector<Step> stepsOf(const Backend& backend, const Field& field, std::span<const Errand> errands) {
    DeviceArray<Step> steps(*backend.device);
    backend.trace->run(field, errands, 1, steps.resize(errands.size()));
    return steps.toHost();
}

/// The neighbour of a node whose link passes nearest to a point.
int neighbourToward(const Network& network, int node, glm::dvec3 point) {
    const glm::dvec3 place = network.nodes[node].position;
    return std::ranges::max(network.nodes[node].neighbours, {}, [&](int other) {
        return glm::dot(network.nodes[other].position - place, point - place) /
               std::max(network.distance(node, other), 1e-30);
    });
}

/// The node of the network that a point means. A long link gets a new one there.
int nodeFor(Network& network, glm::dvec3 point, double margin) {
    const auto spot = network.spotNear(point, margin);
    if (!spot) {
        return -1;
    }
    Node middle = network.nodes[spot->node];
    if (glm::distance(spot->position, middle.position) <= middle.radius + margin / 2) {
        return spot->node;
    }
    middle.radius =
        std::lerp(middle.radius, network.nodes[spot->other].radius,
                  glm::distance(spot->position, middle.position) / network.distance(spot->node, spot->other));
    middle.position = spot->position;
    middle.neighbours.clear();
    middle.stop = Stop::None;
    const int added = static_cast<int>(network.nodes.size());
    network.nodes.push_back(middle);
    network.unlink(spot->node, spot->other);
    network.link(spot->node, added);
    network.link(added, spot->other);
    return added;
}

void cutLink(Network& network, int first, int second) {
    network.unlink(first, second);
    network.nodes[first].stop = network.nodes[second].stop = Stop::Cut;
}

/// With all that hangs from it alone, on the side away from the root.
void deleteBranch(Network& network, int node, int toward) {
    const auto branches = branchesOf(network);
    const auto& path = branches.at(branchWith(branches, node, toward)).nodes;
    for (std::size_t place = 1; place < path.size(); ++place) {
        network.unlink(path[place - 1], path[place]);
    }
    network.nodes[path.front()].stop = Stop::Cut;
    for (const auto& piece : network.pieces()) {
        if (std::ranges::count(piece, path.back()) > 0 && std::ranges::count(piece, path.front()) == 0) {
            for (const int lost : piece) {
                network.nodes[lost].neighbours.clear();
            }
        }
    }
}

void setRoot(Network& network, int node) {
    for (const auto& piece : network.pieces()) {
        if (std::ranges::count(piece, node) > 0) {
            std::erase_if(network.roots, [&](int root) { return std::ranges::count(piece, root) > 0; });
        }
    }
    network.roots.insert(network.roots.begin(), node);
}

/// Adds the stretches of a way that lie in no tube yet, each linked to the tubes at its ends.
void addWay(Network& network, const std::vector<Node>& way, double voxel) {
    const Network earlier = network;
    int last = -1;
    bool wasInside = false;
    for (const Node& next : way) {
        const auto spot = earlier.spotNear(next.position, voxel);
        const int node = spot ? spot->node : static_cast<int>(network.nodes.size());
        if (!spot) {
            network.nodes.push_back(next);
        }
        // Two traced tubes that the way passes straight between are joined too.
        if (last >= 0 &&
            (!spot || !wasInside || !network.areNear(last, node, 3 * network.distance(last, node) + 12 * voxel))) {
            network.link(last, node);
        }
        last = node;
        wasInside = spot.has_value();
    }
}

bool apply(Network& network, const Edit& edit, double voxel, const WayFinder& findWay) {
    if (edit.kind == Edit::Between) {
        const auto way = findWay(edit.first, edit.second);
        addWay(network, way, voxel);
        return !way.empty();
    }
    const int node = nodeFor(network, edit.first, editMargin * voxel);
    const int other = edit.kind == Edit::Join ? nodeFor(network, edit.second, editMargin * voxel) : node;
    if (node < 0 || other < 0) {
        return false;
    }
    if (edit.kind == Edit::Join) {
        network.link(node, other);
    } else if (edit.kind == Edit::Root) {
        setRoot(network, node);
    } else if (network.nodes[node].neighbours.empty()) {
        network.nodes[node].type = 0;
    } else {
        (edit.kind == Edit::Cut ? cutLink : deleteBranch)(network, node, neighbourToward(network, node, edit.first));
    }
    return true;
}

} // namespace

std::vector<Edit> parseEdits(const std::string& text) {
    std::vector<Edit> edits;
    for (const auto& entry : split(text, ";")) {
        const auto gap = std::min(entry.find(' '), entry.size());
        const auto* verb = std::ranges::find(verbs, entry.substr(0, gap));
        Edit edit{static_cast<Edit::Kind>(verb - verbs.begin())};
        auto numbers = parseNumbers(entry.substr(gap)).value_or(Numbers{});
        if (verb == verbs.end() || numbers.size() != (edit.hasTwoPoints() ? 6 : 3)) {
            throw InputError("--edits has '" + entry +
                             "', but takes cut, delete or root with X,Y,Z, and join or between with X,Y,Z,X,Y,Z.");
        }
        numbers.resize(6);
        edits.push_back({edit.kind, {numbers[0], numbers[1], numbers[2]}, {numbers[3], numbers[4], numbers[5]}});
    }
    return edits;
}

std::string editsText(std::span<const Edit> edits) {
    std::vector<std::string> entries;
    for (const auto& edit : edits) {
        Numbers numbers{edit.first.x, edit.first.y, edit.first.z, edit.second.x, edit.second.y, edit.second.z};
        numbers.resize(edit.hasTwoPoints() ? 6 : 3);
        entries.push_back(std::string(verbs.at(edit.kind)) + ' ' + numbersText(numbers));
    }
    return join(entries, "; ");
}

std::vector<Node> traceBetween(const Backend& backend, const Field& field, const Grid& grid, glm::dvec3 from,
                               glm::dvec3 to) {
    const glm::dmat4 toTracer = glm::inverse(tracerToWorld(grid));
    const std::array<glm::vec3, 2> clicks{toTracer * glm::dvec4(from, 1), toTracer * glm::dvec4(to, 1)};
    if (!std::ranges::all_of(clicks, [&](glm::vec3 click) { return withinVoxels(click / field.sides, grid.shape); })) {
        return {};
    }
    const auto snapped = bestSnaps(field, clicks, stepsOf(backend, field, snapsAt(field, clicks)));
    std::array<Pose, 2> ends;
    for (std::size_t end = 0; end < 2; ++end) {
        const Pose& pose = snapped[end].pose;
        const bool fits =
            snapped[end].cost <= field.threshold && glm::distance(pose.position, clicks.at(end)) < 2 * pose.radius + 2;
        ends.at(end) =
            fits ? pose
                 : Pose{.position = clicks.at(end), .radius = std::min(1.5F * field.leastRadius, field.greatestRadius)};
    }
    const auto places = backend.trace->brightestWay(field, ends[0].position, ends[1].position);
    const auto last = std::ssize(places) - 1;
    std::vector<Errand> errands;
    for (std::ptrdiff_t place = 0; place <= last; ++place) {
        const float share = static_cast<float>(place) / std::max(static_cast<float>(last), 1.0F);
        const float radius = std::lerp(ends[0].radius, ends[1].radius, share);
        const auto reach = static_cast<std::ptrdiff_t>(radius) + 3;
        const glm::vec3 chord =
            places[std::min(place + reach, last)] - places[std::max<std::ptrdiff_t>(place - reach, 0)];
        if (place == 0 || place == last ||
            glm::distance(places[place], errands.back().pose.position) >= strideOf(radius)) {
            errands.push_back(
                {{places[place], glm::normalize(chord + 1e-6F), radius, std::lerp(ends[0].smear, ends[1].smear, share)},
                 Errand::Settle});
        }
    }
    Network way;
    for (const auto& step : stepsOf(backend, field, errands)) {
        const auto number = static_cast<int>(way.nodes.size());
        way.nodes.push_back(
            {.position = step.pose.position, .radius = step.pose.radius, .cost = step.cost, .pose = step.pose});
        way.link(std::max(number - 1, 0), number);
    }
    smooth(way);
    way.transform(tracerToWorld(grid), grid.smallestSpacing());
    for (auto& node : way.nodes) {
        node.neighbours.clear();
    }
    return way.nodes;
}

std::vector<Note> proofread(Network& network, std::span<const Edit> edits, double voxel, const WayFinder& findWay) {
    std::vector<Note> notes;
    for (const auto& edit : edits) {
        if (!apply(network, edit, voxel, findWay)) {
            notes.push_back({"The edit '" + editsText({&edit, 1}) + "' finds no tube, and is passed over.", true});
        }
        network.dropLoneNodes();
    }
    return notes;
}

Tracing traceAndProofread(const Backend& backend, const ImageView& image, const Grid& grid,
                          const Parameters& parameters, const Progress& progress) {
    const auto edits = parseEdits(parameters.text("edits"));
    const Survey survey(*backend.trace, image);
    Search search(backend, grid, survey, parameters);
    DeviceArray<Step> room(*backend.device);
    room.resize(1U << 14U);
    while (!search.isDone()) {
        search.advance(image, {room.data(), room.size()});
        progress("Tracing", search.fraction());
    }
    Tracing result = search.takeResult();
    Field field = fieldOf(grid, survey, parameters);
    field.image = image;
    const auto findWay = [&](glm::dvec3 from, glm::dvec3 to) { return traceBetween(backend, field, grid, from, to); };
    std::ranges::copy(proofread(result.network, edits, grid.smallestSpacing(), findWay),
                      std::back_inserter(result.notes));
    return result;
}

} // namespace voxloom::trace
