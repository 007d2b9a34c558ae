#include "render/Annotation.h"

#include "core/base/Text.h"
#include "render/painters/ColourMaps.h"

#include <vtkActor2D.h>
#include <vtkCellArray.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkPolyDataMapper2D.h>
#include <vtkRenderer.h>
#include <vtkTextActor.h>
#include <vtkTextProperty.h>
#include <vtkUnsignedCharArray.h>

namespace voxloom::render {
namespace {

constexpr double fontPixels = 13;

std::string nameOfWay(int axis, bool forwards, const Pass& pass) {
    if (pass.drawList.isAnatomy()) {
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

struct Scale {
    Range range;
    std::string title;
    ColourMap map = ColourMap::Viridis;
    /// The share of the map at which it begins.
    double start = 0;
    double gamma = 1;
};

/// In 3D, that of the lines or a network; in a slice, that of the topmost image with a graded map.
std::optional<Scale> scaleOf(const Pass& pass) {
    const DrawList& drawList = pass.drawList;
    for (const auto& drawing : drawList.lines) {
        if (!pass.isSlice() &&
            (drawing.colouring == LineColouring::Length || drawing.colouring == LineColouring::Map)) {
            return Scale{drawing.range, drawing.rangeTitle};
        }
    }
    for (const auto& drawing : drawList.networks) {
        if (!pass.isSlice() && !drawing.rangeTitle.empty()) {
            return Scale{drawing.range, drawing.rangeTitle, ColourMap::Viridis, networkMapStart};
        }
    }
    std::optional<Scale> scale;
    for (const auto& image : drawList.images) {
        if (image.colourMap < ColourMap::Labels &&
            (image.colourMap != ColourMap::Grey || drawList.captions.colourBars == ColourBars::Always) &&
            (pass.isSlice() || image.rendering == Rendering::Maximum)) {
            scale = {image.range, "", image.colourMap, 0, image.gamma};
        }
    }
    return scale;
}

} // namespace

Annotation::Annotation(vtkRenderer& renderer) : renderer_(&renderer), lines_(vtkSmartPointer<vtkActor2D>::New()) {
    lines_->SetMapper(vtkNew<vtkPolyDataMapper2D>());
    renderer.AddViewProp(lines_);
}

void Annotation::update(const Pass& pass, const Rectangle& part) {
    const Rectangle& area = pass.projection.area;
    pass_ = &pass;
    shift_ = {area.corner.x - part.corner.x, part.corner.y + part.size.y - area.corner.y - area.size.y};
    textsUsed_ = 0;
    corners_.clear();
    if (const Captions& wanted = pass.drawList.captions; pass.drawList.grid && area.size.x > 0) {
        for (const auto& [isWanted, add] : {std::pair{wanted.titles, &Annotation::addTitle},
                                            {true, &Annotation::addMeasurements},
                                            {wanted.orientation, &Annotation::addOrientation},
                                            {wanted.scaleBar, &Annotation::addScaleBar},
                                            {wanted.colourBars != ColourBars::Never, &Annotation::addColourBar}}) {
            if (isWanted) {
                (this->*add)();
            }
        }
    }
    for (std::size_t text = 0; text < texts_.size(); ++text) {
        texts_[text]->SetVisibility(text < textsUsed_ ? 1 : 0);
    }
    showLines();
}

glm::dvec3 Annotation::textColour() const {
    return pass_->quality.onPaper ? glm::dvec3(0.1) : glm::dvec3(0.78, 0.8, 0.84);
}

void Annotation::write(const std::string& text, glm::dvec2 place, Side side, std::optional<glm::dvec3> colour) {
    if (text.empty()) {
        return;
    }
    if (textsUsed_ == texts_.size()) {
        renderer_->AddViewProp(texts_.emplace_back(vtkSmartPointer<vtkTextActor>::New()));
    }
    vtkTextActor& actor = *texts_[textsUsed_++];
    actor.SetInput(text.c_str());
    actor.SetPosition(std::round(place.x) + shift_.x, std::round(place.y) + shift_.y);
    vtkTextProperty& style = *actor.GetTextProperty();
    const glm::dvec3 own = colour.value_or(textColour());
    style.SetColor(own.r, own.g, own.b);
    style.SetFontSize(std::max(static_cast<int>(fontPixels * pass_->quality.pixelRatio), 1));
    style.SetJustification(static_cast<int>(side));
    style.SetVerticalJustificationToCentered();
    // Words may lie on an image of their own shade.
    const double plate = pass_->quality.onPaper ? 1 : 0;
    style.SetBackgroundColor(plate, plate, plate);
    style.SetBackgroundOpacity(pass_->isSlice() ? 0.6 : 0);
}

void Annotation::addLine(glm::dvec2 from, glm::dvec2 to, double width, glm::dvec3 colour) {
    const glm::dvec2 aside = glm::dvec2(from.y - to.y, to.x - from.x) *
                             (width * pass_->quality.pixelRatio / 2 / std::max(glm::distance(from, to), 1e-9));
    for (const auto corner : {from - aside, to - aside, to + aside, from + aside}) {
        corners_.emplace_back(corner + shift_, colour);
    }
}

void Annotation::showLines() {
    const vtkNew<vtkPoints> points;
    const vtkNew<vtkCellArray> quads;
    const vtkNew<vtkUnsignedCharArray> colours;
    colours->SetNumberOfComponents(3);
    for (const auto& [place, colour] : corners_) {
        const vtkIdType last = points->InsertNextPoint(place.x, place.y, 0);
        colours->InsertNextTuple3(255 * colour.r, 255 * colour.g, 255 * colour.b);
        if (last % 4 == 3) {
            quads->InsertNextCell({last - 3, last - 2, last - 1, last});
        }
    }
    const vtkNew<vtkPolyData> data;
    data->SetPoints(points);
    data->SetPolys(quads);
    data->GetPointData()->SetScalars(colours);
    vtkPolyDataMapper2D::SafeDownCast(lines_->GetMapper())->SetInputData(data);
    lines_->SetVisibility(corners_.empty() ? 0 : 1);
}

void Annotation::addTitle() {
    const Pass& pass = *pass_;
    std::string title = nameOf(pass.view, pass.drawList.isAnatomy());
    if (pass.isSlice() && pass.drawList.isOblique()) {
        title += "   oblique";
    } else if (pass.isSlice()) {
        const auto& unit = pass.drawList.grid.value().unit;
        const double level = pass.drawList.cursor[pass.axis()];
        title +=
            std::string("   ") + std::string_view("xyz").at(pass.axis()) + " = " +
            (std::abs(level) < 1 && unit != "voxel" ? numberText(std::round(1e6 * level) / 1e6 + 0.0, 4) + " " + unit
                                                    : lengthWithUnit(level, unit, 4));
    } else if (pass.quality.lineStride > 1) {
        title += "   1 line in " + std::to_string(pass.quality.lineStride) + " shown";
    }
    for (const auto& lines : pass.drawList.lines) {
        if (!pass.isSlice() && lines.shortestInSpace > 0) {
            title += "   lines over " + lengthWithUnit(lines.shortestInSpace, pass.drawList.grid.value().unit, 2);
            break;
        }
    }
    const double margin = fontPixels * pass.quality.pixelRatio;
    write(title, {0.6 * margin, pass.projection.area.size.y - margin}, Side::Left);
}

std::optional<glm::dvec2> Annotation::placeOf(glm::dvec3 point) const {
    const Pass& pass = *pass_;
    const Rectangle& area = pass.projection.area;
    const glm::dvec3 pixel = pass.projection.toPixel(point);
    const bool isInView = pass.isSlice()
                              ? 2 * std::abs(pass.drawList.heightOf(point, pass.axis())) <=
                                    std::max<double>(pass.drawList.slab, pass.drawList.sliceSpacing(pass.axis()))
                              : std::abs(pixel.z) <= 1;
    return isInView && std::abs(pixel.x) + std::abs(pixel.y) < 1e7
               ? std::optional(glm::dvec2(pixel.x - area.corner.x, area.corner.y + area.size.y - pixel.y))
               : std::nullopt;
}

glm::dvec3 Annotation::marking() const {
    return pass_->quality.onPaper ? glm::dvec3(0.75, 0.45, 0) : glm::dvec3(1, 0.9, 0.3);
}

void Annotation::addPolyline(std::span<const glm::dvec3> points, double width) {
    std::optional<glm::dvec2> last;
    for (const auto point : points) {
        const auto place = placeOf(point);
        if (last && place) {
            addLine(*last, *place, width, marking());
        }
        last = place;
    }
}

void Annotation::addMark(glm::dvec3 point, const std::string& words) {
    if (const auto place = placeOf(point)) {
        const double unit = pass_->quality.pixelRatio;
        for (const glm::dvec2 arm : {glm::dvec2(4, 0), {0, 4}}) {
            addLine(*place - arm * unit, *place + arm * unit, 1.5, marking());
        }
        write(words, *place + glm::dvec2(0.6, 0.9) * fontPixels * unit, Side::Left, marking());
    }
}

void Annotation::addMeasurements() {
    const DrawList& drawList = pass_->drawList;
    if (const auto& ends = drawList.ruler; !ends.empty() && placeOf(ends[0]) && placeOf(ends[1])) {
        addPolyline(ends, 1.5);
        addMark(ends[0], "");
        addMark(ends[1], lengthWithUnit(glm::distance(ends[0], ends[1]), drawList.grid.value().unit, 4));
    }
    addPolyline(drawList.angle, 1.5);
    for (std::size_t corner = 0; corner < drawList.angle.size(); ++corner) {
        addMark(drawList.angle[corner],
                corner == 1 && drawList.angle.size() == 3 ? numberText(angleAmong(drawList.angle), 4) + "°" : "");
    }
    for (const auto& [name, position] : drawList.namedPoints) {
        addMark(position, name);
    }
    if (pass_->quality.hasHandles && !drawList.path.empty()) {
        addPolyline(drawList.path, 2.5);
        const double margin = fontPixels * pass_->quality.pixelRatio;
        write(drawList.pathName, {0.6 * margin, pass_->projection.area.size.y - 2.4 * margin}, Side::Left, marking());
    }
}

void Annotation::addOrientation() {
    const Pass& pass = *pass_;
    const double unit = pass.quality.pixelRatio;
    if (pass.isSlice()) {
        const glm::dvec2 half = glm::dvec2(pass.projection.area.size) / 2.0;
        for (const glm::dvec2 side : {glm::dvec2(-1, 0), {1, 0}, {0, -1}, {0, 1}}) {
            write(wayAlong(glm::dvec3(side, 0) * glm::dmat3(pass.projection.worldToEye), pass),
                  half + side * (half - fontPixels * unit), Side::Middle);
        }
        return;
    }
    const glm::dvec2 origin(46 * unit);
    for (int axis = 0; axis < 3; ++axis) {
        glm::dvec3 colour(pass.quality.onPaper ? 0 : 0.4);
        colour[axis] = pass.quality.onPaper ? 0.7 : 1;
        const glm::dvec2 direction(pass.projection.worldToEye[axis]);
        addLine(origin, origin + 26 * unit * direction, 1.5, colour);
        write(nameOfWay(axis, true, pass), origin + 36 * unit * direction, Side::Middle, colour);
    }
}

void Annotation::addScaleBar() {
    const Projection& projection = pass_->projection;
    const double unit = pass_->quality.pixelRatio;
    const double pixelSize = projection.pixelSize();
    // The longest of 1, 2 and 5 times a power of ten that fits.
    const double most = pixelSize * std::min(110 * unit, projection.area.size.x / 4.0);
    const double power = std::pow(10.0, std::floor(std::log10(most)));
    const double length = power * (most >= 5 * power ? 5 : (most >= 2 * power ? 2 : 1));
    if (std::isfinite(length) && length > 0) {
        const glm::dvec2 end(projection.area.size.x - 12 * unit, 12 * unit);
        addLine(end - glm::dvec2(length / pixelSize, 0), end, 3, textColour());
        write(lengthWithUnit(length, pass_->drawList.grid.value().unit, 6), end + glm::dvec2(0, 13 * unit),
              Side::Right);
    }
}

void Annotation::addColourBar() {
    const auto scale = scaleOf(*pass_);
    if (!scale) {
        return;
    }
    const double unit = pass_->quality.pixelRatio;
    const glm::dvec2 size = pass_->projection.area.size;
    const glm::dvec2 right(size.x - 12 * unit, size.y - (scale->title.empty() ? 14 : 30) * unit);
    const glm::dvec2 left = right - glm::dvec2(std::min(130 * unit, size.x / 3), 0);
    const auto stops = stopsOf(scale->map);
    constexpr int pieces = 64;
    for (int piece = 0; piece < pieces; ++piece) {
        addLine(glm::mix(left, right, 1.0 * piece / pieces), glm::mix(left, right, (piece + 1.0) / pieces), 9,
                colourAmong(stops, std::lerp(scale->start, 1.0, std::pow((piece + 0.5) / pieces, scale->gamma))));
    }
    write(scale->title, (left + right) / 2.0 + glm::dvec2(0, 16 * unit), Side::Middle);
    write(numberText(scale->range.low, 3), left - glm::dvec2(0, 15 * unit), Side::Left);
    write(numberText(scale->range.high, 3), right - glm::dvec2(0, 15 * unit), Side::Right);
}

} // namespace voxloom::render
