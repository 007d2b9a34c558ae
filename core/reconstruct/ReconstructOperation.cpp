#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/image/VolumeFormats.h"
#include "core/reconstruct/LiveVolume.h"
#include "core/reconstruct/SliceFiles.h"
#include "core/reconstruct/Streaming.h"
#include "core/reconstruct/Tables.h"
#include "core/reconstruct/scan/Optics.h"
#include "core/scene/Appearance.h"
#include <glm/trigonometric.hpp>

namespace voxloom {
namespace reconstruct {
namespace {

Plan partOf(Plan plan, Shard shard) {
    const auto slices = static_cast<std::uint64_t>(plan.grid.shape.z);
    if (shard.count > slices) {
        throw InputError("--shard cannot make " + countText(shard.count) + " parts of " + countText(slices) +
                         " slices.");
    }
    if (shard.count > 1 && plan.isOneProblem()) {
        throw InputError("--shard cannot divide a --method that solves for all slices at once.");
    }
    plan.firstRow += static_cast<int>(shard.firstOf(slices));
    plan.grid.shape.z = static_cast<int>(shard.endOf(slices) - shard.firstOf(slices));
    plan.grid.voxelToWorld[3].z = plan.firstRow * plan.grid.spacing().z;
    return plan;
}

/// In degrees.
double tiltOf(const Plan& plan) {
    return std::round(1e4 * glm::degrees(double{plan.shaping.tilt})) / 1e4;
}

bool changesType(const Export& output) {
    return !output.text("type").empty() || !output.text("range").empty();
}

class ReconstructTask : public Task {
public:
    void run(Job& job) override {
        planned_ = planIn(job.cache, job.backend, job.recipe, job.isShown());
        describe(job.result);
        if (!job.isShown()) {
            job.result.grid = planned_.plan->grid;
        }
        if (job.viewing.demand >= Demand::Whole) {
            volume_.update(job, planned_);
        }
    }

    HostData fetch(Job& job, Fetch /*part*/) override {
        return {planned_.plan->grid, job.hostVolumeOf(*job.result.frame)};
    }

    std::optional<DeviceVolume> fetchOnDevice(Job& job) override { return job.deviceVolumeOf(*job.result.frame); }

    void write(Job& job, Export& output) override {
        const Plan plan = partOf(*planned_.plan, output.shard);
        const glm::ivec3 shape = plan.grid.shape;
        output.provenance["content"] = "slices";
        output.report = {{"count", shape.z},
                         {"center", plan.centre},
                         {"tilt", tiltOf(plan)},
                         {"shape", std::vector{shape.x, shape.y, shape.z}},
                         {"projections", plan.detector.z},
                         {"method", plan.iteration.count > 0 ? planned_.recipe.text("method")
                                                             : (plan.isFourier ? "fourier" : "direct")}};
        if (job.viewing.demand == Demand::Files || changesType(output) || output.files.contains("sinograms") ||
            !output.file("output").has_filename()) {
            streamFiles(job, plan, output);
        } else {
            Task::write(job, output);
        }
        output.messages.push_back("Reconstructed " + countText(shape.z, "slice") + " of " + std::to_string(shape.x) +
                                  " x " + std::to_string(shape.y) + " with the axis on pixel " +
                                  numberText(plan.centre) + ".");
    }

private:
    void describe(Result& result) const {
        const Projections& scan = *planned_.scan;
        const Plan& plan = *planned_.plan;
        Parameters& used = result.used = planned_.recipe;
        used.set("center", plan.centre)
            .set("tilt", tiltOf(plan))
            .set("padding", used.describe("padding").choices.at(static_cast<std::size_t>(plan.filtering.padding)))
            .set("values", used.describe("values").choices.at(static_cast<std::size_t>(scan.values())));
        Parameters& recipe = result.recipe = used;
        recipe.setIfUnset("binning", 1.0);
        recipe.setIfUnset("remove-zingers", plan.zingerSense != 0);
        const Optics optics(scan, planned_.recipe);
        const double pixel = optics.pixel * metresIn(optics.unit).value_or(0) / 1e-6;
        for (const auto& [name, value] : {std::pair{"energy", scan.file().energyKev},
                                          {"distance", scan.file().distanceMm},
                                          {"pixel-size", plan.isCone() ? 0 : pixel},
                                          {"source-object", optics.sourceObject},
                                          {"source-detector", optics.sourceDetector},
                                          {"detector-pixel", scan.file().cone.detectorPixel},
                                          {"middle-row", plan.isCone() ? scan.middleRow() : -1e9},
                                          {"iterations", 1.0 * plan.iteration.count}}) {
            if (const Range limits = recipe.describe(name).limits; value >= limits.low && value <= limits.high) {
                recipe.setIfUnset(name, value);
            }
        }
        // The slider is for refining, around the centre that was found or one that was typed far from it.
        const double reach = 16.0 * plan.binning;
        if (const Range range = result.ranges["center"];
            range == Range{} || plan.centre < range.low - 1 || plan.centre > range.high + 1) {
            const double middle = std::round(plan.centre);
            result.ranges["center"] = {std::max(middle - reach, 0.0), std::min(middle + reach, scan.shape().x - 1.0)};
        }
        result.ranges["center-row"] = {0, scan.shape().y - 1.0};
        result.ranges["middle-row"] = {0, plan.isCone() ? scan.shape().y - 1.0 : 0};
        const auto [first, last] = std::ranges::minmax(scan.angles());
        result.summary = countText(plan.detector.z, "projection") + " from " + numberText(glm::degrees(first), 5) +
                         " to " + numberText(glm::degrees(last), 5) + " degrees, in a " +
                         (plan.isCone() ? (plan.detector.y > 1 ? "cone" : "fan") : "parallel") + " beam.";
        result.geometry = {plan.grid, plan.sampleGrid};
        result.notes = scan.notes();
        result.notes.insert(result.notes.end(), plan.notes.begin(), plan.notes.end());
    }

    void streamFiles(Job& job, const Plan& plan, Export& output) const {
        const Streaming streaming = streamingOf(job.backend, plan, memoryIn(output.text("memory")));
        const auto write = [&](const std::unique_ptr<io::SliceWriter>& writer, Shown shown) {
            const auto sink = [&](std::span<const float> slices) { writer->append(std::as_bytes(slices)); };
            for (const auto& [stage, seconds] :
                 stream(job.backend, *planned_.scan, plan, streaming, shown, sink, job.progress)) {
                job.seconds[stage] += seconds;
            }
            job.timed("write", [&] { writer->commit(); });
        };
        if (output.files.contains("output")) {
            write(openSlices(plan.grid, plan.firstRow, output), Shown::Volume);
        }
        if (const Path file = output.file("sinograms"); !file.empty()) {
            output.provenance["content"] = "corrected sinograms";
            const Grid grid{
                {plan.detector.x, plan.detector.z, plan.grid.shape.z}, plan.grid.voxelToWorld, plan.grid.unit};
            write(io::openSliceWriter(file, {grid}, output.provenance), Shown::Attenuation);
        }
        output.report.emplace_back("slices_in_slab", streaming.slicesInSlab);
        output.report.emplace_back("planned_bytes", static_cast<std::uint64_t>(std::llround(streaming.bytes)));
    }

    PlannedScan planned_;
    LiveVolume volume_;
};

void checkStreaming(Parameters& /*recipe*/, const Export& output) {
    if (output.files.empty() && changesType(output)) {
        throw InputError("--type and --range are those of a file, and so need an --output.");
    }
    requireSliceFiles(output);
    std::ignore = memoryIn(output.text("memory"));
}

} // namespace
} // namespace reconstruct

Operation reconstructOperation() {
    return {
        .name = "reconstruct",
        .readsFile = true,
        .parameters = reconstruct::reconstructParameters(),
        .appearance = reconstructionAppearance(),
        .makeTask = taskOf<reconstruct::ReconstructTask>,
        .command =
            {.summary = "Reconstruct a scan with a parallel, fan or cone beam.",
             .options =
                 {{"SCAN", "Data Exchange or NeXus, a TIFF stack, a folder of TIFF or EDF, or an MRC tilt series.",
                   CommandOption::Input, true},
                  {"-o,--output",
                   "The volume, as .tif, .h5, .nii, .nii.gz or .mrc; or with a slash at its end, a folder of slices.",
                   CommandOption::Output, true},
                  {"--type", "float32, uint16 or uint8. Default: float32.", CommandOption::Text},
                  {"--range", "LOW:HIGH, the values that become 0 and the greatest number of that type.",
                   CommandOption::Text},
                  {"--sinograms", "Also write the corrected sinograms, as they go into the filter, to this file."},
                  {"--memory",
                   "The most that the slabs take on the host and the GPU together, such as 500M. "
                   "Default: 4G, or half of "
                   "the memory that there is.",
                   CommandOption::Text}},
             .shardItems = "slices",
             .writesFolders = true,
             .complete = reconstruct::checkStreaming},
        .followsCursor = true};
}

} // namespace voxloom
