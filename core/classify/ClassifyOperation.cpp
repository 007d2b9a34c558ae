#include "core/base/Text.h"
#include "core/classify/Classifier.h"
#include "core/classify/Tables.h"
#include "core/pipeline/Planes.h"
#include "core/scene/Appearance.h"
#include <utility>

namespace voxloom {
namespace classify {
namespace {

Summary summaryOfProbabilities() {
    return {.quantiles = {0, 1}};
}

constexpr const char* tooFewClasses =
    "The strokes have fewer than two classes. Give --strokes an image with two or more, or give --model.";

/// A frame for each of the classes, if the recipe asks for that; and else its one result.
std::pair<std::vector<Reading>, io::Legend> framesFor(const Classifier& classifier, Parameters recipe) {
    std::vector<Reading> readings;
    io::Legend legend;
    const auto& classes = classifier.model()->classes;
    for (const auto& [number, name] :
         std::span(classes).first(recipe.text("result") == "classes" ? classes.size() : 0)) {
        readings.push_back(classifier.readingFor(recipe.set("class", number - 1.0)));
        legend.channels.push_back({name});
    }
    return {readings.empty() ? std::vector{classifier.readingFor(recipe)} : readings, legend};
}

void writeModelAndReport(const Job& job, const Model& model, Export& output) {
    if (const Path file = output.file("save-model"); !file.empty()) {
        writeModel(file, model);
    }
    std::vector<std::string> names;
    std::ranges::transform(model.classes, std::back_inserter(names), &Model::Class::name);
    output.report = {{"count", std::uint64_t{names.size()}}};
    output.messages.push_back("Classified " + countText(job.result.grid.value().voxelCount(), "voxel") + " into " +
                              join(names, ", ") + ".");
}

HostData dataOf(const std::shared_ptr<const Model>& model) {
    return {.saveModel = [model](const Path& file) { writeModel(file, *model); }};
}

class BlockClassifyTask : public Task {
public:
    void run(Job& job) override {
        Result& result = job.result;
        const Grid& grid = result.grid.emplace(job.input->volume->grid);
        BlockRun run(job);
        Classifier classifier(job.backend);
        classifier.update(job, result.recipe, &run);
        result.used = result.recipe;
        model_ = classifier.model() ? classifier.model() : throw InputError(tooFewClasses);
        const auto [readings, legend] = framesFor(classifier, result.recipe);
        requireLargeFormats(job, {grid, static_cast<int>(readings.size())}, {"output"});
        job.timed("predict", [&, &all = readings] { frames_ = classifier.predictBlocks(run, all, true); });
        legend_ = legend;
        const auto shown = std::ranges::find(readings, classifier.readingFor(result.recipe).weights, &Reading::weights);
        const auto readShown = [all = frames_, frame = static_cast<int>(shown - readings.begin())](
                                   const Block& box, const Progress& progress) {
            return frame < all.header.frames ? all.read(box, progress).single(frame) : Volume::zeros({box.shape});
        };
        result.frame = run.frameOf({{grid}, readShown}, summaryOfProbabilities());
    }

    HostData fetch(Job& job, Fetch part) override {
        if (part == Fetch::Model) {
            return dataOf(model_);
        }
        HostData data = fetchLargeImage(job, part == Fetch::File ? frames_ : *job.result.frame->large);
        data.legend = part == Fetch::File ? legend_ : io::Legend();
        return data;
    }

    void write(Job& job, Export& output) override {
        job.timed("write", [&] { writeLargeImage(job, frames_, output.file("output"), output, legend_); });
        writeModelAndReport(job, *model_, output);
    }

private:
    std::shared_ptr<const Model> model_;
    LargeImage frames_;
    io::Legend legend_;
};

bool classifiesInBlocks(const Job& job) {
    // The host takes the probabilities of a few classes.
    return job.viewing.mayStayOnDisk && needsBlocks(job, {featureBytesOf(job), 16});
}

/// The planes that the slices show come first, and then the whole in slabs.
class ClassifyTask : public Task {
public:
    void run(Job& job) override {
        const Stopwatch stopwatch;
        Result& result = job.result;
        const Grid& grid = result.grid.emplace(job.input->volume->grid);
        result.focus = grid.bounds();
        result.shownBy = {{"colour-map", "viridis"}, {"opacity", 0.4}, {"rendering", "none"}};
        if (!classifier_) {
            classifier_.emplace(job.backend);
            values_.emplace(*job.backend.device);
        }
        Parameters recipe = job.recipe.parameters;
        classifier_->update(job, recipe);
        result.used = result.recipe = recipe;
        describe(result);
        const auto& model = classifier_->model();
        if (!model) {
            result.frame.reset();
            result.image.reset();
            shown_ = {};
            if (!job.isShown()) {
                throw InputError(tooFewClasses);
            }
            return;
        }
        const Reading reading = classifier_->readingFor(recipe);
        if (const Shown wanted{model, reading.weights, reading.isUncertainty};
            std::exchange(shown_, wanted) != wanted) {
            result.frame.reset();
            slicesDone_ = 0;
        }
        if (job.viewing.demand == Demand::Files || result.frame) {
            return;
        }
        prepareCanvas(job, grid);
        if (job.isShown() && grid.shape.z > 2) {
            show(job, planesThrough(job.viewing.cursor, grid), reading, false);
            result.milliseconds = stopwatch.milliseconds();
        }
        const auto slices =
            static_cast<int>((job.backend.device->isCuda() ? 1U << 24U : 1U << 19U) / grid.indexOf({0, 0, 1}) + 1);
        while (slicesDone_ < grid.shape.z) {
            const Block slab{{0, 0, slicesDone_},
                             {grid.shape.x, grid.shape.y, std::min(slices, grid.shape.z - slicesDone_)}};
            show(job, {slab}, reading, slab.corner.z + slab.shape.z == grid.shape.z);
            slicesDone_ += slab.shape.z;
        }
    }

    HostData fetch(Job& job, Fetch part) override {
        const Parameters& recipe = requireModel(job);
        if (part == Fetch::Model) {
            return dataOf(classifier_->model());
        }
        const auto [readings, legend] = part == Fetch::File
                                            ? framesFor(*classifier_, recipe)
                                            : std::pair(std::vector{classifier_->readingFor(recipe)}, io::Legend());
        return {.grid = job.result.grid.value(),
                .image = std::make_shared<const Volume>(predictAll(job, readings)),
                .legend = legend};
    }

    void write(Job& job, Export& output) override {
        std::ignore = requireModel(job);
        if (output.files.contains("output")) {
            const HostData data = fetch(job, Fetch::File);
            job.timed("write", [&] { writeData(data, output, job.progress); });
        }
        writeModelAndReport(job, *classifier_->model(), output);
    }

private:
    [[nodiscard]] const Parameters& requireModel(const Job& job) const {
        return classifier_->model()
                   ? job.result.used
                   : throw InputError("There is no classifier yet. Paint strokes of two or more classes.");
    }

    /// A frame for each.
    Volume predictAll(Job& job, const std::vector<Reading>& readings) {
        const Grid& grid = job.result.grid.value();
        auto volume = Volume::zeros(grid, static_cast<int>(readings.size()));
        job.timed("predict", [&] {
            for (std::size_t frame = 0; frame < readings.size(); ++frame) {
                classifier_->predict({.shape = grid.shape}, readings[frame], values_->resize(grid.voxelCount()),
                                     job.progress);
                values_->copyTo(&volume.stored<float>()[frame * grid.voxelCount()]);
            }
        });
        return volume;
    }

    void prepareCanvas(Job& job, const Grid& grid) {
        if (!canvas_ || canvas_->volume()->grid != grid) {
            // The old texture goes first, so that both never take memory together.
            canvas_.reset();
            job.result.image.reset();
            job.publish(false);
            canvas_ = job.makeCanvas(grid);
        }
    }

    void show(Job& job, const std::vector<Block>& blocks, const Reading& reading, bool isLast) {
        const Grid& grid = job.result.grid.value();
        std::vector<std::size_t> starts{0};
        std::ranges::for_each(blocks,
                              [&](const Block& block) { starts.push_back(starts.back() + block.voxelCount()); });
        float* values = values_->resize(starts.back());
        for (std::size_t block = 0; block < blocks.size(); ++block) {
            classifier_->predict(blocks[block], reading, values + starts[block],
                                 [&](std::string_view stage, double /*fraction*/) {
                                     job.progress(stage, 1.0 * slicesDone_ / grid.shape.z);
                                 });
        }
        job.access([&] {
            Access access;
            std::ignore = access.to(canvas_->engineSide());
            for (std::size_t block = 0; block < blocks.size(); ++block) {
                job.backend.images->place(values + starts[block], blocks[block], canvas_->engineSide().target());
            }
            job.backend.device->finish();
        });
        std::ranges::for_each(blocks, [&](const Block& block) { job.show(*canvas_, block); });
        job.result.image = {canvas_->volume(), summaryOfProbabilities(), canvas_, !isLast};
        if (isLast) {
            job.result.frame =
                std::make_shared<const Frame>(std::make_shared<const Volume>(Volume{grid}), summaryOfProbabilities(),
                                              job.result.key, std::shared_ptr<Image>(canvas_, &canvas_->engineSide()));
        }
        job.publish(!isLast);
    }

    void describe(Result& result) const {
        std::vector<std::string> names = split(result.recipe.text("classes"), ",;");
        for (const auto& [number, name] :
             classifier_->model() ? classifier_->model()->classes : std::vector<Model::Class>()) {
            names.resize(std::max<std::size_t>(names.size(), std::min(number, mostClasses)));
            names.at(std::clamp(number, 1, mostClasses) - 1) = name;
        }
        names.resize(std::min<std::size_t>(names.size(), mostClasses));
        result.lists = {{"class", names}, {"brush-class", names}};
        result.counts = {{"Voxels in the strokes"}};
        for (const auto& [number, count] : classifier_->taught()) {
            result.counts.front().rows.emplace_back(nameOfClass(result.recipe, number), count);
        }
        result.summary = classifier_->model() ? "" : "Paint strokes of two or more classes in the slices.";
    }

    std::optional<Classifier> classifier_;
    std::optional<DeviceArray<float>> values_;
    std::shared_ptr<SharedCanvas> canvas_;
    using Shown = std::tuple<std::shared_ptr<const Model>, std::array<float, mostClasses>, bool>;
    Shown shown_;
    int slicesDone_ = 0;
};

bool hasNothingToLearnFrom(const Parameters& recipe) {
    return !recipe.isSet("strokes") && !recipe.isSet("painted") && !recipe.isSet("other-times") &&
           !recipe.isSet("model");
}

void requireStrokesOrModel(Parameters& recipe, const Export& /*output*/) {
    if (hasNothingToLearnFrom(recipe)) {
        throw InputError("Give --strokes to learn from, or a --model that has been saved.");
    }
}

void startWithObjects(Parameters& recipe, const Grid& /*grid*/, const Summary& /*values*/, bool /*isReconstructed*/) {
    recipe.set("result", "objects");
}

} // namespace
} // namespace classify

Operation classifyOperation() {
    return {.name = "classify",
            .input = DataKind::Image,
            .parameters = classify::classifyParameters(),
            .appearance = classifierAppearance(),
            .makeTask = taskOf<classify::ClassifyTask>,
            .command = {.summary = "Learn classes of voxels from a few strokes, and give their probabilities.",
                        .options = {{"IMAGE", "The image, of which all channels are used.", CommandOption::Input, true},
                                    {"-o,--output", "The probabilities: .nii, .nii.gz, .tif, .ome.zarr, .nrrd or .h5.",
                                     CommandOption::Output, true},
                                    {"--save-model", "The classifier, as JSON, for --model."}},
                        .complete = classify::requireStrokesOrModel},
            .title = "Classify",
            .shortcut = "Shift+C",
            .layerName = "Probabilities",
            .readsEvery = {"channel"},
            .isOverlay = true,
            .followsCursor = true,
            .start = classify::startWithObjects,
            .isBlank = classify::hasNothingToLearnFrom,
            .needsBlocks = classify::classifiesInBlocks,
            .makeBlockTask = taskOf<classify::BlockClassifyTask>};
}

} // namespace voxloom
