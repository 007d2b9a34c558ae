// Images that hold a model already: an FOD, or peaks.

#include "core/io/InputFile.h"
#include "core/io/Provenance.h"
#include "core/track/fit/Coherence.h"
#include "core/track/fit/DiffusionModel.h"

#include <numeric>

namespace voxloom::track {
namespace {

void chooseBasis(DiffusionModel& model, const std::string& asked) {
    // The FODs that Voxloom fits name their model.
    const bool isOurs = asked == "auto" && io::readProvenance(model.scan->path).contains("model");
    const auto found = isOurs ? Basis::Mrtrix : detectBasis(model.support, model.harmonics);
    if (!found && asked == "auto" && io::formatOf(model.scan->path) != ".mif") {
        throw Question(model.scan->path, "does not show which basis its FOD is in. Set --sh-basis to mrtrix or dipy.",
                       "sh-basis", {"mrtrix", "dipy"});
    }
    const std::string foundName = found == Basis::Dipy ? "dipy" : "mrtrix";
    const std::string foundWords = found == Basis::Dipy ? "DIPY's basis" : "MRtrix's basis";
    if (asked == "auto") {
        model.notes.push_back({"The FOD is in " + foundWords + (isOurs || !found ? "." : ", judging by its fibres.")});
    } else if (found && asked != foundName) {
        model.notes.push_back(
            {"The FOD is read in the " + asked + " basis, but its fibres line up better in " + foundWords + ".",
             true,
             "sh-basis",
             {foundName}});
    }
    if ((asked == "auto" ? foundName : asked) == "dipy") {
        const DipyBasis basis(model.support.grid());
        std::ranges::transform(model.harmonics, model.harmonics.begin(),
                               [&](const Harmonics& dipy) { return basis.convert(dipy); });
    }
}

/// Returns each item's largest.
std::vector<Peak> readPeaks(DiffusionModel& model) {
    const Volume& volume = *model.scan->volume;
    std::vector<int> frames(volume.frames);
    std::iota(frames.begin(), frames.end(), 0);
    const auto values = gather(volume, model.support.voxels(), frames);
    model.peaksInVoxel = volume.frames / 3;
    for (std::span left(values); !left.empty(); left = left.subspan(3)) {
        const glm::vec3 vector(left[0], left[1], left[2]);
        const float length = glm::length(vector);
        model.peaks.push_back(length > 0 && isFinite(length) ? Peak{vector / length, length} : Peak{});
    }
    std::vector<Peak> largest;
    for (std::span left(model.peaks); !left.empty(); left = left.subspan(model.peaksInVoxel)) {
        std::ranges::sort(left.first(model.peaksInVoxel), std::greater(), &Peak::amplitude);
        largest.push_back(left.front());
    }
    return largest;
}

} // namespace

void describeFod(DiffusionModel& model, const Parameters& parameters) {
    const Volume& volume = *model.scan->volume;
    std::vector<int> frames(std::min(volume.frames, fodTerms));
    std::iota(frames.begin(), frames.end(), 0);
    const auto values = gather(volume, model.support.voxels(), frames);
    model.harmonics.resize(model.support.size());
    for (std::size_t item = 0; item < model.support.size(); ++item) {
        std::copy_n(&values[item * frames.size()], frames.size(), model.harmonics[item].begin());
    }
    if (volume.frames > fodTerms) {
        model.notes.push_back(
            {"The FOD has order " + std::to_string(orderFor(volume.frames, 30)) + ", and is used up to order 8.",
             true});
    }
    chooseBasis(model, parameters.text("sh-basis"));

    model.maps["gfa"] =
        model.support.map(1, [&](std::size_t item, int /*frame*/) { return gfaOf(model.harmonics[item]); });
    model.maps["density"] =
        model.support.map(1, [&](std::size_t item, int /*frame*/) { return model.harmonics[item][0]; });
    // Colour shows the terms of order 2, which form a tensor with no trace.
    std::vector<glm::vec3> colours;
    std::vector<float> strengths;
    for (const auto& terms : model.harmonics) {
        const float axial = terms[3] / std::numbers::sqrt3_v<float>;
        const Tensor tensor{{terms[5] - axial, -terms[5] - axial, 2 * axial, terms[1], -terms[4], -terms[2]}};
        strengths.push_back(std::sqrt(std::inner_product(&terms[1], &terms[6], &terms[1], 0.0F)));
        colours.push_back(glm::abs(tensor.principalDirection()) * strengths.back());
    }
    const float strongest = std::max(quantileOfNonZero(strengths, 0.999), 1e-30F);
    model.maps["colour"] = model.support.map(
        3, [&](std::size_t item, int axis) { return std::min(colours[item][axis] / strongest, 1.0F); });
}

void describePeaks(DiffusionModel& model, const Parameters& parameters) {
    auto largest = readPeaks(model);
    const auto fault = parameters.flag("fix-gradients") ? findPeaksFault(model.support, largest) : std::nullopt;
    model.notes.push_back({fault
                               ? "The peaks are read in " + fault->words +
                                     ", as they line up clearly better so. Set --no-fix-gradients to read them in the "
                                     "world's."
                               : "The peaks are read in the world's axes, as MRtrix3 writes them."});
    for (auto* peaks : {&model.peaks, &largest}) {
        for (Peak& peak : *peaks) {
            peak.direction = glm::mat3(fault.value_or(GradientFault{}).correction) * peak.direction;
        }
    }
    const auto heights = model.maps["density"] =
        model.support.map(1, [&](std::size_t item, int /*frame*/) { return largest[item].amplitude; });
    const float highest = std::max(quantileOfNonZero(heights->stored<float>(), 0.999), 1e-30F);
    model.maps["colour"] = model.support.map(3, [&](std::size_t item, int axis) {
        return std::abs(largest[item].direction[axis]) * std::min(largest[item].amplitude / highest, 1.0F);
    });
}

} // namespace voxloom::track
