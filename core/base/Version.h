#pragma once

namespace voxloom {

inline constexpr const char* version = VOXLOOM_VERSION;

} // namespace voxloom
