#include "render/Lighting.h"

#include "render/painters/Painters.h"

#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <vtkOpenGLState.h>

#include <numbers>

namespace voxloom::render {
namespace {

/// Any few of these in a row are spread evenly from 0 to 1.
double goldenShareOf(int number) {
    return std::fmod(0.5 + number / std::numbers::phi, 1.0);
}

/// In eye space. One in three is near toLight of Common.glsl.
glm::dvec3 towardsLight(int number) {
    const bool isLamp = number % 3 == 0;
    const int own = isLamp ? number / 3 : number - number / 3;
    const glm::dvec3 middle = glm::normalize(isLamp ? glm::dvec3(-0.30, 0.45, 0.841) : glm::dvec3(0, 0.25, 1));
    const double sine = (isLamp ? 0.12 : 0.97) * std::sqrt(std::fmod(0.5 + own * std::numbers::sqrt2, 1.0));
    const double turn = 2 * std::numbers::pi * goldenShareOf(own);
    const glm::dvec3 aside = glm::normalize(glm::cross(middle, {0, 1, 0}));
    return std::sqrt(1 - sine * sine) * middle +
           sine * (std::cos(turn) * aside + std::sin(turn) * glm::cross(middle, aside));
}

void paintCasters(const Pass& pass, float share) {
    for (const auto& drawing : pass.drawList.lines) {
        if (drawing.opacity >= 1) {
            LinePainter::paintInSpace(pass, drawing);
        }
    }
    castSurfaces(pass, true);
    castVolumeDepths(pass, share);
    paintNetworks(pass);
}

} // namespace

Lighting::Lighting(glm::ivec2 targetSize, int mapSide)
    : size_(targetSize), mapSide_(mapSide), map_(GL_DEPTH_COMPONENT32F, {mapSide, mapSide, 0}), toMap_({}, &map_),
      stops_(GL_DEPTH_COMPONENT32F, {targetSize, 0}), toStops_({}, &stops_), sums_(GL_R32F, {targetSize, 0}),
      toSums_({&sums_}, nullptr) {}

void Lighting::refine(const Pass& pass, const GlTexture& depths, vtkOpenGLState& state) {
    state.vtkglDepthMask(GL_TRUE);
    state.vtkglDepthFunc(GL_LESS);
    state.vtkglClearDepth(1);
    state.vtkglBlendFuncSeparate(GL_ONE, GL_ONE, GL_ONE, GL_ONE);
    for (const int end = std::min(count_ + pass.quality.lightsAtOnce, directions); count_ < end; ++count_) {
        addDirection(pass, depths, state);
    }
}

void Lighting::addDirection(const Pass& pass, const GlTexture& depths, vtkOpenGLState& state) {
    const DrawList& drawList = pass.drawList;
    const glm::dvec3 centre = drawList.focus.centre();
    const double radius = std::max(glm::distance(drawList.focus.low, drawList.focus.high) / 2, 1e-9);
    const double reach = radius + glm::distance(drawList.bounds.low, drawList.bounds.high);
    const glm::dmat3 eyeToWorld = glm::transpose(glm::dmat3(pass.projection.worldToEye));
    const Projection light{glm::lookAt(centre + eyeToWorld * towardsLight(count_) * reach, centre, eyeToWorld[0]),
                           glm::ortho(-radius, radius, -radius, radius, 0.0, 2 * reach),
                           {{0, 0}, glm::ivec2(mapSide_)},
                           centre};
    // Lines are as wide in the world as the view shows them.
    const double texel = 2 * radius / mapSide_;
    const Quality quality{.raySteps = std::min(pass.quality.raySteps, mapSide_ / 2),
                          .lineStride = pass.quality.lineStride,
                          .pixelRatio =
                              pass.quality.pixelRatio * static_cast<float>(pass.projection.pixelSize() / texel)};
    const auto startDepths = [&](const GlFramebuffer& target, glm::ivec2 size) {
        state.vtkglBindFramebuffer(GL_FRAMEBUFFER, target.name());
        state.vtkglViewport(0, 0, size.x, size.y);
        state.vtkglClear(GL_DEPTH_BUFFER_BIT);
    };
    state.vtkglEnable(GL_DEPTH_TEST);
    state.vtkglDisable(GL_BLEND);
    startDepths(toMap_, glm::ivec2(mapSide_));
    paintCasters({drawList, View::Space, light, quality, pass.resources}, static_cast<float>(goldenShareOf(count_)));
    startDepths(toStops_, size_);
    castVolumeDepths(pass, static_cast<float>(std::fmod(count_ * std::numbers::sqrt3, 1.0)));

    state.vtkglBindFramebuffer(GL_FRAMEBUFFER, toSums_.name());
    state.vtkglDisable(GL_DEPTH_TEST);
    if (count_ > 0) {
        state.vtkglEnable(GL_BLEND);
    }
    pass.use("Shadow")
        .set("depths", depths)
        .set("stops", stops_)
        .set("map", map_)
        .set("eyeToLight", glm::mat4(light.eyeToClip * light.worldToEye * glm::inverse(pass.projection.worldToEye)))
        .set("lift", static_cast<float>(1.5 * texel))
        .set("cloudLift", static_cast<float>(radius / 50));
    glDrawArrays(GL_TRIANGLES, 0, 6);
}

} // namespace voxloom::render
