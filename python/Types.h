#pragma once

#include "core/base/DataType.h"

#include <nanobind/ndarray.h>

namespace voxloom::python {

/// In the order of Geometry.
inline constexpr std::array geometryNames{"nothing", "pixel size", "voxel size", "everything"};

/// As DLPack names it.
[[nodiscard]] inline nanobind::dlpack::dtype elementTypeOf(DataType type) {
    return withType(type, []<class Element>(Element /*zero*/) { return nanobind::dtype<Element>(); });
}

} // namespace voxloom::python
