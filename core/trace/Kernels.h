#pragma once

#include "core/compute/Device.h"
#include "core/trace/junctions/Ascents.h"
#include "core/trace/linking/Ways.h"
#include "core/trace/maths/Cells.h"
#include "core/trace/maths/Walls.h"

namespace voxloom::trace {

inline constexpr std::size_t mostCellVoxels = std::size_t{1} << 27U;
/// About the most that the search for ways or for ascents takes for each.
inline constexpr double bytesForCellVoxel = 64;

/// The tracer's work on one device. Bare pointers are to the device's memory, and all else is on the host.
class Kernels : public NonCopyable {
public:
    /// One for each cell, in their order.
    [[nodiscard]] virtual std::vector<Cell> cellStatistics(const ImageView& image) = 0;
    /// Writes `count` steps for each job, one job after another.
    virtual void run(const Field& field, std::span<const TracerJob> jobs, int count, Step* steps) = 0;
    [[nodiscard]] virtual std::vector<Pose> sections(const Field& field, std::span<const Pose> poses) = 0;
    [[nodiscard]] virtual std::vector<float> valuesAt(const Field& field, std::span<const glm::vec3> places) = 0;
    /// From their centres.
    [[nodiscard]] virtual std::vector<Ball> balls(const Field& field, std::span<const Ball> starts) = 0;
    /// Their voxels, one cell after another: smoothed and coded, or as they are.
    virtual void codeCells(const Field& field, std::span<const CellLevel> cells, std::uint8_t* codes) = 0;
    virtual void readCells(const Field& field, std::span<const CellLevel> cells, float* values) = 0;
    [[nodiscard]] virtual Patches patches(const Field& field, const Pose& pose) = 0;
    [[nodiscard]] virtual std::vector<glm::vec3> brightestWay(const Field& field, glm::vec3 from, glm::vec3 to) = 0;

    /// These read no image. They take at most `mostCellVoxels`, in cells whose numbers rise.
    [[nodiscard]] virtual Ways ways(const Field& field, std::span<const CellLevel> cells, const std::uint8_t* codes,
                                    std::span<const WayStart> starts, const LinkingRules& rules) = 0;
    /// The values are overwritten.
    [[nodiscard]] virtual Ascents ascents(const Field& field, std::span<const CellLevel> cells, float* values,
                                          const ClusterBatch& batch) = 0;
};

[[nodiscard]] std::shared_ptr<Kernels> makeHostKernels();

} // namespace voxloom::trace
