#include "ui/tools/segment/RegionEdits.h"

#include "core/segment/Request.h"
#include "core/segment/Results.h"
#include "ui/tools/measure/Correcting.h"

#include <set>

namespace voxloom {
namespace {

using segment::Index;

void append(Numbers& numbers, glm::dvec3 point) {
    numbers.insert(numbers.end(), {point.x, point.y, point.z});
}

} // namespace

Numbers RegionEdits::numbers(const char* name) const {
    if (segments_ == nullptr) {
        return {};
    }
    const Layer& layer = workspace_->scene().at(layer_);
    return (layer.recipe.has(name) ? layer.recipe : layer.appearance).numbers(name);
}

std::vector<Index> RegionEdits::regionsAt(const Numbers& points) const {
    return segments_ != nullptr ? segments_->regionsAt(pointsIn(points)) : std::vector<Index>(points.size() / 3);
}

void RegionEdits::set(const std::map<std::string, Value>& values) {
    if (segments_ == nullptr) {
        return;
    }
    workspace_->edit([&](Scene& scene) {
        Layer& layer = scene.at(layer_);
        for (const auto& [name, value] : values) {
            (layer.recipe.has(name) ? layer.recipe : layer.appearance).set(name, value);
        }
    });
}

void RegionEdits::select(glm::dvec3 point, bool toggling) {
    const Numbers earlier = toggling ? numbers("selected") : Numbers{};
    const auto regions = regionsAt(earlier);
    const Index region = regionsAt(numbersOf(point)).front();
    auto points = pointsIn(earlier);
    std::size_t place = 0;
    if (std::erase_if(points, [&](glm::dvec3 /*other*/) { return regions[place++] == region; }) == 0 && region != 0) {
        points.push_back(point);
    }
    select(points);
}

void RegionEdits::select(std::span<const glm::dvec3> points) {
    set({{"selected", numbersOfPoints(points)}});
}

void RegionEdits::rename(glm::dvec3 point, const std::string& name) {
    const Index region = regionsAt(numbersOf(point)).front();
    if (region == 0) {
        return;
    }
    auto names = segment::namesIn(workspace_->scene().at(layer_).recipe.text("names"));
    std::erase_if(names, [&](const auto& named) { return regionsAt(numbersOf(named.point)).front() == region; });
    if (!name.empty()) {
        names.push_back({segments_->summitsAt(std::array{point}).front(), name});
    }
    set({{"names", segment::namesText(names)}});
}

void RegionEdits::hide() {
    auto hidden = numbers("hidden");
    std::ranges::copy(numbers("selected"), std::back_inserter(hidden));
    set({{"hidden", hidden}, {"selected", {}}});
}

void RegionEdits::isolate() {
    set({{"isolated", numbers("selected")}, {"hidden", {}}});
}

void RegionEdits::showAll() {
    set({{"isolated", {}}, {"hidden", {}}});
}

void RegionEdits::join() {
    if (segments_ == nullptr) {
        return;
    }
    const auto points = segments_->summitsAt(pointsIn(numbers("selected")));
    const auto regions = regionsAt(numbers("selected"));
    std::map<Index, glm::dvec3> pointIn;
    for (std::size_t number = 0; number < points.size(); ++number) {
        pointIn.emplace(regions[number], points[number]);
    }
    pointIn.erase(0);
    if (workspace_->scene().at(layer_).recipe.has("corrections")) {
        workspace_->edit([&](Scene& scene) {
            for (const auto& [region, point] : pointIn) {
                if (region != pointIn.begin()->first && scene.currentSegments() == scene.find(layer_)) {
                    ui::correct(scene,
                                {.kind = measure::Correction::Join, .point = pointIn.begin()->second, .other = point});
                }
            }
        });
        return;
    }
    auto joins = numbers("join");
    for (const auto& [region, point] : pointIn) {
        if (region != pointIn.begin()->first) {
            append(joins, pointIn.begin()->second);
            append(joins, point);
        }
    }
    set({{"join", joins}});
}

void RegionEdits::split() {
    const auto points = pointsIn(numbers("selected"));
    const auto regions = regionsAt(numbers("selected"));
    auto joins = numbers("join");
    bool isSingleBasin = false;
    auto partings = numbers("part");
    std::set<Index> done{0};
    for (std::size_t number = 0; number < points.size(); ++number) {
        if (!done.insert(regions[number]).second) {
            continue;
        }
        const auto ends = regionsAt(joins);
        auto end = std::ssize(ends);
        while (end > 0 && (ends[end - 1] != regions[number] || ends[end - 2] != regions[number])) {
            end -= 2;
        }
        if (end > 0) {
            joins.erase(joins.begin() + 3 * (end - 2), joins.begin() + 3 * end);
        } else if (const auto parts = segments_->lastMergeAt(points[number])) {
            append(partings, parts->front());
            append(partings, parts->back());
        } else {
            isSingleBasin = true;
        }
    }
    set({{"join", joins}, {"part", partings}});
    if (isSingleBasin) {
        throw InputError("A region that is a single basin has no merge to undo. To part it, use Divide.");
    }
}

} // namespace voxloom
