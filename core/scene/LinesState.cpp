#include "core/compute/BatchSizer.h"
#include "core/io/InputFile.h"
#include "core/scene/LayerState.h"

namespace voxloom {
namespace {

/// What tracked and loaded lines have in common: filtering, and how they look.
class LinesState : public LayerState {
public:
    explicit LinesState(const Context& context)
        : store_(context.stages.backend(), [&] { return context.storage.makeBuffer(); }),
          regionSet_(*context.stages.backend().device) {}

    void draw(const Layer& /*layer*/, const Scene& /*scene*/, DrawList& drawList) const override {
        // The lines of later layers come first, and so win where the same line is in two.
        if (drawing_.lines != nullptr) {
            drawList.lines.insert(drawList.lines.begin(), drawing_);
        }
    }

    void fail() override {
        store_.clear();
        status.lines = status.linesBeforeRegions = 0;
    }

protected:
    [[nodiscard]] track::LineStore& store() { return store_; }
    [[nodiscard]] const track::LineStore& store() const { return store_; }

    /// Returns whether there was anything to do.
    bool filter(const Context& context, const std::vector<track::Roi>& regions, Range lengths) {
        if (regions != regions_ || lengths != lengths_) {
            regions_ = regions;
            lengths_ = lengths;
            store_.unselect();
        }
        const bool needed = store_.hasUnselected();
        if (needed) {
            Access access;
            store_.select(regionSet_.select(regions_, lengths_, context.storage.images(), access));
        }
        status.lines = store_.selected().lines;
        status.linesBeforeRegions = store_.count();
        return needed;
    }

    void updateAppearance(const Layer& layer, const Context& context, double meanLength) {
        const Grid& grid = context.grid ? *context.grid : status.grid.value();
        Parameters& appearance = status.appearance = layer.appearance;
        appearance.setIfUnset("tube-radius", grid.smallestSpacing() / 8);
        drawing_.lines = &store_;
        drawing_.tubes = appearance.text("style") == "tubes";
        drawing_.width = drawing_.tubes ? 2 * appearance.real("tube-radius") : appearance.real("line-width");
        drawing_.colour = pointOf(appearance.numbers("colour"));
        drawing_.opacity = appearance.real("opacity");
        drawing_.inSlices = appearance.flag("in-slices");
        auto colouring = appearance.choice<LineColouring>("colour-by");
        if (colouring == LineColouring::Length) {
            // In steps of ten voxels, so that the colours hold still while the lines change a little.
            const double unit = 10 * grid.smallestSpacing();
            drawing_.range = {0, unit * std::max(std::ceil(2 * meanLength / unit), 1.0)};
            drawing_.rangeTitle = "Length, " + grid.unit;
        }
        if (colouring != LineColouring::Map) {
            drawing_.map = nullptr;
        } else if (!chooseMap(layer, context)) {
            colouring = LineColouring::Direction;
        }
        drawing_.colouring = colouring;
    }

private:
    /// A faulty map costs the lines only their colour.
    bool chooseMap(const Layer& layer, const Context& context) {
        const auto source = context.sourceOf(layer);
        const auto& layers = context.scene.layers;
        const auto firstVolume = std::ranges::find(layers, LayerKind::Volume, &Layer::kind);
        try {
            if (source) {
                status.appearance.setIfUnset(
                    "colour-image", context.stages.scan(*source)->kind == DiffusionScanKind::Fod ? "gfa" : "fa");
            } else if (firstVolume != layers.end()) {
                status.appearance.setIfUnset("colour-image", firstVolume->file.string());
            } else if (!status.appearance.isSet("colour-image")) {
                throw InputError("There is no map to colour the lines by. Choose one, or open an image.");
            }
            const auto name = status.appearance.text("colour-image");
            if (auto map = context.stages.image(name, source ? &*source : nullptr); map != drawing_.map) {
                drawing_.range = summaryOf(*map).display;
                drawing_.rangeTitle = io::stemOf(name);
                drawing_.map = std::move(map);
            }
            return true;
        } catch (const InputError& error) {
            status.notes.push_back({error.what(), true});
            return false;
        }
    }

    track::LineStore store_;
    track::RoiSet regionSet_;
    std::vector<track::Roi> regions_;
    Range lengths_;
    LinesDrawing drawing_;
};

class TractsState : public LinesState {
public:
    explicit TractsState(const Context& context)
        : LinesState(context), tracker_(context.stages.backend(), context.storage.images()),
          batchSizer_(*context.stages.backend().device) {}

    bool update(const Layer& layer, const Context& context) override {
        const Stopwatch stopwatch;
        auto regions = context.regionsOf(layer);
        auto request = context.stages.request(context.sourceOf(layer).value(), layer.recipe, {});
        // Regions filter the finished lines, so that moving one tracks nothing, unless a number of lines must pass.
        if (layer.recipe.number("select") > 0) {
            std::swap(request.regions, regions);
        }
        if (!started_ || request != tracker_.request()) {
            started_ = true;
            status.recipe = request.parameters;
            status.grid = request.model->support.grid();
            status.milliseconds = 0;
            tracker_.restart(std::move(request));
            store().clear();
            batchSizer_.reset();
        }
        const bool tracked = !tracker_.isDone();
        while (!tracker_.isDone()) {
            batchSizer_.run(context.budgetMilliseconds,
                            [&](std::uint64_t seeds) { return tracker_.advance(seeds, store()); });
            if (stopwatch.milliseconds() > context.budgetMilliseconds / 2) {
                break;
            }
        }
        if (filter(context, regions, {0}) || tracked) {
            status.milliseconds = stopwatch.milliseconds() + (tracked ? status.milliseconds : 0);
        }

        const auto& tally = tracker_.tally();
        status.tally = tally;
        status.notes.clear();
        if (status.lines == 0 && tracker_.isDone()) {
            status.notes.push_back({track::whyEmpty(tally)});
        }
        updateAppearance(layer, context,
                         static_cast<double>(tally.points) / std::max(static_cast<double>(tally.kept()), 1.0) *
                             status.recipe.number("step"));
        return !tracker_.isDone();
    }

    void draw(const Layer& layer, const Scene& scene, DrawList& drawList) const override {
        LinesState::draw(layer, scene, drawList);
        if (layer.recipe.isSet("seed-sphere") && (&layer == scene.liveTracts() || layer.id == scene.selected)) {
            const auto sphere = layer.recipe.numbers("seed-sphere");
            drawList.shapes.push_back(
                {layer.id, false, pointOf(sphere), glm::vec3(static_cast<float>(sphere[3])), {1, 0.85, 0.3}});
        }
    }

    void fail() override {
        LinesState::fail();
        started_ = false;
        status.tally.reset();
    }

    [[nodiscard]] Streamlines lines() const override {
        Streamlines all{.reference = status.grid};
        store().download(all);
        if (status.lines == all.count()) {
            return all;
        }
        return all.subset(store().selectedLines());
    }

private:
    track::Tracker tracker_;
    BatchSizer batchSizer_;
    bool started_ = false;
};

class TractogramState : public LinesState {
public:
    using LinesState::LinesState;

    bool update(const Layer& layer, const Context& context) override {
        if (auto lines = context.stages.tractogram(layer.file, layer.recipe.text("group")); lines != loaded_) {
            store().assign(*lines);
            loaded_ = std::move(lines);
            meanLength_ = meanLengthOf(*loaded_);
            status.grid = loaded_->grid();
            status.focus = status.grid->bounds();
        }
        status.recipe = layer.recipe;
        const Stopwatch stopwatch;
        if (filter(context, context.regionsOf(layer), track::lengthLimitsOf(layer.recipe))) {
            status.milliseconds = stopwatch.milliseconds();
        }
        status.notes.clear();
        if (status.lines == 0) {
            status.notes.push_back({loaded_->count() == 0 ? "The file holds no lines."
                                                          : "No line passes the regions and the length limits."});
        }
        updateAppearance(layer, context, meanLength_);
        return false;
    }

    void fail() override {
        LinesState::fail();
        loaded_ = nullptr;
    }

    [[nodiscard]] Streamlines lines() const override {
        return loaded_ ? loaded_->subset(store().selectedLines()) : Streamlines{};
    }

private:
    std::shared_ptr<const Streamlines> loaded_;
    double meanLength_ = 0;
};

} // namespace

std::unique_ptr<LayerState> makeTractsState(const Context& context) {
    return std::make_unique<TractsState>(context);
}

std::unique_ptr<LayerState> makeTractogramState(const Context& context) {
    return std::make_unique<TractogramState>(context);
}

} // namespace voxloom
