#include "core/scene/Workspace.h"

#include "core/io/InputFile.h"
#include "core/io/StreamlineFile.h"
#include "core/track/Phantom.h"

namespace voxloom {
namespace {

/// For results that no layer uses now, but that a change back would need.
constexpr std::size_t spareBytes = std::size_t{1} << 30U;

/// The scan parameter that a file is a value for, if it is a gradient table.
std::string gradientRoleOf(const Path& file) {
    const auto extension = io::formatOf(file).empty() ? "." + file.filename().string() : io::formatOf(file);
    if (extension == ".b" || extension == ".grad") {
        return "grad";
    }
    return extension.starts_with(".bval") || extension.starts_with(".bvec") ? extension.substr(1, 4) : "";
}

std::unique_ptr<LayerState> makeState(LayerKind kind, const Context& context) {
    switch (kind) {
    case LayerKind::Tracts: return makeTractsState(context);
    case LayerKind::Tractogram: return makeTractogramState(context);
    case LayerKind::Region: return makeRegionState();
    default: return makeImageState();
    }
}

} // namespace

Workspace::Workspace(Backend backend, Storage& storage, std::function<void()> wake)
    : storage_(&storage), wake_([this, wake = std::move(wake)] {
          ++wakeCount_;
          wakeCount_.notify_all();
          if (wake) {
              wake();
          }
      }),
      cache_(wake_, spareBytes), stages_(std::move(backend), cache_) {}

void Workspace::edit(const std::function<void(Scene&)>& change) {
    Scene changed = scene_;
    change(changed);
    if (changed != scene_) {
        scene_ = std::move(changed);
        cache_.resume();
        edited_ = true;
        settled_ = false;
        wake_();
    }
}

void Workspace::open(const std::vector<Path>& files) {
    auto recipe = makeLayer(LayerKind::Scan, "").recipe;
    std::vector<Path> others;
    for (const auto& file : files) {
        cache_.forget(file.string());
        if (const auto role = gradientRoleOf(file); !role.empty()) {
            recipe.set(role, file.string());
        } else {
            others.push_back(file);
        }
    }
    if (others.empty() && !files.empty()) {
        messages_.push_back(
            {0, {files.front().string() + " is a gradient table. Open it together with its scan.", true}, true});
    }
    // Among several images, each finds the table that has its name.
    const bool oneImage = std::ranges::count(others, false, io::isStreamlineFile) == 1;
    for (const auto& file : others) {
        openings_.push_back({file, oneImage ? recipe : Parameters(recipe.table())});
    }
    settled_ = false;
    wake_();
}

void Workspace::cancel() {
    openings_.clear();
    wake_();
    cache_.cancel();
}

void Workspace::openReadFiles() {
    while (!openings_.empty()) {
        const auto& opening = openings_.front();
        try {
            if (io::isStreamlineFile(opening.file)) {
                addTractogram(opening.file, *stages_.tractogram(opening.file, ""));
            } else {
                addImage(opening, *stages_.scan({opening.file, opening.recipe}));
            }
        } catch (const NotReady&) {
            return;
        } catch (const std::exception& error) {
            messages_.push_back({0, {error.what(), true}, true});
        }
        openings_.erase(openings_.begin());
    }
}

void Workspace::placeCursor(const Grid& grid) {
    if (scene_.layers.empty()) {
        edit([&](Scene& scene) { scene.cursor = grid.toWorld(grid.shape / 2); });
    }
}

void Workspace::addImage(const Opening& opening, const track::Scan& scan) {
    placeCursor(scan.volume->grid);
    const bool isDemo = opening.file == track::phantomPath;
    const bool isScan = scan.kind != track::ScanKind::Plain;
    auto layer = makeLayer(isScan ? LayerKind::Scan : LayerKind::Volume, isDemo ? "Phantom" : io::stemOf(opening.file));
    layer.file = opening.file;
    if (isScan) {
        layer.recipe = opening.recipe;
    } else if (std::ranges::any_of(scene_.layers, [](const Layer& other) { return other.kind <= LayerKind::Scan; })) {
        layer.look.set("opacity", 0.7);
    }
    for (const auto& note : scan.notes) {
        if (note.isWarning) {
            messages_.push_back({0, note});
        }
    }
    const auto format = io::formatOf(opening.file);
    if (!isScan && scan.volume->frames > 6 && (format == ".nii" || format == ".mif")) {
        messages_.push_back(
            {0,
             {opening.file.string() + " has no gradient table with weighted volumes, so it is shown as a plain 4D "
                                      "image. To track it, open it together with its .bval and .bvec.",
              true}});
    }
    edit([&](Scene& scene) {
        scene.selected = scene.add(layer);
        if (isScan) {
            auto tracts = makeLayer(LayerKind::Tracts, "Live tracts", scene.selected);
            tracts.live = true;
            tracts.recipe.set("seeds", backend().device->isCuda() ? 10000.0 : (isDemo ? 5000.0 : 2000.0));
            scene.selected = scene.add(std::move(tracts));
        }
    });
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
                layer.look.set("colour-by", "bundle").set("colour", bundleColour(number++));
                scene.add(layer);
            }
        }
    });
}

bool Workspace::update(const Layer& layer, const Context& context) {
    auto& state = states_[layer.id];
    if (!state) {
        state = makeState(layer.kind, context);
    }
    LayerStatus& status = state->status;
    const auto earlier = std::tuple(status.working, status.problem, status.notes);
    bool more = false;
    try {
        more = state->update(layer, context);
        status.working = more;
        status.problem.clear();
        established_.insert(layer.id);
    } catch (const NotReady&) {
        status.working = true;
        status.problem.clear();
    } catch (const std::exception& error) {
        state->fail();
        status.working = false;
        status.problem = error.what();
    }
    const auto& [wasWorking, earlierProblem, earlierNotes] = earlier;
    revision_ += more || earlier != std::tuple(status.working, status.problem, status.notes) ? 1 : 0;
    settled_ = settled_ && !status.working;

    // A layer's children fail with it, and it is enough to say so once.
    const bool repeated =
        std::ranges::any_of(messages_, [&](const Message& message) { return message.note.text == status.problem; });
    if (!status.problem.empty() && status.problem != earlierProblem && !repeated &&
        status.problem != Cancelled().what()) {
        messages_.push_back({layer.id, {status.problem, true}, true});
    }
    for (const auto& note : status.notes) {
        if (note.isWarning && std::ranges::count(earlierNotes, note) == 0) {
            messages_.push_back({layer.id, note});
        }
    }
    return more;
}

void Workspace::dropStates() {
    // A file that never came to anything leaves no layer behind.
    for (const auto& [id, state] : states_) {
        if (const Layer* layer = scene_.find(id);
            layer != nullptr && layer->parent == 0 && !state->status.problem.empty() && !established_.contains(id)) {
            edit([&](Scene& scene) { scene.remove(id); });
        }
    }
    std::erase_if(states_, [&](const auto& entry) { return scene_.find(entry.first) == nullptr; });
    storage_->images().prune();
}

bool Workspace::advance(double budgetMilliseconds) {
    openReadFiles();
    revision_ += std::exchange(edited_, false) ? 1 : 0;
    settled_ = openings_.empty();
    bool more = false;
    for (const auto& layer : scene_.layers) {
        more = update(layer, {scene_, stages_, *storage_, budgetMilliseconds, grid()}) || more;
    }
    dropStates();
    cache_.sweep();
    return more || edited_;
}

void Workspace::settle() {
    while (true) {
        const auto wakes = wakeCount_.load();
        if (!advance(200)) {
            if (settled_) {
                return;
            }
            wakeCount_.wait(wakes);
        }
    }
}

std::optional<Grid> Workspace::grid() const {
    // An image's voxels mean more than those that are made up for a tractogram.
    for (const bool imagesOnly : {true, false}) {
        for (const auto& layer : scene_.layers) {
            if (status(layer.id).grid && (!imagesOnly || layer.kind <= LayerKind::Scan)) {
                return status(layer.id).grid;
            }
        }
    }
    return std::nullopt;
}

const LayerStatus& Workspace::status(LayerId layer) const {
    static const LayerStatus notStarted;
    const auto found = states_.find(layer);
    return found != states_.end() ? found->second->status : notStarted;
}

Picture Workspace::picture() const {
    Picture picture{.grid = grid(),
                    .cursor = scene_.cursor,
                    .occlusion = scene_.view.flag("occlusion"),
                    .crosshair = scene_.view.flag("crosshair")};
    if (!picture.grid) {
        return picture;
    }
    const auto planes = scene_.view.text("planes");
    picture.planesInSpace = {planes == "all" || planes == "sagittal", planes == "all" || planes == "coronal",
                             planes == "all" || planes == "axial"};
    picture.planeOpacity = scene_.view.real("plane-opacity");
    picture.slab =
        scene_.view.isSet("slab") ? scene_.view.real("slab") : static_cast<float>(picture.grid->smallestSpacing());
    picture.bounds = picture.grid->bounds();
    for (const auto& layer : scene_.layers) {
        if (const auto& own = status(layer.id); own.grid) {
            const Box box = own.grid->bounds();
            picture.bounds = {glm::min(picture.bounds.low, box.low), glm::max(picture.bounds.high, box.high)};
            picture.focus = picture.focus == Box{} ? own.focus : picture.focus;
        }
        if (const auto state = states_.find(layer.id); layer.visible && state != states_.end()) {
            state->second->draw(layer, scene_, picture);
        }
    }
    std::ranges::stable_partition(picture.images,
                                  [](const ImageDrawing& image) { return image.colourMap != ColourMap::Tint; });
    return picture;
}

std::vector<track::NamedMap> Workspace::maps() {
    std::vector<track::NamedMap> result;
    for (const auto& layer : scene_.layers) {
        if (layer.kind > LayerKind::Scan || status(layer.id).working || !status(layer.id).problem.empty()) {
            continue;
        }
        try {
            if (layer.kind == LayerKind::Volume) {
                result.push_back(
                    {layer.name, stages_.scan({layer.file, makeLayer(LayerKind::Scan, "").recipe})->volume});
                continue;
            }
            const auto model = stages_.model({layer.file, layer.recipe});
            for (const std::string name : {"fa", "md", "gfa"}) {
                if (model->maps.contains(name)) {
                    const bool taken = std::ranges::count(result, name, &track::NamedMap::name) > 0;
                    result.push_back({taken ? layer.name + " " + name : name, model->maps.at(name)});
                }
            }
        } catch (const NotReady&) { // NOLINT(bugprone-empty-catch): a map that has just been changed is left out
        }
    }
    return result;
}

} // namespace voxloom
