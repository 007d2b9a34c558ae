#pragma once

#include "render/painters/Pass.h"

#include <vtkSmartPointer.h>

class vtkActor2D;
class vtkRenderer;
class vtkTextActor;

namespace voxloom::render {

/// The words and scales over a view: its title, orientation marks, measurements, a scale bar and a colour bar.
class Annotation {
public:
    explicit Annotation(vtkRenderer& renderer);
    /// The pass is of the whole view, of which the renderer may draw only a part.
    void update(const Pass& pass, const Rectangle& part);

private:
    // Places are in pixels from the view's bottom left, and sizes in those that widths are given in.
    enum class Side : std::uint8_t { Left, Middle, Right };
    void write(const std::string& text, glm::dvec2 place, Side side, std::optional<glm::dvec3> colour = {});
    void addLine(glm::dvec2 from, glm::dvec2 to, double width, glm::dvec3 colour);
    [[nodiscard]] glm::dvec3 textColour() const;

    /// Nothing for a point that lies off the slice, or behind the camera.
    [[nodiscard]] std::optional<glm::dvec2> placeOf(glm::dvec3 point) const;
    [[nodiscard]] glm::dvec3 marking() const;
    /// As far as it is in view.
    void addPolyline(std::span<const glm::dvec3> points, double width);
    /// A cross, with words beside it.
    void addMark(glm::dvec3 point, const std::string& words);

    void addTitle();
    void addMeasurements();
    void addOrientation();
    void addScaleBar();
    void addColourBar();
    void showLines();

    vtkRenderer* renderer_;
    vtkSmartPointer<vtkActor2D> lines_;
    std::vector<vtkSmartPointer<vtkTextActor>> texts_;

    // Only within update.
    const Pass* pass_ = nullptr;
    glm::dvec2 shift_{0};
    std::size_t textsUsed_ = 0;
    /// Four for each line.
    std::vector<std::pair<glm::dvec2, glm::dvec3>> corners_;
};

} // namespace voxloom::render
