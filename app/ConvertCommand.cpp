#include "app/Batch.h"
#include "app/Command.h"
#include "core/base/Text.h"
#include "core/base/Version.h"
#include "core/image/DiffusionScan.h"
#include "core/image/FiveTissues.h"
#include "core/io/InputFile.h"
#include "core/io/Provenance.h"
#include "core/io/image/SliceWriter.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/network/NetworkFile.h"
#include "core/io/streamlines/StreamlineFile.h"

#include <set>
#include <utility>

namespace voxloom::app {
namespace {

class ConvertCommand : public Command {
public:
    ConvertCommand()
        : Command(
              "convert",
              "Write an image as NIfTI, MRC, TIFF, OME-Zarr, HDF5 or NRRD, tractograms as one file in another format, "
              "or an SWC file in any format of trace.") {
        options = {{"INPUTS", "An image or an SWC file; or tractograms, or slabs of slices, to join.", &inputs_, true},
                   {"-o,--output", "The file to write. A scan's .bval and .bvec go beside it.", &output_, true},
                   {"--template",
                    "The image that a TRK or TRX file is to name as its grid, or that an SWC file lies in. Default: "
                    "the first input's.",
                    &template_, false, true},
                   {"--voxels", "Write a network in the template's voxels.", &inVoxels_},
                   {"--five-tissue", "Write FreeSurfer's or FAST's labels as a five-tissue image.", &asTissues_},
                   {"--memory", "The most memory that a large image takes on its way, such as 500M.", &memory_},
                   {"--force", "Overwrite files that exist.", &force_}};
        parameters = {&reading_, &placing_};
    }

    void run() override {
        requireWritable(output_, force_);
        if (io::formatOf(inputs_.front()) == ".vtp") {
            throw InputError(inputs_.front(), "is VTP, which Voxloom only writes. Write the parts of a job as TRX or "
                                              "TCK, and join those into a VTP file.");
        }
        orderInputs();
        const bool isNetwork = io::isSwcFile(inputs_.front()) && inputs_.size() == 1;
        const bool isImage = !isNetwork && !io::isStreamlineFile(inputs_.front());
        if (asTissues_ && (!isImage || inputs_.size() > 1)) {
            throw InputError("--five-tissue takes one image of labels.");
        }
        if ((inVoxels_ && !isNetwork) || (isImage && !template_.empty())) {
            throw InputError(inVoxels_ ? "--voxels is only for an SWC file."
                                       : "--template is for tractograms and SWC files. To put an image on another's "
                                         "grid, use voxloom transform.");
        }
        if (io::isStreamlineFile(inputs_.front())) {
            convertLines();
        } else if (isNetwork) {
            convertNetwork();
        } else {
            convertImage();
        }
    }

private:
    /// A job's parts are put in their order, and what they make keeps its settings.
    void orderInputs() {
        const std::vector<Path> given(inputs_.begin(), inputs_.end());
        if (const auto ordered = io::inJoiningOrder(given); ordered != given) {
            inputs_.assign(ordered.begin(), ordered.end());
            say("The parts are joined in the order of their numbers.");
        }
        auto recorded = io::readProvenance(inputs_.front());
        if (auto part = io::JobPart::of(recorded); part && part->shard.count > 1) {
            if (inputs_.size() == 1) {
                say("Warning: " + inputs_.front() + " is only part " + countText(part->shard.number + 1) + " of " +
                    countText(part->shard.count) + ", and so is " + output_ + ".");
            }
            part->shard = inputs_.size() > 1 ? Shard{} : part->shard;
            recorded["job"] = part->text();
            recorded.erase("version");
            provenance_.merge(recorded);
        }
    }

    /// In the order of their places, where the files have them.
    void joinSlices() const {
        io::requireSliceFormat(output_);
        std::vector<std::pair<Grid, Path>> parts;
        std::set<DataType> types;
        for (const auto& input : inputs_) {
            const auto volume = readImage(input, reading_).volume;
            if (std::ranges::any_of(parts, [&](const auto& part) {
                    std::error_code error;
                    return std::filesystem::equivalent(part.second, input, error);
                })) {
                throw InputError(input, "is named twice.");
            }
            const Grid& own = parts.emplace_back(volume.grid, input).first;
            const Grid& model = parts.front().first;
            if (volume.frames > 1 || glm::ivec2(own.shape) != glm::ivec2(model.shape) || own.unit != model.unit ||
                glm::distance(own.spacing() / model.spacing(), glm::dvec3(1)) > 1e-5 || own.axes() != glm::dmat3(1)) {
                throw InputError(input, "cannot be joined to " + inputs_.front() +
                                            ". Only upright 3D images with slices and voxels of one size can.");
            }
            types.insert(volume.slope == 1 && volume.intercept == 0 ? volume.type : DataType::Float32);
        }
        const bool fitFloats =
            std::ranges::all_of(types, [](DataType type) { return sizeOf(type) < 4 || type == DataType::Float32; });
        const DataType type = io::sliceTypeFor(
            output_, types.size() == 1 ? *types.begin() : (fitFloats ? DataType::Float32 : DataType::Float64));
        const auto heightOf = [](const auto& part) { return part.first.voxelToWorld[3].z; };
        std::ranges::stable_sort(parts, {}, heightOf);
        Grid grid = parts.front().first;
        grid.shape.z = 0;
        for (const auto& part : parts) {
            if (heightOf(parts.front()) != heightOf(parts.back()) &&
                std::abs(heightOf(part) - grid.toWorld({0, 0, grid.shape.z}).z) > grid.spacing().z / 2) {
                throw InputError(
                    part.second,
                    "does not begin where the part before it ends, so a part is missing or is there twice.");
            }
            grid.shape.z += part.first.shape.z;
        }
        const auto writer = io::openSliceWriter(output_, {grid, 1, type}, provenance_);
        for (const auto& part : parts) {
            const auto volume = readImage(part.second, reading_).volume;
            const bool isPlain = volume.type == type && volume.slope == 1 && volume.intercept == 0;
            writer->append(isPlain ? std::span(volume.bytes) : io::converted(volume, type).bytes);
        }
        writer->commit();
    }

    /// Returns false, with nothing done, for an image that is better held whole.
    [[nodiscard]] bool streamImage() const {
        const auto layout = asTissues_ ? std::nullopt : layoutOfImage(inputs_.front(), reading_);
        // Only Zarr keeps all that a file says when it is written in parts, so the others stream only where they must.
        const double memory = memoryIn(memory_).value_or(io::memoryForFiles());
        const double most =
            io::formatOf(output_) == ".zarr" ? std::min(memory / 8, 0x1p31) : (memory_.empty() ? memory : memory / 2);
        if (!layout || bytesOfLayout(*layout) <= most ||
            (layout->volume.frames > 1 && !io::findGradientFiles(inputs_.front(), {}).empty())) {
            return false;
        }
        std::ranges::for_each(layout->notes, [this](const Note& note) { say(textOf(note)); });
        if (const auto loss = convertByBoxes(inputs_.front(), reading_, output_, memory,
                                             provenance_.contains("job") ? provenance_ : io::Provenance(), progress);
            !loss.empty()) {
            say("Warning: " + loss);
        }
        return true;
    }

    void convertImage() const {
        if (inputs_.size() > 1) {
            joinSlices();
            return;
        }
        io::requireVolumeFormat(output_);
        if (streamImage()) {
            return;
        }
        const auto scan = loadScan(inputs_.front(), reading_);
        if (asTissues_) {
            std::ignore = io::writeVolume(output_, *fiveTissuesOf(scan.volume, inputs_.front()));
            return;
        }
        if (!scan.gradients.empty()) {
            const auto stem = (Path(output_).parent_path() / io::stemOf(output_)).string();
            // From scan.nii.gz to scan.nii, the tables that are there already are the right ones.
            if (std::error_code missing; !std::filesystem::equivalent(io::findGradientFiles(inputs_.front(), {}).bval,
                                                                      stem + ".bval", missing) ||
                                         io::formatOf(inputs_.front()) != ".nii") {
                requireWritable(stem + ".bval", force_);
                requireWritable(stem + ".bvec", force_);
                io::writeFslGradients(output_, scan.volume->grid, scan.gradients);
            }
        }
        for (const auto& note : scan.notes) {
            say(textOf(note));
        }
        if (const auto loss =
                io::writeVolume(output_, *scan.volume, scan.channels,
                                provenance_.contains("job") ? provenance_ : io::Provenance(), scan.file->legend);
            !loss.empty()) {
            say("Warning: " + loss);
        }
    }

    void convertNetwork() const {
        if (template_.empty() && inVoxels_) {
            throw InputError("--voxels needs the volume. Name it with --template.");
        }
        Scene scene;
        Layer network = makeLayer("network", inputs_.front());
        network.file = inputs_.front();
        network.recipe = placing_;
        if (!template_.empty()) {
            Layer image = makeLayer("image", template_);
            image.file = template_;
            for (const auto& row : reading_.table()) {
                image.recipe.set(row.name, reading_.isSet(row.name) ? reading_.get(row.name) : Value());
            }
            network.parent = scene.add(image);
        }
        const Layer& layer = scene.at(scene.add(network));
        Export output{.files = {{"output", output_}}, .provenance = provenance_};
        output.options["voxels"].resize(inVoxels_ ? 1 : 0);
        Batch batch(hostBackend(), ignoreProgress);
        const auto tell = [this](const Note& note) { say(textOf(note)); };
        batch.evaluate(scene, layer, {{{layer.id, Demand::Files}}}, tell);
        batch.write(scene, layer, output);
        std::ranges::for_each(output.messages, say);
        std::ranges::for_each(output.notes, tell);
    }

    void convertLines() const {
        std::unique_ptr<io::StreamlineWriter> writer;
        std::string firstLayout;
        for (const auto& input : inputs_) {
            const auto lines = io::readStreamlines(input);
            if (const auto loss = io::lossOnWriting(output_, lines); !loss.empty()) {
                say("Warning: " + loss);
            }
            if (!writer) {
                const Grid grid = template_.empty() ? lines.grid() : io::readVolume(template_).volume.grid;
                writer = io::openStreamlineWriter(output_, {grid, provenance_});
                firstLayout = layoutOf(lines);
            } else if (layoutOf(lines) != firstLayout && io::formatOf(output_) != ".tck") {
                throw InputError(input, "has other per-point or per-line data than " + inputs_.front() +
                                            ", so they can be joined only as .tck, which keeps none.");
            }
            writer->append(lines);
        }
        writer->commit();
    }

    static std::string layoutOf(const Streamlines& lines) {
        std::string layout;
        for (const auto* attributes : {&lines.perPoint, &lines.perLine}) {
            for (const auto& [key, attribute] : *attributes) {
                layout +=
                    key + ' ' + std::string(nameOf(attribute.type)) + ' ' + std::to_string(attribute.components) + ',';
            }
            layout += ';';
        }
        return layout;
    }

    std::vector<std::string> inputs_;
    std::string output_;
    std::string template_;
    std::string memory_;
    Parameters reading_{fileParameters()};
    Parameters placing_{operationNamed("network").parameters};
    io::Provenance provenance_{{"voxloom_version", version}};
    bool inVoxels_ = false;
    bool asTissues_ = false;
    bool force_ = false;
};

} // namespace

std::unique_ptr<Command> convertCommand() {
    return std::make_unique<ConvertCommand>();
}

} // namespace voxloom::app
