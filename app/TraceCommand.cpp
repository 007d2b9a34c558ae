#include "app/EngineCommand.h"
#include "core/base/Text.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/network/NetworkFile.h"
#include "core/trace/Proofreading.h"
#include "core/trace/Tables.h"

namespace voxloom::app {
namespace {

class TraceCommand : public EngineCommand {
public:
    TraceCommand() : EngineCommand("trace", "Trace the centrelines and radii of vessels or neurites.") {
        options.insert(
            options.begin(),
            {{"VOLUME", "The image to trace.", &input_, true},
             {"-o,--output", "The network, as .swc, as lines in .vtp, or as a surface in .obj, .ply or .stl.", &output_,
              true},
             {"--seed",
              "Trace what is connected with the tube at X,Y,Z, which becomes the root. It can be repeated. Default: "
              "trace the whole volume.",
              &seeds_},
             {"--voxels", "Write voxel coordinates, and radii in the voxels' shortest side.", &inVoxels_},
             {"--table", "Write each branch's order, length, radius and tortuosity to this CSV file.", &table_},
             {"--tube-mask", "Write a volume that is 1 within the tubes to this file.", &mask_}});
        parameters.insert(parameters.end(), {&tracing_, &image_});
    }

private:
    void compute(track::Stages& stages, nlohmann::ordered_json& report) override {
        io::requireNetworkFormat(output_);
        if (!mask_.empty()) {
            io::requireVolumeFormat(mask_);
        }
        requireOutputs({output_, table_, mask_});
        takeSeeds();
        std::ignore = trace::parseEdits(tracing_.text("edits"));
        sayNotes(stages.images().file(input_, image_)->notes, report);
        const auto frame = stages.images().frame(input_, image_);
        requireSliceSpacing(*frame, input_);
        const auto volume = frame->volume;
        const Backend& backend = stages.backend();
        std::unique_ptr<Image> image;
        timed("upload", [&] { image = backend.device->makeImage(*volume); });
        trace::Tracing result;
        timed("trace", [&] {
            result = trace::traceAndProofread(
                backend, image->view(), volume->grid, tracing_,
                [this](std::string_view stage, double fraction) { progress(stage, fraction); });
        });
        sayNotes(result.notes, report);
        describe(result, volume->grid, report);
        timed("write", [&] { write(result.network, volume->grid, report); });
    }

    /// With neither seeds nor edits, the whole volume is traced.
    void takeSeeds() {
        auto points = tracing_.numbers("seed-list");
        for (const auto& text : seeds_) {
            const auto numbers = parseNumbers(text);
            if (!numbers || numbers->size() != 3) {
                throw InputError("--seed must be X,Y,Z, not '" + text + "'.");
            }
            points.insert(points.end(), numbers->begin(), numbers->end());
        }
        if (!points.empty()) {
            tracing_.set("seed-list", points);
        } else if (!tracing_.isSet("edits")) {
            tracing_.set("whole-volume", true);
        }
    }

    static void describe(const trace::Tracing& result, const Grid& grid, nlohmann::ordered_json& report) {
        const auto& network = result.network;
        const auto [branches, pieces, loops] = topologyOf(network);
        report.update({{"count", branches.size()},
                       {"nodes", network.nodes.size()},
                       {"pieces", pieces},
                       {"loops", loops},
                       {"length", network.length()},
                       {"polarity", result.dark ? "dark" : "bright"},
                       {"steps", result.steps}});
        for (const auto& [key, why] :
             {std::pair{"cost", EndReason::Cost}, {"edge", EndReason::Edge}, {"joined", EndReason::Joined}}) {
            report["stopped"][key] = std::ranges::count(network.nodes, why, &Node::stop);
        }
        say("Traced " + countText(branches.size()) + (branches.size() == 1 ? " branch, " : " branches, ") +
            numberText(network.length(), 5) + " " + grid.unit + " in all.");
    }

    void write(const Network& network, const Grid& grid, nlohmann::ordered_json& report) const {
        if (!table_.empty()) {
            io::writeText(table_, branchesCsv(network, io::asciiUnit(grid.unit)));
        }
        auto origin = provenance();
        origin["source"] = input_;
        if (!seeds_.empty()) {
            origin["seed"] = join(seeds_, " ");
        }
        for (const auto& file : {mask_, output_}) {
            if (const auto loss = file.empty() ? "" : io::writeNetwork(file, network, grid, inVoxels_, origin);
                !loss.empty()) {
                sayNotes(std::array{Note{loss, true}}, report);
            }
        }
    }

    std::string input_;
    std::string output_;
    std::string table_;
    std::string mask_;
    std::vector<std::string> seeds_;
    bool inVoxels_ = false;
    Parameters tracing_{trace::traceParameters()};
    Parameters image_{imageParameters()};
};

} // namespace

std::unique_ptr<Command> traceCommand() {
    return std::make_unique<TraceCommand>();
}

} // namespace voxloom::app
