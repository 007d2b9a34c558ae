#include "core/base/Progress.h"

#include <chrono>

namespace voxloom {

double Stopwatch::now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace voxloom
