// The part of the workspace that turns files into layers.

#include "core/Demos.h"
#include "core/io/Backbone.h"
#include "core/io/InputFile.h"
#include "core/io/network/Placing.h"
#include "core/io/projections/TiltAngles.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/reconstruct/Phantom.h"
#include "core/reconstruct/Tables.h"
#include "core/scene/NetworkView.h"
#include "core/scene/ScanCache.h"
#include "core/scene/Workspace.h"

namespace voxloom {
namespace {

/// The scan parameter that a file is a value for, if it is a gradient table.
std::string gradientRoleOf(const Path& file) {
    const auto extension = io::formatOf(file).empty() ? "." + file.filename().string() : io::formatOf(file);
    if (extension == ".b" || extension == ".grad") {
        return "grad";
    }
    return extension.starts_with(".bval") || extension.starts_with(".bvec") ? extension.substr(1, 4) : "";
}

std::string layerNameOf(const Path& file) {
    const Demo* demo = demoAt(file);
    return demo != nullptr ? demo->layerName : io::stemOf(file);
}

struct Verdict {
    bool isScan;
};
std::size_t footprint(const Verdict& /*verdict*/) {
    return 0;
}

bool isTomography(Cache& cache, const Path& file, const Parameters& recipe) {
    if (file == reconstruct::demoScanPath || recipe.table().data() == reconstruct::reconstructParameters().data()) {
        return true;
    }
    const auto look = [file](const Progress& /*progress*/) { return Verdict{io::isProjectionFile(file)}; };
    return recipe.table().data() != imageParameters().data() &&
           cache.get("load", "is a scan " + file.string(), look)->isScan;
}

/// Green and magenta for two, which colour-blind eyes tell apart.
std::string channelColour(int channel, int channels) {
    return channels == 2 ? std::array{"green", "magenta"}.at(channel)
                         : std::array{"red", "green", "blue", "cyan", "magenta", "yellow"}.at(channel);
}

} // namespace

void Workspace::open(const std::vector<Path>& files) {
    auto recipe = makeLayer(LayerKind::Scan, "").recipe;
    std::vector<Path> others;
    Path angles;
    for (const auto& file : files) {
        cache_.forget(file.string());
        if (const auto role = gradientRoleOf(file); !role.empty()) {
            recipe.set(role, file.string());
        } else if (files.size() > 1 && io::isTiltFile(file)) {
            angles = file;
        } else {
            others.push_back(file);
        }
    }
    if (others.empty() && !files.empty()) {
        messages_.push_back(
            {0, {files.front().string() + " is a gradient table. Open it together with its scan.", true}, true});
    }
    // A network is placed in its volume, which must be there first.
    std::ranges::stable_partition(others, std::not_fn(io::isSwcFile));
    // Among several images, each finds the table that has its name.
    const bool oneImage = std::ranges::count(others, false, io::isStreamlineFile) == 1;
    if (oneImage && !angles.empty()) {
        recipe = Parameters(reconstruct::reconstructParameters()).set("angles", angles.string());
    }
    for (const auto& file : others) {
        openings_.push_back({file, oneImage ? recipe : Parameters(recipe.table())});
    }
    settled_ = false;
    wake_();
}

void Workspace::openVolume(const Path& file, const Parameters& recipe) {
    cache_.forget(file.string());
    openings_.push_back({file, recipe});
    settled_ = false;
    wake_();
}

void Workspace::openReadFiles() {
    while (!openings_.empty()) {
        const auto& opening = openings_.front();
        try {
            if (io::isStreamlineFile(opening.file)) {
                addTractogram(opening.file, *stages_.tractogram(opening.file, ""));
            } else if (isTomography(cache_, opening.file, opening.recipe)) {
                addReconstruction(opening);
            } else if (io::isSwcFile(opening.file)) {
                addNetwork(opening.file);
            } else if (io::isAtomicModelFile(opening.file)) {
                addModel(opening.file);
            } else {
                addImage(opening);
            }
        } catch (const NotReady&) {
            return;
        } catch (const Question& question) {
            addUnanswered(question.note().setting == "uneven-slices" ? LayerKind::Volume : LayerKind::Reconstruction,
                          opening);
        } catch (const std::exception& error) {
            messages_.push_back({0, {error.what(), true}, true});
        }
        openings_.erase(openings_.begin());
    }
}

void Workspace::addUnanswered(LayerKind kind, const Opening& opening) {
    auto layer = makeLayer(kind, layerNameOf(opening.file));
    layer.file = opening.file;
    layer.recipe = opening.recipe.table().data() == layer.recipe.table().data() ? opening.recipe : layer.recipe;
    lacksCursor_ = lacksCursor_ || scene_.layers.empty();
    edit([&](Scene& scene) { scene.selected = scene.add(layer); });
}

void Workspace::placeCursor(const Grid& grid) {
    if (scene_.layers.empty()) {
        edit([&](Scene& scene) { scene.cursor = grid.toWorld(grid.shape / 2); });
    }
}

void Workspace::addImage(const Opening& opening) {
    const bool isVolume = opening.recipe.table().data() == imageParameters().data();
    const auto recipe = isVolume ? opening.recipe : Parameters(imageParameters());
    const auto image = stages_.images().file(opening.file, recipe);
    const bool isScan = !isVolume && stages_.scan({opening.file, opening.recipe})->kind != DiffusionScanKind::Plain;
    placeCursor(image->volume.grid);
    if (isScan) {
        addScan(opening);
    } else {
        addVolume(opening.file, recipe, *image,
                  isVolume ? Lookalike::None : stages_.scan({opening.file, opening.recipe})->lookalike);
    }
    const Layer* volume = isScan ? nullptr : scene_.currentVolume();
    for (const auto& note : image->notes) {
        if (note.isWarning) {
            messages_.push_back({volume != nullptr ? volume->id : 0, note});
        }
    }
}

void Workspace::addReconstruction(const Opening& opening) {
    auto layer = makeLayer(LayerKind::Reconstruction, layerNameOf(opening.file));
    layer.file = opening.file;
    layer.recipe = opening.recipe.table().data() == layer.recipe.table().data() ? opening.recipe : layer.recipe;

    // The binning that makes it fit is kept, so that the layer is the same on any machine.
    const PlannedScan planned = planIn(cache_, backend(), layer);
    if (std::exchange(layer.recipe, planned.recipe) != planned.recipe) {
        messages_.push_back({0, planned.plan->notes.back()});
    }
    placeCursor(planned.plan->grid);
    edit([&](Scene& scene) { scene.selected = scene.add(layer); });
}

void Workspace::addScan(const Opening& opening) {
    auto layer = makeLayer(LayerKind::Scan, layerNameOf(opening.file));
    layer.file = opening.file;
    layer.recipe = opening.recipe;
    edit([&](Scene& scene) {
        auto tracts = makeLayer(LayerKind::Tracts, "Live tracts", scene.add(layer));
        tracts.live = true;
        tracts.recipe.set("seeds",
                          backend().device->isCuda() ? 10000.0 : (demoAt(opening.file) != nullptr ? 5000.0 : 2000.0));
        scene.selected = scene.add(std::move(tracts));
    });
}

void Workspace::addVolume(const Path& file, const Parameters& recipe, const io::VolumeFile& image,
                          Lookalike lookalike) {
    constexpr int mostChannelLayers = 6;
    if (lookalike != Lookalike::None) {
        messages_.push_back(
            {0,
             {file.string() + " holds " + (lookalike == Lookalike::Tensors ? "tensors" : "peaks or other vectors") +
                  ", and no FOD, so it is shown as a plain 4D image.",
              true}});
    } else if (const auto format = io::formatOf(file);
               image.volume.frames > 6 && (format == ".nii" || format == ".mif")) {
        messages_.push_back(
            {0,
             {file.string() + " has no gradient table with weighted volumes, so it is shown as a plain 4D "
                              "image. To track it, open it together with its .bval and .bvec.",
              true}});
    }
    auto layer = makeLayer(LayerKind::Volume, layerNameOf(file));
    layer.file = file;
    layer.recipe = recipe;
    if (std::ranges::any_of(scene_.layers, [](const Layer& other) { return other.kind <= LayerKind::Scan; })) {
        layer.appearance.set("opacity", 0.7);
    }
    const int layers = image.channels <= mostChannelLayers ? image.channels : 1;
    edit([&](Scene& scene) {
        for (int channel = 0; channel < layers; ++channel) {
            if (layers > 1) {
                layer.name = "Channel " + std::to_string(channel) + " of " + layerNameOf(file);
                layer.recipe.set("channel", static_cast<double>(channel));
                layer.appearance.set("colour-map", channelColour(channel, layers));
            }
            const LayerId added = scene.add(layer);
            scene.selected = channel == 0 ? added : scene.selected;
        }
        if (const Demo* demo = demoAt(file); demo != nullptr && demo->engine == "segment") {
            scene.addSegments(scene.selected, image.volume.grid);
        } else if (demo != nullptr && demo->engine == "trace") {
            scene.addTrace(scene.selected);
        }
    });
}

void Workspace::addModel(const Path& file) {
    placeCursor(backboneIn(cache_, file)->grid());
    auto layer = makeLayer(LayerKind::Model, io::stemOf(file));
    layer.file = file;
    edit([&](Scene& scene) { scene.selected = scene.add(layer); });
}

void Workspace::addNetwork(const Path& file) {
    placeCursor(gridAround(swcIn(cache_, file)->network, ""));
    const Layer* volume = scene_.currentVolume();
    auto layer = makeLayer(LayerKind::Network, file.filename().string(), volume != nullptr ? volume->id : 0);
    layer.file = file;
    edit([&](Scene& scene) { scene.selected = scene.add(layer); });
}

void Workspace::addTractogram(const Path& file, const Streamlines& lines) {
    constexpr std::size_t mostGroups = 100;
    placeCursor(lines.grid());
    edit([&](Scene& scene) {
        auto layer = makeLayer(LayerKind::Tractogram, io::stemOf(file));
        layer.file = file;
        scene.selected = scene.add(layer);
        int number = 0;
        for (const auto& [name, group] : lines.groups) {
            if (lines.groups.size() <= mostGroups) {
                layer.name = name;
                layer.recipe.set("group", name);
                layer.appearance.set("colour-by", "bundle").set("colour", bundleColour(number++));
                scene.add(layer);
            }
        }
    });
}

} // namespace voxloom
