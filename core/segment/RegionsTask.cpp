#include "core/segment/RegionsTask.h"

#include "core/base/Text.h"
#include "core/classify/Tables.h"
#include "core/segment/Tables.h"

namespace voxloom::segment {

std::vector<Index> RegionsTask::regionsAt(std::span<const glm::dvec3> points) {
    std::vector<Index> regions;
    withStages([&](VoxelStages& voxels) { regions = segmenter_.value().regionsAt(points, voxels); });
    return regions;
}

std::vector<LabelRow> RegionsTask::rowsAt(std::span<const glm::dvec3> points) {
    LabelTable table;
    withStages([&](VoxelStages& voxels) { table = segmenter_.value().table(voxels, ""); });
    std::vector<LabelRow> rows;
    std::ranges::transform(regionsAt(points), std::back_inserter(rows),
                           [&](Index region) { return region != 0 ? table.rows[region - 1] : LabelRow(); });
    return rows;
}

std::vector<glm::dvec3> RegionsTask::summitsAt(std::span<const glm::dvec3> points) {
    std::vector<glm::dvec3> summits;
    withStages([&](VoxelStages& voxels) { summits = segmenter_.value().summitsAt(points, voxels); });
    return summits;
}

std::optional<std::array<glm::dvec3, 2>> RegionsTask::lastMergeAt(glm::dvec3 point) {
    std::optional<std::array<glm::dvec3, 2>> parts;
    withStages([&](VoxelStages& voxels) { parts = segmenter_.value().lastMergeAt(point, voxels); });
    return parts;
}

std::optional<glm::dvec3> RegionsTask::pick(glm::dvec3 from, glm::dvec3 to) {
    std::optional<glm::dvec3> point;
    withStages([&](VoxelStages& voxels) { point = segmenter_.value().pick(from, to, voxels); });
    return point;
}

void RegionsTask::begin(Job& job) {
    job.result.grid = job.input->volume->grid;
    requireLengths(job, job.viewing.output);
}

void RegionsTask::requireLengths(const Job& job, const Export* output) {
    if (output == nullptr || output->needs() == Fetch::TableFile || output->files.contains("table") ||
        output->files.contains("surfaces")) {
        requireSliceSpacing(*job.input, job.inputName);
    }
}

classify::Reading RegionsTask::teach(Job& job, classify::Classifier& classifier, BlockRun* run) {
    Parameters& recipe = job.recipe.parameters;
    Parameters teaching(classify::classifyParameters());
    for (const auto* name : {"strokes", "overlay", "diameter"}) {
        teaching.set(name, recipe.isSet(name) ? recipe.get(name) : Value());
    }
    const bool hasWalls = objectsOf(recipe.text("preset")) == Objects::Cells;
    if (hasWalls) {
        // Walls are a few voxels thick, however large the cells are.
        teaching.set("diameter", 16 * job.input->volume->grid.smallestSpacing());
    }
    classifier.update(job, teaching, run);
    const auto& model = classifier.model();
    if (!model || model->classes.front().number > (hasWalls ? 2 : 1) || model->classes.back().number > 3) {
        throw InputError(teaching.text("strokes"), hasWalls
                                                       ? "must have strokes of two of these, and no others: 1 for the "
                                                         "background, 2 for the inside of cells and 3 for their walls."
                                                       : "must have strokes of 1 for the background, and of 2 for the "
                                                         "inside of objects or 3 for their rims, and no others.");
    }
    if (!hasWalls) {
        recipe.set("diameter", teaching.get("diameter"));
        return classifier.readingFor(teaching.set("result", "objects"));
    }
    constexpr std::array<float, 3> weights{0, 1, wallProbability};
    classify::Reading reading;
    std::ranges::transform(model->classes, reading.weights.begin(),
                           [&](const auto& taught) { return weights.at(taught.number - 1); });
    return reading;
}

Request RegionsTask::requestFor(Job& job, const Frame& frame) {
    Result& result = job.result;
    const Grid& grid = frame.volume->grid;
    result.ranges["threshold"] = frame.summary.whole;
    result.used = result.recipe = withDefaults(job.recipe.parameters, grid);
    auto request = makeRequest(job.images(), frame, job.inputName, result.used);
    const Parameters& appearance = job.viewing.appearance;
    request.showing = {appearance.numbers("selected"), appearance.numbers("hidden"), appearance.numbers("isolated")};
    std::ignore = namesIn(request.merging.names);
    return request;
}

bool RegionsTask::publish(Job& job, const LabelOutcome& outcome, std::shared_ptr<void> acquired) {
    const auto& looks = segmenter_.value().looks();
    const std::size_t bytes = looks.size() * sizeof(BasinLook);
    if (bytes > lookBytes_) {
        acquired.reset();
        looks_->reserve(bytes, 0);
        lookBytes_ = bytes;
    }
    Access access;
    job.backend.device->copy(access.to<std::byte>(*looks_), looks.data(), bytes);
    looks_->wrote(0, bytes);
    job.result.labels = {labels_, looks_.get(), job.result.grid.value(), this};
    job.result.segments = outcome;
    job.result.notes = outcome.notes;
    describe(job.result);
    return false;
}

void RegionsTask::describe(Result& result) {
    const LabelOutcome& outcome = result.segments.value();
    for (const auto& [name, value] : outcome.decided) {
        result.used.setIfUnset(name, value);
        result.recipe.setIfUnset(name, value);
    }
    if (outcome.depth && !result.recipe.isSet("regions")) {
        result.recipe.setIfUnset("depth", std::min(*outcome.depth, Range{}.high));
    }
    const double greatest = outcome.greatestDepth > 0 ? outcome.greatestDepth : 1;
    result.ranges["depth"] = {greatest / 1000, greatest};
    result.summary = countText(outcome.regions, "region") + " from " + countText(outcome.basins, "basin") +
                     (outcome.selected.empty() ? ". Click one to select it."
                                               : ", " + countText(outcome.selected.size()) + " selected.");
}

void RegionsTask::report(Job& job, Export& output) {
    const LabelOutcome& outcome = job.result.segments.value();
    output.report = {{"count", std::uint64_t{outcome.regions}}, {"basins", std::uint64_t{outcome.basins}}};
    for (const auto& [key, value] : {std::pair{"threshold", outcome.threshold}, {"depth", outcome.depth}}) {
        if (value) {
            output.report.emplace_back(key, *value);
        }
    }
    job.seconds.insert(outcome.seconds.begin(), outcome.seconds.end());
    output.messages.push_back("Wrote " + countText(outcome.regions, "region") + " to " +
                              output.file("output").string() + ".");
}

} // namespace voxloom::segment
