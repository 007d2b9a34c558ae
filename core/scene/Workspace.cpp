#include "core/scene/Workspace.h"

#include "core/scene/Dependencies.h"
#include "core/scene/Placement.h"
#include "core/scene/Stacking.h"

namespace voxloom {
namespace {

/// For results that no layer uses now, but that a change back would need.
constexpr std::size_t spareBytes = std::size_t{1} << 30U;

std::string usualLayoutFor(const std::optional<Grid>& grid) {
    const glm::ivec3 shape = grid ? CanonicalGrid(*grid).grid.shape : glm::ivec3(0);
    const int shortest = std::min({shape.x, shape.y, shape.z});
    const int middle = shape.x + shape.y + shape.z - shortest - std::max({shape.x, shape.y, shape.z});
    // A few rows of a detector show nothing from the side either.
    if (shortest != 1 && (shortest > 4 || middle <= 100 * shortest)) {
        return "four";
    }
    return shape.z == shortest ? "axial" : (shape.y == shortest ? "coronal" : "sagittal");
}

/// Labels and masks have no extremes or means.
void applySlabMode(const Parameters& view, std::vector<ImageDrawing>& images) {
    for (auto& image : images) {
        if (view.isSet("slab-mode") && image.colourMap != ColourMap::Labels && image.colourMap != ColourMap::Tint) {
            image.slabMode = view.choice<SlabMode>("slab-mode");
        }
    }
}

/// Masks lie over all other images.
void stackImages(const Scene& scene, std::vector<ImageDrawing>& images) {
    const auto stack = stackOf(scene);
    std::ranges::stable_sort(images, {}, [&](const ImageDrawing& image) {
        return std::pair(image.colourMap == ColourMap::Tint,
                         std::ranges::find(stack, scene.rootOf(scene.at(image.layer)).id));
    });
}

} // namespace

Workspace::Workspace(Backend backend, Storage& storage, std::function<void()> wake)
    : storage_(&storage), wake_(std::move(wake)),
      evaluator_(std::make_unique<Evaluator>(std::move(backend), storage, spareBytes, wake_)) {}

void Workspace::markChanged() {
    changed_ = true;
    settled_ = false;
    if (wake_) {
        wake_();
    }
}

void Workspace::followCursor(Scene& scene) const {
    // Work by hand was done on these very voxels, and would not hold on others.
    const auto hasHandWork = [&](const Path& file) {
        return std::ranges::any_of(scene.layers, [&](const Layer& layer) {
            return layer.parent != 0 && scene.rootOf(layer).file == file &&
                   scene.rootOf(layer).recipe.isSet("around") &&
                   std::ranges::any_of(layer.recipe.table(), [&](const Parameter& row) {
                       return row.transformed != nullptr && layer.recipe.isSet(row.name);
                   });
        });
    };
    // The cube that is still being read will hold the crosshair, though it moves a little to begin on whole chunks.
    const auto isOnItsWay = [&](const Layer& layer, const Grid& cube) {
        const glm::dvec3 away =
            glm::dmat3(cube.worldToVoxel()) * (scene.cursor - pointOf(layer.recipe.numbers("around")));
        return glm::all(glm::lessThan(glm::abs(away), 0.4 * glm::dvec3(cube.shape)));
    };
    for (auto& layer : scene.layers) {
        const auto& cube = status(layer.id).grid;
        if (layer.isImageFile() && layer.recipe.isSet("around") && layer.appearance.get("follow") == Value(true) &&
            cube && !cube->contains(cube->voxelNear(scene.cursor)) && !isOnItsWay(layer, *cube) &&
            !hasHandWork(layer.file)) {
            layer.recipe.set("around", numbersOf(scene.cursor));
        }
    }
}

void Workspace::edit(const std::function<void(Scene&)>& change) {
    Scene changed = scene_;
    change(changed);
    if (!changed.hasSameWork(scene_)) {
        history_.record(scene_);
        ++changes_;
    }
    if (changed.cursor != scene_.cursor) {
        followCursor(changed);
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

void Workspace::beginGesture() {
    history_.beginGesture();
    isDragging_ = true;
}

void Workspace::endGesture() {
    history_.endGesture();
    if (std::exchange(isDragging_, false) && evaluator_->hasPostponed()) {
        markChanged();
    }
}

void Workspace::stage(Scene scene) {
    if (scene == scene_) {
        return;
    }
    for (auto& waiting : waiting_) {
        if (!waiting.scene) {
            waiting.scene = scene_;
        }
    }
    scene.numberAfter(scene_);
    scene_ = std::move(scene);
    markChanged();
}

void Workspace::replace(Scene scene) {

    ++openingRound_;
    history_ = {};
    lacksCursor_ = false;
    for (const auto& layer : scene.layers) {
        established_.insert(layer.id);
        for (const auto& file : filesNamedBy(recipeOf(scene, layer))) {
            evaluator_->reopen(file);
        }
    }
    stage(std::move(scene));
}

void Workspace::restart(Backend backend) {
    statuses_.clear();
    openedData_.clear();
    cancel();
    evaluator_.reset();
    evaluator_ = std::make_unique<Evaluator>(std::move(backend), *storage_, spareBytes, wake_);

    markChanged();
}

void Workspace::open(const std::vector<Path>& files) {
    try {
        for (const auto& opening : openingsOf(files)) {
            openAs(opening);
        }
    } catch (const InputError& error) {
        messages_.push_back({0, {error.what(), true}, true});
        markChanged();
    }
}

void Workspace::openAs(const Opening& opening) {
    for (const auto& file : filesNamedBy(Recipe{{opening.file, opening.recipe}})) {
        evaluator_->reopen(file);
        forgetResultsOf(scene_, file);
    }
    const auto opened = std::make_shared<Opened>();
    const auto hold = std::make_shared<std::shared_ptr<Cache>>();
    const auto read = [=](Task* /*task*/, Job& job) {
        if (opening.prepare) {
            opening.prepare(job.progress);
        }
        *hold = std::make_shared<Cache>(job.progress, job.cache);
        *opened = openFile(opening, **hold, job.backend);
    };

    evaluator_->ask({read, [this, opened, hold, round = openingRound_](const std::exception_ptr& failure) {
                         if (round != openingRound_) {
                             return;
                         }

                         openedData_.push_back(*hold);
                         try {
                             if (failure) {
                                 std::rethrow_exception(failure);
                             }
                             finishOpening(*opened);
                         } catch (const std::exception& error) {
                             messages_.push_back({0, {error.what(), true}, true});
                         }
                     }});
    markChanged();
}

void Workspace::finishOpening(const Opened& opened) {
    const auto changes = changes_;
    const bool isFirst = scene_.layers.empty();
    lacksCursor_ = lacksCursor_ || (isFirst && !opened.grid);
    edit([&](Scene& scene) {
        if (isFirst && opened.grid) {
            scene.cursor = opened.grid->toWorld(opened.grid->shape / 2);
        }
        opened.add(scene);
    });
    changes_ = countsOpenings ? changes_ : changes;
    for (const auto& warning : opened.warnings) {
        messages_.push_back({0, warning});
    }
}

void Workspace::cancel() {

    ++openingRound_;
    evaluator_->cancel();
}

void Workspace::whenExact(std::function<void()> action) {
    waiting_.push_back({std::move(action)});
    markChanged();
}

void Workspace::fetch(LayerId layer, Fetch part, std::function<void(const HostData&, std::exception_ptr)> then) {
    const auto data = std::make_shared<HostData>();
    settled_ = false;
    evaluator_->ask(layer,
                    {[data, part](Task* task, Job& job) { *data = task->fetch(job, part); },
                     [data, then = std::move(then)](const std::exception_ptr& failure) { then(*data, failure); }});
    if (wake_) {
        wake_();
    }
}

Scene& Workspace::evaluated() {
    return !waiting_.empty() && waiting_.front().scene ? *waiting_.front().scene : scene_;
}

void Workspace::takeResults() {
    const Scene& scene = evaluated();
    std::erase_if(statuses_, [&](const auto& entry) { return scene.find(entry.first) == nullptr; });
    for (const auto& layer : scene.layers) {
        const Evaluation& now = evaluator_->evaluation(layer.id);
        LayerStatus& status = statuses_[layer.id];
        if (now.revision == status.revision) {
            continue;
        }
        const Evaluation earlier = std::exchange<Evaluation>(status, now);
        status.problem = withLayerNames(status.problem, scene);
        for (auto* notes : {&status.notes, &status.inputNotes}) {
            for (auto& note : *notes) {
                note.text = withLayerNames(note.text, scene);
            }
        }
        if (now.failure ? now.isGpuFault || now.question : !now.working) {
            established_.insert(layer.id);
        }
        report(layer.id, earlier);
        ++revision_;
    }
}

void Workspace::decideAppearances() {
    const auto world = grid();
    for (const auto& layer : scene_.layers) {
        if (const auto own = statuses_.find(layer.id); own != statuses_.end()) {
            decideAppearance(layer, scene_, world, status(layer.parent).grid, own->second);
        }
    }
}

void Workspace::report(LayerId layer, const Evaluation& earlier) {
    const LayerStatus& now = status(layer);
    // A layer's children fail with it, and a file's channels share its warnings; it is enough to say so once.
    const auto post = [&](const Message& message) {
        if (std::ranges::none_of(messages_,
                                 [&](const Message& other) { return other.note.text == message.note.text; })) {
            messages_.push_back(message);
        }
    };
    const Layer* parent = scene_.find(scene_.find(layer) != nullptr ? scene_.at(layer).parent : 0);
    const bool isParents = parent != nullptr && status(parent->id).problem == now.problem;
    if (!now.problem.empty() && now.problem != earlier.problem && !now.wasCancelled && !isParents) {
        Note note = now.question.value_or(Note{"", true});
        note.text = now.problem;
        post({layer, note, true, now.isGpuFault});
    }
    for (const auto notes : {&Result::notes, &Result::inputNotes}) {
        for (const auto& note : now.*notes) {
            if (note.isWarning && std::ranges::count(earlier.*notes, note) == 0) {
                post({layer, note});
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
    while (found != nullptr && !found->recipe.has(parameter)) {
        found = scene_.find(found->parent);
    }
    return found != nullptr ? found->id : 0;
}

void Workspace::place(const std::optional<Grid>& earlierGrid) {
    Scene& scene = evaluated();
    Scene placed = scene;
    std::map<LayerId, LayerGeometry> geometries;
    for (const auto& layer : scene.layers) {
        geometries[layer.id] = status(layer.id).geometry;
    }
    // Where a volume lies is decided by the others too, so all must have been read.
    if (std::ranges::none_of(scene.layers, [&](const Layer& layer) {
            return layer.hasVoxels() && layer.parent == 0 && status(layer.id).working && !geometries[layer.id].grid;
        })) {
        placeLayers(placed, geometries);
    }
    const auto now = grid();
    if (now && std::exchange(lacksCursor_, false)) {
        placed.cursor = now->toWorld(now->shape / 2);
    }
    // When the voxels change, the crosshair keeps its place among them.
    if (earlierGrid && now && !now->matches(*earlierGrid) && !readsPart(scene.layers.front().recipe) &&
        (now->shape == earlierGrid->shape ||
         (scene.layers.front().hasVolume() && !scene.layers.front().isImageFile()))) {
        const glm::dvec3 voxel = earlierGrid->worldToVoxel() * glm::dvec4(scene.cursor, 1);
        const glm::dvec3 scaled = glm::floor((voxel + 0.5) * glm::dvec3(now->shape) / glm::dvec3(earlierGrid->shape));
        placed.cursor = now->toWorld(now->shape == earlierGrid->shape ? voxel : scaled);
    }
    if (const auto unit = now ? now->unit : ""; placed != scene || unit != unit_) {
        scene = std::move(placed);
        unit_ = unit;
        markChanged();
    }
}

void Workspace::dropUnreadFiles() {
    // A file that never came to anything leaves no layer behind, unless an answer may yet open it.
    for (const auto& [id, status] : statuses_) {
        if (const Layer* layer = scene_.find(id);
            layer != nullptr && !layer->file.empty() && status.failure && !established_.contains(id)) {
            // Its message must outlast it.
            for (auto& message : messages_) {
                message.layer = message.layer == id ? 0 : message.layer;
            }
            Scene without = scene_;
            without.remove(id);
            stage(std::move(without));
        }
    }
}

void Workspace::callWaiting() {
    while (!waiting_.empty() && !changed_ && evaluator_->isSettled()) {
        Waiting waiting = std::move(waiting_.front());
        waiting_.pop_front();
        const auto swapScenes = [&] {
            if (waiting.scene) {
                std::swap(scene_, *waiting.scene);
                decideAppearances();
                ++revision_;
            }
        };
        swapScenes();
        isCallingWaiting_ = settled_ = true;
        waiting.action();
        isCallingWaiting_ = false;
        swapScenes();
        if (waiting.scene) {
            markChanged();
        }
    }
}

bool Workspace::advance(double budgetMilliseconds) {
    const auto revision = revision_;
    if (std::exchange(changed_, false)) {
        evaluator_->update(evaluated(), {.unit = unit_, .isDragging = isDragging_ && waiting_.empty()});
        ++revision_;
    }
    // Only the same layer's voxels can be followed.
    const auto earlierGrid = !scene_.layers.empty() && status(scene_.layers.front().id).grid ? grid() : std::nullopt;
    const bool hasMore = evaluator_->advance(budgetMilliseconds);
    takeResults();
    if (revision != revision_) {
        place(evaluated().layers.empty() ? std::nullopt : earlierGrid);
        dropUnreadFiles();
        decideAppearances();
    }
    callWaiting();
    settled_ = !changed_ && waiting_.empty() && evaluator_->isSettled();
    if (settled_) {
        openedData_.clear();
    }
    return hasMore || changed_;
}

void Workspace::settle(const Progress& progress) {
    while (!isCallingWaiting_) {
        const bool hasMore = advance(200);
        if (settled_) {
            return;
        }
        if (const auto now = evaluator_->activity()) {
            progress(now->stage, now->fraction);
        }
        if (!hasMore) {
            evaluator_->wait();
        }
    }
}

std::optional<Grid> Workspace::grid() const {
    // An image's voxels mean more than those that are made up for a tractogram.
    for (const bool imagesOnly : {true, false}) {
        for (const auto& layer : scene_.layers) {
            if (status(layer.id).grid && (!imagesOnly || layer.hasVoxels())) {
                return status(layer.id).grid;
            }
        }
    }
    return std::nullopt;
}

const LayerStatus& Workspace::status(LayerId layer) const {
    static const LayerStatus notStarted;
    const auto found = statuses_.find(layer);
    return found != statuses_.end() ? found->second : notStarted;
}

int Workspace::lastTimeOf(const Layer& layer) const {
    const auto& ranges = status(layer.id).ranges;
    return layer.isImageFile() && ranges.contains("time") ? static_cast<int>(ranges.at("time").high) : 0;
}

LabelProbe* Workspace::probe(LayerId layer) const {
    return settled_ && status(layer).segments ? status(layer).labels.probe : nullptr;
}

Parameters Workspace::view() const {
    const bool solid = std::ranges::any_of(scene_.layers, [&](const Layer& layer) {
        const Parameters& appearance = status(layer.id).appearance;
        return layer.visible &&
               (layer.hasLabels() || layer.hasNetwork() ||
                (layer.hasVolume() && appearance.isSet("rendering") && appearance.text("rendering") != "none"));
    });
    return Parameters(scene_.view)
        .setIfUnset("planes", solid ? "none" : "all")
        .setIfUnset("layout", usualLayoutFor(grid()));
}

DrawList Workspace::drawList() const {
    DrawList drawList = startDrawList(view(), scene_.cursor, grid());
    if (!drawList.grid) {
        return drawList;
    }
    for (const auto& layer : scene_.layers) {
        // What is made from a reconstruction has no place among its projections.
        if (const auto& root = status(scene_.rootOf(layer).id);
            layer.parent != 0 && root.image && root.image->isStage) {
            continue;
        }
        if (const auto& own = status(layer.id); own.grid) {
            const Box box = layer.isImageFile() && layer.recipe.isSet("around") ? own.focus : own.grid->bounds();
            drawList.bounds = {glm::min(drawList.bounds.low, box.low), glm::max(drawList.bounds.high, box.high)};
            drawList.focus = drawList.focus == Box{} ? own.focus : drawList.focus;
        }
        if (layer.visible && statuses_.contains(layer.id)) {
            addToDrawList(layer, scene_, status(layer.id), drawList);
        }
        const auto& network = status(layer.id).network;
        if (const auto image = std::ranges::find(drawList.images, layer.parent, &ImageDrawing::layer);
            network && layer.visible && image != drawList.images.end() && scene_.view.isSet("slab")) {
            image->slabMode = network->dark ? SlabMode::Minimum : SlabMode::Maximum;
        }
    }
    applySlabMode(scene_.view, drawList.images);
    stackImages(scene_, drawList.images);
    return drawList;
}

std::vector<NamedMap> Workspace::maps() const {
    return mapsIn(scene_, *evaluator_);
}

} // namespace voxloom
