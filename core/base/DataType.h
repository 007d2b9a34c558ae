#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

namespace voxloom {

enum class DataType : std::uint8_t { UInt8, Int8, UInt16, Int16, UInt32, Int32, UInt64, Int64, Float32, Float64 };

/// Calls `function` with a zero of the C++ type that `type` stands for.
template <class Function>
decltype(auto) withType(DataType type, const Function& function) {
    switch (type) {
    case DataType::UInt8: return function(std::uint8_t{});
    case DataType::Int8: return function(std::int8_t{});
    case DataType::UInt16: return function(std::uint16_t{});
    case DataType::Int16: return function(std::int16_t{});
    case DataType::UInt32: return function(std::uint32_t{});
    case DataType::Int32: return function(std::int32_t{});
    case DataType::UInt64: return function(std::uint64_t{});
    case DataType::Int64: return function(std::int64_t{});
    case DataType::Float32: return function(float{});
    case DataType::Float64: break;
    }
    return function(double{});
}

[[nodiscard]] inline std::size_t sizeOf(DataType type) {
    return withType(type, [](auto zero) { return sizeof(zero); });
}

/// NumPy's names, in the order of the enumeration.
inline constexpr std::array<std::string_view, 10> dataTypeNames{"uint8", "int8",   "uint16", "int16",   "uint32",
                                                                "int32", "uint64", "int64",  "float32", "float64"};

[[nodiscard]] inline std::string_view nameOf(DataType type) {
    return dataTypeNames.at(static_cast<std::size_t>(type));
}

[[nodiscard]] inline std::optional<DataType> dataTypeNamed(std::string_view name) {
    const auto* found = std::ranges::find(dataTypeNames, name);
    return found == dataTypeNames.end() ? std::nullopt
                                        : std::optional(static_cast<DataType>(found - dataTypeNames.begin()));
}

/// Element `index` of an array that may not be aligned.
[[nodiscard]] inline double elementOf(const std::byte* data, DataType type, std::size_t index) {
    return withType(type, [&](auto value) {
        std::memcpy(&value, data + index * sizeof(value), sizeof(value));
        return static_cast<double>(value);
    });
}

inline void swapByteOrder(std::span<std::byte> bytes, std::size_t elementSize) {
    for (std::size_t offset = 0; offset + elementSize <= bytes.size(); offset += elementSize) {
        std::ranges::reverse(bytes.subspan(offset, elementSize));
    }
}

} // namespace voxloom
