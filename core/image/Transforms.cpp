#include "core/image/Transforms.h"

#include "core/io/text/TransformFile.h"

#include <glm/matrix.hpp>

namespace voxloom {
namespace {

/// FSL counts in millimetres along the voxels' axes, with the first reversed if the grid is right-handed.
glm::dmat4 worldToFsl(const Grid& grid) {
    const glm::dvec3 size = grid.spacing();
    glm::dmat4 scaling(glm::dmat3(size.x, 0, 0, 0, size.y, 0, 0, 0, size.z));
    if (glm::determinant(grid.voxelToWorld) > 0) {
        scaling[0][0] = -size.x;
        scaling[3][0] = size.x * (grid.shape.x - 1);
    }
    return scaling * grid.worldToVoxel();
}

glm::dmat4 fslInWorld(const glm::dmat4& matrix, const Parameters& recipe, const Images& images, const Grid* own) {
    const auto gridOf = [&](const std::string& name, const Grid* otherwise) {
        if (recipe.isSet(name)) {
            return images.allFrames(recipe.text(name))->grid;
        }
        return otherwise != nullptr
                   ? *otherwise
                   : throw Question(recipe.text("matrix"),
                                    "is FSL's, and so depends on both images' voxels. Set --" + name +
                                        " to the image " + (name == "to" ? "that it leads to." : "that it leads from."),
                                    name);
    };
    return glm::inverse(worldToFsl(gridOf("to", nullptr))) * matrix * worldToFsl(gridOf("from", own));
}

} // namespace

std::vector<Parameter> transformRows(Stage stage) {
    return {{.name = "matrix",
             .label = "Matrix",
             .type = ValueType::File,
             .stage = stage,
             .isOfSpecimen = true,
             .help = "Move by this linear transform, from register, FSL, ITK, ANTs or MRtrix3."},
            {.name = "matrix-kind",
             .label = "Matrix is from",
             .type = ValueType::Choice,
             .stage = stage,
             .fallback = "auto",
             .choices = {"auto", "voxloom", "mrtrix", "fsl", "itk"},
             .help = "Whose convention the matrix is in; auto goes by the file's comments, and takes a .mat of text "
                     "for FSL's."},
            {.name = "inverse",
             .label = "Inverse",
             .type = ValueType::Flag,
             .stage = stage,
             .fallback = false,
             .help = "Move the other way, from the registration's fixed image to its moving one."},
            {.name = "from",
             .label = "From",
             .type = ValueType::Image,
             .stage = stage,
             .automatic = "the input, if that is an image",
             .isOfSpecimen = true,
             .help = "An image in the space that the input is in, which FSL's matrices need."},
            {.name = "to",
             .label = "To",
             .type = ValueType::Image,
             .stage = stage,
             .isOfSpecimen = true,
             .help = "An image in the space that the result is to be in."}};
}

glm::dmat4 transformIn(const Parameters& recipe, const Images& images, const Grid* own) {
    using io::TransformKind;
    const auto [stored, shown] = io::readTransform(recipe.text("matrix"));
    const auto kind = recipe.text("matrix-kind") != "auto"
                          ? std::optional(static_cast<TransformKind>(recipe.choice<int>("matrix-kind") - 1))
                          : shown;
    if (!kind) {
        throw Question(recipe.text("matrix"),
                       "does not show whose matrix it is, and each program means another thing by one. Set "
                       "--matrix-kind to voxloom (from the moving world to the fixed), mrtrix, fsl or itk.",
                       "matrix-kind", {"voxloom", "mrtrix", "fsl", "itk"});
    }
    const glm::dmat4 matrix = recipe.flag("inverse") ? glm::inverse(stored) : stored;
    const glm::dmat4 lps(glm::dmat3(-1, 0, 0, 0, -1, 0, 0, 0, 1));
    switch (*kind) {
    case TransformKind::World: return matrix;
    case TransformKind::Mrtrix: return glm::inverse(matrix);
    case TransformKind::Itk: return lps * glm::inverse(matrix) * lps;
    case TransformKind::Fsl: break;
    }
    return fslInWorld(matrix, recipe, images, own);
}

} // namespace voxloom
