#pragma once

#include <functional>
#include <string_view>

namespace voxloom {

/// Long work calls this often with its stage and the fraction of that stage done. It throws Cancelled to stop the work.
using Progress = std::function<void(std::string_view stage, double fraction)>;

inline void ignoreProgress(std::string_view /*stage*/, double /*fraction*/) {}

/// Calls `poll` every few milliseconds meanwhile, which may throw to end the wait.
void waitFor(double milliseconds, const std::function<void()>& poll);

class Stopwatch {
public:
    [[nodiscard]] double seconds() const { return now() - start_; }
    [[nodiscard]] double milliseconds() const { return 1000 * seconds(); }

private:
    /// Seconds on the steady clock. It is not inline, as <chrono> is slow to compile.
    static double now();

    double start_ = now();
};

} // namespace voxloom
