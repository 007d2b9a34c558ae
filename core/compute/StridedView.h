#pragma once

#include "core/base/DataType.h"
#include "core/base/HostDevice.h"

namespace voxloom {

/// Voxels that lie any distance apart, and in either direction, along each axis.
struct StridedView {
    /// The first voxel.
    const std::byte* data = nullptr;
    DataType type = DataType::Float32;
    /// In elements.
    glm::vec<3, std::int64_t> strides{0};

    [[nodiscard]] VOXLOOM_HOST_DEVICE std::int64_t offsetOf(glm::ivec3 voxel) const {
        return voxel.x * strides.x + voxel.y * strides.y + voxel.z * strides.z;
    }
    /// For whole numbers of up to 16 bits, and floats of 32.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float value(glm::ivec3 voxel) const {
        const std::int64_t offset = offsetOf(voxel);
        switch (type) {
        case DataType::UInt8: return reinterpret_cast<const std::uint8_t*>(data)[offset];
        case DataType::Int8: return reinterpret_cast<const std::int8_t*>(data)[offset];
        case DataType::UInt16: return reinterpret_cast<const std::uint16_t*>(data)[offset];
        case DataType::Int16: return reinterpret_cast<const std::int16_t*>(data)[offset];
        default: return reinterpret_cast<const float*>(data)[offset];
        }
    }
};

} // namespace voxloom
