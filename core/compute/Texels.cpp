#include "core/compute/Texels.h"

namespace voxloom {
DataType texelTypeOf(TexelScale scale) {
    return scale.steps == 0 ? DataType::Float32 : (scale.steps > 255 ? DataType::UInt16 : DataType::UInt8);
}

TexelScale texelScaleOf(const Volume& volume) {
    if (sizeOf(volume.type) > 2) {
        return {};
    }
    const double count = sizeOf(volume.type) == 2 ? 65536 : 256;
    // Signed numbers are moved up by half their range, as CUDA cannot share signed textures.
    const double lowest = texelTypeOf({static_cast<float>(count - 1)}) == volume.type ? 0 : -count / 2;
    return {static_cast<float>(count - 1), static_cast<float>(volume.slope),
            static_cast<float>(volume.intercept + lowest * volume.slope)};
}

Texels::Texels(const Volume& volume) : volume_(&volume), type_(texelTypeOf(texelScaleOf(volume))) {
    if (type_ == volume.type && (type_ != DataType::Float32 || (volume.slope == 1 && volume.intercept == 0))) {
        return;
    }
    const auto count = volume.grid.voxelCount();
    converted_.resize(count * sizeOf(type_));
    withType(volume.type, [&]<class T>(T) {
        const auto stored = volume.stored<T>().first(count);
        if constexpr (sizeof(T) <= 2) {
            using Unsigned = std::make_unsigned_t<T>;
            std::ranges::transform(stored, reinterpret_cast<Unsigned*>(converted_.data()), [](T value) {
                return static_cast<Unsigned>(value - std::numeric_limits<T>::min());
            });
        } else {
            std::ranges::transform(stored, reinterpret_cast<float*>(converted_.data()), [&](T value) {
                return static_cast<float>(static_cast<double>(value) * volume.slope + volume.intercept);
            });
        }
    });
}

std::vector<float> Texels::values() const {
    const auto count = volume_->grid.voxelCount();
    if (type_ == DataType::Float32) {
        const auto* floats = reinterpret_cast<const float*>(data());
        return {floats, floats + count};
    }
    std::vector<float> result(count);
    const auto convert = [&, own = scale()](const auto* stored) {
        std::transform(stored, stored + count, result.begin(), [own](float value) { return own.valueOfStored(value); });
    };
    if (type_ == DataType::UInt8) {
        convert(reinterpret_cast<const std::uint8_t*>(data()));
    } else {
        convert(reinterpret_cast<const std::uint16_t*>(data()));
    }
    return result;
}

} // namespace voxloom
