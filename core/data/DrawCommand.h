#pragma once

#include <cstdint>

namespace voxloom {

/// OpenGL's indirect command for one line: a strip with two vertices for each point.
struct DrawCommand {
    std::uint32_t vertices = 0;
    std::uint32_t instances = 0;
    std::uint32_t firstVertex = 0;
    std::uint32_t line = 0;
};

struct SelectedCounts {
    std::uint64_t lines = 0;
    std::uint64_t points = 0;
};

} // namespace voxloom
