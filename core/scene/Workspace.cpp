#include "core/scene/Workspace.h"

namespace voxloom {
namespace {

/// For results that no layer uses now, but that a change back would need.
constexpr std::size_t spareBytes = std::size_t{1} << 30U;

std::unique_ptr<LayerState> makeState(LayerKind kind, const Context& context) {
    switch (kind) {
    case LayerKind::Tracts: return makeTractsState(context);
    case LayerKind::Tractogram: return makeTractogramState(context);
    case LayerKind::Region: return makeRegionState();
    case LayerKind::Segments: return makeSegmentsState(context);
    case LayerKind::Model: return makeModelState(context);
    case LayerKind::Trace:
    case LayerKind::Network: return makeNetworkState(context);
    case LayerKind::Reconstruction: return makeReconstructionState(context);
    case LayerKind::Scan: return makeScanState();
    case LayerKind::Volume: break;
    }
    return makeVolumeState();
}

std::optional<Box> cropOf(const Parameters& view, const Box& whole) {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        const auto face = [&](const char* end) {
            return std::lerp(whole.low[axis], whole.high[axis],
                             view.number(std::string("crop-") + std::string_view("xyz").at(axis) + end) / 100);
        };
        std::tie(box.low[axis], box.high[axis]) = std::minmax({face("-from"), face("-to")});
    }
    return box != whole ? std::optional(box) : std::nullopt;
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
    if (!changed.hasSameWork(scene_)) {
        history_.record(scene_);
        ++changes_;
    }
    changed.follow(scene_);
    stage(std::move(changed));
}

void Workspace::undo() {
    stage(history_.undo(scene_));
    ++changes_;
}

void Workspace::redo() {
    stage(history_.redo(scene_));
    ++changes_;
}

void Workspace::stage(Scene scene) {
    if (scene != scene_) {
        scene.numberAfter(scene_);
        scene_ = std::move(scene);
        cache_.resume();
        edited_ = true;
        settled_ = false;
        wake_();
    }
}

void Workspace::replace(Scene scene) {
    openings_.clear();
    history_ = {};
    lacksCursor_ = false;
    for (const auto& layer : scene.layers) {
        established_.insert(layer.id);
        if (!layer.file.empty()) {
            cache_.forget(layer.file.string());
        }
    }
    stage(std::move(scene));
}

void Workspace::restart(Backend backend) {
    states_.clear();
    cache_.clear();
    stages_ = track::Stages(std::move(backend), cache_);
    edited_ = true;
    settled_ = false;
    wake_();
}

void Workspace::cancel() {
    openings_.clear();
    wake_();
    cache_.cancel();
}

bool Workspace::update(const Layer& layer, const Context& context) {
    if (!states_.contains(layer.id)) {
        states_[layer.id] = makeState(layer.kind, context);
    }
    const auto& state = states_.at(layer.id);
    LayerStatus& status = state->status;
    const LayerStatus earlier{
        .working = status.working, .problem = status.problem, .notes = status.notes, .inputNotes = status.inputNotes};
    bool more = false;
    bool isGpuFault = false;
    status.question.reset();
    std::ignore = stages_.takeNotes();
    try {
        more = state->update(layer, context);
        status.working = more;
        status.problem.clear();
        status.inputNotes = stages_.takeNotes();
        established_.insert(layer.id);
    } catch (const NotReady&) {
        status.working = true;
        status.problem.clear();
    } catch (const std::exception& error) {
        state->fail();
        status.working = false;
        status.problem = error.what();
        isGpuFault = dynamic_cast<const DeviceError*>(&error) != nullptr && backend().device->isCuda();
        if (const auto* question = dynamic_cast<const Question*>(&error)) {
            status.question = question->note();
        }
    }
    if (isGpuFault || status.question) {
        established_.insert(layer.id);
    }
    const auto told = [](const LayerStatus& any) {
        return std::tie(any.working, any.problem, any.notes, any.inputNotes);
    };
    revision_ += more || told(earlier) != told(status) ? 1 : 0;
    settled_ = settled_ && !status.working;
    report(layer, earlier, isGpuFault);
    return more;
}

void Workspace::report(const Layer& layer, const LayerStatus& earlier, bool isGpuFault) {
    const LayerStatus& now = status(layer.id);
    // A layer's children fail with it, and it is enough to say so once.
    const bool repeated =
        std::ranges::any_of(messages_, [&](const Message& message) { return message.note.text == now.problem; });
    if (!now.problem.empty() && now.problem != earlier.problem && !repeated && now.problem != Cancelled().what()) {
        messages_.push_back({layer.id, now.question.value_or(Note{now.problem, true}), true, isGpuFault});
    }
    for (const auto notes : {&LayerStatus::notes, &LayerStatus::inputNotes}) {
        for (const auto& note : now.*notes) {
            if (note.isWarning && std::ranges::count(earlier.*notes, note) == 0) {
                messages_.push_back({layer.id, note});
            }
        }
    }
}

bool Workspace::holds(const Message& message) const {
    const LayerStatus& now = status(message.layer);
    const auto isIn = [&](const std::vector<Note>& notes) {
        return std::ranges::count(notes, message.note.text, &Note::text) > 0;
    };
    return scene_.find(message.layer) != nullptr &&
           (message.isFailure ? now.problem == message.note.text
                              : now.working || isIn(now.notes) || isIn(now.inputNotes));
}

LayerId Workspace::layerWith(LayerId layer, const std::string& parameter) const {
    const Layer* found = scene_.find(layer);
    while (found != nullptr && std::ranges::count(found->recipe.table(), parameter, &Parameter::name) == 0) {
        found = scene_.find(found->parent);
    }
    return found != nullptr ? found->id : 0;
}

void Workspace::place() {
    std::map<LayerId, LayerGeometry> geometries;
    for (const auto& layer : scene_.layers) {
        const LayerStatus& own = status(layer.id);
        // Where a volume lies is decided by the others too, so all must have been read.
        if (layer.kind <= LayerKind::Scan && own.working && !own.geometry.grid) {
            return;
        }
        geometries[layer.id] = own.geometry;
    }
    Scene placed = scene_;
    placeLayers(placed, geometries);
    if (const auto first = grid(); first && std::exchange(lacksCursor_, false)) {
        placed.cursor = first->toWorld(first->shape / 2);
    }
    stage(std::move(placed));
}

void Workspace::dropStates() {
    // A file that never came to anything leaves no layer behind, unless an answer may yet open it.
    for (const auto& [id, state] : states_) {
        if (const Layer* layer = scene_.find(id);
            layer != nullptr && !layer->file.empty() && !state->status.problem.empty() && !established_.contains(id)) {
            // Its message must outlast it.
            for (auto& message : messages_) {
                message.layer = message.layer == id ? 0 : message.layer;
            }
            Scene without = scene_;
            without.remove(id);
            stage(std::move(without));
        }
    }
    std::erase_if(states_, [&](const auto& entry) { return scene_.find(entry.first) == nullptr; });
    storage_->images().prune();
}

bool Workspace::advance(double budgetMilliseconds) {
    const auto changes = changes_;
    openReadFiles();
    changes_ = countsOpenings ? changes_ : changes;
    revision_ += std::exchange(edited_, false) ? 1 : 0;
    settled_ = openings_.empty();
    bool more = false;
    // Only the same layer's voxels can be followed.
    const auto earlierGrid = !scene_.layers.empty() && status(scene_.layers.front().id).grid ? grid() : std::nullopt;
    for (const auto& layer : scene_.layers) {
        more = update(layer, {scene_, stages_, *storage_, budgetMilliseconds, grid(), states_}) || more;
    }
    place();
    // When the voxels change, the crosshair keeps its place among them.
    if (const auto now = grid();
        earlierGrid && now && !now->matches(*earlierGrid) &&
        (now->shape == earlierGrid->shape || scene_.layers.front().kind == LayerKind::Reconstruction)) {
        const glm::dvec3 voxel = earlierGrid->worldToVoxel() * glm::dvec4(scene_.cursor, 1);
        const glm::dvec3 scaled = glm::floor((voxel + 0.5) * glm::dvec3(now->shape) / glm::dvec3(earlierGrid->shape));
        edit([&](Scene& scene) { scene.cursor = now->toWorld(now->shape == earlierGrid->shape ? voxel : scaled); });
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

Segments* Workspace::segments(LayerId layer) const {
    const auto found = states_.find(layer);
    return settled_ && found != states_.end() ? found->second->segments() : nullptr;
}

Parameters Workspace::view() const {
    const bool solid = std::ranges::any_of(scene_.layers, [&](const Layer& layer) {
        const Parameters& appearance = status(layer.id).appearance;
        return layer.visible &&
               (layer.kind == LayerKind::Segments || layer.hasNetwork() ||
                (layer.hasVolume() && appearance.isSet("rendering") && appearance.text("rendering") != "none"));
    });
    return Parameters(scene_.view).setIfUnset("planes", solid ? "none" : "all");
}

DrawList Workspace::drawList() const {
    DrawList drawList{.grid = grid(),
                      .cursor = scene_.cursor,
                      .occlusion = scene_.view.flag("occlusion"),
                      .crosshair = scene_.view.flag("crosshair"),
                      .captions = {scene_.view.flag("titles"), scene_.view.flag("orientation"),
                                   scene_.view.flag("scale-bar"), scene_.view.choice<ColourBars>("colour-bar")},
                      .growth = scene_.view.real("growth")};
    if (!drawList.grid) {
        return drawList;
    }
    const auto planes = view().text("planes");
    drawList.planesInSpace = {planes == "all" || planes == "sagittal", planes == "all" || planes == "coronal",
                              planes == "all" || planes == "axial"};
    drawList.planeOpacity = scene_.view.real("plane-opacity");
    drawList.slab =
        scene_.view.isSet("slab") ? scene_.view.real("slab") : static_cast<float>(drawList.grid->smallestSpacing());
    drawList.bounds = drawList.grid->bounds();
    drawList.crop = cropOf(scene_.view, drawList.bounds);
    if (const auto ends = scene_.view.numbers("ruler"); !ends.empty()) {
        drawList.ruler = {pointOf(ends), pointOf({ends.begin() + 3, ends.end()})};
    }
    for (const auto& layer : scene_.layers) {
        // What is made from a reconstruction has no place among its projections.
        if (const Layer* parent = scene_.find(layer.parent); parent != nullptr &&
                                                             parent->kind == LayerKind::Reconstruction &&
                                                             parent->appearance.text("show") != "volume") {
            continue;
        }
        if (const auto& own = status(layer.id); own.grid) {
            const Box box = own.grid->bounds();
            drawList.bounds = {glm::min(drawList.bounds.low, box.low), glm::max(drawList.bounds.high, box.high)};
            drawList.focus = drawList.focus == Box{} ? own.focus : drawList.focus;
        }
        if (const auto state = states_.find(layer.id); layer.visible && state != states_.end()) {
            state->second->draw(layer, scene_, drawList);
        }
    }
    std::ranges::stable_partition(drawList.images,
                                  [](const ImageDrawing& image) { return image.colourMap != ColourMap::Tint; });
    return drawList;
}

std::vector<NamedMap> Workspace::maps() {
    std::vector<NamedMap> result;
    for (const auto& layer : scene_.layers) {
        if ((layer.kind != LayerKind::Volume && layer.kind != LayerKind::Scan) || status(layer.id).working ||
            !status(layer.id).problem.empty()) {
            continue;
        }
        try {
            if (layer.kind == LayerKind::Volume) {
                result.push_back({layer.name, stages_.images().frame(layer.file, layer.recipe)->volume});
                continue;
            }
            const auto model = stages_.model({layer.file, layer.recipe});
            for (const std::string name : {"fa", "md", "gfa"}) {
                if (model->maps.contains(name)) {
                    const bool taken = std::ranges::count(result, name, &NamedMap::name) > 0;
                    result.push_back({taken ? layer.name + " " + name : name, model->maps.at(name)});
                }
            }
        } catch (const NotReady&) { // NOLINT(bugprone-empty-catch): a map that has just been changed is left out
        }
    }
    return result;
}

} // namespace voxloom
