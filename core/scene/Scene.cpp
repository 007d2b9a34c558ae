#include "core/scene/Scene.h"

#include "core/image/Images.h"
#include "core/reconstruct/Tables.h"
#include "core/scene/Appearance.h"
#include "core/scene/Timeline.h"
#include "core/segment/Tables.h"
#include "core/trace/Tables.h"
#include "core/track/Tables.h"

#include <algorithm>
#include <ranges>

namespace voxloom {
namespace {

template <class Predicate>
const Layer* topmost(const std::vector<Layer>& layers, const Predicate& predicate) {
    const auto found = std::find_if(layers.rbegin(), layers.rend(), predicate);
    return found == layers.rend() ? nullptr : &*found;
}

/// The segments or the network that clicks work on.
const Layer* currentResult(const Scene& scene) {
    return topmost(scene.layers, [&](const Layer& layer) {
        return (layer.kind == LayerKind::Segments || layer.hasNetwork()) &&
               (layer.id == scene.selected || (layer.parent == scene.selected && layer.visible));
    });
}

void shareWithChannels(const Layer& layer, const Layer& earlier, std::vector<Layer>& layers) {
    for (const auto& row : layer.recipe.table()) {
        if (row.name == "channel" || layer.recipe.get(row.name) == earlier.recipe.get(row.name)) {
            continue;
        }
        for (auto& other : layers) {
            if (other.kind == LayerKind::Volume && other.file == layer.file &&
                other.recipe.get("channel") != layer.recipe.get("channel")) {
                other.recipe.set(row.name, layer.recipe.get(row.name));
            }
        }
    }
}

} // namespace

Layer makeLayer(LayerKind kind, std::string name, LayerId parent) {
    const auto with = [&](ParameterTable recipe, ParameterTable appearance) {
        return Layer{.kind = kind,
                     .name = std::move(name),
                     .parent = parent,
                     .recipe = Parameters(recipe),
                     .appearance = Parameters(appearance)};
    };
    switch (kind) {
    case LayerKind::Volume: return with(imageParameters(), volumeAppearance());
    case LayerKind::Reconstruction: return with(reconstruct::reconstructParameters(), reconstructionAppearance());
    case LayerKind::Segments: return with(segment::segmentParameters(), segmentsAppearance());
    case LayerKind::Model: return with({}, modelAppearance());
    case LayerKind::Trace: return with(trace::traceParameters(), networkAppearance());
    case LayerKind::Network: return with(trace::networkParameters(), networkAppearance());
    case LayerKind::Scan: return with(track::scanParameters(), scanAppearance());
    case LayerKind::Tracts: return with(track::trackParameters(), linesAppearance());
    case LayerKind::Tractogram: return with(track::dissectParameters(), linesAppearance());
    case LayerKind::Region: break;
    }
    return with(track::regionParameters(), {});
}

Scene::Scene() : view(viewAppearance()), film(filmParameters()) {}

const Layer* Scene::find(LayerId id) const {
    return topmost(layers, [&](const Layer& layer) { return layer.id == id; });
}

Layer& Scene::at(LayerId id) {
    return layers.at(std::ranges::find(layers, id, &Layer::id) - layers.begin());
}

const Layer& Scene::at(LayerId id) const {
    return layers.at(std::ranges::find(layers, id, &Layer::id) - layers.begin());
}

const Layer* Scene::currentLines() const {
    if (const Layer* chosen = find(selected)) {
        if (chosen->hasLines() || chosen->kind == LayerKind::Region) {
            return chosen->hasLines() ? chosen : find(chosen->parent);
        }
        if (const Layer* own =
                topmost(layers, [&](const Layer& layer) { return layer.live && layer.parent == selected; })) {
            return own;
        }
    }
    return topmost(layers, [](const Layer& layer) { return layer.hasLines() && layer.visible; });
}

const Layer* Scene::liveTracts() const {
    const Layer* current = currentLines();
    if (current == nullptr || current->kind != LayerKind::Tracts) {
        return nullptr;
    }
    return topmost(layers,
                   [&](const Layer& layer) { return layer.live && layer.visible && layer.parent == current->parent; });
}

const Layer* Scene::currentVolume() const {
    const Layer* chosen = find(selected);
    chosen = chosen != nullptr && chosen->parent != 0 ? find(chosen->parent) : chosen;
    return chosen != nullptr && chosen->hasVolume() ? chosen : topmost(layers, std::mem_fn(&Layer::hasVolume));
}

const Layer* Scene::currentSegments() const {
    const Layer* result = currentResult(*this);
    return result != nullptr && result->kind == LayerKind::Segments ? result : nullptr;
}

const Layer* Scene::currentNetwork() const {
    const Layer* result = currentResult(*this);
    return result != nullptr && result->hasNetwork() ? result : nullptr;
}

LayerId Scene::add(Layer layer) {
    const auto wanted = layer.name;
    for (int number = 2; std::ranges::count(layers, layer.name, &Layer::name) > 0; ++number) {
        layer.name = wanted + " " + std::to_string(number);
    }
    layer.id = ++lastId_;
    layers.push_back(std::move(layer));
    return lastId_;
}

void Scene::remove(LayerId id) {
    const LayerId parent = at(id).parent;
    std::erase_if(layers, [&](const Layer& layer) { return layer.id == id; });
    while (const Layer* orphan = topmost(
               layers, [&](const Layer& layer) { return layer.parent != 0 && find(layer.parent) == nullptr; })) {
        layers.erase(layers.begin() + (orphan - layers.data()));
    }
    if (find(selected) == nullptr) {
        selected = parent != 0 || layers.empty() ? parent : layers.back().id;
    }
}

LayerId Scene::keep(LayerId lines) {
    Layer copy = at(lines);
    copy.name = "Bundle";
    copy.live = false;
    copy.visible = true;
    const auto earlier = std::ranges::count_if(
        layers, [](const Layer& layer) { return layer.hasLines() && layer.appearance.isSet("colour"); });
    copy.appearance.set("colour-by", "bundle").set("colour", bundleColour(static_cast<int>(earlier)));
    const LayerId kept = add(std::move(copy));
    for (auto region : std::vector(layers)) {
        if (region.parent == lines) {
            region.parent = kept;
            add(std::move(region));
        }
    }
    return kept;
}

LayerId Scene::addRegion(LayerId lines, const std::string& shape, double size) {
    auto region = makeLayer(LayerKind::Region, "Region", lines);
    region.recipe.set("shape", shape)
        .set("centre", numbersOf(cursor))
        .set("radius", size / 2)
        .set("size", Numbers(3, size));
    selected = add(std::move(region));
    return selected;
}

LayerId Scene::addSegments(LayerId volume, const Grid& grid) {
    auto segments = makeLayer(LayerKind::Segments, "Segments", volume);
    const bool isMicroscopy = grid.unit == "µm" && at(volume).kind == LayerKind::Volume;
    segments.recipe.set("preset", grid.unit == "Å" ? "cryo-em" : (isMicroscopy ? "nuclei" : "grains"));
    selected = add(std::move(segments));
    return selected;
}

LayerId Scene::addTrace(LayerId volume) {
    selected = add(makeLayer(LayerKind::Trace, "Network", volume));
    return selected;
}

void Scene::follow(const Scene& earlier) {
    for (auto& layer : layers) {
        const Layer* before = earlier.find(layer.id);
        if (before == nullptr || before->kind != layer.kind) {
            continue;
        }
        if (layer.kind == LayerKind::Segments && layer.recipe.get("preset") != before->recipe.get("preset")) {
            segment::yieldToPreset(layer.recipe);
        } else if (layer.hasNetwork() && tool != earlier.tool) {
            layer.appearance.set("anchor", {});
        } else if (layer.hasVolume()) {
            if (layer.kind == LayerKind::Volume) {
                shareWithChannels(layer, *before, layers);
            } else if (layer.appearance.get("show") != before->appearance.get("show")) {
                layer.appearance.set("level", {}).set("window", {});
            }
            if (layer.appearance.get("transfer-preset") != before->appearance.get("transfer-preset")) {
                layer.appearance.set("transfer", {});
            }
        }
    }
}

Numbers bundleColour(int number) {
    // Hues a golden angle apart, from orange on.
    const double hue = 0.09 + number * (2 - std::numbers::phi);
    Numbers colour;
    for (const double primary : {0.0, 1.0 / 3, 2.0 / 3}) {
        colour.push_back(std::round(62 + 38 * std::cos(2 * std::numbers::pi * (hue - primary))) / 100);
    }
    return colour;
}

} // namespace voxloom
