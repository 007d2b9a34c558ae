#pragma once

#include "core/data/Streamlines.h"
#include "core/io/OutputFile.h"

namespace voxloom::io {

/// Gathers batches of lines into one temporary file for each array, for formats that store arrays one after another.
class ArraySpool {
public:
    struct Array {
        DataType type = DataType::Float32;
        int components = 1;
        std::uint64_t bytes = 0;
        std::unique_ptr<OutputFile> file;
    };
    using Arrays = std::map<std::string, Array>;

    /// The temporary files lie beside `path`.
    explicit ArraySpool(Path path);
    void append(const Streamlines& batch);
    /// Appends to the array of this name, which starts empty.
    void add(Arrays& arrays, const std::string& name, DataType type, int components,
             std::span<const std::byte> bytes) const;

    /// "positions", and "offsets", which has one more entry than there are lines.
    Arrays geometry;
    Arrays perPoint;
    Arrays perLine;
    std::uint64_t lineCount = 0;
    std::uint64_t pointCount = 0;

private:
    Path path_;
};

} // namespace voxloom::io
