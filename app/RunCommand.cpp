#include "app/Batch.h"
#include "app/EngineCommand.h"
#include "app/ProjectOptions.h"
#include "core/project/Commands.h"
#include "core/project/Inputs.h"
#include "core/project/RunRecord.h"
#include "core/scene/Dependencies.h"

#include <nlohmann/json.hpp>

namespace voxloom::app {
namespace {

struct DueLayer {
    const Layer* layer;
    Path stem;
    std::string key;
    RunRecord record;
};

/// NIfTI's header has no code for Å, nm or cm.
std::string labelsEndingFor(const std::string& unit) {
    return unit == "Å" ? ".mrc" : (unit == "nm" || unit == "cm" ? ".nrrd" : ".nii.gz");
}

/// The first, whole or streamed; those of the layers computed so far that later ones are made from; and for lines, the
/// layers that have maps.
Wanted wantedFor(const Scene& scene, std::span<const DueLayer> due, const Evaluator& evaluator) {
    const Layer& layer = *due.front().layer;
    Wanted wanted{{{layer.id, layer.hasLines() ? Demand::Whole : Demand::Files}}};
    for (const auto& later : due.subspan(1)) {
        for (const Layer* source : sourcesOf(scene, *later.layer)) {
            if (source == &layer || !evaluator.evaluation(source->id).working) {
                wanted.layers[source->id] = Demand::Whole;
            }
        }
    }
    for (const auto& other : scene.layers) {
        if (layer.hasLines() && (other.isImageFile() || other.kind() == DataKind::DiffusionModel)) {
            wanted.layers[other.id] = Demand::Whole;
        }
    }
    return wanted;
}

Export exportOf(const Scene& scene, const DueLayer& due, const Evaluator& evaluator) {
    const Layer& layer = *due.layer;
    const Evaluation& evaluation = evaluator.evaluation(layer.id);
    const auto ending = evaluation.isInBlocks && !layer.hasNetwork()
                            ? ".ome.zarr"
                            : (layer.hasLabels() ? labelsEndingFor(evaluation.grid.value().unit) : endingOf(layer));
    Export output{.files = {{"output", due.stem.string() + ending}}, .name = layer.name};
    if (!layer.hasVolume()) {
        output.files["table"] = due.stem.string() + ".csv";
    }
    if (const auto& connectome = evaluator.evaluation(layer.id).connectome) {
        output.files["connections"] = due.stem.string() + ".connections.csv";
        if (connectome->fitsMatrix()) {
            output.files["connectome"] = due.stem.string() + ".connectome.csv";
        }
    }
    if (layer.hasLines()) {
        output.maps = mapsIn(scene, evaluator);
        if (!output.maps.empty()) {
            output.files["profile"] = due.stem.string() + ".profile.csv";
            output.grid = output.maps.front().volume->grid;
        }
    }
    return output;
}

class RunCommand : public EngineCommand {
public:
    RunCommand()
        : EngineCommand(
              "run", "Compute a project's layers again, on its own inputs or on others, and write them to a folder.") {
        auto own = project_.options();
        own.push_back({"-o,--output", "The folder. Results in it that are up to date are skipped.", &folder_, true});
        own.push_back({"--memory",
                       "The most of the host's memory that voxels take, such as 500M. Larger volumes are computed "
                       "block by block, into OME-Zarr.",
                       &memory_});
        options.insert(options.begin(), own.begin(), own.end());
    }

private:
    void compute(const Backend& backend, nlohmann::ordered_json& report) override {
        const Project project = project_.read(say);
        const Scene& scene = project.scene;
        addInputsOf(project);
        const auto derived = std::ranges::count_if(scene.layers, isDerived);
        if (derived == 0) {
            throw InputError(project_.file, "has no layer that an engine computes.");
        }
        auto due = dueLayersOf(scene);
        report.update({{"count", due.size()}, {"skipped", derived - std::ssize(due)}});
        blocks_ = {memoryIn(memory_), Path(folder_) / ".voxloom" / "blocks"};
        for (const auto& layer : scene.layers) {
            blocks_.key += resultKeyOf(scene, layer);
        }
        Batch batch(backend, progress);
        for (std::span left(due); !left.empty(); left = left.subspan(1)) {
            say(left.front().layer->name + ":");
            timed(left.front().layer->name, [&] { perform(scene, left, batch, report); });
        }
        blocks_.removeFolder();
    }

    [[nodiscard]] std::vector<DueLayer> dueLayersOf(const Scene& scene) const {
        const Path folder = absolutePathOf(folder_);
        if (std::error_code error; !std::filesystem::create_directories(folder / ".voxloom", error) && error) {
            throw InputError(folder_, "cannot be made: " + error.message() + ".");
        }
        std::vector<DueLayer> due;
        for (const auto& layer : scene.layers) {
            if (!isDerived(layer)) {
                continue;
            }
            const Path stem = folder / fileNameOf(scene, layer);
            DueLayer next{&layer, stem, resultKeyOf(scene, layer), {stem, project_.file}};
            if (!isForced() && next.record.isFinished(next.key)) {
                say(layer.name + " is finished already.");
                continue;
            }
            // What can be told before the work is; which files there are depends on its result.
            if (!isForced() && !layer.hasVolume()) {
                next.record.requireReplaceable({stem.string() + ".csv"});
            }
            due.push_back(std::move(next));
        }
        return due;
    }

    /// The first of them.
    void perform(const Scene& scene, std::span<DueLayer> due, Batch& batch, nlohmann::ordered_json& report) {
        DueLayer& next = due.front();
        Wanted wanted = wantedFor(scene, due, batch.evaluator());
        wanted.blocks = blocks_;
        batch.evaluate(scene, *next.layer, wanted, [&](const Note& note) { sayNotes({&note, 1}, report); });
        Export output = exportOf(scene, next, batch.evaluator());
        std::vector<Path> files;
        for (const auto& [option, file] : output.files) {
            requireWritable(files.emplace_back(file), true);
        }
        if (!isForced()) {
            next.record.requireReplaceable(files);
        }
        next.record.begin(files);
        batch.write(scene, *next.layer, output);
        next.record.finish(next.key);
        sayNotes(output.notes, report);
        std::ranges::for_each(output.messages, say);
    }

    ProjectOptions project_;
    std::string folder_;
    std::string memory_;
    BlockOptions blocks_;
};

} // namespace

std::unique_ptr<Command> runCommand() {
    return std::make_unique<RunCommand>();
}

} // namespace voxloom::app
