// These values are frozen: they must not follow the engines' tables.

#include "core/project/Format1.h"

#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/scene/Dependencies.h"

#include <nlohmann/json.hpp>

namespace voxloom {
namespace {

/// Without those that were faults: the middle column as the centre, padding with zeros, and b-vectors left unfixed.
constexpr std::string_view format1Defaults = R"({
"fit": {"order": "auto", "sh-basis": "auto"},
"track": {"algorithm": "det", "cutoff": 0.1, "every-peak": false, "rng-seed": 0, "relative-cutoff": 0,
          "peak-separation": 25, "substeps": 4, "probe-quality": 4, "probe-count": 1, "sampling-quality": 4,
          "support-exponent": 1, "weak-links": "allow"},
"dissect": {"min-length": 0},
"region": {"role": "include", "shape": "sphere", "centre": [0, 0, 0], "radius": 5, "size": [10, 10, 10]},
"segment": {"preset": "none", "basins": "bright", "step-size": 1, "connectivity": "26", "unmarked": "flood"},
"trace": {"whole-volume": false, "polarity": "auto", "cost": "correlation", "noise-floor": 6, "max-angle": 45,
          "topology": "network"},
"reconstruct": {"filter": "ram-lak", "cut-off": 1, "remove-stripes": false, "stripe-width": 6, "paganin": false,
                "delta-beta": 100, "method": "auto"}})";

double format1Length(const Grid& grid, double micrometres, double voxelsOtherwise) {
    const double voxel = grid.smallestSpacing();
    const auto metres = metresIn(grid.unit);
    const double voxels = metres ? micrometres * 1e-6 / *metres / voxel : 0;
    const double length =
        voxel * (voxels < micrometres / 20 ? voxelsOtherwise : std::clamp(voxels, voxelsOtherwise / 2, 8.0));
    return roundedTo(length, 4);
}

std::map<std::string, Value> format1Preset(const std::string& preset, const Grid& grid) {
    if (preset == "nuclei") {
        const double least =
            std::pow(format1Length(grid, 0.8, 4), 3) / std::abs(glm::determinant(glm::dmat3(grid.voxelToWorld)));
        return {{"smooth-length", format1Length(grid, 0.25, 2)},
                {"threshold", "otsu"},
                {"fill-holes", "none"},
                {"relief", "distance"},
                {"merge", "depth"},
                {"depth", format1Length(grid, 0.2, 1.5)},
                {"min-size", std::round(least)}};
    }
    if (preset == "grains") {
        return {{"smooth", 1.0},        {"threshold", "otsu"}, {"fill-holes", "none"},
                {"relief", "distance"}, {"merge", "depth"},    {"depth", grid.smallestSpacing()},
                {"min-size", 27.0}};
    }
    if (preset == "cryo-em") {
        return {{"threshold", "3sigma"}, {"merge", "scale-space"}};
    }
    return {};
}

/// Those of the preset's values that nothing in the recipe overrode.
Parameters format1PresetValues(const Parameters& recipe, const Grid& grid) {
    auto preset = format1Preset(recipe.text("preset"), grid);
    if (recipe.isSet("depth") || recipe.isSet("steps") || recipe.isSet("regions")) {
        preset.erase("merge");
        preset.erase("depth");
    }
    if (recipe.isSet("relief") && recipe.text("relief") != "distance") {
        preset.erase("depth");
    }
    if (recipe.isSet("smooth") || recipe.isSet("smooth-length")) {
        preset.erase("smooth");
        preset.erase("smooth-length");
    }
    Parameters values(recipe.table());
    for (const auto& [name, value] : preset) {
        values.set(name, recipe.isSet(name) ? Value() : value);
    }
    return values;
}

/// Keyframes held hand edits, so a layer that was saved at an earlier moment lacks the later ones.
void takeFromKeyframes(Scene& scene, Layer& layer, const Parameter& row) {
    bool isAtKeyframe = false;
    for (auto& keyframe : scene.keyframes) {
        if (const auto held = keyframe.values.extract({layer.id, Setting::Recipe, row.name})) {
            const auto text = held.mapped().wasChosen ? valueText(held.mapped().value) : "";
            if (isAtKeyframe && row.transformed != nullptr && text.starts_with(layer.recipe.text(row.name))) {
                layer.recipe.set(row.name, text.empty() ? Value() : held.mapped().value);
            }
            isAtKeyframe = isAtKeyframe || text == layer.recipe.text(row.name);
        }
    }
}

/// What has been corrected since, as far as it bears on a layer.
std::string correctionOf(const Layer& layer) {
    const auto& name = layer.operation->name;
    if (name == "reconstruct") {
        return "its padding, flats and flips are now told from the data";
    }
    if (name == "fit") {
        return "its automatic brain mask and the orientation of its b-vectors are now corrected";
    }
    if (name == "trace") {
        return "it now traces the whole volume and links the pieces";
    }
    if (name == "region") {
        return "it now tests lines between their points too";
    }
    return name == "segment" && layer.recipe.isSet("mask")
               ? "Otsu's threshold is now taken within its mask, and painted objects add to that"
               : "";
}

} // namespace

void migrateFormat1(nlohmann::ordered_json& json) {
    const std::map<std::string, std::string> renamed{
        {"volume", "image"},       {"reconstruction", "reconstruct"}, {"scan", "fit"},      {"tracts", "track"},
        {"tractogram", "dissect"}, {"segments", "segment"},           {"model", "backbone"}};
    const auto defaults = nlohmann::ordered_json::parse(format1Defaults);
    for (auto& layer : json.at("layers")) {
        const std::string kind = layer.at("kind");
        const std::string operation = renamed.contains(kind) ? renamed.at(kind) : kind;
        layer["operation"] = operation;
        layer["defaults"] = {{"recipe", defaults.value(operation, nlohmann::ordered_json::object())}};
    }
}

void completeFormat1(Project& project, const Path& path) {
    Scene& scene = project.scene;
    for (auto& layer : scene.layers) {
        for (const auto& row : layer.recipe.table()) {
            if (row.isHandEdit) {
                takeFromKeyframes(scene, layer, row);
            }
        }
    }
    std::vector<std::string> corrections;
    for (auto& layer : scene.layers) {
        if (layer.operation->name == "segment") {
            layer.saved = std::make_shared<const SavedResult>(
                SavedResult{.recipeKey = recipeKeyOf(scene, layer),
                            .recipe = layer.recipe,
                            .resolved = std::bind_front(format1PresetValues, layer.recipe),
                            .isOfAnyGrid = true});
        }
        if (const auto correction = correctionOf(layer); !correction.empty()) {
            corrections.push_back(layer.name + ", as " + correction);
        }
    }
    if (!corrections.empty()) {
        project.notes.push_back(path.filename().string() +
                                " is in format 1, and these may give other results than when it was saved: " +
                                join(corrections, "; ") + ".");
    }
}

} // namespace voxloom
