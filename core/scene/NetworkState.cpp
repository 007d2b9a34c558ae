#include "core/io/network/Placing.h"
#include "core/scene/LayerState.h"
#include "core/scene/NetworkView.h"
#include "core/trace/Proofreading.h"
#include "core/trace/Tables.h"

namespace voxloom {
namespace {

using namespace trace;

/// A network that is traced or read, then proofread, then drawn; each only when what it depends on has changed.
class NetworkState : public LayerState {
public:
    explicit NetworkState(const Context& context)
        : backend_(context.stages.backend()), capsules_(context.storage.makeBuffer()),
          steps_(context.storage.makeBuffer()) {}

    bool update(const Layer& layer, const Context& context) override {
        status.recipe = layer.recipe;
        status.appearance = layer.appearance;
        status.appearance.setIfUnset("colour-by", layer.kind == LayerKind::Trace ? "cost" : "branch");
        const auto edits = parseEdits(layer.recipe.text("edits"));
        frame_ = layer.parent != 0 ? context.inputOf(layer) : nullptr;
        if (layer.kind == LayerKind::Trace) {
            requireSliceSpacing(*frame_, context.scene.at(layer.parent).file);
        }
        const bool reads = layer.kind == LayerKind::Trace || std::ranges::count(edits, Edit::Between, &Edit::kind) > 0;
        if (frame_ && reads) {
            cellStatistics(context);
        }
        const bool more =
            layer.kind == LayerKind::Trace ? search(layer.recipe, context.budgetMilliseconds) : read(layer, context);
        if (found_ && (!whole_ || edits != edits_)) {
            edit(edits);
        }
        const double growth = context.scene.view.number("growth");
        if (whole_ && (!status.network || status.network->whole != whole_ || status.appearance != dressed_ ||
                       growth != growth_ || search_)) {
            growth_ = growth;
            updateAppearance();
        } else if (search_) {
            upload({});
        }
        return more;
    }

    void fail() override {
        search_.reset();
        found_.reset();
        whole_.reset();
        status.network.reset();
        key_.clear();
        drawing_ = {};
    }

    void draw(const Layer& /*layer*/, const Scene& /*scene*/, DrawList& drawList) const override {
        drawList.networks.push_back(drawing_);
    }

private:
    void cellStatistics(const Context& context) {
        image_ = context.imageOf(*frame_);
        if (!backend_.device->isCuda()) {
            statistics_ = context.stages.images().cache().get(
                "survey", frame_->key, [kernels = backend_.trace, image = image_](const Progress& /*progress*/) {
                    return ImageStatistics(*kernels, image->view());
                });
        } else if (measured_ != frame_->key) {
            Access access;
            statistics_ = std::make_shared<const ImageStatistics>(*backend_.trace, access.to(*image_));
            measured_ = frame_->key;
        }
    }

    bool read(const Layer& layer, const Context& context) {
        const auto file = swcIn(context.stages.images().cache(), layer.file);
        if (const auto key = layer.recipe.keyUpTo(Stage::Load) + (frame_ ? frame_->key : ""); key != key_ || !found_) {
            const Volume* volume = frame_ ? frame_->volume.get() : nullptr;
            coordinates_ =
                layer.recipe.isSet("coordinates") ? layer.recipe.text("coordinates") : likelyCoordinates(*file, volume);
            take({.network = placed(*file, coordinates_, frame_ ? volume->grid : Grid{.unit = file->unit}),
                  .notes = file->notes});
            status.grid = frame_ ? volume->grid : gridAround(found_.value().network, file->unit);
            status.focus = status.grid->bounds();
            status.geometry.placement = {
                glm::ivec3(1), placementOf(*file, coordinates_, frame_ ? volume->grid : Grid{.unit = file->unit})};
            key_ = key;
        }
        status.recipe.setIfUnset("coordinates", coordinates_);
        return false;
    }

    bool search(const Parameters& recipe, double milliseconds) {
        const Grid& grid = status.grid.emplace(frame_->volume->grid);
        // A search that is soon done is left to finish, so that a drag shows results on its way.
        constexpr double patience = 300;
        const auto key = recipe.keyUpTo(Stage::Compute) + frame_->key;
        if (key != key_ && (!search_ || age_.milliseconds() > patience || searched_ != frame_->key)) {
            showsGrowth_ = recipe.get("seed-list") != rules_.get("seed-list") ||
                           recipe.get("whole-volume") != rules_.get("whole-volume");
            search_ = std::make_unique<Search>(backend_, grid, *statistics_, recipe);
            rules_ = recipe;
            key_ = key;
            searched_ = frame_->key;
            age_ = {};
        }
        describeRules(grid);
        if (search_) {
            advance(milliseconds);
        }
        return search_ || key != key_;
    }

    void describeRules(const Grid& grid) {
        const Field field = fieldOf(grid, *statistics_, status.recipe);
        status.recipe.setIfUnset("max-cost", std::round(100 * field.threshold) / 100.0);
        for (const auto& [name, voxels] : usualLengths) {
            status.recipe.setIfUnset(name, voxels * grid.smallestSpacing());
        }
    }

    void advance(double milliseconds) {
        const std::size_t room = backend_.device->isCuda() ? 8192 : 96;
        steps_->reserve(room * sizeof(Step), 0);
        Access access;
        const ImageView image = access.to(*image_);
        const std::span steps(access.to<Step>(*steps_), room);
        std::size_t written = 0;
        const Stopwatch stopwatch;
        while (!search_->isDone() && (written == 0 || stopwatch.milliseconds() < milliseconds)) {
            written = search_->advance(image, steps);
        }
        drawing_.steps = steps_.get();
        drawing_.stepsToWorld = tracerToWorld(frame_->volume->grid);
        drawing_.stepCount = search_->isDone() ? 0 : static_cast<int>(written);
        if (!search_->isDone()) {
            steps_->wrote(0, written * sizeof(Step));
            return;
        }
        take(search_->takeResult());
        search_.reset();
        status.milliseconds = age_.milliseconds();
    }

    void take(Tracing found) {
        found_ = std::move(found);
        whole_.reset();
        ways_.clear();
    }

    /// Runs `work` with the image mapped.
    template <class Work>
    auto withField(const Work& work) {
        Access access;
        Field field = fieldOf(frame_->volume->grid, *statistics_, rules_);
        field.image = access.to(*image_);
        return work(field);
    }

    void edit(const std::vector<Edit>& edits) {
        const Tracing& found = found_.value();
        Network network = found.network;
        const auto findWay = [&](glm::dvec3 from, glm::dvec3 to) {
            const auto [way, isNew] = ways_.try_emplace({from.x, from.y, from.z, to.x, to.y, to.z});
            if (isNew && frame_) {
                way->second = withField(
                    [&](const Field& field) { return traceBetween(backend_, field, frame_->volume->grid, from, to); });
            }
            return way->second;
        };
        status.notes = proofread(network, edits, status.grid.value().spacing(), findWay);
        status.notes.insert(status.notes.begin(), found.notes.begin(), found.notes.end());
        // A click that misses, or an edit that a slider has left behind, is no cause for an alarm.
        for (auto& note : std::span(status.notes).subspan(coordinates_.empty() ? 0 : found.notes.size())) {
            note.isWarning = false;
        }
        auto [branches, pieces, loops] = topologyOf(network);
        whole_ = std::make_shared<const Proofread>(Proofread{std::move(network), std::move(branches), pieces, loops});
        edits_ = edits;
    }

    void updateAppearance() {
        const Network& network = whole_->network;
        NetworkOutcome outcome{whole_, found_.value().dark, found_.value().steps, found_.value().steppingSeconds,
                               found_.value().missedSeeds};
        const auto spot = status.appearance.isSet("selected")
                              ? network.spotNear(pointOf(status.appearance.numbers("selected")),
                                                 editMargin * status.grid.value().smallestSpacing())
                              : std::nullopt;
        if (spot && spot->node != spot->other) {
            outcome.selectedBranch = branchWith(whole_->branches, spot->node, spot->other);
        }
        if (!network.nodes.empty()) {
            outcome.inspected = network.nodes[spot ? spot->node : (network.roots.empty() ? 0 : network.roots.front())];
        }
        if (outcome.inspected && outcome.inspected->pose) {
            outcome.patches =
                withField([&](const Field& field) { return backend_.trace->patches(field, *outcome.inspected->pose); });
        }
        upload(capsulesOf(outcome, status.appearance, status.grid.value().unit, growth_, drawing_));
        status.network = std::make_shared<const NetworkOutcome>(std::move(outcome));
        dressed_ = status.appearance;
    }

    void upload(std::vector<Capsule> capsules) {
        if (search_ && showsGrowth_) {
            addCapsules(search_->growth(), frame_->volume->grid, {0.95, 0.75, 0.3}, capsules);
        }
        drawing_.capsules = capsules_.get();
        drawing_.count = static_cast<int>(capsules.size());
        drawing_.inSlices = status.appearance.flag("in-slices");
        if (const std::size_t bytes = capsules.size() * sizeof(Capsule); bytes > 0) {
            capsules_->reserve(bytes, 0);
            Access access;
            backend_.device->upload(access.to<Capsule>(*capsules_), capsules.data(), bytes);
            capsules_->wrote(0, bytes);
        }
    }

    Backend backend_;
    std::unique_ptr<Buffer> capsules_;
    std::unique_ptr<Buffer> steps_;
    NetworkDrawing drawing_;

    std::shared_ptr<const Frame> frame_;
    std::shared_ptr<Image> image_;
    std::shared_ptr<const ImageStatistics> statistics_;
    /// The keys of the frames that the image's statistics and the search are of, and of all that the search or the
    /// reading is.
    std::string measured_;
    std::string searched_;
    std::string key_;

    Parameters rules_{traceParameters()};
    std::unique_ptr<Search> search_;
    Stopwatch age_;
    bool showsGrowth_ = false;
    /// Empty unless it is from a file.
    std::string coordinates_;
    std::optional<Tracing> found_;

    std::vector<Edit> edits_;
    std::map<std::array<double, 6>, std::vector<Node>> ways_;
    std::shared_ptr<const Proofread> whole_;
    Parameters dressed_;
    double growth_ = 1;
};

} // namespace

std::unique_ptr<LayerState> makeNetworkState(const Context& context) {
    return std::make_unique<NetworkState>(context);
}

} // namespace voxloom
