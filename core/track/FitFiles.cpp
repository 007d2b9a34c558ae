#include "core/track/FitFiles.h"

#include "core/base/Text.h"
#include "core/track/LinesTask.h"

namespace voxloom::track {
namespace {

Path fileOfMap(const Export& output, const std::string& map) {
    return output.text("output") / Path(map == "response" ? "response.txt" : map + ".nii.gz");
}

std::vector<std::string> mapsOf(const Export& output) {
    using Names = std::vector<std::string>;
    const auto kind = output.before.text("model");
    return kind == "tensor" ? Names{"fa", "md", "v1"}
                            : (kind == "csd" ? Names{"fod", "peaks", "response"} : Names{"odf", "gfa", "peaks"});
}

bool holdsMask(const Path& file, const Volume& mask) try {
    const Volume there = io::readVolume(file).volume;
    return there.grid.matches(mask.grid) &&
           std::ranges::equal(there.frame(), mask.stored<float>(),
                              [](float one, float other) { return (one != 0) == (other != 0); });
} catch (const InputError&) {
    return false;
}

/// Several models may be fitted into one folder, so a mask that is there stays if it is this fit's. Any other is
/// replaced, as an output is.
bool needsWriting(const Volume& mask, const Path& givenMask, Export& output) {
    const Path file = fileOfMap(output, "mask");
    std::error_code error;
    if (!std::filesystem::exists(file, error)) {
        return true;
    }
    if (std::filesystem::equivalent(file, givenMask, error) || holdsMask(file, mask)) {
        return false;
    }
    if (!output.mayReplace) {
        throw InputError(file, "exists already, and is not the mask of this fit. Pass it as --mask to fit within "
                               "it, or --force to replace it.");
    }
    output.requireWritable({file});
    for (const std::string map : {"fa", "md", "v1", "fod", "peaks", "odf", "gfa"}) {
        if (std::ranges::count(mapsOf(output), map) == 0 && std::filesystem::exists(fileOfMap(output, map), error)) {
            output.warn(fileOfMap(output, map).string() + " is of an earlier fit, with another mask.");
        }
    }
    return true;
}

} // namespace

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

void requireFitFiles(const Export& output) {
    if (std::filesystem::exists(output.text("output"))) {
        std::vector<Path> files;
        std::ranges::transform(mapsOf(output), std::back_inserter(files),
                               [&](const std::string& map) { return fileOfMap(output, map); });
        output.requireWritable(files);
    }
}

void writeFitFiles(Job& job, Export& output) {
    Stages stages = stagesOf(job);
    const auto model = stages.model(job.recipe);
    const auto mask = model->support.map(1, [](std::size_t /*item*/, int /*frame*/) { return 1.0F; });
    const bool writesMask = needsWriting(*mask, job.recipe.parameters.text("mask"), output);
    auto maps = model->maps;
    std::optional<Response> response;
    if (output.before.text("model") != "tensor") {
        const auto kind = static_cast<OdfKind>(output.before.choice<int>("model") - 1);
        const auto odfs = stages.odfs(job.recipe, kind);
        const auto shapes = stages.shapes(job.recipe, kind, peakRuleOf(output.after));
        maps["fod"] = maps["odf"] = model->support.map(
            termsOfOrder(odfs->order), [&](std::size_t item, int term) { return odfs->harmonics[item].at(term); });
        maps["gfa"] = odfs->gfa;
        maps["peaks"] = model->support.map(9, [&](std::size_t item, int frame) {
            const auto& peak = shapes->peaks[item].at(frame / 3);
            return peak.direction[frame % 3] * peak.amplitude;
        });
        response = odfs->response;
    }
    const Path folder = output.text("output");
    if (std::error_code error; !std::filesystem::create_directories(folder, error) && error) {
        throw InputError(folder, "cannot be made: " + error.message() + ".");
    }
    job.timed("write", [&] {
        for (const auto& map : mapsOf(output)) {
            if (map != "response") {
                io::writeVolume(fileOfMap(output, map), *maps.at(map), 1, output.provenance);
            } else if (response) {
                io::writeText(fileOfMap(output, map),
                              join(split(numbersText({response->begin(), response->end()}), ","), " ") + "\n");
            }
        }
        if (writesMask) {
            io::writeVolume(fileOfMap(output, "mask"), *mask);
        }
    });
    output.report = {{"count", model->support.size()}};
    output.messages.push_back("Fitted " + countText(model->support.size()) + " voxels, and wrote " +
                              join(mapsOf(output), ", ") + " to " + folder.string() + ".");
}

} // namespace voxloom::track
