#pragma once

#include "core/base/Error.h"
#include "core/compute/Device.h"
#include "core/io/image/VolumeFile.h"

namespace voxloom::io {

/// Pages of one size that stay in their files until some of their rows are asked for. Any thread may read.
class Stack : public NonCopyable {
public:
    /// A run of pages, or of rows.
    struct Run {
        int first = 0;
        int count = 0;
    };
    /// Those rows of those pages, one page after another.
    virtual void read(Run pages, Run rows, std::span<float> values) const = 0;

    /// The shape's z counts the pages. The unit is "voxel" where the file gives no size.
    Grid grid;
    /// As the file stores them.
    DataType type = DataType::Float32;
};

/// TIFF, a folder of TIFFs, or MRC.
[[nodiscard]] std::shared_ptr<const Stack> openStack(const Path& path);
/// One file of many pages, or many of one.
[[nodiscard]] std::shared_ptr<const Stack> openTiffStack(const std::vector<Path>& files);
[[nodiscard]] std::shared_ptr<const Stack> openMrcStack(const Path& path);
/// Pages that follow each other from an offset on; `layout` gives their grid and their type.
[[nodiscard]] std::shared_ptr<const Stack> openBareStack(const Path& path, const Volume& layout, std::uint64_t offset,
                                                         bool swapped);
/// ESRF's format, with one page in each file.
[[nodiscard]] std::shared_ptr<const Stack> openEdfStack(const std::vector<Path>& files);
[[nodiscard]] std::shared_ptr<const Stack> stackOf(Volume volume);
/// Its rows are the other's columns, so any of them costs a whole page.
[[nodiscard]] std::shared_ptr<const Stack> transposedStack(std::shared_ptr<const Stack> stack);

void convertToFloats(std::span<const std::byte> bytes, DataType type, std::span<float> values);

} // namespace voxloom::io
