#pragma once

#include "core/io/Stack.h"

namespace voxloom::io {

/// Some of a stack's pages, in rising order.
struct Pages {
    std::shared_ptr<const Stack> stack;
    std::vector<int> numbers;
    /// Each page is one detector row at all angles; the numbers are then those of its rows.
    bool areSinograms = false;

    [[nodiscard]] static Pages allOf(std::shared_ptr<const Stack> stack, bool areSinograms = false);
    /// Columns, detector rows and frames.
    [[nodiscard]] glm::ivec3 shape() const;
    /// As Stack::read does.
    void read(Stack::Run frames, Stack::Run rows, std::span<float> values) const;
};

/// A parallel-beam scan as its files have it.
struct ProjectionFile {
    Pages projections;
    /// With no stack where there are none.
    Pages flats;
    Pages darks;
    /// Empty where the file has none. The unit is "degrees", "radians", or empty where it is not said.
    std::vector<double> angles;
    std::string angleUnit;
    /// Zero where they are not known.
    double pixelSize = 0;
    std::string unit = "µm";
    double energyKev = 0;
    double distanceMm = 0;
};

/// Whether the file says that it is a scan: Data Exchange with angles or flats, NXtomo, or MRC with its angles beside
/// it.
[[nodiscard]] bool isProjectionFile(const Path& path);
/// Those, or TIFF. In a folder, flats and darks are known by their names. `sinograms` is nothing to go by name and
/// shape.
[[nodiscard]] ProjectionFile openProjections(const Path& path, std::optional<bool> sinograms);
/// A row or a column of numbers; of two columns, the second.
[[nodiscard]] std::vector<double> readNumberList(const Path& path);

[[nodiscard]] bool isHdf5Scan(const Path& path);
[[nodiscard]] ProjectionFile openHdf5Scan(const Path& path);

} // namespace voxloom::io
