#include "core/io/streamlines/ArraySpool.h"

namespace voxloom::io {

ArraySpool::ArraySpool(Path path) : path_(std::move(path)) {
    add(geometry, "positions", DataType::Float32, 3, {});
    add(geometry, "offsets", DataType::UInt64, 1, std::as_bytes(std::span(&pointCount, 1)));
}

void ArraySpool::add(Arrays& arrays, const std::string& name, DataType type, int components,
                     std::span<const std::byte> bytes) const {
    auto& array = arrays[name];
    if (!array.file) {
        array = {type, components, 0, std::make_unique<OutputFile>(path_)};
    }
    array.file->write(bytes);
    array.bytes += bytes.size();
}

void ArraySpool::append(const Streamlines& batch) {
    std::vector<std::uint64_t> ends(batch.offsets.begin() + 1, batch.offsets.end());
    for (auto& end : ends) {
        end += pointCount;
    }
    add(geometry, "positions", DataType::Float32, 3, std::as_bytes(std::span(batch.points)));
    add(geometry, "offsets", DataType::UInt64, 1, std::as_bytes(std::span(ends)));
    for (const auto& [name, attribute] : batch.perPoint) {
        add(perPoint, name, attribute.type, attribute.components, attribute.bytes);
    }
    for (const auto& [name, attribute] : batch.perLine) {
        add(perLine, name, attribute.type, attribute.components, attribute.bytes);
    }
    lineCount += batch.count();
    pointCount += batch.points.size();
}

} // namespace voxloom::io
