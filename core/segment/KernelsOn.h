#pragma once

#include "core/segment/maths/BlockFlood.h"
#include "core/segment/maths/Filters.h"
#include "core/segment/maths/Flood.h"
#include "core/segment/maths/Groups.h"
#include "core/segment/maths/Holes.h"
#include "core/segment/maths/Measures.h"
#include "core/segment/maths/Passes.h"
#include "core/segment/maths/Samples.h"

namespace voxloom::segment {

/// The kernels, on a runner that adds the three steps which each device does in its own way:
///
/// - `blur`, as in Kernels.
/// - `lines(shape, axis, input, output, work)` calls `work(input, output, stride, length)` for each line along y or z.
/// - `ascend(flood)` gives each voxel its link and its bits. It may link further than one step.
///
/// Its `stepsAhead`, `leastThreads`, `waveLanes` and `longestWay` suit the flood to the device.
template <class Runner>
class KernelsOn : public Kernels {
public:
    KernelsOn(std::shared_ptr<Device> device, Runner runner) : device_(std::move(device)), run_(std::move(runner)) {}

    void blur(const ImageView& input, int axis, std::span<const float> weights, float* output) override {
        run_.blur(input, axis, weights, output);
    }
    void gradient(const ImageView& input, glm::vec3 spacing, float* output) override {
        findGradient(run_, input, spacing, output);
    }
    void distance(BitGrid inside, glm::vec3 spacing, float* output, float* scratch) override {
        findDistance(run_, inside, spacing, output, scratch);
    }
    Moments moments(const ImageView& input, BitGrid mask) override { return findMoments(run_, *device_, input, mask); }
    std::vector<double> histogram(const ImageView& input, BitGrid mask, double low, double binsPerUnit,
                                  int bins) override {
        return findHistogram(run_, *device_, input, mask, low, binsPerUnit, bins);
    }
    void threshold(const ImageView& input, float low, float high, BitGrid mask, BitGrid inside) override {
        applyThreshold(run_, input, low, high, mask, inside);
    }
    void confine(BitGrid mask, const Block& block, BitGrid inside) override { confineBits(run_, mask, block, inside); }
    bool limit(float* values, glm::ivec3 shape, const Block& block, float most) override {
        return limitValues(run_, *device_, values, shape, block, most);
    }
    void fillHoles(BitGrid inside, bool bySlices, Index largest, BitGrid mask, Index* scratch,
                   Index* moreScratch) override {
        fillBackgroundHoles(run_, inside, bySlices, largest, mask, scratch, moreScratch);
    }
    void sample(const Averaged& averaged, const Sampling& sampling, float* output) override {
        sampleImage(run_, averaged, sampling, output);
    }
    void curvature(const ImageView& sample, const Sampling& sampling, glm::vec2 weights, float* output) override {
        findCurvature(run_, sample, sampling, weights, output);
    }
    void lowest(const ImageView& input, glm::ivec3 reach, float sign, float* output) override {
        findLowest(run_, input, reach, sign, output);
    }
    void subtract(const float* background, std::size_t count, float* values) override {
        subtractCells(run_, background, count, values);
    }
    void settle(std::size_t cells, const LevelRule& rule, const float* weights, const float* tissue, float* edges,
                float* background) override {
        settleLevels(run_, cells, rule, weights, tissue, edges, background);
    }
    void contrast(const ImageView& input, const CoarseField& background, const CoarseField& edges,
                  float* output) override {
        findContrast(run_, input, background, edges, output);
    }
    void add(const CoarseField& field, float factor, glm::ivec3 shape, float* values) override {
        addField(run_, field, factor, shape, values);
    }
    void flood(const Relief& relief, Index* scratch, LabelView labels, Basins& basins,
               const Progress& progress) override {
        floodRelief(run_, relief, scratch, labels, basins, progress);
    }
    void contacts(LabelView labels, Basins& basins) override { findContacts(run_, labels, basins); }
    Pieces floodBlock(const Relief& relief, const BlockFlood& block, Index* scratch, LabelView labels,
                      const Progress& progress) override {
        return floodPieces(run_, *device_, relief, block, scratch, labels, progress);
    }
    void keepBlock(LabelView labels, const Block& block, Index* output) override {
        keepBlockLabels(run_, labels, block, output);
    }
    Passes passes(const Relief& relief, LabelView labels, Index basins, const Progress& progress) override {
        return findPasses(run_, *device_, relief, labels, basins, progress);
    }
    void cutOff(const Relief& relief, LabelView labels, const float* levels, float* output) override {
        cutOffBasins(run_, relief, labels, levels, output);
    }
    void climb(const Relief& relief, const Block& within, Index* places, std::size_t count) override {
        climbRelief(run_, relief, within, places, count);
    }
    void countVoxels(LabelView labels, Index* sizes, Index basins) override {
        countBasinVoxels(run_, labels, sizes, basins);
    }
    void group(const Basins& basins, const Grouping& grouping, Regions& regions) override {
        groupBasins(run_, basins, grouping, regions);
    }
    Index pick(LabelView labels, const BasinLook* looks, const VoxelRay& ray) override {
        return pickVoxel(run_, *device_, labels, looks, ray);
    }
    void lookUp(LabelView labels, Index* places, std::size_t count) override {
        lookUpBasins(run_, labels, places, count);
    }
    void measure(LabelView labels, const BasinLook* looks, const ImageView& values, double valueScale, RegionSums* sums,
                 Index regions) override {
        measureRegions(run_, labels, looks, values, valueScale, sums, regions);
    }
    void relabel(LabelView labels, const BasinLook* looks, Index* output) override {
        relabelVoxels(run_, labels, looks, output);
    }

private:
    std::shared_ptr<Device> device_;
    Runner run_;
};

} // namespace voxloom::segment
