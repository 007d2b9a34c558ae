#include "core/base/Curve.h"
#include "render/painters/ColourMaps.h"
#include "render/painters/Painters.h"

namespace voxloom::render {
namespace {

void castTiles(const Pass& pass, Program& caster) {
    constexpr int groupSide = 8;
    const glm::ivec2 size = pass.targetSize();
    Program& painter = pass.resources.program("Hits", "").set("targetSize", glm::vec2(size));
    glBindImageTexture(0, pass.resources.hits.name(), 0, GL_FALSE, 0, GL_READ_WRITE, GL_RG32UI);
    for (glm::ivec2 corner(0); corner.y < size.y; corner.y += rayTileSide) {
        for (corner.x = 0; corner.x < size.x; corner.x += rayTileSide) {
            const glm::ivec2 tile = glm::min(size - corner, rayTileSide);
            const glm::uvec2 groups = (tile + groupSide - 1) / groupSide;
            caster.set("tileCorner", glm::vec2(corner)).use();
            glDispatchCompute(groups.x, groups.y, 1);
            glMemoryBarrier(GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);
            painter.set("tileCorner", glm::vec2(corner)).set("tileSize", glm::vec2(tile)).use();
            glDrawArrays(GL_TRIANGLES, 0, 6);
            glMemoryBarrier(GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);
        }
    }
}

/// Sets the uniforms of Rays.glsl, and casts the rays, if the crop box leaves any.
void cast(const Pass& pass, Program& program, Box box, double finest) {
    const double stride = std::max(0.7 * finest, glm::distance(box.low, box.high) / pass.quality.raySteps);
    if (const auto& crop = pass.drawList.crop) {
        box = {glm::max(box.low, crop->low), glm::min(box.high, crop->high)};
    }
    if (glm::all(glm::lessThan(box.low, box.high))) {
        // A step that a float could not add to the ray's length would never end it.
        const double farthest = glm::length(glm::dvec3(pass.projection.worldToEye * glm::dvec4(box.centre(), 1))) +
                                glm::distance(box.low, box.high);
        program.set("low", glm::vec3(box.low))
            .set("high", glm::vec3(box.high))
            .set("stride", static_cast<float>(std::max(stride, 1e-5 * farthest)));
        castTiles(pass, program);
    }
}

/// The factor and the term that take a texel to (value - zero) / unit.
glm::vec2 fromTexels(const Volume& volume, double zero, double unit) {
    const glm::dvec3 scale = valueScaleOf(volume);
    return glm::dvec2(scale.x > 0 ? scale.x * scale.y : 1, scale.z - zero) / unit;
}

glm::vec3 colourAt(const ImageDrawing& image, float share) {
    if (image.colourMap == ColourMap::Channel) {
        return share * image.tint;
    }
    return colourAmong(stopsOf(image.colourMap == ColourMap::Labels ? ColourMap::Viridis : image.colourMap), share);
}

void setTransfer(const Pass& pass, const ImageDrawing& image, int row) {
    std::array<glm::vec4, transferSize> entries{};
    double start = 0;
    while (start < 0.98 && curveAt(image.transfer, start + 0.01) <= 0) {
        start += 0.01;
    }
    for (int entry = 0; entry < transferSize; ++entry) {
        const double share = entry / (transferSize - 1.0);
        const auto shade = static_cast<float>(std::pow(share, image.gamma));
        // What absorbs must also shine, or it would show as smoke.
        const bool isLitThroughout = image.colourMap == ColourMap::Viridis || image.colourMap == ColourMap::CoolWarm;
        const glm::vec3 colour = image.ownColours
                                     ? colourAmong(*image.ownColours, std::max(share - start, 0.0) / (1 - start))
                                     : colourAt(image, isLitThroughout ? shade : 0.6F + 0.4F * shade);
        entries.at(entry) = image.rendering == Rendering::Maximum ? glm::vec4(colourAt(image, shade), 1)
                                                                  : glm::vec4(colour, curveAt(image.transfer, share));
    }
    glTextureSubImage2D(pass.resources.transfers.name(), 0, 0, row, transferSize, 1, GL_RGBA, GL_FLOAT, entries.data());
}

/// `prepare` sets the uniforms that the variant of `defines` has.
void castTogether(const Pass& pass, std::span<const ImageDrawing* const> images, std::string defines,
                  const std::function<void(Program&)>& prepare) {
    for (std::size_t number = 1; number < images.size(); ++number) {
        defines += std::array{" SECOND", " THIRD", " FOURTH"}.at(number - 1);
    }
    // Shadows are soft, and need no finer level.
    Program& program = pass.use("Volumes", defines, images.first(defines.starts_with("DEPTH") ? 0 : images.size()))
                           .set("onPaper", pass.quality.onPaper);
    Box box = images.front()->volume->grid.bounds();
    double finest = images.front()->volume->grid.smallestSpacing();
    for (int number = 0; number < std::ssize(images); ++number) {
        const ImageDrawing& image = *images[number];
        const Grid& grid = image.volume->grid;
        box = {glm::min(box.low, grid.bounds().low), glm::max(box.high, grid.bounds().high)};
        finest = std::min(finest, finestSpacingOf(pass, image));
        setTransfer(pass, image, number);
        const auto index = "[" + std::to_string(number) + "]";
        program.set(("image" + std::to_string(number)).c_str(), pass.resources.storage->textureOf(image.volume))
            .set(("worldToTextures" + index).c_str(), worldToTexture(grid))
            .set(("toShares" + index).c_str(),
                 fromTexels(*image.volume, image.range.low, image.range.high - image.range.low));
    }
    prepare(program);
    program.set("transfers", pass.resources.transfers)
        .set("thickness", static_cast<float>(glm::distance(box.low, box.high) / 100));
    cast(pass, program, box, finest);
}

void castAll(const Pass& pass, Rendering rendering, const std::string& defines,
             const std::function<void(Program&)>& prepare) {
    std::vector<const ImageDrawing*> images;
    for (const auto& image : pass.drawList.images) {
        if (image.rendering == rendering) {
            images.push_back(&image);
        }
    }
    for (std::size_t first = 0; first < images.size(); first += volumesInRay) {
        castTogether(pass, std::span(images).subspan(first, std::min<std::size_t>(volumesInRay, images.size() - first)),
                     defines, prepare);
    }
}

} // namespace

void castSurfaces(const Pass& pass, bool opaque) {
    for (const auto& drawing : pass.drawList.labels) {
        if (drawing.opacityInSpace > 0 && (drawing.opacityInSpace == 1) == opaque) {
            Program& program = setLabels(pass.use("Segments"), drawing);
            program.set("opacity", drawing.opacityInSpace)
                .set("finest", static_cast<float>(drawing.grid.smallestSpacing()));
            cast(pass, program, drawing.grid.bounds(), drawing.grid.smallestSpacing());
        }
    }
    for (const auto& image : pass.drawList.images) {
        if (image.rendering == Rendering::Surface && (image.surfaceOpacity == 1) == opaque) {
            const Grid& grid = image.volume->grid;
            Program& program = pass.use("Isosurface", "", std::array{&image});
            const double finest = finestSpacingOf(pass, image);
            program.set("image", pass.resources.storage->textureOf(image.volume))
                .set("worldToTexture", worldToTexture(grid))
                .set("toExcess", fromTexels(*image.volume, image.surfaceLevel, image.range.high - image.range.low))
                .set("spacing", glm::vec3(CanonicalGrid(grid).grid.spacing() * finest / grid.smallestSpacing()))
                .set("tint", colourAt(image, 0.8F))
                .set("opacity", image.surfaceOpacity);
            cast(pass, program, grid.bounds(), finest);
        }
    }
}

void castVolumes(const Pass& pass, const GlTexture& depths) {
    const auto prepare = [&](Program& program) { program.set("depths", depths); };
    castAll(pass, Rendering::Composite, "", prepare);
    castAll(pass, Rendering::Maximum, "MAXIMUM", prepare);
}

void castVolumeDepths(const Pass& pass, float share) {
    castAll(pass, Rendering::Composite, "DEPTH", [&](Program& program) { program.set("stopShare", share); });
}

} // namespace voxloom::render
