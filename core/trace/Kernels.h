#pragma once

#include "core/compute/Device.h"
#include "core/trace/maths/Cells.h"
#include "core/trace/maths/Walls.h"

namespace voxloom::trace {

/// The tracer's work on one device. What goes in and what is returned is on the host.
class Kernels : public NonCopyable {
public:
    /// One for each cell, in their order.
    [[nodiscard]] virtual std::vector<Cell> cellStatistics(const ImageView& image) = 0;
    /// Writes `count` steps for each job, one job after another, into the device's memory.
    virtual void run(const Field& field, std::span<const TracerJob> jobs, int count, Step* steps) = 0;
    [[nodiscard]] virtual std::vector<Pose> sections(const Field& field, std::span<const Pose> poses) = 0;
    [[nodiscard]] virtual std::vector<float> valuesAt(const Field& field, std::span<const glm::vec3> places) = 0;
    /// From their centres.
    [[nodiscard]] virtual std::vector<Ball> balls(const Field& field, std::span<const Ball> starts) = 0;
    /// Smoothed and coded, one cell after another.
    [[nodiscard]] virtual std::vector<std::uint8_t> voxelsOf(const Field& field, std::span<const CellLevel> cells) = 0;
    [[nodiscard]] virtual Patches patches(const Field& field, const Pose& pose) = 0;
    [[nodiscard]] virtual std::vector<glm::vec3> brightestWay(const Field& field, glm::vec3 from, glm::vec3 to) = 0;
};

[[nodiscard]] std::shared_ptr<Kernels> makeHostKernels();

} // namespace voxloom::trace
