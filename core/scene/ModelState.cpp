#include "core/io/Backbone.h"
#include "core/io/image/VolumeFormats.h"
#include "core/scene/LayerState.h"

namespace voxloom {
namespace {

class AtomicModelState : public LayerState {
public:
    explicit AtomicModelState(const Context& context)
        : store_(context.stages.backend(), [&] { return context.storage.makeBuffer(); }) {}

    bool update(const Layer& layer, const Context& context) override {
        const auto backbone = backboneIn(context.stages.images().cache(), layer.file);
        // A map in nm or µm has its model in that unit. Any other unit is a format's default for numbers in Å.
        const bool converts = context.grid && (context.grid->unit == "nm" || context.grid->unit == "µm");
        const auto scale = static_cast<float>(converts ? 1e-10 / io::metresIn(context.grid->unit).value_or(1) : 1);
        if (backbone != loaded_ || scale != scale_) {
            loaded_ = backbone;
            scale_ = scale;
            Streamlines lines = *backbone;
            status.grid = lines.grid();
            status.grid->unit = converts ? context.grid->unit : "Å";
            status.grid->voxelToWorld = glm::dmat4(glm::dmat3(scale)) * status.grid->voxelToWorld;
            status.focus = status.grid->bounds();
            for (auto& point : lines.points) {
                point *= scale;
            }
            store_.assign(lines);
            store_.select({});
        }
        status.appearance = layer.appearance;
        return false;
    }

    void draw(const Layer& layer, const Scene& /*scene*/, DrawList& drawList) const override {
        if (loaded_) {
            drawList.lines.push_back({.lines = &store_,
                                      .tubes = true,
                                      .width = 2 * scale_ * layer.appearance.real("tube-radius"),
                                      .colouring = layer.appearance.text("colour-by") == "chain"
                                                       ? LineColouring::Line
                                                       : LineColouring::Bundle,
                                      .colour = pointOf(layer.appearance.numbers("colour"))});
        }
    }

private:
    track::LineStore store_;
    std::shared_ptr<const Streamlines> loaded_;
    float scale_ = 1;
};

} // namespace

std::shared_ptr<const Streamlines> backboneIn(Cache& cache, const Path& file) {
    return cache.get("load", "model " + file.string(),
                     [file](const Progress& /*progress*/) { return io::readBackbone(file); });
}

std::unique_ptr<LayerState> makeModelState(const Context& context) {
    return std::make_unique<AtomicModelState>(context);
}

} // namespace voxloom
