#include "app/EngineCommand.h"
#include "core/base/Text.h"
#include "core/data/Bundles.h"
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFile.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/track/Tables.h"

namespace voxloom::app {
namespace {

class DissectCommand : public EngineCommand {
public:
    DissectCommand()
        : EngineCommand("dissect", "Filter a tractogram by regions and length, and measure what is left.") {
        options.insert(options.begin(),
                       {{"TRACTOGRAM", "The lines: .tck, .trk or .trx.", &input_, true},
                        {"-o,--output", "The lines that pass, with their data.", &output_},
                        {"--map", "An image to measure along the lines. It can be repeated.", &maps_, false, true},
                        {"--table", "Write the count, lengths, volume and each map's mean to this CSV file.", &table_},
                        {"--profile", "Write each map at 100 places along the bundle to this CSV file.", &profile_},
                        {"--density", "Write the number of lines through each voxel to this image file.", &density_},
                        {"--template",
                         "The image whose voxels the density and the volume count. Default: the first map, or the "
                         "tractogram's own grid.",
                         &template_, false, true}});
        addRegionOptions();
        parameters.push_back(&filter_);
    }

private:
    void compute(track::Stages& stages, nlohmann::ordered_json& report) override {
        requireOutputs({output_, table_, profile_, density_});
        if (!density_.empty()) {
            io::requireVolumeFormat(density_);
        }
        if (!profile_.empty() && maps_.empty()) {
            throw InputError("--profile needs a --map to measure.");
        }
        std::vector<NamedMap> maps;
        maps.reserve(maps_.size());
        for (const auto& file : maps_) {
            const bool taken = std::ranges::count(maps, io::stemOf(file), &NamedMap::name) > 0;
            maps.push_back({taken ? file : io::stemOf(file), stages.imageOnLines(file, true, {input_, filter_})});
        }
        const auto all = stages.tractogram(input_, filter_.text("group"));
        const Grid grid = !template_.empty() ? stages.images().volume(template_)->grid
                                             : (maps.empty() ? all->grid() : maps.front().volume->grid);
        auto lines = all->subset(select(stages, *all));
        lines.reference = lines.reference.value_or(grid);

        if (!output_.empty()) {
            if (const auto loss = io::lossOnWriting(output_, lines); !loss.empty()) {
                say("Warning: " + loss);
            }
            timed("write", [&] { io::writeStreamlines(output_, lines, provenance()); });
        }
        timed("measure", [&] { measure(lines, grid, maps); });
        report["count"] = lines.count();
        say(countText(lines.count()) + " of " + countText(all->count()) + " lines pass.");
    }

    std::vector<std::uint64_t> select(track::Stages& stages, const Streamlines& lines) {
        Device& device = *stages.backend().device;
        const track::Source tractogram{input_, filter_};
        const auto wanted = regions(stages, nullptr, &tractogram);
        auto images = imagesOn(device);
        track::RoiSet regionSet(device);
        track::LineStore store(stages.backend());
        timed("filter", [&] {
            store.assign(lines);
            Access access;
            store.select(regionSet.select(wanted, track::lengthLimitsOf(filter_), images, access));
        });
        return store.selectedLines();
    }

    void measure(const Streamlines& lines, const Grid& grid, std::span<const NamedMap> maps) const {
        if (!density_.empty()) {
            io::writeVolume(density_, trackDensity(lines, grid), 1, provenance());
        }
        if (table_.empty() && profile_.empty()) {
            return;
        }
        const auto bundleName =
            filter_.isSet("group") ? filter_.text("group") : io::stemOf(output_.empty() ? input_ : output_);
        const std::array bundles{measureBundle(bundleName, lines, grid, maps)};
        if (!table_.empty()) {
            io::writeText(table_, statisticsCsv(bundles));
        }
        if (!profile_.empty()) {
            io::writeText(profile_, profilesCsv(bundles));
            if (const auto& [from, to] = bundles.front().ends; !from.empty()) {
                say("The profile runs from the bundle's " + from + " end to its " + to + " end.");
            }
        }
    }

    std::string input_;
    std::string output_;
    std::vector<std::string> maps_;
    std::string table_;
    std::string profile_;
    std::string density_;
    std::string template_;
    Parameters filter_{track::dissectParameters()};
};

} // namespace

std::unique_ptr<Command> dissectCommand() {
    return std::make_unique<DissectCommand>();
}

} // namespace voxloom::app
