// The .voxloom format, which docs/projects.md describes.
#include "core/base/Text.h"
#include "core/base/ValueJson.h"
#include "core/base/Version.h"
#include "core/io/InputFile.h"
#include "core/io/OutputFile.h"
#include "core/project/Format1.h"
#include "core/project/Inputs.h"
#include "core/project/Project.h"
#include "core/project/ResultJson.h"
#include "core/scene/Dependencies.h"
#include "core/scene/Timeline.h"

#include <algorithm>
#include <cmath>
#include <fstream>

namespace voxloom {
namespace {

using voxloom::jsonOf;
using Json = nlohmann::ordered_json;

/// In the order of Setting::Part.
constexpr std::array<std::string_view, 4> partNames{"recipe", "look", "layer", "view"};

template <class Enum>
Enum named(std::span<const std::string_view> names, const std::string& name) {
    const auto found = std::ranges::find(names, name);
    return found != names.end() ? static_cast<Enum>(found - names.begin())
                                : throw InputError("'" + name + "' is not known");
}

/// JSON holds only UTF-8. In any other text, each byte above 127 is written as U+0000 and two hexadecimal digits; no
/// name has that letter itself.
std::string escaped(const std::string& text) {
    if (Json(text).dump(-1, ' ', false, Json::error_handler_t::replace) ==
        Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore)) {
        return text;
    }
    constexpr std::string_view digits = "0123456789abcdef";
    std::string result;
    for (const unsigned char byte : text) {
        result += byte < 128 ? std::string(1, static_cast<char>(byte))
                             : std::string{'\0', digits[byte >> 4U], digits[byte & 15U]};
    }
    return result;
}

std::string unescaped(const std::string& text) {
    std::string result;
    for (std::size_t place = 0; place < text.size(); ++place) {
        const bool isEscape = text[place] == 0 && place + 2 < text.size();
        result +=
            isEscape ? static_cast<char>(std::strtol(text.substr(place + 1, 2).c_str(), nullptr, 16)) : text[place];
        place += isEscape ? 2 : 0;
    }
    return result;
}

/// With every string and key changed.
Json withTexts(const Json& json, std::string (*change)(const std::string&)) {
    if (json.is_string()) {
        return change(json.get_ref<const std::string&>());
    }
    Json result = json.is_structured() ? Json(json.type()) : json;
    for (auto item = json.begin(); json.is_structured() && item != json.end(); ++item) {
        if (json.is_object()) {
            result[change(item.key())] = withTexts(*item, change);
        } else {
            result.push_back(withTexts(*item, change));
        }
    }
    return result;
}

/// That of the file itself, if the name is a link's.
Path folderOf(const Path& project) {
    return absolutePathOf(io::targetOf(project)).parent_path();
}

/// JSON has no form for a number that is not finite, and the file would not open.
bool isFinite(const Json& json) {
    return json.is_structured() ? std::all_of(json.begin(), json.end(), isFinite)
                                : !json.is_number_float() || std::isfinite(json.get<double>());
}

Json finiteOr(const Json& json, const Json& otherwise) {
    return isFinite(json) ? json : otherwise;
}

Json jsonOf(const Parameters& values) {
    Json result = Json::object();
    for (const auto& row : values.table()) {
        if (values.isSet(row.name)) {
            result[row.name] = jsonOf(values.get(row.name));
        }
    }
    return result;
}

/// Of the parameters that are not set.
Json defaultsOf(const Parameters& values) {
    Json result = Json::object();
    for (const auto& row : values.table()) {
        if (!values.isSet(row.name) && row.fallback != Value()) {
            result[row.name] = jsonOf(row.fallback);
        }
    }
    return result;
}

void addSavedResult(Json& json, const Layer& layer, const SavedResult& saved) {
    Parameters resolved = saved.resolved && !saved.isOfAnyGrid ? saved.resolved({}) : Parameters();
    Parameters edits(saved.recipe.table());
    for (const auto& row : layer.recipe.table()) {
        if (row.isHandEdit) {
            edits.set(row.name, saved.recipe.get(row.name));
        }
        if (resolved.isSet(row.name) && (row.isHandEdit || resolved.get(row.name) == layer.recipe.get(row.name))) {
            resolved.set(row.name, {});
        }
    }
    json["resolved"] = jsonOf(resolved);
    if (saved.labels) {
        json["result"] = {{"edits", jsonOf(edits)}, {"labels", labelsJson(*saved.labels)}};
    } else if (saved.network) {
        json["result"] = {{"edits", jsonOf(edits)}, {"network", networkJson(*saved.network)}};
    }
}

/// Gives each reference to a layer another id.
void renumberReferences(Layer& layer, const std::function<LayerId(LayerId)>& idOf) {
    for (Parameters* values : {&layer.recipe, &layer.appearance}) {
        for (const auto& row : values->table()) {
            if (const auto id = row.type == ValueType::Image ? layerIn(values->text(row.name)) : std::nullopt) {
                values->set(row.name, referenceTo(idOf(*id)));
            }
        }
    }
}

Json jsonOf(const CameraLayout& cameraLayout) {
    Json result{{"size", {cameraLayout.size.x, cameraLayout.size.y}},
                {"pixel_ratio", cameraLayout.pixelRatio},
                {"maximised", cameraLayout.maximised},
                {"focus", {numbersOf(cameraLayout.focus.low), numbersOf(cameraLayout.focus.high)}}};
    for (const auto& pose : cameraLayout.poses) {
        result["poses"].push_back({{"target", numbersOf(pose.target)},
                                   {"position", numbersOf(pose.position)},
                                   {"up", numbersOf(pose.up)},
                                   {"zoom", pose.zoom}});
    }
    return result;
}

Json jsonOf(const Grid& grid) {
    Json result{{"shape", {grid.shape.x, grid.shape.y, grid.shape.z}}};
    for (int element = 0; element < 12; ++element) {
        result["affine"].push_back(grid.voxelToWorld[element % 4][element / 4]);
    }
    return result;
}

Grid gridOf(const Json& json) {
    Grid grid{glm::clamp(pointOf(json.at("shape").get<Numbers>()), 0.0, 2e9)};
    for (int element = 0; element < 12; ++element) {
        grid.voxelToWorld[element % 4][element / 4] = json.at("affine").at(element);
    }
    return grid.isValid() ? grid : throw InputError("a layer's placement cannot be inverted");
}

class Reader {
public:
    Reader(Project& project, const Json& json, Path path) : scene_(&project.scene), path_(std::move(path)) {
        for (const auto& layer : json.at("layers")) {
            readLayer(layer);
        }
        for (auto& layer : scene_->layers) {
            renumberReferences(layer, [&](LayerId stored) { return idOf(stored); });
        }
        read(json.value("view", Json::object()), scene_->view);
        read(json.value("film", Json::object()), scene_->film);
        scene_->selected = idOf(json.value("selected", 0));
        scene_->cursor = pointOf(json.value("cursor", Numbers(3)));
        for (const auto& keyframe : json.value("keyframes", Json::array())) {
            readKeyframe(keyframe);
        }
        if (json.contains("cameras")) {
            project.cameraLayout = cameraLayoutOf(json.at("cameras"));
        }
    }

private:
    /// Through its text, so that it is checked as the command line's is.
    static Value valueOf(const Parameters& values, const std::string& name, const Json& json) {
        const auto row = std::ranges::find(values.table(), name, &Parameter::name);
        if (row == values.table().end()) {
            throw InputError("there is no parameter '" + name + "'");
        }
        const auto text = json.is_string() ? json.get<std::string>()
                                           : (json.is_array() ? numbersText(json.get<Numbers>())
                                                              : (json.is_null() ? "" : json.dump()));
        const Value value = text.empty() ? Value() : parseValue(*row, text);
        std::ignore = Parameters(values.table()).set(name, value);
        return value;
    }

    static void read(const Json& json, Parameters& values) {
        for (const auto& [name, value] : json.items()) {
            values.set(name, valueOf(values, name, value));
        }
    }

    static CameraLayout cameraLayoutOf(const Json& json) {
        const auto point = [](const Json& numbers) { return pointOf(numbers.get<Numbers>()); };
        CameraLayout cameraLayout{
            .focus = {point(json.at("focus").at(0)), point(json.at("focus").at(1))},
            .maximised = std::clamp(json.at("maximised").get<int>(), -1, 3),
            .size =
                glm::clamp(glm::ivec2(json.at("size").at(0).get<int>(), json.at("size").at(1).get<int>()), 8, 16384),
            .pixelRatio = std::clamp(json.at("pixel_ratio").get<double>(), 0.1, 16.0)};
        for (std::size_t view = 0; view < 4; ++view) {
            const Json& own = json.at("poses").at(view);
            const CameraPose& pose = cameraLayout.poses.at(view) = {point(own.at("target")), point(own.at("position")),
                                                                    point(own.at("up")), own.at("zoom")};
            if (pose.zoom <= 0 || glm::length(glm::cross(pose.up, pose.target - pose.position)) == 0) {
                throw InputError("a camera has no direction or no zoom");
            }
        }
        return cameraLayout;
    }

    /// A default that has changed since is set to what it was.
    static void readDefaults(const Json& json, Parameters& values) {
        for (const auto& [name, stored] : json.items()) {
            if (const Value value = valueOf(values, name, stored); value != values.describe(name).fallback) {
                values.setIfUnset(name, value);
            }
        }
    }

    /// Its key is made once its files have their names.
    [[nodiscard]] std::shared_ptr<const SavedResult> savedResultIn(const Json& json, const Layer& layer) const {
        Parameters resolved(layer.recipe.table());
        read(json.value("resolved", Json::object()), resolved);
        SavedResult saved{.recipe = Parameters(resolved.table()),
                          .resolved = [resolved](const Grid& /*grid*/) { return resolved; }};
        if (json.contains("result")) {
            const Json& result = json.at("result");
            read(result.at("edits"), saved.recipe);
            if (layer.hasLabels()) {
                saved.labels = std::make_shared<const Volume>(labelsIn(result.at("labels"), path_));
            } else {
                saved.network = std::make_shared<const Network>(networkIn(result.at("network")));
            }
        }
        return json.contains("resolved") ? std::make_shared<const SavedResult>(std::move(saved)) : nullptr;
    }

    [[nodiscard]] LayerId idOf(int stored) const { return ids_.contains(stored) ? ids_.at(stored) : 0; }

    [[nodiscard]] bool fitsItsParent(const Layer& layer) const {
        const Layer* parent = scene_->find(layer.parent);
        const Operation& operation = *layer.operation;
        if (parent == nullptr || operation.readsFile == layer.file.empty()) {
            return operation.readsFile && !layer.file.empty();
        }
        return operation.input == DataKind::Image ? parent->amountsToImage() : parent->kind() == operation.input;
    }

    void readLayer(const Json& json) {
        Layer layer =
            makeLayer(json.at("operation").get<std::string>(), json.at("name"), idOf(json.value("parent", 0)));
        layer.file = json.value("file", "");
        layer.visible = json.value("visible", true);
        layer.live = json.value("live", false) && layer.hasLines() && layer.parent != 0;
        read(json.value("recipe", Json::object()), layer.recipe);
        read(json.value("look", Json::object()), layer.appearance);
        const Json defaults = json.value("defaults", Json::object());
        readDefaults(defaults.value("recipe", Json::object()), layer.recipe);
        readDefaults(defaults.value("look", Json::object()), layer.appearance);
        layer.saved = savedResultIn(json, layer);
        layer.placement = json.contains("placement") ? std::optional(gridOf(json.at("placement"))) : std::nullopt;
        if (!fitsItsParent(layer)) {
            throw InputError("the layer '" + layer.name + "' lacks the file or the parent that it needs");
        }
        const LayerId id = ids_[json.at("id")] = scene_->add(layer);
        // Two layers may have been given one name.
        scene_->at(id).name = layer.name;
    }

    void readKeyframe(const Json& json) {
        Keyframe keyframe{std::clamp(json.at("seconds").get<double>(), 0.0, 3600.0), cameraLayoutOf(json.at("cameras")),
                          pointOf(json.at("cursor").get<Numbers>())};
        for (const auto& row : json.at("values")) {
            const Setting setting{idOf(row.at(0)), named<Setting::Part>(partNames, row.at(1)), row.at(2)};
            if (setting.part == Setting::View) {
                keyframe.values[setting] = {valueOf(scene_->view, setting.name, row.at(3)), row.at(4)};
            } else if (const Layer* layer = scene_->find(setting.layer)) {
                keyframe.values[setting] = {
                    setting.part == Setting::Visibility
                        ? Value(row.at(3).get<bool>())
                        : valueOf(setting.part == Setting::Appearance ? layer->appearance : layer->recipe, setting.name,
                                  row.at(3)),
                    row.at(4)};
            }
        }
        addKeyframe(*scene_, std::move(keyframe));
    }

    Scene* scene_;
    Path path_;
    std::map<int, LayerId> ids_;
};

Json parsed(const Path& path) {
    io::requireFile(path);
    std::ifstream stream(path, std::ios::binary);
    const auto isShallow = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        return depth < 16 ? true : throw InputError(path, "is not a Voxloom project: it is nested too deeply.");
    };
    Json json = Json::parse(stream, isShallow, false);
    if (!json.is_object() || !json.contains("format") || json["format"] != "voxloom project" ||
        !json["version"].is_number_integer()) {
        throw InputError(path, "is truncated, damaged or not a Voxloom project.");
    }
    if (json["version"] > projectVersion) {
        throw InputError(path, "was saved by a newer Voxloom, in format " + json["version"].dump() +
                                   "; this one reads up to format " + std::to_string(projectVersion) +
                                   ". Update Voxloom to open it.");
    }
    return withTexts(json, unescaped);
}

/// Before format 3, FODs were of one tissue, and the tensor was fitted to every shell.
void migrateFormat2(Json& json) {
    for (auto& layer : json.at("layers")) {
        if (layer.at("operation") == "fit") {
            layer["defaults"]["recipe"].update({{"deconvolution", "csd"}, {"tensor-up-to", 1e9}});
        }
    }
}

} // namespace

bool isProjectFile(const Path& path) {
    return lowerCase(path.extension().string()) == ".voxloom";
}

void writeProject(const Path& path, const Project& project) {
    const Path folder = folderOf(path);
    const auto relative = [&](const Path& file) {
        // With no folder before it, "mask" would name a scan's map.
        const Path name = relativePathOf(file, folder);
        return (name.has_parent_path() || name.has_extension() ? name : "." / name).string();
    };
    Json json{{"format", "voxloom project"},
              {"version", projectVersion},
              {"voxloom_version", version},
              {"inputs", Json::object()},
              {"layers", Json::array()}};
    if (!project.original.empty()) {
        json["autosave_of"] = relative(project.original);
    }
    Scene scene = project.scene;
    for (auto& layer : scene.layers) {
        layer.saved = savedResultOf(scene, layer);
    }
    forEachInput(scene, [&](Path& file) {
        const auto checksum = checksumOf(file);
        json["inputs"][relative(file)] =
            checksum.empty() && project.checksums.contains(file) ? project.checksums.at(file) : checksum;
        file = relative(file);
    });
    // From 1, whatever the window has counted to; 0 for none.
    const auto numberOf = [&](LayerId id) {
        return scene.find(id) != nullptr ? scene.find(id) - scene.layers.data() + 1 : 0;
    };
    for (auto& layer : scene.layers) {

        renumberReferences(layer, numberOf);
        json["layers"].push_back(
            {{"id", numberOf(layer.id)},
             {"operation", layer.operation->name},
             {"name", layer.name},
             {"file", layer.file.string()},
             {"parent", numberOf(layer.parent)},
             {"visible", layer.visible},
             {"live", layer.live},
             {"recipe", jsonOf(layer.recipe)},
             {"look", jsonOf(layer.appearance)},
             {"defaults", {{"recipe", defaultsOf(layer.recipe)}, {"look", defaultsOf(layer.appearance)}}}});
        if (layer.saved) {
            addSavedResult(json["layers"].back(), project.scene.at(layer.id), *layer.saved);
        }
        if (layer.placement && layer.placement->isValid()) {
            json["layers"].back()["placement"] = jsonOf(*layer.placement);
        }
    }
    json.update({{"selected", numberOf(scene.selected)},
                 {"cursor", finiteOr(numbersOf(scene.cursor), Numbers(3))},
                 {"view", jsonOf(scene.view)},
                 {"film", jsonOf(scene.film)}});
    if (project.cameraLayout && isFinite(jsonOf(*project.cameraLayout))) {
        json["cameras"] = jsonOf(*project.cameraLayout);
    }
    for (const auto& keyframe : scene.keyframes) {
        Json values = Json::array();
        for (const auto& [setting, held] : keyframe.values) {
            if (setting.part == Setting::View || numberOf(setting.layer) > 0) {
                values.push_back({numberOf(setting.layer), partNames.at(setting.part), setting.name, jsonOf(held.value),
                                  held.wasChosen});
            }
        }
        json["keyframes"].push_back({{"seconds", keyframe.seconds},
                                     {"cursor", finiteOr(numbersOf(keyframe.cursor), Numbers(3))},
                                     {"cameras", finiteOr(jsonOf(keyframe.cameraLayout), jsonOf(CameraLayout{}))},
                                     {"values", values}});
    }
    io::writeText(path, withTexts(json, escaped).dump(1) + "\n");
}

Project readProject(const Path& path, const Scene& earlier) {
    Json json = parsed(path);
    const bool isFormat1 = json["version"] == 1;
    const Path folder = folderOf(path);
    Project project;
    project.scene.numberAfter(earlier);
    try {
        if (isFormat1) {
            migrateFormat1(json);
        }
        if (json["version"] < 3) {
            migrateFormat2(json);
        }
        const Reader reader(project, json, path);
        const Json inputs = json.value("inputs", Json::object());
        forEachInput(project.scene, [&](Path& file) {
            const std::string checksum = inputs.value(file.string(), "");
            file = absolutePathOf(folder / file);
            if (const Path beside = folder / file.filename();
                checksumOf(file).empty() && !checksum.empty() && checksumOf(beside) == checksum) {
                file = beside;
            }
            project.checksums[file] = checksum;
        });
        if (isFormat1) {
            completeFormat1(project, path);
        } else {
            validateSavedResults(project);
        }
        project.original =
            json.contains("autosave_of") ? absolutePathOf(folder / json["autosave_of"].get<std::string>()) : Path();
    } catch (const std::exception& error) {
        throw InputError(path, std::string("is damaged: ") + error.what());
    }
    return project;
}

} // namespace voxloom
