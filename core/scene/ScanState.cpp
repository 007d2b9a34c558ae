#include "core/scene/LayerState.h"

namespace voxloom {
namespace {

Box boundsOf(const track::Support& support) {
    Box box{support.position(0), support.position(0)};
    for (std::size_t item = 1; item < support.size(); ++item) {
        const glm::dvec3 position = support.position(item);
        box = {glm::min(box.low, position), glm::max(box.high, position)};
    }
    return {box.low - support.grid().smallestSpacing(), box.high + support.grid().smallestSpacing()};
}

/// A map of a scan, with its glyphs.
class ScanState : public LayerState {
public:
    bool update(const Layer& layer, const Context& context) override {
        const track::Source source{layer.file, layer.recipe};
        const auto scan = context.stages.scan(source);
        if (!status.grid) {
            status.geometry.grid = status.grid = scan->volume->grid;
            status.focus = scan->volume->grid.bounds();
        }
        status.recipe = layer.recipe;
        status.ranges["frame"] = {0, scan->volume->frames - 1.0};
        if (const auto model = context.stages.model(source); model != model_) {
            model_ = model;
            status.focus = boundsOf(model->support);
            status.notes = model->notes;
        }
        if (const auto map = layer.appearance.text("map"); map == "data" || map == "colour") {
            show(layer, map == "data" ? scan->volume : model_->maps.at(map), map == "colour");
        } else {
            show(layer, context.stages.image(map, &source), false);
        }
        updateGlyphs(layer, context, source);
        return false;
    }

    void draw(const Layer& /*layer*/, const Scene& /*scene*/, DrawList& drawList) const override {
        if (image_.volume) {
            drawList.images.push_back(image_);
        }
        if (glyphs_.shapes) {
            drawList.glyphs.push_back(glyphs_);
        }
    }

private:
    void show(const Layer& layer, const VolumePtr& volume, bool isRgb) {
        const int frame =
            isRgb ? 0 : static_cast<int>(std::min(layer.appearance.number("frame"), volume->frames - 1.0));
        if (volume != source_ || frame != frame_) {
            source_ = volume;
            frame_ = frame;
            image_.volume =
                isRgb || volume->frames == 1 ? volume : std::make_shared<const Volume>(volume->single(frame));
            range_ = isRgb ? Range{0, 0.85} : summaryOf(*image_.volume).display;
        }
        image_ = dressImage(layer, image_.volume, range_, status);
        if (isRgb) {
            image_.colourMap = ColourMap::Rgb;
            image_.smooth = layer.appearance.flag("smooth");
        }
    }

    void updateGlyphs(const Layer& layer, const Context& context, const track::Source& source) {
        if (layer.appearance.text("glyphs") == "none") {
            glyphs_ = {};
            return;
        }
        const auto kind = layer.appearance.choice<track::OdfKind>("glyph-model");
        if (const auto shapes = context.stages.shapes(source, kind); shapes != glyphs_.shapes) {
            std::vector<float> amplitudes(shapes->fods.size());
            std::ranges::transform(shapes->fods, amplitudes.begin(), &track::Fod::largest);
            glyphs_ = {.model = model_,
                       .shapes = shapes,
                       .fullAmplitude = kind == track::OdfKind::Csd ? quantileOfNonZero(amplitudes, 0.95) : 0};
        }
        glyphs_.peaks = layer.appearance.text("glyphs") == "peaks";
        glyphs_.radius =
            layer.appearance.real("glyph-size") * static_cast<float>(model_->support.grid().smallestSpacing()) / 2;
    }

    std::shared_ptr<const track::DiffusionModel> model_;
    VolumePtr source_;
    int frame_ = 0;
    Range range_;
    ImageDrawing image_;
    GlyphDrawing glyphs_;
};

} // namespace

std::unique_ptr<LayerState> makeScanState() {
    return std::make_unique<ScanState>();
}

} // namespace voxloom
