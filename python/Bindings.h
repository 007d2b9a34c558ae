#pragma once

#include "core/data/Streamlines.h"
#include "core/io/image/VolumeFile.h"
#include "core/pipeline/Result.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

// The module _core, which only the package's own Python calls. Data crosses as the keywords of that package's classes.

namespace voxloom::python {

namespace nb = nanobind;

void bindLoans(nb::module_& module);
void bindCalls(nb::module_& module);
void bindDescriptions(nb::module_& module);
void bindProjects(nb::module_& module);

/// A file's name need be no UTF-8, and so need no message.
[[nodiscard]] nb::str textOf(const std::string& text);

// The arrays share the data's memory. `order` has the five letters of an image's axes, in the order that its array is
// to have. Those but x and y are left out where they have one place, unless they are capitals.

[[nodiscard]] nb::dict fieldsOf(const Grid& grid);
[[nodiscard]] nb::dict fieldsOf(std::shared_ptr<const io::VolumeFile> image, const std::string& order,
                                const Gradients& gradients = {});
[[nodiscard]] nb::dict fieldsOf(const DeviceVolume& volume, const std::string& order, bool isOnGpu, bool isLabels);
[[nodiscard]] nb::dict fieldsOf(const std::shared_ptr<const Streamlines>& lines, const std::optional<Grid>& grid);
[[nodiscard]] nb::dict fieldsOf(const Network& network, const std::string& unit);

} // namespace voxloom::python
