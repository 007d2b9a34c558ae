#include "core/pipeline/Evaluator.h"

#include "core/scene/Dependencies.h"

#include <set>
#include <utility>

namespace voxloom {

struct Evaluator::Planning {
    const Scene& scene;
    const Wanted& wanted;
    /// The layers that others read, and those of them that are read on the host.
    std::set<LayerId> read;
    std::set<LayerId> readOnHost;
    /// The layers that are being planned, each for the one before.
    std::vector<LayerId> path;
    /// The layers that one reads which cannot work by blocks.
    std::set<LayerId> readAtOnce;
};

Evaluator::Evaluator(Backend backend, Storage& storage, std::size_t spareBytes, std::function<void()> wake)
    : Evaluator(std::move(backend), storage, Cache(ignoreProgress, spareBytes), std::move(wake)) {}

Evaluator::Evaluator(Backend backend, Storage& storage, const Cache& sharer, std::function<void()> wake)
    : backend_(std::move(backend)), storage_(&storage), notifier_(std::move(wake)), cache_(ignoreProgress, sharer) {
    nodes_[0] = {.runner = makeRunner(nullptr), .isWanted = true};
}

Evaluator::~Evaluator() {
    notifier_.isListening = true;
    nodes_.clear();
}

std::unique_ptr<LayerRunner> Evaluator::makeRunner(const Operation* operation) {
    return std::make_unique<LayerRunner>(operation, backend_, *storage_, cache_, notifier_,
                                         [this](std::shared_ptr<void> object) { made_.push_back(std::move(object)); });
}

void Evaluator::update(const Scene& scene, const Wanted& wanted) {
    Planning planning{scene, wanted};
    std::set<const Layer*> layers;
    for (const auto& layer : scene.layers) {
        if (wanted.layers.empty()) {
            layers.insert(&layer);
        } else if (wanted.layers.contains(layer.id)) {
            std::ranges::copy(sourcesOf(scene, layer), std::inserter(layers, layers.end()));
        }
    }
    for (const Layer* layer : layers) {
        auto named = layersIn(recipeOf(scene, *layer));
        if (wanted.layers.empty()) {
            std::ranges::copy(layersIn(shownAppearanceOf(scene, *layer)), std::back_inserter(named));
        }
        if (const Layer* input = scene.find(imageInputOf(*layer))) {
            (input->hasVolume() ? planning.read : planning.readOnHost).insert(input->id);
            if (layer->operation->needsBlocks == nullptr) {
                planning.readAtOnce.insert(input->id);
            }
        }
        planning.readOnHost.insert(named.begin(), named.end());
    }
    for (auto& [id, node] : nodes_) {
        node.isWanted = id == 0;
    }
    for (const Layer* layer : layers) {
        plan(*layer, planning);
    }
}

void Evaluator::planInputs(const Layer& layer, Recipe& recipe, Viewing& viewing, Planning& planning) {
    Node& node = nodes_.at(layer.id);
    const auto obstacleTo = [&](LayerId id) -> std::string {
        const Layer* input = planning.scene.find(id);
        if (input == nullptr || !input->amountsToImage()) {
            return layer.name + " reads a layer that has been removed. Choose another in its place.";
        }
        if (std::ranges::count(planning.path, id) > 0) {
            return layer.name + " cannot read " + input->name + ", as that is made from it.";
        }
        plan(*input, planning);
        return "";
    };
    node.imageInput = imageInputOf(layer);
    node.imageName = planning.scene.rootOf(layer).file;
    node.namedInputs = layersIn(recipe);
    node.shownInputs.clear();
    node.obstacle.clear();
    for (const LayerId id : inputsOf(node)) {
        const auto obstacle = obstacleTo(id);
        recipe.inputKeys.push_back(obstacle.empty() ? nodes_.at(id).runner->key() : obstacle);
        node.obstacle = obstacle.empty() ? node.obstacle : obstacle;
    }
    for (const LayerId id : layersIn(viewing.appearance)) {
        const Layer* input = planning.scene.find(id);
        if (input != nullptr && std::ranges::count(sourcesOf(planning.scene, *input), &layer) == 0 &&
            obstacleTo(id).empty()) {
            node.shownInputs.push_back(id);
            viewing.inputKeys.push_back(nodes_.at(id).runner->key());
        }
    }
    for (const auto& [files, keys] :
         {std::pair{filesNamedBy(recipe), &recipe.inputKeys}, {filesNamedBy(viewing.appearance), &viewing.inputKeys}}) {
        for (const auto& file : files) {
            keys->push_back(std::to_string(openings_[file]));
        }
    }
}

void Evaluator::plan(const Layer& layer, Planning& planning) {
    Node& node = nodes_[layer.id];
    if (std::exchange(node.isWanted, true)) {
        return;
    }
    if (!node.runner || node.runner->operation() != layer.operation) {
        node.runner = makeRunner(layer.operation);
    }
    const Wanted& wanted = planning.wanted;
    Recipe recipe = recipeOf(planning.scene, layer);
    recipe.saved = savedResultOf(planning.scene, layer);
    // A file that is chosen anew may have changed since it was last read.
    for (const auto& file : filesNamedBy(layer.recipe)) {
        if (std::ranges::count(filesNamedBy(node.runner->recipe()), file) == 0) {
            cache_.refresh(file);
        }
    }
    Viewing viewing{.appearance = Parameters(layer.appearance.table()),
                    .output = wanted.exported == layer.id ? wanted.output : nullptr};
    if (wanted.layers.empty()) {
        viewing.appearance = shownAppearanceOf(planning.scene, layer);
        viewing.cursor = layer.operation->followsCursor ? planning.scene.cursor : glm::dvec3(0);
        viewing.growth = layer.hasNetwork() ? planning.scene.view.number("growth") : 1;
        viewing.unit = layer.kind() == DataKind::AtomicModel ? wanted.unit : "";
    } else {
        const bool isRead = planning.read.contains(layer.id) || planning.readOnHost.contains(layer.id);
        viewing.demand = isRead || !wanted.layers.contains(layer.id) ? Demand::Whole : wanted.layers.at(layer.id);
        viewing.blocks = wanted.blocks;
        // Lines are measured on every image that is wanted with them.
        const bool hasLines = std::ranges::any_of(
            wanted.layers, [&](const auto& entry) { return planning.scene.at(entry.first).hasLines(); });
        viewing.mayStayOnDisk =
            !hasLines && !planning.readAtOnce.contains(layer.id) && !planning.readOnHost.contains(layer.id);
    }
    planning.path.push_back(layer.id);
    planInputs(layer, recipe, viewing, planning);
    planning.path.pop_back();

    const auto& copy = node.runner->evaluation().hostFrame;
    const bool isCopied = copy && copy->key == node.runner->key() && recipe == node.runner->recipe();
    viewing.needsHostFrame = planning.readOnHost.contains(layer.id) &&
                             (!wanted.isDragging || !backend_.device->isCuda() || layer.isImageFile() || isCopied);
    node.runner->request(std::move(recipe), std::move(viewing));
}

std::vector<LayerId> Evaluator::inputsOf(const Node& node) const {
    auto inputs = node.namedInputs;
    if (node.imageInput != 0) {
        inputs.push_back(node.imageInput);
    }
    return inputs;
}

bool Evaluator::isBeingRead(LayerId layer) const {
    return std::ranges::any_of(
        nodes_, [&](const auto& entry) { return entry.second.imageInput == layer && entry.second.runner->isBusy(); });
}

bool Evaluator::tryToStart(LayerId layer, Node& node) {
    LayerRunner& runner = *node.runner;
    if (!node.isWanted || !runner.isDue() || runner.isBusy() || (runner.willChangeData() && isBeingRead(layer))) {
        return false;
    }
    if (!node.obstacle.empty()) {
        runner.fail(std::make_exception_ptr(InputError(node.obstacle)));
        return true;
    }
    const auto needed = inputsOf(node);
    auto all = needed;
    all.insert(all.end(), node.shownInputs.begin(), node.shownInputs.end());
    if (std::ranges::any_of(all, [&](LayerId id) { return evaluation(id).working; })) {
        return false;
    }
    LayerRunner::Inputs inputs{.imageName = node.imageName};
    for (const LayerId id : all) {
        const LayerRunner& input = *nodes_.at(id).runner;
        const Evaluation& given = input.evaluation();
        const bool isCopied = given.hostFrame && given.hostFrame->key == input.key();
        if (given.failure && std::ranges::count(needed, id) > 0) {
            runner.fail(given.failure);
            return true;
        }
        if (isCopied) {
            inputs.layers[referenceTo(id)] = given.hostFrame;
        }
        if (id == node.imageInput) {
            inputs.image = given.frame ? given.frame : given.hostFrame;
        }
        const bool isThere = isCopied || (given.frame && id == node.imageInput && std::ranges::count(all, id) == 1);
        if (!given.failure && (input.isDue() || !isThere)) {
            runner.postpone();
            return false;
        }
    }
    runner.start(std::move(inputs));
    return true;
}

bool Evaluator::serveAll(const Stopwatch& frame, double milliseconds) {
    bool hasMoved = false;
    for (auto& [id, node] : nodes_) {
        if (hasMoved && frame.milliseconds() > milliseconds) {
            break;
        }
        const bool hadFailed = node.runner->evaluation().failure != nullptr;
        hasMoved = node.runner->serve() || hasMoved;
        for (auto& [otherId, other] : nodes_) {
            if (hadFailed && !node.runner->evaluation().failure && std::ranges::count(inputsOf(other), id) > 0) {
                other.runner->retry();
            }
        }
        hasMoved = tryToStart(id, node) || hasMoved;
    }
    return hasMoved;
}

void Evaluator::dropUnused() {
    for (auto& [id, node] : nodes_) {
        if (!node.isWanted && node.runner->evaluation().working && node.runner->worker().isBusy()) {
            node.runner->request({}, {});
        }
    }
    std::erase_if(nodes_, [](const auto& entry) { return !entry.second.isWanted && !entry.second.runner->isBusy(); });
    std::erase_if(made_, [](const auto& object) { return object.use_count() == 1; });
    storage_->images().prune();
}

bool Evaluator::advance(double budgetMilliseconds) {
    // Tasks size their own steps by the budget. This limit is for many small calls, such as those of a large upload.
    const double limit = std::min(budgetMilliseconds, 20.0);
    const Stopwatch frame;
    notifier_.isListening = true;
    dropUnused();
    for (auto& [id, node] : nodes_) {
        node.runner->beginFrame(budgetMilliseconds);
    }
    bool hasMoved = true;
    while (hasMoved && frame.milliseconds() < limit) {
        seen_ = notifier_.count();
        hasMoved = serveAll(frame, limit);
        double wait = 0;
        for (const auto& [id, node] : nodes_) {
            wait = std::max(wait, node.runner->millisecondsToWait());
        }
        hasMoved = hasMoved || (wait > 0 && notifier_.waitBeyond(seen_, std::min(wait, limit - frame.milliseconds())));
    }
    notifier_.isListening = false;
    dropUnused();
    return hasMoved || notifier_.count() != seen_ ||
           std::ranges::any_of(nodes_, [](const auto& entry) { return entry.second.runner->worker().isCalling(); });
}

void Evaluator::wait() {
    notifier_.waitBeyond(seen_, 200);
}

void Evaluator::settle(const Progress& progress) {
    while (true) {
        const bool hasMore = advance(200);
        if (isSettled()) {
            return;
        }
        if (const auto now = activity()) {
            progress(now->stage, now->fraction);
        }
        if (!hasMore) {
            wait();
        }
    }
}

bool Evaluator::isSettled() const {
    return std::ranges::none_of(nodes_, [](const auto& entry) {
        return entry.second.runner->isBusy() || (entry.second.isWanted && entry.second.runner->evaluation().working);
    });
}

bool Evaluator::hasPostponed() const {
    return std::ranges::any_of(nodes_, [](const auto& entry) { return entry.second.runner->isDue(); });
}

const Evaluation& Evaluator::evaluation(LayerId layer) const {
    static const Evaluation notStarted;
    const auto found = nodes_.find(layer);
    return found != nodes_.end() && layer != 0 ? found->second.runner->evaluation() : notStarted;
}

void Evaluator::ask(LayerId layer, Query query) {
    if (const Evaluation& now = evaluation(layer); now.working || now.failure) {
        query.then(now.failure ? now.failure : std::make_exception_ptr(InputError("The layer has no result.")));
        return;
    }
    nodes_.at(layer).runner->ask(std::move(query));
    notifier_.notify();
}

void Evaluator::ask(Query query) {
    nodes_.at(0).runner->ask(std::move(query));
    notifier_.notify();
}

void Evaluator::cancel() {
    for (auto& [id, node] : nodes_) {
        node.runner->cancel();
    }
    notifier_.notify();
}

void Evaluator::reopen(const Path& file) {
    ++openings_[file];
    cache_.refresh(file);
}

std::optional<Activity> Evaluator::activity() const {
    const Worker* longest = nullptr;
    for (const auto& [id, node] : nodes_) {
        if (const Worker& worker = node.runner->worker();
            worker.isBusy() && worker.milliseconds() > (longest != nullptr ? longest->milliseconds() : 100)) {
            longest = &worker;
        }
    }
    return longest != nullptr ? std::optional(longest->activity()) : std::nullopt;
}

std::map<std::string, double> Evaluator::secondsByStage() const {
    auto seconds = cache_.secondsByStage();
    for (const auto& [id, node] : nodes_) {
        for (const auto& [stage, taken] : node.runner->seconds()) {
            seconds[stage] += taken;
        }
    }
    return seconds;
}

std::vector<NamedMap> mapsIn(const Scene& scene, const Evaluator& evaluator) {
    std::vector<NamedMap> maps;
    for (const auto& layer : scene.layers) {
        for (const auto& [name, volume] : evaluator.evaluation(layer.id).maps) {
            const bool isTaken = std::ranges::count(maps, name, &NamedMap::name) > 0;
            maps.push_back({name.empty() ? layer.name : (isTaken ? layer.name + " " + name : name), volume});
        }
    }
    return maps;
}

} // namespace voxloom
