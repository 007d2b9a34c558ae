#pragma once

#include "core/compute/ImageView.h"
#include "core/data/Volume.h"

namespace voxloom {

/// How a texture holds a volume: 8-bit and 16-bit data as unsigned numbers of that size, and the rest as floats.
[[nodiscard]] TexelScale texelScaleOf(const Volume& volume);

/// UInt8, UInt16 or Float32.
[[nodiscard]] DataType texelTypeOf(TexelScale scale);

/// A volume's first frame in that form. It may point into the volume.
class Texels {
public:
    explicit Texels(const Volume& volume);

    /// UInt8, UInt16 or Float32.
    [[nodiscard]] DataType type() const { return type_; }
    [[nodiscard]] TexelScale scale() const { return texelScaleOf(*volume_); }
    [[nodiscard]] const std::byte* data() const {
        return converted_.empty() ? volume_->bytes.data() : converted_.data();
    }
    /// What a kernel reads from such a texture, to the last bit.
    [[nodiscard]] std::vector<float> values() const;

private:
    const Volume* volume_;
    DataType type_;
    std::vector<std::byte> converted_;
};

} // namespace voxloom
