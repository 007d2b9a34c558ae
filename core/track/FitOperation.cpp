#include "core/track/FitFiles.h"
#include "core/track/LinesTask.h"
#include "core/track/Tables.h"

namespace voxloom {
namespace track {
namespace {

Box boundsOf(const Support& support) {
    Box box{support.position(0), support.position(0)};
    for (std::size_t item = 1; item < support.size(); ++item) {
        const glm::dvec3 position = support.position(item);
        box = {glm::min(box.low, position), glm::max(box.high, position)};
    }
    return {box.low - support.grid().smallestSpacing(), box.high + support.grid().smallestSpacing()};
}

float leastAmplitudeOf(const Fod& fod) {
    const auto& sphere = hemisphere();
    float least = fod.largest();
    for (int axis = 0; axis < Hemisphere::size; ++axis) {
        least = std::min(least, fod.amplitude(sphere.axis(axis)));
    }
    return least;
}

class FittedOdfs : public OdfField {
public:
    /// With `isAbsolute` all have one scale, and otherwise each is stretched from its minimum to its maximum.
    FittedOdfs(std::shared_ptr<const DiffusionModel> model, std::shared_ptr<const OdfShapes> shapes, bool isAbsolute)
        : model_(std::move(model)), shapes_(std::move(shapes)) {
        std::vector<float> amplitudes(shapes_->fods.size());
        std::ranges::transform(shapes_->fods, amplitudes.begin(), &Fod::largest);
        fullAmplitude_ = isAbsolute ? quantileOfNonZero(amplitudes, 0.95) : 0;
    }

    [[nodiscard]] Glyphs glyphsOn(glm::dvec3 normal, double level) const override {
        struct Glyph {
            Fod fod;
            VoxelPeaks peaks;
            glm::vec4 centre;
        };
        const auto& support = model_->support;
        // One layer of voxels, however oblique the grid: those within half of its longest step across the plane.
        const glm::dvec3 steps = glm::abs(normal * glm::dmat3(support.grid().voxelToWorld));
        const double half = std::max({steps.x, steps.y, steps.z}) / 2;
        std::vector<Glyph> glyphs;
        for (std::size_t item = 0; item < support.size(); ++item) {
            const glm::vec3 centre = support.position(item);
            if (const double height = glm::dot(glm::dvec3(centre), normal) - level; height < -half || height >= half) {
                continue;
            }
            Glyph glyph{shapes_->fods[item], shapes_->peaks[item], {centre, 1}};
            auto& terms = glyph.fod.terms;
            terms[46] = fullAmplitude_ > 0 ? 0 : std::max(leastAmplitudeOf(glyph.fod), 0.0F);
            terms[47] = std::max(fullAmplitude_, glyph.fod.largest());
            if (glyph.fod.largest() > terms[46]) {
                glyphs.push_back(glyph);
            }
        }
        const auto bytes = std::as_bytes(std::span(glyphs));
        return {{bytes.begin(), bytes.end()}, static_cast<int>(glyphs.size())};
    }

private:
    std::shared_ptr<const DiffusionModel> model_;
    std::shared_ptr<const OdfShapes> shapes_;
    float fullAmplitude_ = 0;
};

class FitTask : public Task {
public:
    void run(Job& job) override {
        Result& result = job.result;
        const auto scan = stagesOf(job).scan(job.recipe);
        result.ranges["frame"] = {0, scan->volume->frames - 1.0};
        result.lists["series"] = scan->file->series;
        result.recipe.setIfUnset("axes", io::lettersOf(scan->file->axes));
        if (!scan->file->series.empty()) {
            result.recipe.setIfUnset("series", 1.0 * scan->file->seriesNumber);
        }
        if (result.grid != scan->volume->grid) {
            result.geometry.grid = result.grid = scan->volume->grid;
            result.focus = result.grid->bounds();
            job.publish(false);
        }
        if (job.viewing.demand == Demand::Geometry) {
            return;
        }
        if (job.viewing.output != nullptr) {
            if (scan->kind == DiffusionScanKind::Fod || scan->kind == DiffusionScanKind::Peaks) {
                throw InputError(job.recipe.file,
                                 std::string(scan->kind == DiffusionScanKind::Fod ? "is an FOD" : "holds peaks") +
                                     " already. Give the diffusion scan that it came from.");
            }
            requireFitFiles(*job.viewing.output, job.recipe.parameters);
        }
        if (auto model = stagesOf(job).model(job.recipe); model != model_) {
            take(std::move(model), result);
        }
        if (job.isShown()) {
            showMap(job);
            showGlyphs(job);
            result.mask = model_->mask;
        }
    }

    /// Its anisotropy.
    HostData fetch(Job& job, Fetch /*part*/) override {
        return {job.result.grid.value(),
                job.result.maps.empty() ? model_->maps.at("density") : job.result.maps.front().volume};
    }
    void write(Job& job, Export& output) override { writeFitFiles(job, output); }

private:
    void take(std::shared_ptr<const DiffusionModel> model, Result& result) {
        model_ = std::move(model);
        result.focus = boundsOf(model_->support);
        result.notes = model_->notes;
        result.maps.clear();
        for (const std::string name : {"fa", "md", "gfa"}) {
            if (model_->maps.contains(name)) {
                result.maps.push_back({name, model_->maps.at(name)});
            }
        }
    }

    void showMap(Job& job) {
        const auto name = job.viewing.appearance.text("map");
        const bool isRgb = name == "colour" || name == "tissues";
        auto volume = name == "data" ? model_->scan->volume : (name == "colour" ? model_->maps.at(name) : nullptr);
        volume = volume ? volume : stagesOf(job).image(name == "tissues" ? "5tt" : name, &job.recipe);
        const int frame =
            isRgb ? 0 : static_cast<int>(std::min(job.viewing.appearance.number("frame"), volume->frames - 1.0));
        if (volume != source_ || frame != frame_) {
            source_ = volume;
            frame_ = frame;
            auto shown = isRgb || volume->frames == 1 ? volume : std::make_shared<const Volume>(volume->single(frame));
            if (name == "tissues") {
                shown = model_->support.map(3, [&](std::size_t item, int colour) {
                    constexpr std::array order{Tissue::Fluid, Tissue::Cortex, Tissue::White};
                    return static_cast<float>(
                        volume->at(model_->support.voxels()[item], static_cast<int>(order.at(colour))));
                });
            }
            job.result.image = {
                .volume = shown, .summary = isRgb ? Summary{.display = {0, 0.85}} : summaryOf(*shown), .isRgb = isRgb};
            job.publish(false);
        }
    }

    void showGlyphs(Job& job) {
        const auto kind = job.viewing.appearance.choice<OdfKind>("glyph-model");
        const auto shapes =
            job.viewing.appearance.text("glyphs") != "none" ? stagesOf(job).shapes(job.recipe, kind) : nullptr;
        if (std::exchange(shapes_, shapes) != shapes) {
            job.result.odfs = shapes ? std::make_shared<FittedOdfs>(model_, shapes, kind == OdfKind::Csd) : nullptr;
        }
    }

    std::shared_ptr<const DiffusionModel> model_;
    std::shared_ptr<const OdfShapes> shapes_;
    VolumePtr source_;
    int frame_ = 0;
};

} // namespace
} // namespace track

Operation fitOperation() {
    return {.name = "fit",
            .output = DataKind::DiffusionModel,
            .readsFile = true,
            .parameters = track::scanParameters(),
            .makeTask = taskOf<track::FitTask>,
            .command = {.summary = "Fit a model to a diffusion scan, and write its maps as .nii.gz.",
                        .options = {{"DWI", "The scan.", CommandOption::Input, true},
                                    {"-o,--output", "The folder for the maps, which is made if need be.",
                                     CommandOption::Text, true},
                                    {"--save-scan", "Write the scan after its corrections to this image file, with its "
                                                    ".bval and .bvec."}},
                        .before = track::modelParameters(),
                        .after = track::peakParameters(),
                        .complete = track::takeFitModel}};
}

} // namespace voxloom
