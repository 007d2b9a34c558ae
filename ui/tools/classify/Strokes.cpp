#include "ui/tools/classify/Strokes.h"

namespace voxloom::ui {

void teach(Layer& classifier, const Dab& dab) {
    Numbers painted = classifier.recipe.numbers("painted");
    painted.insert(painted.end(), {dab.centre.x, dab.centre.y, dab.centre.z, dab.radius, 1.0 * dab.axis,
                                   classifier.appearance.number("brush-class") + 1});
    classifier.recipe.set("painted", painted);
}

void unteach(Layer& classifier, const Dab& dab, const Grid& grid) {
    const Numbers painted = classifier.recipe.numbers("painted");
    const int axis = voxelAxisAlong(grid, dab.axis);
    Numbers kept;
    for (std::span left(painted); !left.empty(); left = left.subspan(numbersInDab)) {
        const glm::dvec3 centre(left[0], left[1], left[2]);
        const bool isInOtherSlice =
            axis < 3 && left[4] == dab.axis && grid.voxelNear(centre)[axis] != grid.voxelNear(dab.centre)[axis];
        if (isInOtherSlice || glm::distance(centre, dab.centre) > left[3] + dab.radius) {
            std::ranges::copy(left.first(numbersInDab), std::back_inserter(kept));
        }
    }
    classifier.recipe.set("painted", kept);
}

} // namespace voxloom::ui
