// register and transform: an image with another place in the world.

#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/compute/HostRunner.h"
#include "core/image/DiffusionScan.h"
#include "core/image/LabelSigns.h"
#include "core/image/Shells.h"
#include "core/image/Transforms.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/io/text/TransformFile.h"
#include "core/pipeline/Job.h"
#include "core/register/Registration.h"
#include <glm/trigonometric.hpp>

namespace voxloom {
namespace registration {
namespace {

Parameter resamplingParameter() {
    return {.name = "resample",
            .label = "Resample",
            .type = ValueType::Choice,
            .fallback = "no",
            .choices = {"no", "linear", "nearest"},
            .help = "Whether the image keeps its voxels and only moves, or takes those of --to. Labels need nearest."};
}

ParameterTable registerParameters() {
    static const std::vector<Parameter> table{
        {.name = "to",
         .label = "To",
         .type = ValueType::Image,
         .isOfSpecimen = true,
         .help = "The fixed image. Of a diffusion scan, the mean of the unweighted volumes is taken."},
        {.name = "freedom",
         .label = "Transform",
         .type = ValueType::Choice,
         .fallback = "rigid",
         .choices = {"rigid", "affine"},
         .help = "Whether the image is only turned and shifted, or also stretched and sheared."},
        {.name = "by",
         .label = "Move with",
         .type = ValueType::Image,
         .automatic = "the image itself",
         .isOfSpecimen = true,
         .help = "The image that is registered in its place, such as the T1 that an atlas lies on."},
        resamplingParameter()};
    return table;
}

ParameterTable transformParameters() {
    static const auto table = joined({{"", transformRows(Stage::Compute)}, {"", {resamplingParameter()}}});
    return table;
}

Volume resampledOn(const Grid& grid, const Volume& image, bool isLinear) {
    Volume result = Volume::zeros(grid, image.frames, isLinear ? DataType::Float32 : image.type);
    result.seconds = image.seconds;
    result.slope = isLinear ? 1 : image.slope;
    result.intercept = isLinear ? 0 : image.intercept;
    const glm::dmat4 toVoxel = image.grid.worldToVoxel() * grid.voxelToWorld;
    const std::size_t size = sizeOf(image.type);
    for (int frame = 0; frame < image.frames; ++frame) {
        const auto source = isLinear ? makeHostDevice()->makeImage(image.single(frame)) : nullptr;
        HostRunner::voxels(grid.shape, [&](glm::ivec3 voxel) {
            const std::size_t place = frame * grid.voxelCount() + grid.indexOf(voxel);
            const glm::dvec3 near = glm::floor(toVoxel * glm::dvec4(voxel, 1) + 0.5);
            if (isLinear) {
                result.stored<float>()[place] = source->view().linear(grid.toWorld(voxel));
            } else if (withinVoxels(near, image.grid.shape)) {
                std::copy_n(&image.bytes[(frame * image.grid.voxelCount() + image.grid.indexOf(near)) * size], size,
                            &result.bytes[place * size]);
            }
        });
    }
    return result;
}

/// Another image's grid. Where that lacks its voxel size, it takes the input's if it has the pixels of the input or of
/// the input's file, or if it gives none and has the input's shape.
Grid sizedAsInput(Job& job, const Grid& own, const Path& name) {
    const Grid& input = job.input->volume->grid;
    const auto hasPixels = [&](glm::dvec2 pixel) {
        return glm::all(glm::lessThan(glm::abs(glm::dvec2(own.spacing()) / pixel - 1.0), glm::dvec2(0.001)));
    };
    const bool isAlike = hasPixels(job.input->storedPixel.value_or(input.spacing())) ||
                         (own.given == Geometry::Unknown ? own.shape == input.shape : hasPixels(input.spacing()));
    if (own.given >= std::min(input.given, Geometry::VoxelSize) || !isAlike) {
        return own;
    }
    addOnce(job.result.inputNotes,
            {name.string() + " lacks its voxel size, and takes that of " + job.inputName.string() + "."});
    return {own.shape, input.voxelToWorld, input.unit, input.given, input.space};
}

/// Lengths in a unit cannot be laid on counts of voxels.
void requireSizeOfBoth(const Grid& moving, const Path& movingName, const Grid& fixed, const Path& fixedName) {
    const auto lacksSize = [](const Grid& one, const Grid& other) {
        const bool lieAlike = one.shape == other.shape && one.spacing() == other.spacing();
        return (one.given == Geometry::Unknown || one.hasAssumedSpacing()) && knownGeometryOf(other) > one.given &&
               !lieAlike;
    };
    if (lacksSize(moving, fixed)) {
        throw Question(movingName, "lacks its voxel size, which " + fixedName.string() + " has. Set --spacing.",
                       "spacing");
    }
    if (lacksSize(fixed, moving)) {
        throw InputError(fixedName, "lacks its voxel size, which " + movingName.string() +
                                        " has. Give it one, as by convert with --spacing.");
    }
}

class MoveTask : public Task {
public:
    void run(Job& job) override {
        Result& result = job.result;
        if (job.isShown()) {
            result.labelNames = std::make_shared<const io::LabelNames>(
                io::labelNamesFor(job.inputName, job.viewing.appearance.text("look-up-table")));
        }
        if (result.frame && result.frame->key == result.key) {
            return;
        }
        const Stopwatch stopwatch;
        const VolumePtr input = job.hostVolumeOf(*job.input);
        result.summary.clear();
        matrix_ = findMatrix(job, input);
        const auto volume = moved(job, *input);
        result.frame =
            std::make_shared<const Frame>(Frame{.volume = volume,
                                                .summary = job.input->summary,
                                                .key = result.key,
                                                .isOfRegions = job.recipe.parameters.text("resample") != "linear" &&
                                                               holdsLabels(*job.input, job.inputName)});
        // All of a five-tissue image is for the layers that read it.
        if (const auto& file = job.input->file; file && file->volume.frames > 1 && !job.input->resident) {
            Frame frame = *result.frame;
            auto whole = std::make_shared<io::VolumeFile>(io::VolumeFile{
                .volume = *moved(job, file->volume), .channels = file->channels, .legend = file->legend});
            frame.file = std::move(whole);
            frame.channel = job.input->channel;
            frame.time = job.input->time;
            result.frame = std::make_shared<const Frame>(std::move(frame));
        }
        result.image = {volume, job.input->summary};
        result.grid = volume->grid;
        result.focus = volume->grid.bounds();
        result.milliseconds = stopwatch.milliseconds();
    }

    HostData fetch(Job& job, Fetch part) override {
        const Frame& frame = *job.result.frame;
        HostData data{.grid = frame.volume->grid, .image = frame.volume, .transform = matrix_};
        if (frame.file && part == Fetch::File) {
            if (scanOf(job.inputName, job.input->file, {}).kind != DiffusionScanKind::Plain) {
                throw InputError(job.inputName,
                                 "holds directions, which would have to be turned too. Move the anatomy to "
                                 "it, or move its lines.");
            }
            data.image = {frame.file, &frame.file->volume};
            data.legend.channels = frame.file->legend.channels;
            data.legend.channels.resize(frame.file->channels > 1 ? frame.file->channels : 0);
        }
        return data;
    }

    void write(Job& job, Export& output) override {
        const Fetch part = io::isMatrixFile(output.file("output")) ? Fetch::Data : Fetch::File;
        job.timed("write", [&] { writeData(fetch(job, part), output, job.progress); });
        output.report = {{"count", 1}};
        output.messages.insert(output.messages.end(), job.result.summary.empty() ? 0 : 1, job.result.summary);
    }

protected:
    [[nodiscard]] virtual glm::dmat4 findMatrix(Job& job, const VolumePtr& input) = 0;

private:
    [[nodiscard]] VolumePtr moved(Job& job, const Volume& image) const {
        const Parameters& recipe = job.recipe.parameters;
        auto volume = std::make_shared<Volume>(image);
        volume->grid.voxelToWorld = matrix_ * image.grid.voxelToWorld;
        const auto target = recipe.isSet("to") ? job.images().allFrames(recipe.text("to")) : nullptr;
        volume->grid.space = target ? target->grid.space : image.grid.space;
        if (recipe.text("resample") == "no") {
            return volume;
        }
        return target ? std::make_shared<const Volume>(
                            resampledOn(inUnit(sizedAsInput(job, target->grid, recipe.text("to")), image.grid.unit),
                                        *volume, recipe.text("resample") == "linear"))
                      : throw Question({}, "--resample needs the image whose voxels are taken. Set --to.", "to");
    }

    glm::dmat4 matrix_{1};
};

class TransformTask : public MoveTask {
    glm::dmat4 findMatrix(Job& job, const VolumePtr& input) override {
        if (!job.recipe.parameters.isSet("matrix")) {
            job.result.summary = "Choose the matrix that is to move it.";
            return {1};
        }
        return transformIn(job.recipe.parameters, job.images(), &input->grid);
    }
};

class RegisterTask : public MoveTask {
    /// The image's first frame; or of a scan, the mean of its least weighted volumes.
    static Volume anatomyOf(const DiffusionScan& scan) {
        const auto frames = scan.kind == DiffusionScanKind::Diffusion ? findShells(scan.gradients).all().front().volumes
                                                                      : std::vector{0};
        Volume mean = Volume::zeros(scan.volume->grid);
        for (const int frame : frames) {
            std::ranges::transform(
                scan.volume->frame(frame), mean.stored<float>(), mean.stored<float>().begin(),
                [&](float value, float sum) { return sum + value / static_cast<float>(frames.size()); });
        }
        return mean;
    }

    static VolumePtr anatomyIn(Job& job, const std::string& name) {
        if (layerIn(name)) {
            return job.images().volume(name);
        }
        return job.cache.get("load", "anatomy " + job.cache.keyOf(name),
                             [name, file = job.images().file(name)](const Progress& /*progress*/) {
                                 return anatomyOf(scanOf(name, file, {}));
                             });
    }

    static VolumePtr sizedAnatomyIn(Job& job, const std::string& name) {
        const VolumePtr anatomy = anatomyIn(job, name);
        const Grid grid = sizedAsInput(job, anatomy->grid, name);
        requireSizeOfBoth(job.input->volume->grid, job.inputName, grid, name);
        return onGrid(anatomy, grid);
    }

    glm::dmat4 findMatrix(Job& job, const VolumePtr& input) override {
        const Parameters& recipe = job.recipe.parameters;
        if (!recipe.isSet("to")) {
            job.result.summary = "Choose the image that it is to be registered to.";
            return {1};
        }
        const auto by = recipe.text("by");
        const VolumePtr moving = by.empty() ? input : sizedAnatomyIn(job, by);
        const VolumePtr fixed = sizedAnatomyIn(job, recipe.text("to"));
        // All that moves by one image shares its registration, unless it has lent that another voxel size.
        const auto key = join({by.empty() ? job.input->key : job.cache.keyOf(by), job.cache.keyOf(recipe.text("to")),
                               recipe.text("freedom")},
                              "\n");
        const auto found = job.cache.get("register", key + placementKey(moving->grid) + placementKey(fixed->grid),
                                         [backend = job.backend, moving, fixed,
                                          isAffine = recipe.text("freedom") == "affine"](const Progress& progress) {
                                             return registerImages(backend.another(), *moving,
                                                                   *onGrid(fixed, inUnitOf(fixed->grid, moving->grid)),
                                                                   isAffine, progress);
                                         });
        const glm::dvec3 middle = input->grid.bounds().centre();
        const glm::dmat3 axes = Grid{.voxelToWorld = found->matrix}.axes();
        const double cosine = std::clamp((axes[0][0] + axes[1][1] + axes[2][2] - 1) / 2, -1.0, 1.0);
        job.result.summary =
            "Turned by " + numberText(glm::degrees(std::acos(cosine)), 3) + "°, and its middle moved by " +
            numberText(glm::distance(middle, glm::dvec3(found->matrix * glm::dvec4(middle, 1))), 3) + " " +
            input->grid.unit + ". The normalised mutual information is " + numberText(found->similarity, 4) + ".";
        return found->matrix;
    }
};

void requireFixedImage(Parameters& recipe, const Export& /*output*/) {
    if (!recipe.isSet("to")) {
        throw InputError("--to is required: it names the fixed image.");
    }
}

void requireMatrix(Parameters& recipe, const Export& /*output*/) {
    if (!recipe.isSet("matrix")) {
        throw InputError("--matrix is required: it names the transform's file.");
    }
}

} // namespace
} // namespace registration

Operation registerOperation() {
    return {
        .name = "register",
        .input = DataKind::Image,
        .parameters = registration::registerParameters(),
        .makeTask = taskOf<registration::RegisterTask>,
        .command = {.summary = "Find the rigid or affine transform that lays an image on another of the same object.",
                    .options = {{"MOVING", "The image to move.", CommandOption::Input, true},
                                {"-o,--output",
                                 "A .txt file for the 4 × 4 matrix from the moving world to the fixed; "
                                 "or an image file for the moved image.",
                                 CommandOption::Output, true}},
                    .complete = registration::requireFixedImage},
        .title = "Register",
        .layerName = "Registered",
        .isBlank = [](const Parameters& recipe) { return !recipe.isSet("to"); }};
}

Operation transformOperation() {
    return {
        .name = "transform",
        .input = DataKind::Image,
        .parameters = registration::transformParameters(),
        .makeTask = taskOf<registration::TransformTask>,
        .command = {.summary = "Move an image or a tractogram by a linear transform.",
                    .options = {{"INPUT", "The image or the tractogram.", CommandOption::Input, true},
                                {"-o,--output", "The moved image or lines.", CommandOption::Output, true}},
                    .complete = registration::requireMatrix,
                    .readerOf = [](const Path& input) { return io::isStreamlineFile(input) ? "dissect" : nullptr; }},
        .title = "Transform",
        .layerName = "Transformed",
        .readsEvery = {"channel", "time"},
        .isBlank = [](const Parameters& recipe) { return !recipe.isSet("matrix"); }};
}

} // namespace voxloom
