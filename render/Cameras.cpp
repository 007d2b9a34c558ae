#include "render/Cameras.h"
#include "core/data/network/Network.h"

#include <glm/gtc/type_ptr.hpp>
#include <vtkCamera.h>
#include <vtkMatrix4x4.h>

namespace voxloom::render {
namespace {

glm::dmat4 matrixOf(vtkMatrix4x4* matrix) {
    return glm::transpose(glm::make_mat4(matrix->GetData()));
}

void place(vtkCamera& camera, glm::dvec3 target, glm::dvec3 position) {
    camera.SetFocalPoint(glm::value_ptr(target));
    camera.SetPosition(glm::value_ptr(position));
}

/// The directions to the right, up and to the viewer, for a slice that is not turned.
glm::dmat3 usualAxesOf(View slice, bool isAnatomy) {
    const glm::dvec3 from = glm::dmat3(-1, 0, 0, 0, 1, 0, 0, 0, -1)[numberOf(slice)];
    const glm::dvec3 up = glm::dmat3(isAnatomy ? 1 : -1)[slice == View::Axial ? 1 : 2];
    return {glm::cross(up, from), up, from};
}

} // namespace

double Projection::pixelSize() const {
    const glm::dvec3 pixel = toPixel(target);
    return glm::distance(toWorld(pixel), toWorld(pixel + glm::dvec3(1, 0, 0)));
}

glm::dvec3 Projection::toPixel(glm::dvec3 world) const {
    const glm::dvec4 clip = eyeToClip * worldToEye * glm::dvec4(world, 1);
    return {glm::dvec2(area.corner) + (glm::dvec2(clip.x, -clip.y) / clip.w + 1.0) * glm::dvec2(area.size) / 2.0,
            clip.z / clip.w};
}

glm::dvec3 Projection::toWorld(glm::dvec3 pixel) const {
    // A view has no area while another is maximised.
    const glm::dvec2 size = glm::max(area.size, 1);
    const glm::dvec2 flat = 2.0 * (glm::dvec2(pixel) - glm::dvec2(area.corner)) / size - 1.0;
    const glm::dvec4 world = glm::inverse(eyeToClip * worldToEye) * glm::dvec4(flat.x, -flat.y, pixel.z, 1);
    return world / world.w;
}

Ray::Approach Ray::approachOf(glm::dvec3 from, glm::dvec3 to) const {
    const auto depthOf = [&](glm::dvec3 point) { return glm::dot(point - origin, direction); };
    const auto across = [&](glm::dvec3 point) { return point - depthOf(point) * direction; };
    const glm::dvec3 point = glm::mix(from, to, shareNearest(across(from), across(to), origin));
    return {point, depthOf(point), glm::distance(across(point), origin)};
}

Ray Projection::rayAt(glm::dvec2 pixel) const {
    const auto origin = toWorld({pixel, -1});
    return {origin, glm::normalize(toWorld({pixel, 0.5}) - origin)};
}

Projection Projection::cropped(const Rectangle& part) const {
    const glm::dvec2 scale = glm::dvec2(area.size) / glm::dvec2(part.size);
    const glm::dvec2 shift =
        glm::dvec2(2 * (area.corner - part.corner) + area.size - part.size) / glm::dvec2(part.size);
    const glm::dmat4 crop{{scale.x, 0, 0, 0}, {0, scale.y, 0, 0}, {0, 0, 1, 0}, {shift.x, -shift.y, 0, 1}};
    return {worldToEye, crop * eyeToClip, part, target};
}

Cameras::Cameras() {
    for (const View view : allViews) {
        cameras_.at(numberOf(view)) = {vtkCamera::New(), [](vtkCamera* owned) { owned->Delete(); }};
        camera(view).SetParallelProjection(view != View::Space ? 1 : 0);
    }
    frame(focus_);
}

void Cameras::resize(glm::ivec2 size, double pixelRatio) {
    size_ = glm::max(size, 8);
    pixelRatio_ = pixelRatio;
}

CameraLayout Cameras::cameraLayout() const {
    CameraLayout cameraLayout{.focus = focus_,
                              .maximised = maximised_ ? numberOf(*maximised_) : -1,
                              .size = size_,
                              .pixelRatio = pixelRatio_};
    for (const View view : allViews) {
        vtkCamera& own = camera(view);
        cameraLayout.poses.at(numberOf(view)) = {glm::make_vec3(own.GetFocalPoint()), glm::make_vec3(own.GetPosition()),
                                                 glm::make_vec3(own.GetViewUp()),
                                                 view != View::Space ? zooms_.at(numberOf(view)) : 1};
    }
    return cameraLayout;
}

void Cameras::restore(const CameraLayout& cameraLayout) {
    focus_ = cameraLayout.focus;
    maximised_ = cameraLayout.maximised >= 0 ? std::optional(static_cast<View>(cameraLayout.maximised)) : std::nullopt;
    for (const View view : allViews) {
        const CameraPose& pose = cameraLayout.poses.at(numberOf(view));
        place(camera(view), pose.target, pose.position);
        camera(view).SetViewUp(glm::value_ptr(pose.up));
        if (view != View::Space) {
            zooms_.at(numberOf(view)) = pose.zoom;
        }
    }
}

void Cameras::toggleMaximised(View view) {
    maximised_ = maximised_ ? std::nullopt : std::optional(view);
}

Rectangle Cameras::areaOf(View view) const {
    if (maximised_ || layout_ <= Layout::Space) {
        return {{0, 0}, view == maximised_.value_or(static_cast<View>(layout_)) ? size_ : glm::ivec2(0)};
    }
    const int gap = 2 * std::max(static_cast<int>(std::lround(pixelRatio_)), 1);
    if (layout_ != Layout::Four) {
        const int left = (size_.x - gap) / 2;
        const bool isShown = numberOf(view) == static_cast<int>(layout_) - static_cast<int>(Layout::SagittalAndSpace);
        return view == View::Space ? Rectangle{{left + gap, 0}, {size_.x - left - gap, size_.y}}
                                   : Rectangle{{0, 0}, isShown ? glm::ivec2(left, size_.y) : glm::ivec2(0)};
    }
    // As in 3D Slicer: axial and 3D above, coronal and sagittal below.
    const glm::ivec2 second(view == View::Space || view == View::Sagittal,
                            view == View::Coronal || view == View::Sagittal);
    const glm::ivec2 first = (size_ - gap) / 2;
    return {second * (first + gap), first + second * (size_ - gap - 2 * first)};
}

View Cameras::viewAt(glm::dvec2 pixel) const {
    return std::ranges::min(allViews, {}, [&](View view) {
        const auto [corner, size] = areaOf(view);
        return isHidden(view) ? std::numeric_limits<double>::infinity()
                              : glm::distance(pixel, glm::dvec2(corner) + glm::dvec2(size) / 2.0);
    });
}

void Cameras::frame(const Box& focus, bool isAnatomy) {
    focus_ = focus;
    zooms_.fill(1);
    const auto sides = focus.high - focus.low;
    const double distance = isAnatomy ? 1.9 * std::max({sides.x, sides.y, sides.z}) : 1.75 * glm::length(sides);
    for (const View view : allViews) {
        const glm::dmat3 axes = usualAxesOf(view == View::Space ? View::Coronal : view, isAnatomy);
        const glm::dvec3 from =
            view != View::Space ? axes[2]
                                : glm::normalize(isAnatomy ? glm::dvec3(-0.8, 0.62, 0.5) : glm::dvec3(0.35, 0.6, -0.8));
        place(camera(view), focus.centre(), focus.centre() + from * distance);
        camera(view).SetViewUp(glm::value_ptr(axes[1]));
        camera(view).OrthogonalizeViewUp();
    }
}

void Cameras::follow(const DrawList& drawList) {
    layout_ = drawList.layout;
    camera(View::Space).SetParallelProjection(drawList.isOrthographic ? 1 : 0);
    if (!drawList.grid) {
        return;
    }
    bounds_ = drawList.bounds;
    for (const View view : {View::Sagittal, View::Coronal, View::Axial}) {
        vtkCamera& own = camera(view);
        const glm::dmat3 wanted = drawList.sliceAxes * usualAxesOf(view, drawList.isAnatomy());
        const glm::dmat3 turn = wanted * glm::dmat3(matrixOf(own.GetViewTransformMatrix()));
        if (glm::distance(turn[0], {1, 0, 0}) + glm::distance(turn[1], {0, 1, 0}) > 1e-9) {
            const glm::dvec3 target = drawList.cursor + turn * (glm::make_vec3(own.GetFocalPoint()) - drawList.cursor);
            place(own, target, target + wanted[2] * own.GetDistance());
            own.SetViewUp(glm::value_ptr(wanted[1]));
        }
    }
}

void Cameras::lookFrom(glm::dvec3 direction, bool isAnatomy) {
    vtkCamera& space = camera(View::Space);
    const auto target = glm::make_vec3(space.GetFocalPoint());
    place(space, target, target + direction * space.GetDistance());
    space.SetViewUp(
        glm::value_ptr(usualAxesOf(std::abs(direction.z) > 0.9 ? View::Axial : View::Coronal, isAnatomy)[1]));
    space.OrthogonalizeViewUp();
}

void Cameras::orbit(glm::dvec2 drag) {
    if (isHidden(View::Space)) {
        return;
    }
    const glm::dvec2 degrees = drag * 200.0 / static_cast<double>(areaOf(View::Space).size.y);
    vtkCamera& space = camera(View::Space);
    space.Azimuth(-degrees.x);
    space.Elevation(std::clamp(degrees.y, -80.0, 80.0));
    space.OrthogonalizeViewUp();
}

void Cameras::pan(View view, glm::dvec2 drag) {
    if (isHidden(view)) {
        return;
    }
    const auto now = projection(view);
    const auto target = glm::make_vec3(camera(view).GetFocalPoint());
    const auto shift = now.toWorld(now.toPixel(target) - glm::dvec3(drag, 0)) - target;
    place(camera(view), target + shift, glm::make_vec3(camera(view).GetPosition()) + shift);
}

void Cameras::zoom(View view, double factor, glm::dvec2 pixel) {
    if (view == View::Space) {
        const double size = glm::distance(focus_.low, focus_.high);
        const double distance = camera(view).GetDistance();
        camera(view).Dolly(distance / std::clamp(distance / factor, size / 200, size * 20));
        return;
    }
    const auto held = projection(view).toWorld({pixel, 0});
    double& zoom = zooms_.at(numberOf(view));
    zoom = std::clamp(zoom * factor, 0.1, 200.0);
    pan(view, pixel - glm::dvec2(projection(view).toPixel(held)));
}

Projection Cameras::projection(View view) const {
    const Rectangle area = areaOf(view);
    const double aspect = std::max(area.size.x, 1) / static_cast<double>(std::max(area.size.y, 1));
    vtkCamera& own = camera(view);
    const auto worldToEye = matrixOf(own.GetViewTransformMatrix());
    const double middle = -(worldToEye * glm::dvec4(bounds_.centre(), 1)).z;
    const double radius = glm::distance(bounds_.low, bounds_.high);
    if (view == View::Space) {
        const bool isParallel = own.GetParallelProjection() != 0;
        own.SetClippingRange(isParallel ? middle - radius : std::max(middle - radius, radius / 1000),
                             std::max(middle + radius, radius));
        own.SetUseHorizontalViewAngle(aspect < 1 ? 1 : 0);
        // The target's plane keeps the size that it has in perspective.
        own.SetParallelScale(own.GetDistance() * std::tan(glm::radians(own.GetViewAngle() / 2)) /
                             std::min(aspect, 1.0));
    } else {
        const glm::dvec3 seen = glm::abs((focus_.high - focus_.low) * usualAxesOf(view, true));
        own.SetParallelScale(0.56 * std::max(seen.y, seen.x / aspect) / zooms_.at(numberOf(view)));
        own.SetClippingRange(middle - radius, middle + radius);
    }
    return {worldToEye, matrixOf(own.GetProjectionTransformMatrix(aspect, -1, 1)), area,
            glm::make_vec3(own.GetFocalPoint())};
}

} // namespace voxloom::render
