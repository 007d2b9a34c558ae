#include "app/EngineCommand.h"
#include "core/base/Text.h"
#include "core/io/image/SliceWriter.h"
#include "core/reconstruct/Streaming.h"
#include "core/reconstruct/Tables.h"

namespace voxloom::app {
namespace {

using namespace reconstruct;

class ReconstructCommand : public EngineCommand {
public:
    ReconstructCommand()
        : EngineCommand("reconstruct", "Reconstruct a parallel-beam scan by filtered backprojection.") {
        options.insert(
            options.begin(),
            {{"SCAN", "Data Exchange or NXtomo HDF5, a TIFF stack or folder, or an MRC tilt series.", &input_, true},
             {"-o,--output", "The volume, as .tif, .h5, .nii, .nii.gz or .mrc.", &output_, true},
             {"--sinograms", "Also write the corrected sinograms, as they go into the filter, to this file.",
              &sinograms_},
             {"--memory",
              "The most that the slabs take on the host and the GPU together, such as 500M. Default: 4G, or half of "
              "the memory that there is.",
              &memory_}});
        addShardOptions("slices");
        parameters.push_back(&recipe_);
    }

private:
    void compute(track::Stages& stages, nlohmann::ordered_json& report) override {
        if (isFinished({output_, sinograms_})) {
            return;
        }
        io::requireSliceFormat(output_);
        io::requireSliceFormat(sinograms_.empty() ? output_ : sinograms_);
        requireOutputs({output_, sinograms_});
        const auto budget = bytesIn("--memory", memory_);
        std::optional<Projections> scan;
        timed("open", [&] { scan.emplace(input_, recipe_, reporting()); });
        sayNotes(scan->notes(), report);
        Plan plan;
        timed("center", [&] { plan = partOf(planOf(*scan, inspect(*scan), recipe_)); });
        sayNotes(plan.notes, report);
        const Streaming streaming = streamingOf(stages.backend(), plan, budget);
        recipe_.set("center", plan.centre)
            .set("padding", recipe_.describe("padding").choices.at(static_cast<std::size_t>(plan.filtering.padding)))
            .set("values", recipe_.describe("values").choices.at(static_cast<std::size_t>(scan->values())));

        const auto write = [&](const Path& file, const Grid& grid, Shown shown) {
            auto origin = provenance();
            origin["source"] = input_;
            origin["content"] = shown == Shown::Volume ? "slices" : "corrected sinograms";
            const auto writer = io::openSliceWriter(file, {grid}, origin);
            const auto sink = [&](std::span<const float> slices) { writer->append(std::as_bytes(slices)); };
            for (const auto& [stage, seconds] :
                 stream(stages.backend(), *scan, plan, streaming, shown, sink, reporting())) {
                addSeconds(stage, seconds);
            }
            timed("write", [&] { writer->commit(); });
        };
        const glm::ivec3 shape = plan.grid.shape;
        write(output_, plan.grid, Shown::Volume);
        if (!sinograms_.empty()) {
            write(sinograms_, {{plan.detector.x, plan.detector.z, shape.z}, plan.grid.voxelToWorld, plan.grid.unit},
                  Shown::Attenuation);
        }
        report.update({{"count", shape.z},
                       {"center", plan.centre},
                       {"shape", {shape.x, shape.y, shape.z}},
                       {"projections", plan.detector.z},
                       {"method", plan.isFourier ? "fourier" : "direct"},
                       {"slices_in_slab", streaming.slicesInSlab},
                       {"planned_bytes", std::llround(streaming.bytes)}});
        say("Reconstructed " + countText(shape.z) + (shape.z == 1 ? " slice of " : " slices of ") +
            std::to_string(shape.x) + " x " + std::to_string(shape.y) + " with the axis on pixel " +
            numberText(plan.centre) + ".");
    }

    [[nodiscard]] Plan partOf(Plan plan) const {
        const auto slices = static_cast<std::uint64_t>(plan.grid.shape.z);
        if (shard().count > slices) {
            throw InputError("--shard cannot make " + countText(shard().count) + " parts of " + countText(slices) +
                             " slices.");
        }
        plan.firstRow += static_cast<int>(shard().firstOf(slices));
        plan.grid.shape.z = static_cast<int>(shard().endOf(slices) - shard().firstOf(slices));
        plan.grid.voxelToWorld[3].z = plan.firstRow * plan.grid.spacing().z;
        return plan;
    }

    [[nodiscard]] Progress reporting() {
        return [this](std::string_view stage, double fraction) { progress(stage, fraction); };
    }

    std::string input_;
    std::string output_;
    std::string sinograms_;
    std::string memory_;
    Parameters recipe_{reconstructParameters()};
};

} // namespace

std::unique_ptr<Command> reconstructCommand() {
    return std::make_unique<ReconstructCommand>();
}

} // namespace voxloom::app
