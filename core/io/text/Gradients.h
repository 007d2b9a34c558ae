#pragma once

#include "core/base/Error.h"
#include "core/base/Grid.h"
#include "core/io/text/NumberTable.h"

namespace voxloom {

struct Gradient {
    /// A unit vector in world space, or zero.
    glm::dvec3 direction{0};
    /// In s/mm².
    double b = 0;

    /// Scanners report a small b, such as 5, for the volumes that are not weighted.
    [[nodiscard]] bool isWeighted() const { return b > 50 && direction != glm::dvec3(0); }
};
using Gradients = std::vector<Gradient>;

namespace io {

/// The files that hold a scan's gradients: a pair in FSL's form, or a table in MRtrix's.
struct GradientFiles {
    Path bval;
    Path bvec;
    Path table;

    [[nodiscard]] bool empty() const { return bval.empty() && bvec.empty() && table.empty(); }
};

/// Completes `given` with the files that lie beside the image under its name.
[[nodiscard]] GradientFiles findGradientFiles(const Path& image, GradientFiles given);
[[nodiscard]] Gradients readGradients(const GradientFiles& files, const Path& image, const Grid& grid, int volumes);

/// From rows of "x y z b" in world space.
[[nodiscard]] Gradients gradientsFromRows(const NumberTable& rows, const Path& source);
/// The matrix from the axes of an FSL b-vector to world space.
[[nodiscard]] glm::dmat3 fslToWorld(const Grid& grid);
void writeFslGradients(const Path& image, const Grid& grid, const Gradients& gradients);

} // namespace io
} // namespace voxloom
