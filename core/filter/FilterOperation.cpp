#include "core/base/Text.h"
#include "core/filter/Filters.h"
#include "core/filter/Tables.h"

namespace voxloom {
namespace filter {
namespace {

class FilterTask : public ImageTask {
    ImagePlan plan(Job& job, Parameters& recipe) override { return planFor(job, recipe, true); }

    void compute(Job& job, Parameters& recipe, const ImageView& input, const CanvasView& output) override {
        if (!filters_) {
            filters_.emplace(job.backend, job.progress);
        }
        Filtering filtering{job.input->volume->grid, planFor(job, recipe, true).volume.grid};
        if (hasBounds(recipe)) {
            const auto [low, high] = filtering.bounds =
                boundsOf(recipe, segment::valuesOf(*job.backend.segment, input), *job.input->volume);
            const auto limit = [](const char* word, float value) {
                return isFinite(value) ? word + numberText(value, 6) : "";
            };
            job.result.summary = "Objects have any value" + limit(" from ", low) + limit(" up to ", high) + ".";
        }
        filters_->apply(recipe, filtering, input, output);
        if (!job.isShown()) {
            job.backend.device->finish();
            filters_.reset();
        }
    }

    std::optional<Filters> filters_;
};

/// A size means something else to each method.
void followMethod(Parameters& recipe, const Parameters& earlier) {
    if (recipe.get("method") != earlier.get("method") && recipe.get("size") == earlier.get("size")) {
        recipe.set("size", {});
    }
}

} // namespace
} // namespace filter

Operation filterOperation() {
    return {.name = "filter",
            .input = DataKind::Image,
            .parameters = filter::filterParameters(),
            .makeTask = taskOf<filter::FilterTask>,
            .command = {.summary = "Smooth, enhance, threshold or resample an image."},
            .title = "Filter",
            .layerName = "Filtered",
            .follow = filter::followMethod,
            .needsBlocks = filter::filtersInBlocks,
            .makeBlockTask = filter::makeBlockFilterTask};
}

} // namespace voxloom
