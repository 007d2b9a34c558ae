#include "core/trace/Rules.h"

#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/trace/Tables.h"

#include <glm/ext/matrix_transform.hpp>

namespace voxloom::trace {

double unitOf(const Grid& grid) {
    return grid.shape.z == 1 ? std::min(grid.spacing().x, grid.spacing().y) : grid.smallestSpacing();
}

glm::dvec3 sidesOf(const Grid& grid) {
    const glm::dvec3 sides = grid.spacing() / unitOf(grid);
    return {sides.x, sides.y, grid.shape.z == 1 ? 1 : sides.z};
}

float lengthOf(const Parameters& parameters, std::string_view name, const Grid& grid) {
    return static_cast<float>(parameters.isSet(name) ? parameters.number(name) / unitOf(grid)
                                                     : std::ranges::find_if(usualLengths, [&](const auto& usual) {
                                                           return usual.first == name;
                                                       })->second);
}

Field fieldOf(const Grid& grid, const ImageStatistics& statistics, const Parameters& parameters) {
    const bool dark =
        parameters.text("polarity") == "auto" ? statistics.looksDark() : parameters.text("polarity") == "dark";
    const auto cost = parameters.choice<Cost>("cost");
    const float least = lengthOf(parameters, "min-radius", grid);
    const float greatest =
        std::max(lengthOf(parameters, "max-radius", grid), parameters.isSet("max-radius") ? 0 : 2 * least);
    if (greatest < least && parameters.isSet("min-radius")) {
        throw InputError("--max-radius must be no less than --min-radius.");
    }
    if (greatest > mostRadius) {
        throw InputError("Tubes can have a radius of at most 200 voxels, which is " +
                         numberText(200 * unitOf(grid), 4) + " " + grid.unit +
                         ". Lower --max-radius and --min-radius.");
    }
    return {.image = imageViewOf(grid),
            .shape = grid.shape,
            .sides = sidesOf(grid),
            .background = statistics.background(),
            .gain = (dark ? -1.0F : 1.0F) / statistics.contrast(dark),
            .noise = std::max(statistics.noise() / statistics.contrast(dark), parameters.real("noise-floor") / 100),
            .cost = cost,
            .threshold = greatestCostIn(parameters),
            .turn = parameters.real("max-angle") * pi / 180,
            .leastRadius = std::max(std::min(least, greatest), 0.5F),
            .greatestRadius = std::max(greatest, 0.5F)};
}

float floorFactorFor(float contrast, bool isFlat) {
    if (contrast > 1) {
        // Where the background is no measure of the tubes' surroundings, they stand out by more than the statistics
        // tell.
        return isFlat ? std::clamp(2 * contrast - 2, 1.0F, contrast) : 1;
    }
    return contrast > 0 ? std::clamp(2 * contrast - 0.5F, contrast, 1.0F) : 1;
}

glm::dmat4 tracerToWorld(const Grid& grid) {
    return glm::scale(grid.voxelToWorld, 1.0 / sidesOf(grid));
}

void inVoxels(Network& network, const Field& field, const std::function<void()>& work) {
    network.transform(glm::scale(glm::dmat4(1), 1.0 / glm::dvec3(field.sides)), 1);
    work();
    network.transform(glm::scale(glm::dmat4(1), glm::dvec3(field.sides)), 1);
}

} // namespace voxloom::trace
