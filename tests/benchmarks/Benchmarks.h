#pragma once

#include "render/ComputePath.h"
#include "tests/support/Engine.h"

namespace voxloom::test {

/// Sorted, without the first runs, in which buffers grow and shaders compile.
[[nodiscard]] std::vector<double> millisecondsOf(int runs, const std::function<void(int)>& work);
void printHead(const render::PathChoice& path);
void printRow(const std::string& what, const std::vector<double>& times);

void timeTrackingKernels(const Path& file, const Settings& settings);
void timeTrackingWindow(const Path& scan, render::ComputePath best);
void timeSegmenting(int side);

} // namespace voxloom::test
