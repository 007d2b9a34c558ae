#pragma once

#include "render/Viewer.h"
#include "tests/support/engine/Engine.h"

namespace voxloom::test {

using Detail = render::Viewer::Detail;

/// Sorted, without the first runs, in which buffers grow and shaders compile.
[[nodiscard]] std::vector<double> millisecondsOf(int runs, const std::function<void(int)>& work);
void printHead(const render::PathChoice& path);
void printRow(const std::string& what, const std::vector<double>& times);
/// Prints the milliseconds that the GPU spends on drawing a turning scene, by timer queries.
void printFrameTime(render::Viewer& viewer, const std::string& what);
/// A name for this process alone.
[[nodiscard]] Path temporaryFile(const std::string& ending);
/// Opens it in place of all that the scene has.
void showAlone(render::Viewer& viewer, const Path& file);
void showAlone(render::Viewer& viewer, const Volume& volume);

void timeTrackingKernels(const Path& file, const Settings& settings);
void timeTrackingWindow(const Path& scan, render::ComputePath best);
void timeViewing(int side, render::ComputePath best);
/// With no operation, it only opens the file.
void timeJob(const Path& file, const std::string& operation, const Settings& settings);
/// An OME-Zarr of SIDE × SIDE × SIDE / 2 with the demo's nuclei all through an ellipsoid, and zeros in the other 81%.
void writeSpecimen(const Path& store, int side);
void timeLargeVolume(const Path& store, render::ComputePath best);
void timeFiltering(int side);
void timeLabelling(int side);
void timeSegmenting(int side);
void timeReconstructing(int side);
void timeCones(int side, render::ComputePath best);
void timeTracing(const Path& stacks, int side);

} // namespace voxloom::test
