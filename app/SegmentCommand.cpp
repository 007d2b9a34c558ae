#include "app/EngineCommand.h"
#include "core/base/Text.h"
#include "core/segment/Segmenter.h"
#include "core/segment/Tables.h"
#include "render/Surfaces.h"

#include <numeric>

namespace voxloom::app {
namespace {

class SegmentCommand : public EngineCommand {
public:
    SegmentCommand() : EngineCommand("segment", "Divide a volume into regions by a watershed.") {
        options.insert(
            options.begin(),
            {{"VOLUME", "The image to segment.", &input_, true},
             {"-o,--output", "The labels, with 0 for the background: .nii, .nii.gz, .mrc, .tif or .nrrd.", &output_,
              true},
             {"--table", "Write each region's size, place and intensity to this CSV file.", &table_},
             {"--surfaces", "Write the regions' surfaces to this .stl, .ply or .obj file.", &surfaces_},
             {"--masked-map", "Write the volume to this file, with zero outside the regions.", &maskedMap_},
             {"--only", "The labels, as A,B,..., that the surfaces and the masked map are of. Default: all.", &only_}});
        parameters.insert(parameters.end(), {&segmenting_, &image_});
    }

private:
    void compute(track::Stages& stages, nlohmann::ordered_json& report) override {
        checkOutputs();
        sayNotes(stages.images().file(input_, image_)->notes, report);
        const auto frame = stages.images().frame(input_, image_);
        const Volume& volume = *frame->volume;
        if (!table_.empty() || !surfaces_.empty()) {
            requireSliceSpacing(*frame, input_);
        }
        segmenting_ = segment::withDefaults(segmenting_, volume.grid);
        const auto request = segment::makeRequest(stages.images(), *frame, input_, segmenting_);
        std::ignore = segment::namesIn(segmenting_.text("names"));

        Device& device = *stages.backend().device;
        std::unique_ptr<Image> image;
        timed("upload", [&] { image = device.makeImage(volume); });
        const auto labels = makeLabelImage(device, volume.grid);
        segment::Segmenter segmenter(stages.backend());
        const Progress onward = [this](std::string_view stage, double fraction) { progress(stage, fraction); };
        const auto& outcome = segmenter.update(request, *image, *labels, onward);
        sayNotes(outcome.notes, report);
        describe(outcome, report);

        segment::Segmentation result;
        timed("measure", [&] { result.table = segmenter.table(*image, *labels, segmenting_.text("names")); });
        timed("copy", [&] { result.voxels = segmenter.regionVoxels(*labels); });
        timed("write", [&] { write(result, volume, onward); });
        say("Wrote " + countText(outcome.regions) + (outcome.regions == 1 ? " region to " : " regions to ") + output_ +
            ".");
    }

    void checkOutputs() const {
        io::requireVolumeFormat(output_);
        if (!maskedMap_.empty()) {
            io::requireVolumeFormat(maskedMap_);
        }
        if (!surfaces_.empty()) {
            io::requireMeshFormat(surfaces_);
        }
        requireOutputs({output_, table_, surfaces_, maskedMap_});
    }

    void describe(const segment::Outcome& outcome, nlohmann::ordered_json& report) {
        report["count"] = outcome.regions;
        report["basins"] = outcome.basins;
        for (const auto& [key, value] : {std::pair{"threshold", outcome.threshold}, {"depth", outcome.depth}}) {
            if (value) {
                report[key] = *value;
            }
        }
        for (const auto& [stage, seconds] : outcome.seconds) {
            addSeconds(stage, seconds);
        }
    }

    [[nodiscard]] std::vector<segment::Index> chosenAmong(const std::vector<segment::LabelRow>& rows) const {
        std::vector<segment::Index> regions(only_.empty() ? rows.size() : 0);
        std::iota(regions.begin(), regions.end(), 1);
        for (const auto& label : split(only_, ", ")) {
            const auto found =
                std::ranges::find(rows, label, [](const auto& row) { return std::to_string(row.label); });
            if (found == rows.end()) {
                throw InputError("--only names " + label + ", but none of the " + countText(rows.size()) +
                                 " regions has that label.");
            }
            regions.push_back(static_cast<segment::Index>(found - rows.begin()) + 1);
        }
        return regions;
    }

    void write(const segment::Segmentation& result, const Volume& volume, const Progress& onward) const {
        const auto regions = chosenAmong(result.table.rows);
        auto origin = provenance();
        origin["source"] = input_;
        const auto save = [&](const Path& file, const Volume& image) {
            if (const auto loss = io::writeVolume(file, image, 1, origin); !loss.empty()) {
                say("Warning: " + loss);
            }
        };
        save(output_, result.labels());
        if (!table_.empty()) {
            io::writeText(table_, result.table.csv());
        }
        if (!maskedMap_.empty()) {
            save(maskedMap_, result.masked(volume, regions));
        }
        if (!surfaces_.empty()) {
            io::writeMeshes(surfaces_, render::surfacesOf(result, regions, onward), origin);
        }
    }

    std::string input_;
    std::string output_;
    std::string table_;
    std::string surfaces_;
    std::string maskedMap_;
    std::string only_;
    Parameters segmenting_{segment::segmentParameters()};
    Parameters image_{imageParameters()};
};

} // namespace

std::unique_ptr<Command> segmentCommand() {
    return std::make_unique<SegmentCommand>();
}

} // namespace voxloom::app
