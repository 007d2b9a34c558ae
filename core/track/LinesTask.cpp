#include "core/track/LinesTask.h"

namespace voxloom::track {

Stages stagesOf(Job& job) {
    return {job.backend, job.cache, &job.result.inputNotes};
}

LineStore& LinesTask::store(Job& job) {
    if (!store_) {
        store_.emplace(job.backend, [&] { return job.makeBuffer(); });
        roiSet_.emplace(*job.backend.device);
    }
    return *store_;
}

std::vector<Roi> LinesTask::regionsOf(Job& job) {
    const Recipe& recipe = job.recipe;
    std::vector<Roi> regions;
    regions.reserve(recipe.regions.size());
    for (const auto& region : recipe.regions) {
        regions.push_back(stagesOf(job).region(region, recipe.scan ? &*recipe.scan : nullptr,
                                               recipe.file.empty() ? nullptr : &recipe));
    }
    return regions;
}

bool LinesTask::load(Job& job, const Streamlines& lines) {
    constexpr std::uint64_t pointsInPiece = 1U << 20U;
    LineStore& kept = store(job);
    const Stopwatch stopwatch;
    while (kept.count() < lines.count() && stopwatch.milliseconds() < job.stepMilliseconds()) {
        kept.extend(lines, pointsInPiece);
    }
    return kept.count() < lines.count();
}

bool LinesTask::filter(Job& job, const std::vector<Roi>& regions, Range lengths) {
    LineStore& kept = store(job);
    if (regions != regions_ || lengths != lengths_) {
        regions_ = regions;
        lengths_ = lengths;
        kept.unselect();
    }
    const bool isNeeded = kept.hasUnselected();
    if (isNeeded) {
        Access access;
        kept.select(roiSet_.value().select(regions_, lengths_, job.deviceImages(), access));
    }
    job.result.lines = kept.selected().lines;
    job.result.shownLines = job.result.shownLines.value_or(ShownLines{});
    job.result.shownLines->buffers = kept.buffers();
    return isNeeded;
}

void LinesTask::chooseMap(Job& job) {
    ShownLines& shown = job.result.shownLines.emplace(job.result.shownLines.value_or(ShownLines{}));
    const auto earlier = std::exchange(shown.map, nullptr);
    job.result.shownBy.clear();
    if (job.viewing.appearance.text("colour-by") != "map") {
        return;
    }
    try {
        const auto& scan = job.recipe.scan;
        auto name = job.viewing.appearance.text("colour-image");
        if (name.empty() && !scan) {
            throw InputError("There is no map to colour the lines by. Choose one, or open an image.");
        }
        if (name.empty()) {
            name = stagesOf(job).scan(*scan)->kind == DiffusionScanKind::Fod ? "gfa" : "fa";
        }
        job.result.shownBy["colour-image"] = name;
        shown.map = stagesOf(job).image(name, scan ? &*scan : nullptr);
        shown.mapRange = shown.map == earlier ? shown.mapRange : summaryOf(*shown.map).display;
    } catch (const InputError& error) {
        job.result.inputNotes.push_back({error.what(), true});
    }
}

std::vector<std::uint64_t> LinesTask::selectedLines(Job& job) {
    std::vector<std::uint64_t> lines;
    job.access([&] { lines = store(job).selectedLines(); });
    return lines;
}

} // namespace voxloom::track
