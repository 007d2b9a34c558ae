#include "app/EngineCommand.h"
#include "core/base/Text.h"
#include "core/io/Swc.h"
#include "core/io/VolumeFormats.h"
#include "core/trace/Tracing.h"

namespace voxloom::app {
namespace {

class TraceCommand : public EngineCommand {
public:
    TraceCommand() : EngineCommand("trace", "Trace the centrelines and radii of vessels or neurites.") {
        options.insert(
            options.begin(),
            {{"VOLUME", "The image to trace.", &input_, true},
             {"-o,--output", "The network, as .swc.", &output_, true},
             {"--seed",
              "Trace what is connected with the tube at X,Y,Z, which becomes the root. It can be repeated. Default: "
              "trace the whole volume.",
              &seeds_},
             {"--voxels", "Write voxel coordinates, and radii in the voxels' shortest side.", &inVoxels_},
             {"--table", "Write each branch's order, length, radius and tortuosity to this CSV file.", &table_}});
        parameters.insert(parameters.end(), {&tracing_, &image_});
    }

private:
    void compute(track::Stages& stages, nlohmann::ordered_json& report) override {
        if (lowerCase(Path(output_).extension().string()) != ".swc") {
            throw InputError(output_, "is not a name that Voxloom writes networks to. End it in .swc.");
        }
        requireOutputs(input_, {output_, table_});
        const auto seeds = seedPoints();
        sayNotes(stages.images().file(input_, image_)->notes, report);
        const auto volume = stages.images().frame(input_, image_)->volume;
        const Backend& backend = stages.backend();
        std::unique_ptr<Image> image;
        timed("upload", [&] { image = backend.device->makeImage(*volume); });
        trace::Tracing result;
        timed("trace", [&] {
            result = trace::traceNetwork(
                *backend.trace, image->view(), volume->grid, trace::Survey(*backend.trace, image->view()), tracing_,
                seeds, [this](std::string_view stage, double fraction) { progress(stage, fraction); });
        });
        sayNotes(result.notes, report);
        describe(result, volume->grid, report);
        timed("write", [&] { write(std::move(result.network), volume->grid, report); });
    }

    [[nodiscard]] std::vector<glm::dvec3> seedPoints() const {
        std::vector<glm::dvec3> points;
        for (const auto& text : seeds_) {
            const auto numbers = parseNumbers(text);
            if (!numbers || numbers->size() != 3) {
                throw InputError("--seed must be X,Y,Z, not '" + text + "'.");
            }
            points.emplace_back(numbers->at(0), numbers->at(1), numbers->at(2));
        }
        return points;
    }

    static void describe(const trace::Tracing& result, const Grid& grid, nlohmann::ordered_json& report) {
        const auto& network = result.network;
        const auto branches = trace::branchesOf(network).size();
        report.update({{"count", branches},
                       {"nodes", network.nodes.size()},
                       {"pieces", network.pieces().size()},
                       {"loops", network.loopCount()},
                       {"length", network.length()},
                       {"polarity", result.dark ? "dark" : "bright"},
                       {"steps", result.steps}});
        for (const auto& [key, why] :
             {std::pair{"cost", trace::Stop::Cost}, {"edge", trace::Stop::Edge}, {"joined", trace::Stop::Joined}}) {
            report["stopped"][key] = std::ranges::count(network.nodes, why, &trace::Node::stop);
        }
        say("Traced " + countText(branches) + (branches == 1 ? " branch, " : " branches, ") +
            numberText(network.length(), 5) + " " + grid.unit + " in all.");
    }

    void write(trace::Network network, const Grid& grid, nlohmann::ordered_json& report) const {
        if (!table_.empty()) {
            io::writeText(table_, trace::branchesCsv(network, io::asciiUnit(grid.unit)));
        }
        for (auto& node : std::span(network.nodes).first(inVoxels_ ? network.nodes.size() : 0)) {
            node.position = grid.worldToVoxel() * glm::dvec4(node.position, 1);
            node.radius /= grid.smallestSpacing();
        }
        auto origin = provenance();
        origin["source"] = input_;
        origin["coordinates"] = inVoxels_ ? "voxels" : io::asciiUnit(grid.unit) + ", RAS";
        if (!seeds_.empty()) {
            origin["seed"] = join(seeds_, " ");
        }
        if (const int cuts = io::writeSwc(output_, std::move(network), origin); cuts > 0) {
            sayNotes(std::array{Note{"SWC holds only trees, so " + countText(cuts) +
                                         (cuts == 1 ? " loop is" : " loops are") + " cut in " + output_ + ".",
                                     true}},
                     report);
        }
    }

    std::string input_;
    std::string output_;
    std::string table_;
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
