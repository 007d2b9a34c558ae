#include "core/project/Commands.h"

#include "core/base/Text.h"
#include "core/data/Roi.h"
#include "core/project/Inputs.h"
#include "core/scene/Dependencies.h"

namespace voxloom {
namespace {

std::string safeNameOf(std::string name) {
    std::ranges::replace_if(
        name, [](unsigned char letter) { return letter < ' ' || letter == '/' || letter == '\\' || letter == ':'; },
        '_');
    return (name.empty() || name.starts_with('.') ? "_" : "") + name;
}

std::string quoted(const std::string& word) {
    const auto isPlain = [](unsigned char letter) {
        return (letter < 128 && std::isalnum(letter) != 0) ||
               std::string_view("_-+=/.,:@").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain)) {
        return word;
    }
    std::string text = "'";
    for (const char letter : word) {
        text += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
    return text + "'";
}

Path resultFileOf(const Scene& scene, const Layer& layer) {
    return Path(".") / (fileNameOf(scene, layer) + endingOf(layer));
}

[[noreturn]] void refuseCommand(const Layer& layer, const Layer& input) {
    throw InputError("No command gives " + layer.name + ", as it reads " + input.name +
                     " in a way that no option can name. Save the project, and use voxloom run.");
}

/// With the file that holds each layer that they name.
Parameters withFiles(const Scene& scene, const Layer& layer, Parameters values) {
    for (const auto& row : values.table()) {
        if (const auto id = row.type == ValueType::Image ? layerIn(values.text(row.name)) : std::nullopt) {
            const Layer& input = scene.find(*id) != nullptr
                                     ? scene.at(*id)
                                     : throw InputError(layer.name + " reads a layer that has been removed.");
            if (input.isImageFile() ? input.recipe != Parameters(input.recipe.table())
                                    : !input.hasVolume() && !input.hasLabels()) {
                refuseCommand(layer, input);
            }
            values.set(row.name, (input.isImageFile() ? input.file : resultFileOf(scene, input)).string());
        }
    }
    return values;
}

void addValues(std::vector<std::string>& words, const Parameters& values) {
    for (const auto& row : values.table()) {
        if (values.isSet(row.name) && (row.type != ValueType::Flag || values.get(row.name) != row.fallback)) {
            words.push_back(optionOf(row) + (row.type == ValueType::Flag ? "" : "=" + values.text(row.name)));
        }
    }
}

std::vector<std::string> commandWordsOf(const Scene& scene, const Layer& layer) {
    const Layer* parent = scene.find(layer.parent);
    if (imageInputOf(layer) != 0 && !parent->hasVolume() && !parent->hasLabels()) {
        refuseCommand(layer, *parent);
    }
    const Path input = parent == nullptr ? Path() : (isDerived(*parent) ? resultFileOf(scene, *parent) : parent->file);
    const bool hasCommand = !layer.operation->command.summary.empty();
    std::vector<std::string> words{hasCommand ? layer.operation->name : "convert",
                                   layer.file.empty() ? input : layer.file, "-o", resultFileOf(scene, layer)};
    if (!layer.file.empty() && parent != nullptr) {
        words.push_back("--template=" + input.string());
    }
    if (parent != nullptr && !isDerived(*parent)) {
        addValues(words, withFiles(scene, layer, parent->recipe));
    }
    if (hasCommand && (layer.hasLabels() || layer.hasNetwork())) {
        words.push_back("--table=./" + fileNameOf(scene, layer) + ".csv");
    }
    if (layer.hasLines() && layer.recipe.isSet("atlas")) {
        words.push_back("--connectome=./" + fileNameOf(scene, layer) + ".connectome.csv");
    }
    addValues(words, withFiles(scene, layer, layer.recipe));
    const Recipe recipe = recipeOf(scene, layer);
    for (const auto& region : recipe.regions) {
        if (parent == nullptr && recipe.scan && region.text("shape") == "image" && isMapName(region.text("image"))) {
            refuseCommand(layer, *std::ranges::find(scene.layers, DataKind::DiffusionModel, &Layer::kind));
        }
        if (region.isSet("dabs")) {
            throw InputError("No command gives " + layer.name +
                             ", as one of its regions is painted. Save the project, and use voxloom run.");
        }
        if (const auto names = "--look-up-table=" + region.text("look-up-table");
            region.isSet("look-up-table") && !layer.recipe.isSet("look-up-table") &&
            std::ranges::count(words, names) == 0) {
            words.push_back(names);
        }
        words.push_back("--" + region.text("role") + "=" + regionText(withFiles(scene, layer, region)));
    }
    return words;
}

/// Each after those that it reads.
void addCommands(const Scene& scene, const Layer& layer, std::vector<LayerId>& done,
                 std::vector<std::string>& commands) {
    if (std::ranges::count(done, layer.id) > 0) {
        return;
    }
    done.push_back(layer.id);
    auto inputs = layersIn(recipeOf(scene, layer));
    inputs.push_back(layer.parent);
    for (const LayerId id : inputs) {
        if (scene.find(id) != nullptr && isDerived(scene.at(id))) {
            addCommands(scene, scene.at(id), done, commands);
        }
    }
    auto words = commandWordsOf(scene, layer);
    std::ranges::transform(words, words.begin(), [](const std::string& word) { return voxloom::quoted(word); });
    commands.push_back("voxloom " + join(words, " "));
}

} // namespace

bool isDerived(const Layer& layer) {
    const bool isBlank = layer.operation->isBlank != nullptr && layer.operation->isBlank(layer.recipe);
    return !isBlank && layer.amountsToImage() && !layer.isImageFile() && layer.kind() != DataKind::DiffusionModel;
}

std::string fileNameOf(const Scene& scene, const Layer& layer) {
    const auto name = safeNameOf(layer.name);
    const bool isShared = std::ranges::count(scene.layers, lowerCase(name), [](const Layer& other) {
                              return isDerived(other) ? lowerCase(safeNameOf(other.name)) : "";
                          }) > 1;
    // Layers of one name are told apart by their places.
    return name + (isShared ? "_" + std::to_string(scene.find(layer.id) - scene.layers.data() + 1) : "");
}

std::string endingOf(const Layer& layer) {
    if (layer.hasLines()) {
        // TRX keeps what is attached to the lines.
        const bool isBare =
            layer.file.empty() && !layer.recipe.flag("weigh") && !layer.recipe.isSet("cluster-distance");
        return isBare ? ".tck" : ".trx";
    }
    return layer.hasNetwork() ? ".swc" : (layer.hasLabels() ? ".nii.gz" : ".nii");
}

std::string shellCommandFor(const Scene& scene, const Layer& layer) {
    // No option can be taken for a name that begins at the root.
    Scene absolute = scene;
    forEachInput(absolute, [](Path& file) { file = absolutePathOf(file); });
    std::vector<LayerId> done;
    std::vector<std::string> commands;
    addCommands(absolute, absolute.at(layer.id), done, commands);
    return join(commands, " && ");
}

} // namespace voxloom
