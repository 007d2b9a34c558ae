#include "app/EngineCommand.h"
#include "core/base/Text.h"
#include "core/io/VolumeFile.h"
#include "core/track/Tables.h"

namespace voxloom::app {
namespace {

ParameterTable modelParameters() {
    static const std::vector<Parameter> table{
        {.name = "model",
         .type = ValueType::Choice,
         .fallback = "tensor",
         .choices = {"tensor", "csd", "csa", "opdt"},
         .help = "All write mask; tensor adds fa, md and v1, csd adds fod, peaks and response.txt, and the q-ball "
                 "models add odf, gfa and peaks."}};
    return table;
}

class FitCommand : public EngineCommand {
public:
    FitCommand() : EngineCommand("fit", "Fit a model to a diffusion scan, and write its maps as .nii.gz.") {
        options.insert(options.begin(),
                       {{"DWI", "The scan.", &input_, true},
                        {"-o,--output", "The folder for the maps, which is made if need be.", &folder_, true}});
        parameters.insert(parameters.end(), {&model_, &scan_, &peaks_});
    }

private:
    [[nodiscard]] Path fileOf(const std::string& map) const {
        return Path(folder_) / (map == "response" ? "response.txt" : map + ".nii.gz");
    }

    void compute(track::Stages& stages, nlohmann::ordered_json& report) override {
        const track::Source source{input_, scan_};
        if (stages.scan(source)->kind == track::ScanKind::Fod) {
            throw InputError(input_, "is an FOD already. Give the diffusion scan that it came from.");
        }
        const auto kind = model_.text("model");
        using Names = std::vector<std::string>;
        const auto names = kind == "tensor"
                               ? Names{"fa", "md", "v1"}
                               : (kind == "csd" ? Names{"fod", "peaks", "response"} : Names{"odf", "gfa", "peaks"});
        if (std::filesystem::exists(folder_)) {
            for (const auto& map : names) {
                requireOutput(fileOf(map));
            }
        }
        const auto model = stages.model(source);
        sayNotes(model->notes, report);
        auto maps = model->maps;
        std::optional<track::Response> response;
        if (kind != "tensor") {
            const auto odfKind = static_cast<track::OdfKind>(model_.choice<int>("model") - 1);
            const auto odfs = stages.odfs(source, odfKind);
            const auto shapes = stages.shapes(source, odfKind, track::peakRuleOf(peaks_));
            maps["fod"] = maps["odf"] =
                model->support.map(track::termsOfOrder(odfs->order),
                                   [&](std::size_t item, int term) { return odfs->harmonics[item].at(term); });
            maps["gfa"] = odfs->gfa;
            maps["peaks"] = model->support.map(9, [&](std::size_t item, int frame) {
                const auto& peak = shapes->peaks[item].at(frame / 3);
                return peak.direction[frame % 3] * peak.amplitude;
            });
            response = odfs->response;
        }

        if (std::error_code error; !std::filesystem::create_directories(folder_, error) && error) {
            throw InputError(folder_, "cannot be made: " + error.message() + ".");
        }
        timed("write", [&] {
            for (const auto& map : names) {
                if (map != "response") {
                    io::writeVolume(fileOf(map), *maps.at(map), 1, provenance());
                } else if (response) {
                    io::writeText(fileOf(map),
                                  join(split(numbersText({response->begin(), response->end()}), ","), " ") + "\n");
                }
            }
            writeMask(*model);
        });
        report["count"] = model->support.size();
        say("Fitted " + countText(model->support.size()) + " voxels, and wrote " + join(names, ", ") + " to " +
            folder_ + ".");
    }

    /// Several models may be fitted into one folder, and the mask there may be the user's own: it stays unless it is
    /// both made here and asked to be overwritten.
    void writeMask(const track::Model& model) const {
        if (!std::filesystem::exists(fileOf("mask")) || (isForced() && !scan_.isSet("mask"))) {
            io::writeVolume(fileOf("mask"),
                            *model.support.map(1, [](std::size_t /*item*/, int /*frame*/) { return 1.0F; }));
        }
    }

    std::string input_;
    std::string folder_;
    Parameters model_{modelParameters()};
    Parameters scan_{track::scanParameters()};
    Parameters peaks_{track::peakParameters()};
};

} // namespace

std::unique_ptr<Command> fitCommand() {
    return std::make_unique<FitCommand>();
}

} // namespace voxloom::app
