#include "app/Command.h"
#include "core/data/network/Branches.h"
#include "core/image/DiffusionScan.h"
#include "core/image/Shells.h"
#include "core/io/image/VolumeFile.h"
#include "core/io/network/Swc.h"
#include "core/io/streamlines/StreamlineFile.h"

#include <nlohmann/json.hpp>

#include <iostream>

namespace voxloom::app {
namespace {

using Json = nlohmann::ordered_json;

void describeGrid(const Grid& grid, Json& facts) {
    const auto spacing = grid.spacing();
    facts["shape"] = {grid.shape.x, grid.shape.y, grid.shape.z};
    facts["spacing"] = {spacing.x, spacing.y, spacing.z};
    facts["unit"] = grid.unit;
    const auto& matrix = grid.voxelToWorld;
    for (int row = 0; row < 4; ++row) {
        // Adding zero turns -0 into 0.
        facts["affine"].push_back(
            {matrix[0][row] + 0.0, matrix[1][row] + 0.0, matrix[2][row] + 0.0, matrix[3][row] + 0.0});
    }
}

Json describeImage(const Path& file, const Parameters& reading) {
    const DiffusionScan scan = scanEvenWithoutGradients(file, reading, ignoreProgress);
    const Volume& volume = *scan.volume;
    Json facts{{"kind", std::array{"volume", "diffusion", "fod"}.at(static_cast<std::size_t>(scan.kind))}};
    describeGrid(volume.grid, facts);
    if (volume.frames > 1) {
        facts["shape"].push_back(volume.frames);
    }
    if (scan.channels > 1) {
        facts["channels"] = scan.channels;
    }
    facts["axes"] = io::lettersOf(scan.file->axes);
    if (const auto& channels = scan.file->legend.channels;
        std::ranges::count(channels, "", &io::Channel::name) < std::ssize(channels)) {
        std::ranges::transform(channels, std::back_inserter(facts["channel_names"]), &io::Channel::name);
    }
    if (!scan.file->series.empty()) {
        facts["series"] = scan.file->series;
    }
    if (scan.file->levels > 1) {
        facts["levels"] = scan.file->levels;
    }
    for (const auto& note : scan.notes) {
        sayOnStandardError(textOf(note));
        facts["notes"].push_back(note.text);
    }
    const auto statistics = statisticsOf(volume);
    facts.update(
        {{"dtype", nameOf(volume.type)}, {"min", statistics.min}, {"max", statistics.max}, {"sum", statistics.sum}});
    if (scan.kind == DiffusionScanKind::Diffusion) {
        facts["shells"] = findShells(scan.gradients).text();
        for (const auto& [direction, b] : scan.gradients) {
            facts["gradients"].push_back({direction.x, direction.y, direction.z, b});
        }
    }
    return facts;
}

Json describeLines(const Path& file) {
    const auto lines = io::readStreamlines(file);
    Json facts{{"kind", "streamlines"},
               {"count", lines.count()},
               {"points", lines.points.size()},
               {"mean_length", meanLengthOf(lines)}};
    for (const auto& [key, attributes] : {std::pair{"per_point", &lines.perPoint}, {"per_line", &lines.perLine}}) {
        for (const auto& [name, attribute] : *attributes) {
            facts[key].push_back(name);
        }
    }
    for (const auto& [name, group] : lines.groups) {
        facts["groups"][name] = group.lines.size();
    }
    if (lines.reference) {
        describeGrid(*lines.reference, facts["reference"]);
    }
    return facts;
}

Json describeNetwork(const Path& file) {
    const auto network = io::readSwc(file).network;
    const auto topology = topologyOf(network);
    return {{"kind", "network"},
            {"count", topology.branches.size()},
            {"nodes", network.nodes.size()},
            {"pieces", topology.pieces},
            {"length", network.length()}};
}

class InfoCommand : public Command {
public:
    InfoCommand() : Command("info", "Describe an image, a tractogram or an SWC file.") {
        options = {{"FILE", "The file to describe.", &file_, true},
                   {"--json", "Print JSON, with a scan's gradients in world axes.", &json_}};
        parameters = {&reading_};
    }

    void run() override {
        auto facts = io::isStreamlineFile(file_)
                         ? describeLines(file_)
                         : (io::isSwcFile(file_) ? describeNetwork(file_) : describeImage(file_, reading_));
        const auto text = [](const Json& value, int indent) {
            return value.dump(indent, ' ', false, Json::error_handler_t::replace);
        };
        if (json_) {
            std::cout << text(facts, 2) << '\n';
            return;
        }
        facts.erase("gradients");
        facts.erase("notes");
        for (const auto& [key, value] : facts.items()) {
            std::cout << key << ": " << (value.is_string() ? value.get<std::string>() : text(value, -1)) << '\n';
        }
    }

private:
    std::string file_;
    Parameters reading_{fileParameters()};
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> infoCommand() {
    return std::make_unique<InfoCommand>();
}

} // namespace voxloom::app
