#pragma once

#include <chrono>
#include <functional>
#include <string_view>

namespace voxloom {

/// Long work calls this often with its stage and the fraction of that stage done. It throws Cancelled to stop the work.
using Progress = std::function<void(std::string_view stage, double fraction)>;

inline void ignoreProgress(std::string_view /*stage*/, double /*fraction*/) {}

class Stopwatch {
public:
    [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
    [[nodiscard]] double milliseconds() const { return 1000 * seconds(); }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

} // namespace voxloom
