#include "core/project/Commands.h"

#include "core/base/Text.h"
#include "core/io/image/VolumeFormats.h"
#include "core/project/Inputs.h"
#include "core/reconstruct/Phantom.h"
#include "core/track/Rois.h"

namespace voxloom {
namespace {

std::string safeNameOf(std::string name) {
    std::ranges::replace_if(
        name, [](unsigned char letter) { return letter < ' ' || letter == '/' || letter == '\\' || letter == ':'; },
        '_');
    return (name.empty() || name.starts_with('.') ? "_" : "") + name;
}

/// Layers of one name are told apart by their places.
Path outputOf(const Scene& scene, const Layer& layer, const Path& folder, const std::string& ending) {
    const auto name = safeNameOf(layer.name);
    const bool isShared = std::ranges::count(scene.layers, lowerCase(name), [](const Layer& other) {
                              return isDerived(other) ? lowerCase(safeNameOf(other.name)) : "";
                          }) > 1;
    return folder / (name + (isShared ? "_" + std::to_string(&layer - scene.layers.data() + 1) : "") + ending);
}

void addValues(std::vector<std::string>& words, const Parameters& values) {
    for (const auto& row : values.table()) {
        if (values.isSet(row.name) && (row.type != ValueType::Flag || values.get(row.name) != row.fallback)) {
            words.push_back(optionOf(row) + (row.type == ValueType::Flag ? "" : "=" + values.text(row.name)));
        }
    }
}

/// A reconstruction in nm or Å is in µm as NIfTI, so its own unit is given again.
void addVoxelSize(std::vector<std::string>& words, const Layer& reconstruction) {
    if (reconstruction.recipe.isSet("pixel-size") || reconstruction.file == reconstruct::demoScanPath) {
        return;
    }
    const auto file = io::openProjections(reconstruction.file);
    if (file.pixelSize > 0 && (file.unit == "nm" || file.unit == "Å")) {
        words.push_back("--unit=" + io::asciiUnit(file.unit));
        words.push_back("--spacing=" +
                        numberText(file.pixelSize * std::max(reconstruction.recipe.number("binning"), 1.0)));
    }
}

/// The volume's file, after adding the options by which it is read.
std::string volumeOf(const Scene& scene, const Layer& volume, const Path& folder, std::vector<std::string>& options) {
    if (volume.kind == LayerKind::Reconstruction) {
        addVoxelSize(options, volume);
        return outputOf(scene, volume, folder, ".nii");
    }
    addValues(options, volume.recipe);
    return volume.file;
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

} // namespace

bool isDerived(const Layer& layer) {
    if (layer.kind == LayerKind::Trace) {
        return layer.recipe.flag("whole-volume") || layer.recipe.isSet("seed-list") || layer.recipe.isSet("edits");
    }
    return layer.kind == LayerKind::Reconstruction || layer.kind == LayerKind::Segments ||
           layer.kind == LayerKind::Network || layer.hasLines();
}

LayerCommand commandFor(const Scene& given, const Layer& wanted, const Path& folder) {
    // No option can be taken for a name that begins at the root.
    Scene scene = given;
    forEachInput(scene, [](Path& file) { file = absolutePathOf(file); });
    const Layer& layer = scene.at(wanted.id);
    const Layer* parent = scene.find(layer.parent);
    LayerCommand command;
    std::vector<std::string> options;
    const auto begin = [&](const char* verb, const std::string& input, const char* ending) {
        command.outputs = {outputOf(scene, layer, folder, ending)};
        command.words = {verb, input, "-o", command.outputs.front()};
    };
    switch (layer.kind) {
    case LayerKind::Tracts:
        begin("track", parent->file, ".tck");
        addValues(options, parent->recipe);
        break;
    case LayerKind::Tractogram: begin("dissect", layer.file, ".trx"); break;
    case LayerKind::Segments: begin("segment", volumeOf(scene, *parent, folder, options), ".nii.gz"); break;
    case LayerKind::Trace: begin("trace", volumeOf(scene, *parent, folder, options), ".swc"); break;
    case LayerKind::Network:
        begin("convert", layer.file, ".swc");
        if (parent != nullptr) {
            command.words.push_back("--template=" + volumeOf(scene, *parent, folder, options));
        }
        break;
    default: begin("reconstruct", layer.file, ".nii");
    }
    if (layer.kind == LayerKind::Segments || layer.kind == LayerKind::Trace) {
        command.outputs.push_back(outputOf(scene, layer, folder, ".csv"));
        options.push_back("--table=" + command.outputs.back().string());
    }
    addValues(options, layer.recipe);
    Scene sources;
    for (const auto& other : scene.layers) {
        const bool isRegion = other.kind == LayerKind::Region && other.parent == layer.id && other.visible &&
                              (other.recipe.text("shape") != "image" || other.recipe.isSet("image"));
        if (isRegion) {
            options.push_back("--" + other.recipe.text("role") + "=" + track::regionText(other.recipe));
        }
        if (isRegion || &other == &layer || &other == parent) {
            sources.layers.emplace_back(other).appearance = {};
        }
    }
    command.inputs = inputsOf(sources);
    command.words.insert(command.words.end(), options.begin(), options.end());
    return command;
}

std::string shellCommandFor(const Scene& scene, const Layer& layer) {
    const Layer* parent = scene.find(layer.parent);
    std::string text = parent != nullptr && parent->kind == LayerKind::Reconstruction
                           ? shellCommandFor(scene, *parent) + " && voxloom"
                           : "voxloom";
    for (const auto& word : commandFor(scene, layer, ".").words) {
        text += " " + voxloom::quoted(word);
    }
    return text;
}

} // namespace voxloom
