// The stages of a Search that make one network of what its tracers found.

#include "core/base/Units.h"
#include "core/trace/Tidying.h"
#include "core/trace/Tracing.h"
#include "core/trace/background/BroadBodies.h"
#include "core/trace/linking/Crossings.h"
#include "core/trace/linking/LinkingCells.h"
#include "core/trace/linking/Necks.h"
#include "core/trace/linking/Somata.h"

#include <numeric>
#include <utility>

namespace voxloom::trace {
namespace {

/// With its direction from its neighbours, which is better known than a step's guess ahead.
Pose poseAlong(const Network& network, int number, const Field& field) {
    const Node& node = network.nodes[number];
    const glm::vec3 chord = network.nodes[node.neighbours.front()].position -
                            network.nodes[node.neighbours.size() > 1 ? node.neighbours[1] : number].position;
    return {node.position, glm::normalize(chord + glm::vec3(1e-6F, 0, 0)), static_cast<float>(node.radius),
            node.pose ? node.pose->smear : (field.isFlat() ? 0 : field.sides.z / 2)};
}

/// A radius. No cell body is under 4 µm across.
double leastSomaIn(const Grid& grid) {
    const auto metres = metresIn(grid.unit);
    return metres ? 2e-6 / *metres / unitOf(grid) : 0;
}

} // namespace

void Search::refine(std::vector<int> nodes, TracerJob::Kind kind) {
    std::vector<TracerJob> jobs(nodes.size());
    std::ranges::transform(nodes, jobs.begin(),
                           [&](int node) { return TracerJob{poseAlong(draft_, node, field_), kind}; });
    send(std::move(jobs), 1, [this, refined = std::move(nodes)](std::span<const Step> steps) {
        for (std::size_t place = 0; place < refined.size(); ++place) {
            Node& node = draft_.nodes[refined[place]];
            node.pose = steps[place].pose;
            node.cost = steps[place].cost;
            node.position = node.pose->position;
            node.radius = node.pose->radius;
        }
    });
}

void Search::fitNewNodes(int count, TracerJob::Kind kind) {
    std::vector<int> added(count);
    std::iota(added.begin(), added.end(), static_cast<int>(draft_.nodes.size()) - count);
    refine(std::move(added), kind);
}

void Search::tidy() {
    draft_ = tracers_.network().alongTubes();
    // Beyond a face its values repeat, and a ball on a tube that ends there can drift out of the volume.
    const auto isOutside = [&](const Ball& ball) {
        const glm::vec3 nearest = glm::clamp(ball.centre, glm::vec3(0), glm::vec3(grid_.shape - 1) * field_.sides);
        return glm::distance(ball.centre, nearest) > ball.radius;
    };
    std::erase_if(balls_,
                  [&](const Ball& ball) { return isOutside(ball) || isOfBackground(field_, *statistics_, ball); });
    collapseBalls(draft_, balls_);
    inVoxels(draft_, field_, [&] {
        pruneSpurs(draft_, lengthOf(parameters_, "min-branch", grid_));
        smooth(draft_);
    });
    auto untraced = allPeaks_;
    tracers_.occupancy().eraseTaken(untraced);
    cells_ = inBatches(field_.isHollow ? std::vector<CellLevel>()
                                       : cellsToLink(draft_, untraced, field_, *statistics_, floor_),
                       voxelsAtOnce / cellVoxelsOf(grid_.shape));
    linker_.emplace(draft_, field_,
                    LinkingRules{lengthOf(parameters_, "gap", grid_), lengthOf(parameters_, "min-branch", grid_)});
    stage_ = &Search::codeCells;
}

void Search::codeCells() {
    if (cells_.empty()) {
        fitNewNodes(linker_.value().addedNodes(), TracerJob::Settle);
        linker_.reset();
        stage_ = field_.isFlat() || field_.isHollow ? &Search::settle : &Search::findClusters;
        return;
    }
    std::uint8_t* codes = codes_.emplace(*backend_.device).resize(cells_.front().size() * cellVoxelsOf(grid_.shape));
    probe([this, codes] { backend_.trace->codeCells(field_, cells_.front(), codes); });
    stage_ = &Search::link;
}

void Search::link() {
    Linker& linker = linker_.value();
    const auto& cells = cells_.front();
    linker.link(backend_.trace->ways(field_, cells, codes_.value().data(), linker.startsIn(cells), linker.rules()));
    codes_.reset();
    cells_.pop_front();
    stage_ = &Search::codeCells;
}

void Search::findClusters() {
    JunctionRules rules{floor_,
                        lengthOf(parameters_, "min-branch", grid_),
                        {leastSomaIn(grid_)},
                        voxelsAtOnce / cellVoxelsOf(grid_.shape)};
    for (const auto& axis : extraAxes_) {
        if (axis) {
            rules.fixed.seeds.push_back(*axis);
        }
    }
    junctions_.emplace(draft_, field_, *statistics_, std::move(rules));
    stage_ = &Search::readCells;
}

void Search::readCells() {
    cells_ = {junctions_.value().nextCells()};
    if (cells_.front().empty()) {
        fitNewNodes(junctions_.value().finish(), TracerJob::Polish);
        junctions_.reset();
        stage_ = &Search::partCells;
        return;
    }
    float* values = values_.emplace(*backend_.device).resize(cells_.front().size() * cellVoxelsOf(grid_.shape));
    probe([this, values] { backend_.trace->readCells(field_, cells_.front(), values); });
    stage_ = &Search::followRidges;
}

void Search::followRidges() {
    JunctionRedrawer& junctions = junctions_.value();
    const auto& cells = cells_.front();
    junctions.redraw(backend_.trace->ascents(field_, cells, values_.value().data(), junctions.batchIn(cells)));
    values_.reset();
    stage_ = &Search::readCells;
}

/// On the ridges, as a tracer may have turned from one fibre into the other where they touch.
void Search::partCells() {
    probe([this] { partTouchingCells(draft_, field_, std::bind_front(&Kernels::valuesAt, backend_.trace, field_)); });
    stage_ = &Search::settle;
}

void Search::settle() {
    const bool isTree = parameters_.text("topology") == "tree";
    inVoxels(draft_, field_, [&] {
        pruneSpurs(draft_, lengthOf(parameters_, "min-branch", grid_));
        if (isTree) {
            separateCrossings(draft_);
            draft_.cutLoops();
            pruneSpurs(draft_, lengthOf(parameters_, "min-branch", grid_));
        }
    });
    // A single slice has no faces across z.
    const glm::dvec3 depth(0, 0, field_.isFlat() ? 1 : 0);
    runEndsToFaces(draft_, {-depth, glm::dvec3(glm::vec3(grid_.shape - 1) * field_.sides) + depth}, 3);
    inVoxels(draft_, field_, [&] {
        if (!field_.isHollow) {
            trimTips(draft_);
        }
        smooth(draft_);
    });
    stage_ = &Search::polish;
}

void Search::polish() {
    std::vector<int> thick;
    for (int number = 0; number < std::ssize(draft_.nodes); ++number) {
        if (const Node& node = draft_.nodes[number];
            node.radius > thickRadius && node.neighbours.size() == 2 && node.type == 0) {
            thick.push_back(number);
        }
    }
    refine(std::move(thick), TracerJob::Polish);
    stage_ = &Search::fitRadii;
}

/// The template is too long to follow a narrowing, and a thin tube's section shows only the blur.
void Search::fitRadii() {
    constexpr double leastFitted = 2.5;
    smooth(draft_, thickRadius);
    straightenJunctions(draft_);
    halveTaperingLinks(draft_, leastFitted);
    std::vector<int> fitted;
    std::vector<Pose> poses;
    for (int number = 0; number < std::ssize(draft_.nodes); ++number) {
        if (const Node& node = draft_.nodes[number]; node.radius > leastFitted && node.neighbours.size() < 3 &&
                                                     node.type == 0 && node.stop != EndReason::Edge &&
                                                     !field_.isHollow) {
            fitted.push_back(number);
            poses.push_back(poseAlong(draft_, number, field_));
        }
    }
    probe([this, fitted, poses] {
        for (std::size_t place = 0;
             const Pose& pose : poses.empty() ? poses : backend_.trace->sections(field_, poses)) {
            draft_.nodes[fitted[place++]].radius = pose.radius;
        }
    });
    stage_ = &Search::keep;
}

void Search::keep() {
    chooseSomata(draft_, leastSomaIn(grid_));
    hasExtraSeedsTraced_ = everywhere_.has_value();
    if (!everywhere_) {
        everywhere_ = std::move(draft_);
    }
    stage_ = &Search::seedPoints;
}

} // namespace voxloom::trace
