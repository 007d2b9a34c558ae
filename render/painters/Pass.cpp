#include "render/painters/Pass.h"

#include "core/compute/Texels.h"
#include "render/painters/ColourMaps.h"

#include <glm/ext/matrix_transform.hpp>

namespace voxloom::render {

Resources::Resources(GlStorage& sharedStorage, Refinement& sharedRefinement)
    : storage(&sharedStorage), refinement(&sharedRefinement), colourMaps(GL_RGBA16F, {colourStops, gradedMaps, 0}),
      transfers(GL_RGBA16F, {transferSize, volumesInRay, 0}), hits(GL_RG32UI, {rayTileSide, rayTileSide, 0}) {
    for (int map = 0; map < gradedMaps; ++map) {
        glTextureSubImage2D(colourMaps.name(), 0, 0, map, colourStops, 1, GL_RGB, GL_FLOAT,
                            stopsOf(static_cast<ColourMap>(map)).data());
    }
}

Program& Resources::program(const std::string& shader, const std::string& defines) {
    return programs_.try_emplace(shader + " " + defines, shader, defines).first->second;
}

Program& Pass::use(const std::string& shader, const std::string& defines) const {
    const bool isCut = !isSlice() && drawList.isCut();
    Program& program = resources.program(shader, defines + (isCut ? " CUT" : ""));
    program.use();
    if (isCut) {
        // What lies on a face is kept.
        const double margin = 1e-4 * glm::distance(drawList.bounds.low, drawList.bounds.high);
        const Box crop = drawList.crop.value_or(Box{glm::dvec3(-1e30), glm::dvec3(1e30)});
        glm::mat4 planes(1);
        for (int slice = 0; slice < 3; ++slice) {
            const glm::dvec3 inwards = drawList.sliceAxes[slice] * static_cast<double>(drawList.keptSides[slice]);
            planes[slice] = glm::dvec4(inwards, margin - glm::dot(inwards, drawList.cursor));
        }
        program.set("cropLow", glm::vec3(crop.low - margin))
            .set("cropHigh", glm::vec3(crop.high + margin))
            .set("cuts", planes);
    }
    return program.set("worldToEye", glm::mat4(projection.worldToEye))
        .set("eyeToWorld", glm::mat4(glm::inverse(projection.worldToEye)))
        .set("eyeToClip", glm::mat4(projection.eyeToClip))
        .set("targetSize", glm::vec2(targetSize()))
        .set("colourMaps", resources.colourMaps);
}

Program& Pass::use(const std::string& shader, const std::string& defines,
                   std::span<const ImageDrawing* const> images) const {
    if (std::ranges::none_of(images, isRefined)) {
        return use(shader, defines);
    }
    Program& program = use(shader, defines + " BRICKS");
    resources.refinement->bind(program, images, axis(), pixelsInVoxel());
    return program;
}

double finestSpacingOf(const Pass& pass, const ImageDrawing& image) {
    const Grid& grid = image.volume->grid;
    double finest = grid.smallestSpacing();
    if (image.finer) {
        const glm::dmat4& eyeToClip = pass.projection.eyeToClip;
        const glm::dvec3 eye = glm::inverse(pass.projection.worldToEye)[3];
        const double away =
            eyeToClip[2][3] != 0 ? glm::distance(eye, glm::clamp(eye, grid.bounds().low, grid.bounds().high)) : 1;
        const double sharp = pass.pixelsInVoxel() * 2 * away / std::abs(eyeToClip[1][1] * pass.targetSize().y);
        for (auto level = image.finer->levels.rbegin(); level != image.finer->levels.rend() && finest > sharp;
             ++level) {
            finest = level->header.grid.smallestSpacing();
        }
    }
    return finest;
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
