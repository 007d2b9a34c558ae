// Lines from files, and the regions that filter lines.

#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFormats.h"
#include "core/track/LinesTask.h"
#include "core/track/Tables.h"

namespace voxloom {
namespace track {
namespace {

class DissectTask : public LinesTask {
public:
    void run(Job& job) override {
        Result& result = job.result;
        const Parameters& recipe = job.recipe.parameters;
        if (auto lines = stagesOf(job).tractogram(job.recipe); lines != loaded_) {
            restart(job);
            loaded_ = std::move(lines);
            meanLength_ = meanLengthOf(*loaded_);
            result.grid = loaded_->grid();
            result.focus = result.grid->bounds();
        }
        auto fixels = takeWeights(job);
        const auto regions = regionsOf(job);
        chooseMap(job);
        const auto advance = [&] {
            const bool hasMore = load(job, *loaded_);
            const Stopwatch stopwatch;
            if (filter(job, regions, lengthLimitsOf(recipe))) {
                result.milliseconds = stopwatch.milliseconds();
            }
            result.shownLines.value().meanLength = meanLength_;
            result.summary = countText(result.lines) + " of " + countText(loaded_->count()) + " lines" +
                             (summary().empty() ? "" : "." + summary());
            result.notes.clear();
            if (result.lines == 0 && !hasMore && job.isShown()) {
                result.notes.push_back({loaded_->count() == 0 ? "The file holds no lines."
                                                              : "No line passes the regions and the length limits."});
            }
            return hasMore;
        };
        job.timed("filter", [&] {
            complete(job, fixels, advance, [&] {
                job.progress("Filtering",
                             static_cast<double>(store(job).count()) / static_cast<double>(loaded_->count()));
            });
        });
    }

    void write(Job& job, Export& output) override {
        for (const auto& file : output.texts("map")) {
            const bool isTaken = std::ranges::count(output.maps, io::stemOf(file), &NamedMap::name) > 0;
            output.maps.push_back({isTaken ? file : io::stemOf(file),
                                   Stages(job.backend, job.cache, &output.notes).imageOnLines(file, true, job.recipe)});
        }
        if (const auto file = output.text("template"); !file.empty()) {
            output.grid = Images(job.cache, &output.notes).volume(file)->grid;
        } else if (!output.grid && !output.maps.empty()) {
            output.grid = output.maps.front().volume->grid;
        }
        if (output.name.empty()) {
            const Path named = output.files.contains("output") ? output.file("output") : job.recipe.file;
            output.name =
                job.recipe.parameters.isSet("group") ? job.recipe.parameters.text("group") : io::stemOf(named);
        }
        const HostData data = fetch(job, output.needs());
        auto measures = std::exchange(output.files, {});
        output.files.insert(measures.extract("save-weights"));
        output.files.insert(measures.extract("output"));
        job.timed("write", [&] { writeData(data, output, job.progress); });
        std::swap(measures, output.files);
        job.timed("measure", [&] { writeData(data, output, job.progress); });
        output.files.merge(measures);
        output.report = {{"count", job.result.lines}};
        output.messages.push_back(countText(job.result.lines) + " of " + countText(loaded_->count()) + " lines pass." +
                                  summary());
    }

private:
    /// Gives the analysis those of a file, or returns the fixels by which it is to find them.
    std::shared_ptr<const Fixels> takeWeights(Job& job) {
        const Parameters& recipe = job.recipe.parameters;
        if (recipe.isSet("fod")) {
            Parameters reading(scanParameters());
            reading.set("sh-basis", recipe.get("sh-basis")).set("overlay", recipe.get("overlay"));
            return stagesOf(job).fixels({recipe.text("fod"), reading}, recipe.text("act"));
        }
        if (recipe.isSet("act")) {
            throw InputError("--act is for the weights here, and so needs an --fod.");
        }
        analysis(job).setWeights(recipe.isSet("weights")
                                     ? stagesOf(job).weights(recipe.text("weights"), loaded_->count())
                                     : loaded_->weights());
        return nullptr;
    }

    std::shared_ptr<const Streamlines> allLines(Job& /*job*/) override { return loaded_; }
    std::shared_ptr<const Streamlines> loaded_;
    double meanLength_ = 0;
};

void checkDissecting(Parameters& recipe, const Export& output) {
    requireAtlasFor(recipe, output);
    if (output.files.contains("profile") && output.texts("map").empty()) {
        throw InputError("--profile needs a --map to measure.");
    }
}

void checkWeighing(Parameters& recipe, const Export& output) {
    if (!recipe.isSet("fod")) {
        throw InputError("--fod is required: lines are weighed against an FOD image, or a scan's FODs.");
    }
    checkDissecting(recipe, output);
}

class RoiTask : public Task {
public:
    void run(Job& job) override {
        const Recipe& recipe = job.recipe;
        if (recipe.parameters.text("shape") == "image" && !recipe.parameters.isSet("image") &&
            !recipe.parameters.isSet("dabs")) {
            job.result.mask = nullptr;
            job.result.summary = "Choose its mask or atlas, or paint it.";
            return;
        }
        Stages stages = stagesOf(job);
        const Source* scan = recipe.scan ? &*recipe.scan : nullptr;
        const Source* lines = recipe.tractogram ? &*recipe.tractogram : nullptr;
        job.result.mask = stages.region(recipe.parameters, scan, lines).mask;
        // Its frame is the whole atlas, in which a click finds a label.
        const bool hasImage = job.result.mask && recipe.parameters.isSet("image");
        job.result.frame =
            hasImage
                ? std::make_shared<const Frame>(stages.imageFor(recipe.parameters.text("image"), false, scan, lines))
                : nullptr;
        job.result.summary =
            hasImage ? "A click in a slice adds or removes the label there, and a drag moves the image." : "";
    }
    HostData fetch(Job& job, Fetch /*part*/) override { return {.image = job.result.mask}; }
};

class BackboneTask : public LinesTask {
public:
    void run(Job& job) override {
        // A map in nm or µm has its model in that unit. Any other unit is a format's default for numbers in Å.
        const std::string unit = job.viewing.unit == "nm" || job.viewing.unit == "µm" ? job.viewing.unit : "Å";
        const auto scale = static_cast<float>(1e-10 / metresIn(unit).value());
        lines_ = std::make_shared<Streamlines>(*stagesOf(job).backbone(job.recipe.file));
        Grid& grid = job.result.grid.emplace(lines_->grid());
        grid.unit = unit;
        grid.voxelToWorld = glm::dmat4(glm::dmat3(scale)) * grid.voxelToWorld;
        job.result.focus = grid.bounds();
        for (auto& point : lines_->points) {
            point *= scale;
        }
        store(job).clear();
        job.step([&] {
            store(job).assign(*lines_);
            filter(job, {}, {0});
            job.result.shownLines.value().scale = scale;
            return false;
        });
    }
    HostData fetch(Job& job, Fetch /*part*/) override { return {.grid = job.result.grid.value(), .lines = lines_}; }

private:
    std::shared_ptr<const Streamlines> allLines(Job& /*job*/) override { return lines_; }

    std::shared_ptr<Streamlines> lines_;
};

} // namespace
} // namespace track

Operation dissectOperation() {
    const CommandOption input{"TRACTOGRAM", "The lines: .tck, .trk or .trx.", CommandOption::Input, true};
    return {
        .name = "dissect",
        .output = DataKind::Streamlines,
        .readsFile = true,
        .parameters = track::dissectParameters(),
        .makeTask = taskOf<track::DissectTask>,
        .command = {.summary = "Filter a tractogram by regions and length, and measure what is left.",
                    .options = track::withAnalysisOutputs(
                        {input,
                         {"-o,--output", "The lines that pass, with their data."},
                         {"--map", "An image to measure along the lines. It can be repeated.", CommandOption::Inputs},
                         {"--table", "Write the count, lengths, volume and each map's mean to this CSV file."},
                         {"--profile", "Write each map at 100 places along the bundle to this CSV file."},
                         {"--density", "Write the number of lines through each voxel to this image file."},
                         {"--template",
                          "The image whose voxels the density and the volume count. Default: the first map, or the "
                          "tractogram's own grid.",
                          CommandOption::Input}}),
                    .complete = track::checkDissecting},
        .otherCommands = {
            {.summary = "Give each line of a whole brain's tractogram a weight, by SIFT2.",
             .options = track::withAnalysisOutputs(
                 {input,
                  {"-o,--output,--save-weights", "The weights, as text; or the lines with them, as .trx.",
                   CommandOption::Output, true}}),
             .complete = track::checkWeighing,
             .name = "weigh"},
            {.summary = "Count the lines, or sum their weights, between each two regions of an atlas.",
             .options = track::withAnalysisOutputs(
                 {input,
                  {"-o,--output,--connectome", "The matrix, as CSV with a row and a column for each label from 1.",
                   CommandOption::Output, true}}),
             .complete = track::checkDissecting,
             .name = "connectome"}}};
}

Operation regionOperation() {
    return {.name = "region",
            .input = DataKind::Streamlines,
            .output = DataKind::Roi,
            .parameters = regionParameters(),
            .makeTask = taskOf<track::RoiTask>};
}

Operation backboneOperation() {
    return {.name = "backbone",
            .output = DataKind::AtomicModel,
            .readsFile = true,
            .makeTask = taskOf<track::BackboneTask>};
}

} // namespace voxloom
