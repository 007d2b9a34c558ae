#pragma once

#include <cstdint>

namespace voxloom {

/// The machine's memory, or less where a control group or `ulimit` says so.
[[nodiscard]] double hostMemory();
/// The most that this process has had in memory.
[[nodiscard]] std::uint64_t peakHostBytes();

} // namespace voxloom
