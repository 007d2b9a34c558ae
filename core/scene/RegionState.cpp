#include "core/scene/LayerState.h"

namespace voxloom {
namespace {

class RegionState : public LayerState {
public:
    bool update(const Layer& layer, const Context& context) override {

        status.recipe = layer.recipe;
        region_ = context.regionOf(layer);
        return false;
    }

    void fail() override { region_.reset(); }

    /// Only the regions of the lines in hand are shown, so that those of other bundles are not dragged by mistake.
    void draw(const Layer& layer, const Scene& scene, DrawList& drawList) const override {
        if (!region_ || scene.currentLines() != scene.find(layer.parent)) {
            return;
        }
        const auto& view = region_->view;
        const std::array<glm::vec3, 3> colours{{{0.3, 0.95, 0.45}, {1, 0.3, 0.3}, {0.35, 0.7, 1}}};
        const glm::vec3 colour = colours.at(static_cast<std::size_t>(view.role));
        if (region_->mask) {
            drawList.images.push_back({.layer = layer.id,
                                       .volume = region_->mask,
                                       .colourMap = ColourMap::Tint,
                                       .opacity = 0.45F,
                                       .tint = colour,
                                       .shift = view.centre});
        } else {
            drawList.shapes.push_back(
                {layer.id, view.shape == track::RoiShape::Box, view.centre, view.halfSize, colour});
        }
    }

private:
    std::optional<track::Roi> region_;
};

} // namespace

std::unique_ptr<LayerState> makeRegionState() {
    return std::make_unique<RegionState>();
}

} // namespace voxloom
