#pragma once

#include "core/scene/CameraLayout.h"
#include "core/scene/DrawList.h"

#include <memory>
#include <optional>

class vtkCamera;

namespace voxloom::render {

/// A slice's number is that of the axis that it lies across.
enum class View : std::uint8_t { Sagittal, Coronal, Axial, Space };
inline constexpr std::array allViews{View::Sagittal, View::Coronal, View::Axial, View::Space};

[[nodiscard]] constexpr int numberOf(View view) {
    return static_cast<int>(view);
}
[[nodiscard]] constexpr const char* nameOf(View view, bool isAnatomy) {
    return (isAnatomy ? std::array{"Sagittal", "Coronal", "Axial", "3D"} : std::array{"YZ", "XZ", "XY", "3D"})
        .at(numberOf(view));
}

/// In pixels, from the top left.
struct Rectangle {
    glm::ivec2 corner{0};
    glm::ivec2 size{0};

    bool operator==(const Rectangle&) const = default;
};

struct Ray {
    glm::dvec3 origin;
    glm::dvec3 direction;

    struct Approach {
        glm::dvec3 point;
        /// Along the ray, and across it.
        double depth;
        double off;
    };
    /// Where a segment comes nearest.
    [[nodiscard]] Approach approachOf(glm::dvec3 from, glm::dvec3 to) const;
};

/// All that places the world in a view.
struct Projection {
    glm::dmat4 worldToEye{1};
    glm::dmat4 eyeToClip{1};
    Rectangle area;
    /// The point that the view turns around.
    glm::dvec3 target{0};

    [[nodiscard]] Ray rayAt(glm::dvec2 pixel) const;
    /// x and y in pixels, and the depth that `toWorld` takes.
    [[nodiscard]] glm::dvec3 toPixel(glm::dvec3 world) const;
    [[nodiscard]] glm::dvec3 toWorld(glm::dvec3 pixel) const;
    /// In the world, at the target.
    [[nodiscard]] double pixelSize() const;
    /// For a part of the area, as if that were the whole.
    [[nodiscard]] Projection cropped(const Rectangle& part) const;

    bool operator==(const Projection&) const = default;
};

/// The layout of the four views and their cameras.
class Cameras {
public:
    Cameras();

    /// In device pixels, with how many of them make a pixel that widths are given in.
    void resize(glm::ivec2 size, double pixelRatio);
    [[nodiscard]] double pixelRatio() const { return pixelRatio_; }
    [[nodiscard]] CameraLayout cameraLayout() const;
    /// All of it but the size.
    void restore(const CameraLayout& cameraLayout);
    [[nodiscard]] glm::ivec2 size() const { return size_; }
    /// Lets a view fill the whole area, or brings the layout back.
    void toggleMaximised(View view);
    /// Lets a view fill the whole area, unless it shows already.
    void reveal(View view) { maximised_ = isHidden(view) ? view : maximised_; }
    /// Empty for a view that another has displaced.
    [[nodiscard]] Rectangle areaOf(View view) const;
    [[nodiscard]] bool isHidden(View view) const { return areaOf(view).size.y == 0; }
    [[nodiscard]] View viewAt(glm::dvec2 pixel) const;

    /// Points every camera at the box from its usual side. Slices of a body are in the radiological convention; others
    /// have x to the right and y down, as in ImageJ.
    void frame(const Box& focus, bool isAnatomy = true);
    /// Takes the layout and the kind of projection, keeps everything between the clipping planes, and faces the slices.
    /// One that has turned keeps the crosshair where it was.
    void follow(const DrawList& drawList);
    /// Turns the 3D view to look from a direction, at the same distance.
    void lookFrom(glm::dvec3 direction, bool isAnatomy);
    /// By a drag of so many pixels.
    void orbit(glm::dvec2 drag);
    void pan(View view, glm::dvec2 drag);
    /// A slice keeps the point under the pixel where it is.
    void zoom(View view, double factor, glm::dvec2 pixel);

    [[nodiscard]] Projection projection(View view) const;

private:
    [[nodiscard]] vtkCamera& camera(View view) const { return *cameras_.at(numberOf(view)); }

    std::array<std::shared_ptr<vtkCamera>, 4> cameras_;
    /// Of the slices, against the size at which the focus just fits.
    std::array<double, 3> zooms_{1, 1, 1};
    glm::ivec2 size_{8};
    double pixelRatio_ = 1;
    std::optional<View> maximised_;
    Layout layout_ = Layout::Four;
    Box focus_{glm::dvec3(-1), glm::dvec3(1)};
    Box bounds_ = focus_;
};

} // namespace voxloom::render
