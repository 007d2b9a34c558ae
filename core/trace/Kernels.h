#pragma once

#include "core/base/Device.h"
#include "core/trace/maths/Cells.h"
#include "core/trace/maths/Spider.h"

namespace voxloom::trace {

/// The tracer's work on one device. What goes in and comes out is on the host.
class Kernels : public Pinned {
public:
    /// One for each cell, in their order.
    [[nodiscard]] virtual std::vector<Cell> survey(const ImageView& image) = 0;
    /// Room for `count` steps for each errand, one errand after another.
    [[nodiscard]] virtual std::vector<Step> run(const Field& field, std::span<const Errand> errands, int count) = 0;
};

[[nodiscard]] std::shared_ptr<Kernels> makeHostKernels();

} // namespace voxloom::trace
