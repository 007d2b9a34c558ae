// FreeSurfer's .mgh and .mgz, whose numbers have their highest byte first.
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFormats.h"

namespace voxloom::io {

VolumeFile readMgh(const Path& path, const Reading& /*reading*/, const Progress& progress) {
    InputFile file(path, progress);
    const auto bytes = file.read(284, "its header");
    const BinaryFields header{bytes, true};
    // Later versions keep what the values mean in the higher bytes.
    if (header.get<std::uint8_t>(3) != 1) {
        file.fail("is not an MGH image: it does not begin with that format's version.");
    }
    const std::map<int, DataType> types{{0, DataType::UInt8},
                                        {1, DataType::Int32},
                                        {3, DataType::Float32},
                                        {4, DataType::Int16},
                                        {10, DataType::UInt16}};
    const auto type = types.find(header.get<std::int32_t>(20));
    if (type == types.end()) {
        file.fail("holds values of a type that Voxloom does not read.");
    }
    const auto sizeOfAxis = [&](int axis) { return static_cast<double>(header.get<std::int32_t>(4, axis)); };
    Volume volume = describeVolume(path, {sizeOfAxis(0), sizeOfAxis(1), sizeOfAxis(2), sizeOfAxis(3)}, type->second);
    const auto vectorAt = [&](int offset) {
        return glm::dvec3(header.get<float>(offset), header.get<float>(offset, 1), header.get<float>(offset, 2));
    };
    // Without a geometry of its own, it has coronal slices of 1 mm.
    const bool isPlaced = header.get<std::int16_t>(28) > 0;
    glm::dmat3 axes(-1, 0, 0, 0, 0, -1, 0, 1, 0);
    for (int axis = 0; axis < 3 && isPlaced; ++axis) {
        axes[axis] = vectorAt(42 + 12 * axis) * vectorAt(30)[axis];
    }
    volume.grid.voxelToWorld = axes;
    volume.grid.voxelToWorld[3] = {
        (isPlaced ? vectorAt(78) : glm::dvec3(0)) - axes * glm::dvec3(volume.grid.shape) / 2.0, 1};
    volume.bytes = file.readLast(volume.grid.voxelCount() * volume.frames * sizeOf(volume.type), "its voxels");
    swapByteOrder(volume.bytes, sizeOf(volume.type));
    return {std::move(volume)};
}

} // namespace voxloom::io
