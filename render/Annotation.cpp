#include "render/Annotation.h"

#include "core/base/Text.h"
#include "render/ColourMaps.h"

#include <vtkColorTransferFunction.h>
#include <vtkLeaderActor2D.h>
#include <vtkProperty2D.h>
#include <vtkRenderer.h>
#include <vtkScalarBarActor.h>
#include <vtkTextActor.h>
#include <vtkTextProperty.h>

namespace voxloom::render {
namespace {

constexpr double fontPixels = 13;
constexpr glm::dvec3 rulerColour{1, 0.9, 0.3};

void style(vtkTextProperty& text) {
    text.SetColor(0.78, 0.8, 0.84);
    text.BoldOff();
    text.ItalicOff();
    text.ShadowOn();
}

vtkSmartPointer<vtkTextActor> addText(vtkRenderer& renderer) {
    auto actor = vtkSmartPointer<vtkTextActor>::New();
    style(*actor->GetTextProperty());
    actor->GetTextProperty()->SetVerticalJustificationToCentered();
    renderer.AddViewProp(actor);
    return actor;
}

vtkSmartPointer<vtkLeaderActor2D> addLine(vtkRenderer& renderer, glm::dvec3 colour) {
    auto line = vtkSmartPointer<vtkLeaderActor2D>::New();
    line->SetArrowPlacementToNone();
    line->GetProperty()->SetColor(colour.r, colour.g, colour.b);
    line->GetPositionCoordinate()->SetCoordinateSystemToViewport();
    line->GetPosition2Coordinate()->SetCoordinateSystemToViewport();
    renderer.AddViewProp(line);
    return line;
}

/// `place` is in pixels from the view's bottom left.
void write(vtkTextActor& actor, const Pass& pass, const std::string& text, glm::dvec2 place) {
    actor.SetInput(text.c_str());
    actor.GetTextProperty()->SetFontSize(static_cast<int>(fontPixels * pass.quality.pixelRatio));
    actor.SetPosition(std::round(place.x), std::round(place.y));
    actor.SetVisibility(pass.picture.grid && !text.empty() ? 1 : 0);
}

std::string nameOfWay(int axis, bool forwards, const Pass& pass) {
    if (pass.picture.isAnatomy()) {
        return {std::string_view(forwards ? "RAS" : "LPI").at(axis)};
    }
    return forwards ? std::string{std::string_view("xyz").at(axis)} : "";
}

/// For the way along a world axis that a direction goes most.
std::string wayAlong(glm::dvec3 direction, const Pass& pass) {
    const auto size = glm::abs(direction);
    const int axis = size.x >= std::max(size.y, size.z) ? 0 : (size.y >= size.z ? 1 : 2);
    return nameOfWay(axis, direction[axis] > 0, pass);
}

} // namespace

Annotation::Annotation(vtkRenderer& renderer, View view)
    : title_(addText(renderer)), ruler_(addLine(renderer, rulerColour)), rulerLength_(addText(renderer)) {
    ruler_->SetArrowPlacementToBoth();
    ruler_->SetArrowStyleToOpen();
    ruler_->SetMinimumArrowSize(8);
    ruler_->SetMaximumArrowSize(8);
    rulerLength_->GetTextProperty()->SetColor(rulerColour.r, rulerColour.g, rulerColour.b);
    rulerLength_->GetTextProperty()->SetBackgroundOpacity(0.65);
    for (int letter = 0; letter < (view == View::Space ? 3 : 4); ++letter) {
        letters_.push_back(addText(renderer));
        letters_.back()->GetTextProperty()->SetJustificationToCentered();
    }
    if (view != View::Space) {
        return;
    }
    for (int axis = 0; axis < 3; ++axis) {
        glm::dvec3 colour(0.4);
        colour[axis] = 1;
        letters_.at(axis)->GetTextProperty()->SetColor(colour.r, colour.g, colour.b);
        axes_.push_back(addLine(renderer, colour));
    }
    bar_ = vtkSmartPointer<vtkScalarBarActor>::New();
    bar_->SetOrientationToHorizontal();
    bar_->SetNumberOfLabels(3);
    bar_->SetLabelFormat("{:.3g}");
    bar_->SetUnconstrainedFontSize(true);
    bar_->SetTextPositionToPrecedeScalarBar();
    bar_->SetBarRatio(0.2);
    bar_->SetPosition(0.62, 0.02);
    bar_->SetPosition2(0.32, 0.11);
    style(*bar_->GetTitleTextProperty());
    style(*bar_->GetLabelTextProperty());
    renderer.AddViewProp(bar_);
}

void Annotation::update(const Pass& pass) {
    std::string title = (pass.picture.isAnatomy() ? std::array{"Sagittal", "Coronal", "Axial", "3D"}
                                                  : std::array{"YZ", "XZ", "XY", "3D"})
                            .at(pass.axis());
    if (pass.isSlice() && pass.picture.grid) {
        title += std::string("   ") + std::string_view("xyz").at(pass.axis()) + " = " +
                 numberText(pass.picture.cursor[pass.axis()], 4) + " " + pass.picture.grid->unit;
    } else if (pass.quality.lineStride > 1) {
        title += "   1 line in " + std::to_string(pass.quality.lineStride) + " shown";
    }
    const double margin = fontPixels * pass.quality.pixelRatio;
    write(*title_, pass, title, {0.6 * margin, pass.projection.area.size.y - margin});
    updateRuler(pass);
    if (pass.isSlice()) {
        updateSlice(pass);
    } else {
        updateSpace(pass);
        updateBar(pass);
    }
}

void Annotation::updateRuler(const Pass& pass) {
    const auto& ends = pass.picture.ruler;
    const bool shown = ends && pass.picture.grid && std::ranges::all_of(*ends, [&](glm::dvec3 end) {
                           return pass.isSlice() ? std::abs(end[pass.axis()] - pass.picture.cursor[pass.axis()]) <=
                                                       pass.picture.slab / 2
                                                 : std::abs(pass.projection.toPixel(end).z) <= 1;
                       });
    if (shown) {
        const auto placeOf = [&, &area = pass.projection.area](glm::dvec3 end) {
            const glm::dvec3 pixel = pass.projection.toPixel(end);
            return glm::dvec2(pixel.x - area.corner.x, area.corner.y + area.size.y - pixel.y);
        };
        const glm::dvec2 from = placeOf(ends->front());
        const glm::dvec2 to = placeOf(ends->back());
        ruler_->SetPosition(from.x, from.y);
        ruler_->SetPosition2(to.x, to.y);
        write(*rulerLength_, pass,
              numberText(glm::distance(ends->front(), ends->back()), 4) + " " + pass.picture.grid->unit,
              to + glm::dvec2(0.6, 0.9) * fontPixels * static_cast<double>(pass.quality.pixelRatio));
    }
    ruler_->SetVisibility(shown ? 1 : 0);
    rulerLength_->SetVisibility(shown ? 1 : 0);
}

void Annotation::updateSlice(const Pass& pass) {
    const glm::dvec2 half = glm::dvec2(pass.projection.area.size) / 2.0;
    const std::array<glm::dvec2, 4> sides{{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}};
    for (std::size_t side = 0; side < sides.size(); ++side) {
        const auto outward = glm::dvec3(sides.at(side), 0) * glm::dmat3(pass.projection.worldToEye);
        write(*letters_.at(side), pass, wayAlong(outward, pass),
              half + sides.at(side) * (half - fontPixels * pass.quality.pixelRatio));
    }
}

void Annotation::updateSpace(const Pass& pass) {
    const double unit = pass.quality.pixelRatio;
    const glm::dvec2 origin(46 * unit);
    for (int axis = 0; axis < 3; ++axis) {
        const glm::dvec2 direction(pass.projection.worldToEye[axis]);
        const glm::dvec2 tip = origin + 26 * unit * direction;
        axes_.at(axis)->SetPosition(origin.x, origin.y);
        axes_.at(axis)->SetPosition2(tip.x, tip.y);
        axes_.at(axis)->SetVisibility(pass.picture.grid ? 1 : 0);
        write(*letters_.at(axis), pass, nameOfWay(axis, true, pass), origin + 36 * unit * direction);
    }
}

void Annotation::updateBar(const Pass& pass) {
    std::optional<std::pair<Range, std::string>> scale;
    double start = 0;
    for (const auto& drawing : pass.picture.lines) {
        if (!scale && (drawing.colouring == LineColouring::Length || drawing.colouring == LineColouring::Map)) {
            scale = {drawing.range, drawing.rangeTitle};
        }
    }
    for (const auto& drawing : pass.picture.networks) {
        if (!scale && !drawing.rangeTitle.empty()) {
            scale = {drawing.range, drawing.rangeTitle};
            start = networkMapStart;
        }
    }
    bar_->SetVisibility(scale ? 1 : 0);
    if (!scale) {
        return;
    }
    if (scale->first != barRange_) {
        barRange_ = scale->first;
        const auto colours = vtkSmartPointer<vtkColorTransferFunction>::New();
        const auto stops = stopsOf(ColourMap::Viridis);
        for (int stop = 0; stop < colourStops; ++stop) {
            const double place = std::lerp(start * (colourStops - 1), colourStops - 1, stop / (colourStops - 1.0));
            const auto colour =
                glm::mix(stops.at(static_cast<int>(place)), stops.at(static_cast<int>(std::ceil(place))),
                         static_cast<float>(place - std::floor(place)));
            colours->AddRGBPoint(std::lerp(barRange_.low, barRange_.high, stop / (colourStops - 1.0)), colour.r,
                                 colour.g, colour.b);
        }
        bar_->SetLookupTable(colours);
    }
    bar_->SetTitle(scale->second.c_str());
    for (auto* text : {bar_->GetTitleTextProperty(), bar_->GetLabelTextProperty()}) {
        text->SetFontSize(static_cast<int>(fontPixels * pass.quality.pixelRatio));
    }
}

} // namespace voxloom::render
