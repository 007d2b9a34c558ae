#include "core/reconstruct/PlanCache.h"

#include "core/base/Text.h"
#include "core/compute/HostMemory.h"
#include "core/reconstruct/Chain.h"
#include "core/reconstruct/scan/Optics.h"

namespace voxloom::reconstruct {
namespace {

struct Inspected {
    Inspection inspection;
    /// For the scan's stages and the volume.
    double room;
};
std::size_t footprint(const Inspected& /*inspected*/) {
    return 0;
}

bool fits(const Plan& plan, double room, bool onGpu) {
    const double rows = plan.rowsFor({0, plan.grid.shape.z}).count;
    const double bytes =
        4 * (rows * plan.detector.z * ((plan.shaping != Shaping{} ? 5 : 4) * plan.detector.x + plan.filtering.length) +
             2 * static_cast<double>(plan.grid.voxelCount())) +
        plan.solverBytes(plan.grid.shape.z);
    // The largest 3D textures of software renderers, and of NVIDIA's cards.
    return bytes <= room &&
           std::max({plan.grid.shape.x, plan.grid.shape.y, plan.grid.shape.z}) <= (onGpu ? 16384 : 2048);
}

} // namespace

PlannedScan planIn(Cache& cache, const Backend& backend, const Source& source, bool mustFit) {
    PlannedScan planned{.key = cache.keyOf(source, Stage::Load), .recipe = source.parameters};
    planned.scan = cache.get("open", "projections " + planned.key,
                             [file = source.file, recipe = source.parameters](const Progress& progress) {
                                 return Projections(file, recipe, progress);
                             });
    // In steps, so that the axis is not looked for anew with every move of a distance's slider.
    const double nearness = std::exp2(std::round(8 * std::log2(Optics(*planned.scan, planned.recipe).nearness())) / 8);
    const auto inspected =
        cache.get("center", planned.key + '\n' + numberText(nearness),
                  [scan = planned.scan, backend, nearness](const Progress& progress) {
                      return Inspected{inspect(*scan, nearness, progress),
                                       std::min(backend.makeChain(backend.device)->memory() / 2, 2 * hostMemory())};
                  });
    planned.inspection = inspected->inspection;
    Plan plan = planOf(*planned.scan, planned.inspection, planned.recipe);
    // Slices and sizes are counted after binning, so with those given, the binning is the user's too.
    const bool isFree =
        !source.parameters.isSet("binning") && !source.parameters.isSet("slices") && !source.parameters.isSet("size");
    while (mustFit && !fits(plan, inspected->room, backend.device->isCuda())) {
        if (!isFree || plan.binning == 64) {
            throw InputError(source.file, "does not fit in memory like this. Raise the binning, or take fewer slices; "
                                          "voxloom reconstruct takes any size.");
        }
        plan = planOf(*planned.scan, planned.inspection, planned.recipe.set("binning", plan.binning + 1.0));
    }
    if (planned.recipe != source.parameters) {
        plan.notes.push_back({source.file.string() + " is binned by " + std::to_string(plan.binning) +
                                  " to fit in memory. Under Region, fewer slices can be seen with less.",
                              true});
    }
    planned.plan = std::make_shared<const Plan>(std::move(plan));
    return planned;
}

std::shared_ptr<const Slab> slabIn(Cache& cache, const PlannedScan& planned, io::Stack::Run slices) {
    const auto rows = planned.plan->rowsFor(slices);
    const int binning = planned.plan->binning;
    return cache.get(
        "load", "slab " + planned.key + '\n' + valueText(Numbers{1.0 * rows.first, 1.0 * rows.count, 1.0 * binning}),
        [scan = planned.scan, rows, binning](const Progress& progress) { return scan->read(rows, binning, progress); });
}

} // namespace voxloom::reconstruct
