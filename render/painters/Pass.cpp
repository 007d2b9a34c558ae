#include "render/painters/Pass.h"

#include "core/compute/Texels.h"
#include "render/painters/ColourMaps.h"

#include <glm/ext/matrix_transform.hpp>

namespace voxloom::render {

Resources::Resources(GlStorage& sharedStorage)
    : storage(&sharedStorage), colourMaps(GL_RGBA16F, {colourStops, gradedMaps, 0}),
      transfers(GL_RGBA16F, {transferSize, volumesInRay, 0}) {
    for (int map = 0; map < gradedMaps; ++map) {
        glTextureSubImage2D(colourMaps.name(), 0, 0, map, colourStops, 1, GL_RGB, GL_FLOAT,
                            stopsOf(static_cast<ColourMap>(map)).data());
    }
}

Program& Resources::program(const std::string& shader, const std::string& defines) {
    return programs_.try_emplace(shader + " " + defines, shader, defines).first->second;
}

Program& Pass::use(const std::string& shader, const std::string& defines) const {
    Program& program = resources.program(shader, defines);
    program.use();
    return program.set("worldToEye", glm::mat4(projection.worldToEye))
        .set("eyeToClip", glm::mat4(projection.eyeToClip))
        .set("targetSize", glm::vec2(targetSize()))
        .set("colourMaps", resources.colourMaps);
}

glm::vec3 valueScaleOf(const Volume& volume) {
    const auto [steps, slope, intercept] = texelScaleOf(volume);
    return {steps, slope, intercept};
}

Program& setLabels(Program& program, const LabelsDrawing& drawing) {
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 4, GlStorage::nameOf(*drawing.looks));
    return program.set("labels", GlStorage::textureOf(*drawing.labels).gl())
        .set("texelsPerVoxel", GlStorage::textureOf(*drawing.labels).texelsPerVoxel())
        .set("worldToVoxel", glm::mat4(drawing.grid.worldToVoxel()))
        .set("anySelected", drawing.anySelected);
}

glm::mat4 worldToTexture(const Grid& grid, glm::dvec3 shift) {
    const glm::dmat4 identity(1);
    return glm::scale(identity, 1.0 / glm::dvec3(grid.shape)) * glm::translate(identity, glm::dvec3(0.5)) *
           grid.worldToVoxel() * glm::translate(identity, -shift);
}

} // namespace voxloom::render
