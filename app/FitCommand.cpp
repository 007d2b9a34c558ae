#include "app/EngineCommand.h"
#include "core/base/Text.h"
#include "core/io/image/VolumeFile.h"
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
        if (stages.scan(source)->kind == DiffusionScanKind::Fod) {
            throw InputError(input_, "is an FOD already. Give the diffusion scan that it came from.");
        }
        const auto kind = model_.text("model");
        using Names = std::vector<std::string>;
        const auto names = kind == "tensor"
                               ? Names{"fa", "md", "v1"}
                               : (kind == "csd" ? Names{"fod", "peaks", "response"} : Names{"odf", "gfa", "peaks"});
        if (std::filesystem::exists(folder_)) {
            std::vector<Path> files(names.size());
            std::ranges::transform(names, files.begin(), [&](const std::string& map) { return fileOf(map); });
            requireOutputs(files);
        }
        const auto model = stages.model(source);
        sayNotes(model->notes, report);
        const auto mask = model->support.map(1, [](std::size_t /*item*/, int /*frame*/) { return 1.0F; });
        const bool writesMask = needsWriting(*mask, names, report);
        auto maps = model->maps;
        std::optional<track::Response> response;
        if (kind != "tensor") {
            const auto odfKind = static_cast<track::OdfKind>(model_.choice<int>("model") - 1);
            const auto odfs = stages.odfs(source, odfKind);
            const auto shapes = stages.shapes(source, odfKind, track::peakRuleOf(peaks_));
            maps["fod"] = maps["odf"] = model->support.map(
                termsOfOrder(odfs->order), [&](std::size_t item, int term) { return odfs->harmonics[item].at(term); });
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
            if (writesMask) {
                io::writeVolume(fileOf("mask"), *mask);
            }
        });
        report["count"] = model->support.size();
        say("Fitted " + countText(model->support.size()) + " voxels, and wrote " + join(names, ", ") + " to " +
            folder_ + ".");
    }

    /// Several models may be fitted into one folder, so a mask that is there stays if it is this fit's. Any other is
    /// replaced, as an output is.
    bool needsWriting(const Volume& mask, const std::vector<std::string>& names, nlohmann::ordered_json& report) const {
        const Path file = fileOf("mask");
        std::error_code error;
        if (!std::filesystem::exists(file, error)) {
            return true;
        }
        if (std::filesystem::equivalent(file, scan_.text("mask"), error) || holdsMask(file, mask)) {
            return false;
        }
        if (!isForced()) {
            throw InputError(file, "exists already, and is not the mask of this fit. Pass it as --mask to fit within "
                                   "it, or --force to replace it.");
        }
        requireOutputs({file});
        for (const std::string map : {"fa", "md", "v1", "fod", "peaks", "odf", "gfa"}) {
            if (std::ranges::count(names, map) == 0 && std::filesystem::exists(fileOf(map), error)) {
                sayNotes(std::array{Note{fileOf(map).string() + " is of an earlier fit, with another mask.", true}},
                         report);
            }
        }
        return true;
    }

    static bool holdsMask(const Path& file, const Volume& mask) try {
        const Volume there = io::readVolume(file).volume;
        return there.grid.matches(mask.grid) &&
               std::ranges::equal(there.frame(), mask.stored<float>(),
                                  [](float one, float other) { return (one != 0) == (other != 0); });
    } catch (const InputError&) {
        return false;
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
