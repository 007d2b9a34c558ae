#include "core/trace/network/Proofreading.h"

#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/data/network/Branches.h"
#include "core/data/network/Solids.h"
#include "core/trace/Tidying.h"

#include <glm/matrix.hpp>

namespace voxloom::trace {
namespace {

constexpr std::array<std::string_view, 8> verbs{"between", "join", "cut", "delete", "root", "move", "radius", "type"};

std::vector<Step> stepsOf(const Backend& backend, const Field& field, std::span<const TracerJob> jobs) {
    DeviceArray<Step> steps(*backend.device);
    backend.trace->run(field, jobs, 1, steps.resize(jobs.size()));
    return steps.toHost();
}

/// The neighbour of a node whose link passes nearest to a point.
int neighbourToward(const Network& network, int node, glm::dvec3 point) {
    const glm::dvec3 place = network.nodes[node].position;
    return network.nodes[node].neighbours.empty()
               ? node
               : std::ranges::max(network.nodes[node].neighbours, {}, [&](int other) {
                     return glm::dot(network.nodes[other].position - place, point - place) /
                            std::max(network.distance(node, other), 1e-30);
                 });
}

/// From one node to another a few links on, which is steadier than a single link.
glm::dvec3 directionAt(const Network& network, const Spot& spot) {
    const auto reachFrom = [&](int from, int through) {
        const auto path = network.walk(from, through);
        return network.nodes[path[std::min<std::size_t>(path.size() - 1, 2)]].position;
    };
    const glm::dvec3 chord =
        spot.node != spot.other ? reachFrom(spot.node, spot.other) - reachFrom(spot.other, spot.node) : glm::dvec3(0);
    return glm::length(chord) > 0 ? glm::normalize(chord) : chord;
}

/// Finds the tubes that edits were made on, and no others.
class TubeFinder {
public:
    TubeFinder(const Network& unedited, glm::dvec3 voxel)
        : unedited_(unedited), voxel_(std::min({voxel.x, voxel.y, voxel.z})),
          margin_(std::max(voxel_, glm::length(voxel) / 2)) {}

    [[nodiscard]] double voxel() const { return voxel_; }

    [[nodiscard]] std::optional<Spot> find(const Network& network, glm::dvec3 point, glm::dvec3 along) const {
        const auto spot = network.spotNear(point, margin_);
        if (!spot) {
            return std::nullopt;
        }
        // An earlier edit may have removed the tube that the point is on.
        const auto before = unedited_.spotNear(point, margin_);
        const bool isGone =
            before && glm::distance(point, spot->position) > glm::distance(point, before->position) + voxel_;
        const glm::dvec3 direction = directionAt(network, *spot);
        const bool runsAcross =
            std::abs(glm::dot(direction, along)) < 0.7 * glm::length(direction) * glm::length(along);
        return isGone || runsAcross ? std::nullopt : spot;
    }

private:
    Network unedited_;
    double voxel_;
    double margin_;
};

/// The node of the network at a spot. A long link gets a new one there.
int nodeAt(Network& network, const std::optional<Spot>& spot, double voxel) {
    if (!spot) {
        return -1;
    }
    Node middle = network.nodes[spot->node];
    if (const Node& other = network.nodes[spot->other];
        other.isSoma() && glm::distance(spot->position, other.position) < 0.9 * other.radius) {
        return spot->other;
    }
    if (glm::distance(spot->position, middle.position) <= middle.radius + 2 * voxel) {
        return spot->node;
    }
    middle.type = middle.isSoma() ? network.nodes[spot->other].type : middle.type;
    middle.radius =
        std::lerp(network.radiusToward(spot->node, spot->other), network.radiusToward(spot->other, spot->node),
                  glm::distance(spot->position, middle.position) / network.distance(spot->node, spot->other));
    middle.position = spot->position;
    middle.neighbours.clear();
    middle.stop = EndReason::None;
    const int added = static_cast<int>(network.nodes.size());
    network.nodes.push_back(middle);
    network.unlink(spot->node, spot->other);
    network.link(spot->node, added);
    network.link(added, spot->other);
    return added;
}

void cutLink(Network& network, int first, int second) {
    network.unlink(first, second);
    network.nodes[first].stop = network.nodes[second].stop = EndReason::Cut;
}

/// With all that hangs from it alone, on the side away from the root.
void deleteBranch(Network& network, int node, int toward) {
    const auto branches = branchesOf(network);
    const auto number = branchWith(branches, node, toward);
    const auto path = number < branches.size() ? branches[number].nodes : std::vector{node, toward};
    for (std::size_t place = 1; place < path.size(); ++place) {
        network.unlink(path[place - 1], path[place]);
    }
    network.nodes[path.front()].stop = EndReason::Cut;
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

/// A soma is that node alone, and becomes the root. Any other type goes to the node's whole branch and all that hangs
/// from that, as readers of SWC want no change of type within a branch.
void setType(Network& network, int node, int toward, int type) {
    if (type == somaType || network.nodes[node].isSoma() || network.nodes[node].neighbours.empty()) {
        network.nodes[node].type = type;
        if (type == somaType) {
            setRoot(network, node);
        }
        return;
    }
    const auto branches = branchesOf(network);
    const auto first = branchWith(branches, node, toward);
    std::vector<bool> isChosen(branches.size());
    for (std::size_t number = first; number < branches.size(); ++number) {
        const Branch& branch = branches[number];
        isChosen[number] = number == first || (branch.parent >= 0 && isChosen[branch.parent]);
        for (const int any : std::span(branch.nodes).subspan(branch.parent < 0 ? 0 : 1)) {
            Node& own = network.nodes[any];
            own.type = isChosen[number] && !own.isSoma() ? type : own.type;
        }
    }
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
            network.nodes.back().type = last >= 0 && !network.nodes[last].isSoma() ? network.nodes[last].type : 0;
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

/// An edit of a soma of three points is of its middle, which alone is the same ball. Returns the node to edit.
int withoutSomaMarks(Network& network, int node) {
    if (node < 0 || !network.nodes[node].isSoma()) {
        return node;
    }
    const int middle = marksWidthOfSoma(network, node) ? network.nodes[node].neighbours.front() : node;
    std::vector<int> marks;
    std::ranges::copy_if(network.nodes[middle].neighbours, std::back_inserter(marks),
                         [&](int other) { return marksWidthOfSoma(network, other); });
    for (const int mark : marks) {
        network.unlink(middle, mark);
        network.nodes[mark].type = 0;
    }
    return middle;
}

bool apply(Network& network, const Edit& edit, const TubeFinder& tubes, const WayFinder& findWay) {
    const double voxel = tubes.voxel();
    if (edit.kind == Edit::Between) {
        const auto way = findWay(edit.first, edit.second);
        addWay(network, way, voxel);
        return !way.empty();
    }
    const int node = withoutSomaMarks(network, nodeAt(network, tubes.find(network, edit.first, edit.along[0]), voxel));
    const int other =
        edit.kind == Edit::Join ? nodeAt(network, tubes.find(network, edit.second, edit.along[1]), voxel) : node;
    if (node < 0 || other < 0) {
        return false;
    }
    if (edit.kind == Edit::Join) {
        network.link(node, other);
    } else if (edit.kind == Edit::Root) {
        setRoot(network, node);
    } else if (edit.kind == Edit::Move) {
        network.nodes[node].position = edit.second;
    } else if (edit.kind == Edit::Radius) {
        network.nodes[node].radius = edit.value;
    } else if (edit.kind == Edit::Type) {
        setType(network, node, neighbourToward(network, node, edit.first), static_cast<int>(edit.value));
    } else if (network.nodes[node].neighbours.empty()) {
        network.nodes[node].type = 0;
    } else if (edit.kind == Edit::Cut) {
        cutLink(network, node, neighbourToward(network, node, edit.first));
    } else {
        Network rest = network;
        deleteBranch(rest, node, neighbourToward(network, node, edit.first));
        // Where a fork is no longer traced, the branch runs on into its trunk.
        if (edit.length > 0 && network.length() - rest.length() > 2 * edit.length + 2 * editMargin * voxel) {
            return false;
        }
        network = std::move(rest);
    }
    return true;
}

/// Takes a word and the numbers after it from the end of an entry.
std::optional<Numbers> takeClause(std::string& entry, const std::string& word) {
    const auto start = entry.rfind(' ' + word + ' ');
    const auto numbers =
        start != std::string::npos ? parseNumbers(entry.substr(start + word.size() + 2)) : std::nullopt;
    entry.erase(numbers ? start : entry.size());
    return numbers;
}

Numbers numbersOf(const std::array<glm::dvec3, 2>& pair, bool both) {
    Numbers numbers{pair[0].x, pair[0].y, pair[0].z, pair[1].x, pair[1].y, pair[1].z};
    numbers.resize(both ? 6 : 3);
    return numbers;
}

std::array<glm::dvec3, 2> pairOf(Numbers numbers) {
    numbers.resize(6);
    return {glm::dvec3(numbers[0], numbers[1], numbers[2]), glm::dvec3(numbers[3], numbers[4], numbers[5])};
}

} // namespace

std::vector<Edit> parseEdits(const std::string& text) {
    std::vector<Edit> edits;
    for (const auto& whole : split(text, ";")) {
        std::string entry = whole;
        const auto length = takeClause(entry, "length").value_or(Numbers{0});
        const auto along = takeClause(entry, "along");
        const auto value = takeClause(entry, "to").value_or(Numbers{});
        const auto gap = std::min(entry.find(' '), entry.size());
        const auto* verb = std::ranges::find(verbs, entry.substr(0, gap));
        const Edit edit{static_cast<Edit::Kind>(verb - verbs.begin())};
        const auto numbers = parseNumbers(entry.substr(gap)).value_or(Numbers{});
        if (verb == verbs.end() || numbers.size() != (edit.hasTwoPoints() ? 6 : 3) || length.size() != 1 ||
            (along && along->size() != numbers.size()) || value.size() != (edit.hasValue() ? 1 : 0)) {
            throw InputError("--edits has '" + whole +
                             "', but takes cut, delete or root with X,Y,Z; join, between or move with X,Y,Z,X,Y,Z; and "
                             "radius or type with X,Y,Z to a number.");
        }
        const double number = value.empty() ? 0 : value.front();
        if (number < 0 || number > 1e9 || (edit.kind == Edit::Type && number != std::floor(number))) {
            throw InputError("--edits has '" + whole +
                             "', but a radius is not negative, and a type is a whole number.");
        }
        edits.push_back({edit.kind, pairOf(numbers)[0], pairOf(numbers)[1], pairOf(along.value_or(Numbers{})),
                         length.front(), number});
    }
    return edits;
}

std::string editsText(std::span<const Edit> edits) {
    std::vector<std::string> entries;
    for (const auto& edit : edits) {
        entries.push_back(
            std::string(verbs.at(edit.kind)) + ' ' +
            numbersText(numbersOf({edit.first, edit.second}, edit.hasTwoPoints())) +
            (edit.hasValue() ? " to " + numberText(edit.value) : "") +
            (edit.along != Edit().along ? " along " + numbersText(numbersOf(edit.along, edit.hasTwoPoints())) : "") +
            (edit.length > 0 ? " length " + numberText(edit.length) : ""));
    }
    return join(entries, "; ");
}

Value transformedEdits(const Value& edits, const glm::dmat4& matrix) {
    auto moved = parseEdits(valueText(edits));
    for (auto& edit : moved) {
        edit.first = matrix * glm::dvec4(edit.first, 1);
        edit.second = matrix * glm::dvec4(edit.second, 1);
        edit.along = {glm::dmat3(matrix) * edit.along[0], glm::dmat3(matrix) * edit.along[1]};
        // The branch may have grown by as much as any axis has.
        edit.length /= leastScaleOf(glm::inverse(matrix));
        edit.value *= edit.kind == Edit::Radius ? leastScaleOf(matrix) : 1;
    }
    return editsText(moved);
}

Edit anchored(Edit edit, const Network& network, double voxel) {
    const auto rounded = [](glm::dvec3 vector, double step) {
        const double scale = std::pow(10.0, std::ceil(-std::log10(step)));
        return glm::round(vector * scale) / scale + 0.0;
    };
    for (int end = 0; edit.kind != Edit::Between && end < (edit.kind == Edit::Join ? 2 : 1); ++end) {
        glm::dvec3& point = end == 0 ? edit.first : edit.second;
        if (const auto spot = network.spotNear(point, editMargin * voxel)) {
            point = rounded(spot->position, voxel / 100);
            edit.along.at(end) = rounded(directionAt(network, *spot), 0.01);
        }
    }
    if (edit.kind == Edit::Delete) {
        Network rest = network;
        apply(rest, edit, TubeFinder(network, glm::dvec3(voxel)), {});
        edit.length = rounded(glm::dvec3(network.length() - rest.length()), voxel / 10).x;
    }
    return edit;
}

std::vector<Node> traceBetween(const Backend& backend, const Field& field, const Grid& grid, glm::dvec3 from,
                               glm::dvec3 to) {
    const glm::dmat4 toTracer = glm::inverse(tracerToWorld(grid));
    const std::array<glm::vec3, 2> clicks{toTracer * glm::dvec4(from, 1), toTracer * glm::dvec4(to, 1)};
    if (!std::ranges::all_of(clicks, [&](glm::vec3 click) { return withinVoxels(click / field.sides, grid.shape); })) {
        return {};
    }
    const auto snapped =
        bestSnaps(field, clicks, stepsOf(backend, field, snapsAt(field, clicks, field.greatestRadius)));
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
    std::vector<TracerJob> jobs;
    for (std::ptrdiff_t place = 0; place <= last; ++place) {
        const float share = static_cast<float>(place) / std::max(static_cast<float>(last), 1.0F);
        const float radius = std::lerp(ends[0].radius, ends[1].radius, share);
        const auto reach = static_cast<std::ptrdiff_t>(radius) + 3;
        const glm::vec3 chord =
            places[std::min(place + reach, last)] - places[std::max<std::ptrdiff_t>(place - reach, 0)];
        if (place == 0 || place == last ||
            glm::distance(places[place], jobs.back().pose.position) >= strideOf(radius)) {
            jobs.push_back(
                {{places[place], glm::normalize(chord + 1e-6F), radius, std::lerp(ends[0].smear, ends[1].smear, share)},
                 TracerJob::Settle});
        }
    }
    Network way;
    for (const auto& step : stepsOf(backend, field, jobs)) {
        const auto number = static_cast<int>(way.nodes.size());
        way.nodes.push_back(
            {.position = step.pose.position, .radius = step.pose.radius, .cost = step.cost, .pose = step.pose});
        way.link(std::max(number - 1, 0), number);
    }
    smooth(way);
    way.transform(tracerToWorld(grid), unitOf(grid));
    for (auto& node : way.nodes) {
        node.neighbours.clear();
    }
    return {way.nodes.begin(), way.nodes.end()};
}

std::vector<Note> proofread(Network& network, std::span<const Edit> edits, glm::dvec3 voxel, const WayFinder& findWay) {
    if (edits.empty()) {
        return {};
    }
    const TubeFinder tubes(network, voxel);
    std::vector<Note> notes;
    const auto loneCount = [&] {
        return std::ranges::count_if(network.nodes, [](const Node& node) { return node.neighbours.empty(); });
    };
    for (const auto& edit : edits) {
        const auto lone = loneCount();
        if (!apply(network, edit, tubes, findWay)) {
            notes.push_back(
                {"The edit '" +
                     editsText(std::array{
                         Edit{.kind = edit.kind, .first = edit.first, .second = edit.second, .value = edit.value}}) +
                     "' is kept, but does not apply: it finds no tube like the one that it was made on.",
                 true});
        }
        if (edit.kind == Edit::Cut || edit.kind == Edit::Delete || loneCount() > lone) {
            network.dropLoneNodes();
        }
    }
    return notes;
}

} // namespace voxloom::trace
