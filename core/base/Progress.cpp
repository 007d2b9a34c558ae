#include "core/base/Progress.h"

#include <chrono>
#include <thread>

namespace voxloom {

void waitFor(double milliseconds, const std::function<void()>& poll) {
    for (const Stopwatch waited; waited.milliseconds() < milliseconds;) {
        poll();
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
}

double Stopwatch::now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace voxloom
