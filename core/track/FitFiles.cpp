#include "core/track/FitFiles.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/MemoryFiles.h"
#include "core/track/LinesTask.h"

namespace voxloom::track {
namespace {

Path fileOfMap(const Export& output, const std::string& map) {
    return output.text("output") / Path(map + (map.starts_with("response") ? ".txt" : ".nii.gz"));
}

std::vector<std::string> mapsOf(const Export& output) {
    using Names = std::vector<std::string>;
    const auto kind = output.before.text("model");
    if (kind.ends_with("msmt")) {
        return {"fod", "gm", "csf", "peaks", "5tt", "response_wm", "response_gm", "response_csf"};
    }
    return kind == "tensor" ? Names{"fa", "md", "ad", "rd", "v1"}
                            : (kind == "csd" ? Names{"fod", "peaks", "response"} : Names{"odf", "gfa", "peaks"});
}

/// With those of the corrections.
std::vector<std::string> mapsOf(const Export& output, const Parameters& recipe) {
    auto maps = mapsOf(output);
    maps.insert(maps.end(), recipe.flag("denoise") ? 1 : 0, "noise");
    maps.insert(maps.end(), recipe.flag("correct-bias") ? 1 : 0, "bias");
    return maps;
}

OdfKind odfKindNamed(const std::string& model) {
    return model == "csa" ? OdfKind::Csa : (model == "opdt" ? OdfKind::Opdt : OdfKind::Csd);
}

void writeCorrectedScan(const DiffusionModel& model, const Path& file, Export& output) {
    const auto stem = (file.parent_path() / io::stemOf(file)).string();
    output.requireWritable({stem + ".bval", stem + ".bvec"});
    output.warn(io::writeVolume(file, *model.scan->volume, 1, output.provenance));
    io::writeFslGradients(file, model.support.grid(), model.gradients);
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
    for (const std::string map : {"fa", "md", "ad", "rd", "v1", "fod", "gm", "csf", "5tt", "peaks", "odf", "gfa"}) {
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
         .choices = {"tensor", "csd", "msmt", "sharp-msmt", "csa", "opdt"},
         .help = "All write mask. tensor adds fa, md, ad, rd and v1; csd adds fod, peaks and response.txt; the "
                 "multi-tissue models add fod, gm, csf, peaks, 5tt and their responses; and the q-ball models add odf, "
                 "gfa and peaks."}};
    return table;
}

void takeFitModel(Parameters& recipe, const Export& output) {
    const auto model = output.before.text("model");
    const bool deconvolves = model != "tensor" && odfKindNamed(model) == OdfKind::Csd;
    if (recipe.isSet("deconvolution") && recipe.text("deconvolution") != model) {
        throw InputError("fit writes the FODs of its --model. Set that to " + recipe.text("deconvolution") +
                         ", in place of --deconvolution.");
    }
    recipe.set("deconvolution", deconvolves ? Value(model) : Value());
}

void requireFitFiles(const Export& output, const Parameters& recipe) {
    if (std::filesystem::exists(output.text("output"))) {
        std::vector<Path> files;
        std::ranges::transform(mapsOf(output, recipe), std::back_inserter(files),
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
    std::map<std::string, std::string> texts;
    if (output.before.text("model") != "tensor") {
        const auto kind = odfKindNamed(output.before.text("model"));
        const auto odfs = stages.odfs(job.recipe, kind);
        const auto shapes = stages.shapes(job.recipe, kind, peakRuleOf(output.after));
        maps["fod"] = maps["odf"] = model->support.map(
            termsOfOrder(odfs->order), [&](std::size_t item, int term) { return odfs->harmonics[item].at(term); });
        maps.insert(odfs->maps.begin(), odfs->maps.end());
        maps["peaks"] = model->support.map(9, [&](std::size_t item, int frame) {
            const auto& peak = shapes->peaks[item].at(frame / 3);
            return peak.direction[frame % 3] * peak.amplitude;
        });
        const auto& [white, grey, fluid] = odfs->responses;
        texts = {{"response", responseText(white, false)},
                 {"response_wm", responseText(white, false)},
                 {"response_gm", responseText(grey, true)},
                 {"response_csf", responseText(fluid, true)}};
        if (maps.contains("gm") && grey.empty()) {
            output.messages.emplace_back("Grey matter has no response of its own here, so gm is zero, and 5tt tells it "
                                         "from white matter by FA.");
        }
    }
    const Path folder = output.text("output");
    if (std::error_code error;
        !io::isInMemory(folder) && !std::filesystem::create_directories(folder, error) && error) {
        throw InputError(folder, "cannot be made: " + error.message() + ".");
    }
    auto written = mapsOf(output, job.recipe.parameters);
    std::erase_if(written, [&](const std::string& map) { return texts.contains(map) && texts.at(map).empty(); });
    job.timed("write", [&] {
        if (const Path file = output.file("save-scan"); !file.empty()) {
            writeCorrectedScan(*model, file, output);
        }
        for (const auto& map : written) {
            if (texts.contains(map)) {
                io::writeText(fileOfMap(output, map), texts.at(map));
            } else {
                io::writeVolume(fileOfMap(output, map), *maps.at(map), 1, output.provenance);
            }
        }
        if (writesMask) {
            io::writeVolume(fileOfMap(output, "mask"), *mask);
        }
    });
    output.report = {{"count", model->support.size()}};
    output.messages.push_back("Fitted " + countText(model->support.size()) + " voxels, and wrote " +
                              join(written, ", ") + " to " + folder.string() + ".");
}

} // namespace voxloom::track
