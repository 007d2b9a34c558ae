#pragma once

#include "core/base/Error.h"

#include <glm/mat4x4.hpp>

#include <optional>

namespace voxloom::io {

/// What a linear transform's numbers mean. In the order of the choices of "matrix-kind", after auto.
enum class TransformKind : std::uint8_t {
    /// From the moving image's world to the fixed one's, in RAS.
    World,
    /// The other way.
    Mrtrix,
    /// From the moving image's scaled voxels to the fixed one's.
    Fsl,
    /// From the fixed image's world to the moving one's, in LPS.
    Itk,
};

struct TransformFile {
    glm::dmat4 matrix{1};
    /// Nothing unless the file shows it.
    std::optional<TransformKind> kind;
};

/// Three or four rows of four numbers, or a linear transform as ITK writes it in text or for MATLAB.
[[nodiscard]] TransformFile readTransform(const Path& path);
/// Four rows, and a comment by which it is known for TransformKind::World.
void writeTransform(const Path& path, const glm::dmat4& matrix);
/// Whether an output's name is one for that.
[[nodiscard]] bool isMatrixFile(const Path& path);

} // namespace voxloom::io
