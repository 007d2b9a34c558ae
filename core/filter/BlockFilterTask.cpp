// A filter whose image is taken block by block.

#include "core/base/Text.h"
#include "core/filter/Filters.h"
#include "core/segment/blocks/BlockStatistics.h"

namespace voxloom::filter {
namespace {

/// Two arrays and the output.
constexpr double workingBytes = 12;

glm::ivec3 marginFor(const Parameters& recipe, const Filtering& filtering) {
    const auto method = recipe.text("method");
    if (hasBounds(recipe)) {
        return glm::ivec3(method == "distance" ? 8 : 0);
    }
    if (method == "median" || method == "background") {
        return (method == "median" ? 1 : 2) * radiiIn(filtering.grid, recipe);
    }
    return segment::reachOfBlur(filtering.sigmaFor(recipe)) + 2;
}

class BlockFiltering {
public:
    BlockFiltering(Job& job, Parameters& recipe)
        : run_(job), backend_(job.backend), recipe_(&recipe), header_(planFor(job, recipe, false).volume),
          filtering_{job.input->volume->grid, header_.grid}, filters_(job.backend, ignoreProgress) {
        requireLargeFormats(job, header_, {"output"});
    }

    [[nodiscard]] std::shared_ptr<const Frame> result() {
        const LargeImage& input = run_.input();
        const auto method = recipe_->text("method");
        BlockStage stage{"filtered",
                         "Filtering",
                         {imageBytesOf(*backend_.device, input.header) + workingBytes, 6},
                         marginFor(*recipe_, filtering_)};
        stage.isShared = true;
        if (hasBounds(*recipe_)) {
            filtering_.bounds =
                boundsOf(*recipe_, segment::valuesOf(run_, segment::smoothedBlocks(backend_, "values", input, {})),
                         input.header);
        } else if (method == "local-threshold" && !recipe_->isSet("offset")) {
            recipe_->set("offset", segment::deviationOf(segment::valuesOf(run_, differences(stage)).moments()) / 2);
        }
        if (method == "resample") {
            return run_.frameOf(resample(stage).image(header_));
        }
        stage.spareShare = method == "distance" ? 0.5 : 0;
        const glm::ivec3 widest =
            stage.margin + glm::ivec3(stage.spareShare * glm::dvec3(run_.filesFor(input, stage).layout.block));
        return run_.frameOf(run_.pass(input, stage,
                                      [&](const LoadedBlock& block) {
                                          return stored(method == "distance" ? distancesOf(block, stage.margin, widest)
                                                                             : filtered(block.voxels, block.inner()));
                                      })
                                .image(header_));
    }

private:
    [[nodiscard]] BlockResult stored(Volume floats) const {
        return {.voxels = header_.type == DataType::Float32 ? std::move(floats) : storedLike(header_, floats)};
    }

    /// Filters voxels into an array for a box of the output, and returns a part of that.
    [[nodiscard]] Volume filtered(const Volume& voxels, const Block& part, std::optional<Block> box = {}) {
        const Block whole = box.value_or(Block{.shape = voxels.grid.shape});
        const DeviceArray<float> floats = [&] {
            DeviceArray<float> own(*backend_.device);
            const auto image = backend_.device->makeImage(voxels);
            filters_.apply(*recipe_, filtering_, image->view(),
                           {own.resize(whole.voxelCount()), 0, whole.shape, whole.corner});
            backend_.device->finish();
            return own;
        }();
        auto all = Volume::zeros({whole.shape});
        floats.copyTo(all.stored<float>().data());
        return part.shape == whole.shape ? std::move(all) : cutOut(all, part);
    }

    [[nodiscard]] segment::BlockValues differences(const BlockStage& stage) {
        const auto image = std::make_shared<std::unique_ptr<Image>>();
        return {"differences",
                run_.input(),
                stage.margin,
                stage.bytes.device,
                [this, image](const LoadedBlock& block) {
                    image->reset();
                    *image = backend_.device->makeImage(block.voxels);
                    return segment::BlockValues::Masked{filters_.differences(*recipe_, filtering_, (*image)->view())};
                },
                [image] { image->reset(); }};
    }

    /// A distance that ends within the margin is right. For greater ones the margin is widened.
    [[nodiscard]] Volume distancesOf(const LoadedBlock& block, glm::ivec3 margin, glm::ivec3 widest) {
        const LargeImage& input = run_.input();
        Volume distances = filtered(block.voxels, block.inner());
        while (true) {
            const Block padded = paddedOf(block.core, margin, input);
            const glm::bvec3 isWhole = glm::equal(padded.shape, input.header.grid.shape);
            const glm::dvec3 reach =
                glm::mix(glm::dvec3(margin) * filtering_.grid.spacing(), glm::dvec3(1e300), isWhole);
            const double greatest = std::ranges::max(distances.stored<float>());
            if (greatest <= std::min({reach.x, reach.y, reach.z})) {
                return distances;
            }
            if (margin == widest) {
                throw InputError(
                    run_.job().inputName,
                    "has an object whose radius is over " + numberText(std::min({reach.x, reach.y, reach.z}), 3) + " " +
                        filtering_.grid.unit +
                        ", which is too large for a block. Give it more --memory, or take a coarser --level.");
            }
            margin = glm::clamp(glm::ivec3(glm::min(greatest / filtering_.grid.spacing() + 1.0, 1e9)),
                                glm::min(margin + 1, widest), widest);
            const Block wider = paddedOf(block.core, margin, input);
            distances = filtered(input.read(wider), block.core.from(wider));
        }
    }

    /// Here the blocks are the output's, and each reads the box that it is made from.
    [[nodiscard]] BlockFiles resample(BlockStage stage) {
        const LargeImage& input = run_.input();
        const glm::dmat3 steps = filtering_.steps();
        const glm::dmat3 spans(glm::abs(steps[0]), glm::abs(steps[1]), glm::abs(steps[2]));
        const glm::ivec3 margin = stage.margin;
        const glm::dvec3 ratios = spans * glm::dvec3(1);
        stage.margin = glm::ceil(glm::dvec3(margin) / ratios);
        stage.bytes = {stage.bytes.device * std::max(ratios.x * ratios.y * ratios.z, 1.0),
                       6 + input.voxelBytes() * ratios.x * ratios.y * ratios.z};
        stage.boxOf = [](const Block& core) { return core; };
        const LargeImage nothing{header_, [this](const Block& box, const Progress& /*progress*/) {
                                     return Volume{{box.shape}, 1, header_.type};
                                 }};
        return run_.pass(nothing, stage, [&](const LoadedBlock& block) {
            const glm::dvec3 half = glm::dvec3(block.core.shape - 1) / 2.0;
            const glm::dvec3 middle = filtering_.origin() + steps * (glm::dvec3(block.core.corner) + half);
            const glm::ivec3 last = input.header.grid.shape - 1;
            const glm::ivec3 low = glm::clamp(glm::ivec3(glm::floor(middle - spans * half)), glm::ivec3(0), last);
            const glm::ivec3 high = glm::clamp(glm::ivec3(glm::ceil(middle + spans * half)), glm::ivec3(0), last);
            const Block box = paddedOf({low, high - low + 1}, margin, input);
            filtering_.corner = box.corner;
            return stored(filtered(input.read(box), block.core, block.core));
        });
    }

    BlockRun run_;
    Backend backend_;
    Parameters* recipe_;
    Volume header_;
    Filtering filtering_;
    Filters filters_;
};

class BlockFilterTask : public Task {
public:
    void run(Job& job) override {
        Result& result = job.result;
        job.timed("compute", [&] { result.frame = BlockFiltering(job, result.recipe).result(); });
        result.used = result.recipe;
        result.grid = result.frame->volume->grid;
    }

    HostData fetch(Job& job, Fetch /*part*/) override { return fetchLargeImage(job, *job.result.frame->large); }

    void write(Job& job, Export& output) override {
        job.timed("write", [&] { writeLargeImage(job, *job.result.frame->large, output.file("output"), output); });
    }
};

} // namespace

bool filtersInBlocks(const Job& job) {
    return job.viewing.mayStayOnDisk &&
           needsBlocks(job, {imageBytesOf(*job.backend.device, *job.input->volume) + workingBytes, 8});
}

std::unique_ptr<Task> makeBlockFilterTask() {
    return std::make_unique<BlockFilterTask>();
}

} // namespace voxloom::filter
