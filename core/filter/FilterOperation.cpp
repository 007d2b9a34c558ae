#include "core/base/Text.h"
#include "core/compute/HostMemory.h"
#include "core/filter/Kernels.h"
#include "core/filter/Tables.h"
#include "core/pipeline/ImageTask.h"
#include "core/segment/Levels.h"

namespace voxloom {
namespace filter {
namespace {

using segment::infinity;

/// In voxels along each axis, and zero along one that has a single voxel.
glm::dvec3 sizeIn(const Grid& grid, const Parameters& recipe) {
    return recipe.number("size") / grid.spacing() * glm::dvec3(glm::greaterThan(grid.shape, glm::ivec3(1)));
}

glm::ivec3 radiiIn(const Grid& grid, const Parameters& recipe) {
    return glm::round(sizeIn(grid, recipe));
}

double usualSize(const std::string& method, const Grid& grid) {
    const double voxel = grid.smallestSpacing();
    if (method == "background" || method == "local-threshold") {
        const glm::dvec3 extent = glm::dvec3(grid.shape) * grid.spacing();
        return voxel * std::clamp(std::round(std::max({extent.x, extent.y, extent.z}) / voxel / 20), 2.0, 200.0);
    }
    return method == "gradient" ? 0 : (method == "tubeness" ? 2 * voxel : voxel);
}

/// Cubic voxels around the same centre, with the axes made square to each other. A single slice stays one.
Grid resampledGrid(const Grid& grid, double size, const Path& name) {
    glm::dmat3 axes = grid.axes();
    axes[1] = glm::normalize(axes[1] - glm::dot(axes[1], axes[0]) * axes[0]);
    axes[2] = glm::normalize(axes[2] - glm::dot(axes[2], axes[0]) * axes[0] - glm::dot(axes[2], axes[1]) * axes[1]);
    const glm::dvec3 sizes = glm::mix(grid.spacing(), glm::dvec3(size), glm::greaterThan(grid.shape, glm::ivec3(1)));
    glm::dvec3 extent(0);
    for (int axis = 0; axis < 3; ++axis) {
        extent += glm::abs(glm::dvec3(grid.voxelToWorld[axis]) * axes) * static_cast<double>(grid.shape[axis]);
    }
    const glm::dvec3 shape = glm::max(glm::round(extent / sizes), 1.0);
    if (const double voxels = shape.x * shape.y * shape.z; 8 * voxels > hostMemory() || voxels >= segment::noIndex) {
        throw InputError("--size " + numberText(size, 6) + " gives " + name.string() +
                         " more voxels than there is memory for. It is the new voxel size, in " + grid.unit + ".");
    }
    Grid result = grid;
    result.shape = shape;
    for (int axis = 0; axis < 3; ++axis) {
        result.voxelToWorld[axis] = {axes[axis] * sizes[axis], 0};
    }
    result.voxelToWorld[3] = {
        grid.toWorld(glm::dvec3(grid.shape - 1) / 2.0) - glm::dmat3(result.voxelToWorld) * (shape - 1.0) / 2.0, 1};
    return result;
}

void requireSize(const Parameters& recipe, const Grid& grid, const Path& name) {
    const auto method = recipe.text("method");
    const glm::dvec3 size = sizeIn(grid, recipe);
    const double voxels = std::max({size.x, size.y, size.z});
    const double most = method == "median" ? 10 : (method == "background" ? 10000 : 200);
    const bool isBox = method == "median" || method == "background";
    const auto given = "--size " + recipe.text("size") + " is " + numberText(voxels, 4) + " voxels of " + name.string();
    if (std::round(voxels) > most) {
        throw InputError(given + ", and for " + method + " at most " + numberText(most, 6) + " can be. It is in " +
                         grid.unit + ".");
    }
    if (grid.voxelCount() > 1 && (isBox ? voxels < 0.5 : voxels == 0 && method != "gaussian" && method != "gradient")) {
        throw InputError(given + ", which is too small for " + method + ". It is in " + grid.unit + ".");
    }
}

class FilterTask : public ImageTask {
    Plan plan(Job& job, Parameters& recipe) override {
        const Frame& frame = *job.input;
        const Grid& grid = frame.volume->grid;
        const auto method = recipe.text("method");
        const auto voxels = static_cast<double>(grid.voxelCount());
        job.result.summary.clear();
        job.result.ranges["low"] = job.result.ranges["high"] = frame.summary.whole;
        job.result.ranges["offset"] = {0, (frame.summary.display.high - frame.summary.display.low) / 2};
        if (voxels >= segment::noIndex || (method == "distance" && std::max(grid.shape.y, grid.shape.z) > 0xFFFF)) {
            throw InputError(job.inputName, "is too large to filter: at most " + countText(segment::noIndex - 1) +
                                                " voxels can be, and for a distance 65,535 along y and z.");
        }
        if (method != "threshold") {
            requireSliceSpacing(frame, job.inputName);
        }
        if (method == "threshold" || method == "distance") {
            if (!recipe.isSet("low") && !recipe.isSet("high")) {
                recipe.set(recipe.text("objects") == "dark" ? "high" : "low", "otsu");
            }
            recipe.setIfUnset("low", "none").setIfUnset("high", "none");
            return {{grid, 1, method == "threshold" ? DataType::UInt8 : DataType::Float32},
                    voxels * (method == "threshold" ? 10 : 60)};
        }
        recipe.setIfUnset("size", usualSize(method, grid));
        requireSize(recipe, grid, job.inputName);
        const glm::dvec3 size = sizeIn(grid, recipe);
        const double blurReads = 8 * (size.x + size.y + size.z) + 12;
        if (method == "median") {
            const glm::dvec3 box = 2 * radiiIn(grid, recipe) + 1;
            return {headerLike(*frame.volume, grid), voxels * 8 * box.x * box.y * box.z};
        }
        if (method == "resample") {
            const Grid resampled = resampledGrid(grid, recipe.number("size"), job.inputName);
            return {recipe.text("interpolation") == "nearest" ? headerLike(*frame.volume, resampled)
                                                              : Volume{resampled},
                    voxels * blurReads + 16 * static_cast<double>(resampled.voxelCount())};
        }
        return {{grid, 1, method == "local-threshold" ? DataType::UInt8 : DataType::Float32},
                voxels * (method == "background" ? 100 : blurReads + (method == "tubeness" ? 80 : 0))};
    }

    void compute(Job& job, Parameters& recipe, const ImageView& input, const CanvasView& output) override {
        const Grid& grid = job.input->volume->grid;
        const auto method = recipe.text("method");
        const float sign = recipe.text("objects") == "dark" ? -1 : 1;
        Kernels& kernels = *job.backend.filter;
        if (method == "threshold") {
            const auto [low, high] = boundsOf(job, recipe, input);
            kernels.threshold(input, low, high, output);
        } else if (method == "distance") {
            job.backend.images->copy(distanceOf(job, recipe, input), {0, 0, 0}, output);
        } else if (method == "median") {
            takeMedians(job, input, radiiIn(grid, recipe), output);
        } else if (method == "background") {
            const glm::ivec3 radii = radiiIn(grid, recipe);
            kernels.subtract(input, eroded(job, eroded(job, input, radii, sign), radii, -sign), sign, output);
        } else if (method == "resample") {
            resample(job, recipe, input, output);
        } else if (const ImageView smooth = blurred(job, input, sizeIn(grid, recipe)); method == "tubeness") {
            kernels.tubeness(smooth, sizeIn(grid, recipe), sign, output);
        } else if (method == "local-threshold") {
            kernels.subtract(input, smooth, sign, {spare(job), 0, grid.shape});
            const ImageView differences = takeSpare(job);
            if (!recipe.isSet("offset")) {
                recipe.set("offset", segment::deviationOf(job.backend.segment->moments(differences, {})) / 2);
            }
            kernels.threshold(differences, std::nextafter(recipe.real("offset"), infinity), infinity, output);
        } else if (method == "gradient") {
            job.backend.segment->gradient(smooth, grid.spacing(), spare(job));
            job.backend.images->copy(takeSpare(job), {0, 0, 0}, output);
        } else {
            job.backend.images->copy(smooth, {0, 0, 0}, output);
        }
        if (!job.isShown()) {
            job.backend.device->finish();
            arrays_ = {};
        }
    }

    // Each stage writes the spare one of two arrays, and then takes it, which makes the other spare.

    float* spare(Job& job) {
        if (!arrays_[0]) {
            arrays_[0].emplace(*job.backend.device);
        }
        return arrays_[0].value().resize(job.input->volume->grid.voxelCount());
    }
    ImageView takeSpare(Job& job) {
        const ImageView view{.voxels = spare(job), .shape = job.input->volume->grid.shape};
        std::swap(arrays_[0], arrays_[1]);
        return view;
    }

    ImageView blurred(Job& job, ImageView image, glm::dvec3 sigma) {
        for (int axis = 0; axis < 3; ++axis) {
            job.progress("Smoothing", axis / 3.0);
            if (const auto weights = segment::gaussianWeights(sigma[axis]); weights.size() > 1) {
                job.backend.segment->blur(image, axis, weights, spare(job));
                image = takeSpare(job);
            }
        }
        return image;
    }

    /// By a box. Each pass can triple its width.
    ImageView eroded(Job& job, ImageView image, glm::ivec3 radii, float sign) {
        for (int axis = 0; axis < 3; ++axis) {
            for (int reach = 0; reach < radii[axis];) {
                job.progress("Finding the background", axis / 3.0);
                glm::ivec3 step(0);
                step[axis] = std::min(2 * reach + 1, radii[axis] - reach);
                reach += step[axis];
                job.backend.filter->erode(image, step, sign, spare(job));
                image = takeSpare(job);
            }
        }
        return image;
    }

    static void takeMedians(Job& job, const ImageView& input, glm::ivec3 radii, const CanvasView& output) {
        // In blocks that are short enough for a watchdog, and for a cancel.
        const glm::ivec3 shape = input.shape;
        const glm::dvec3 box = 2 * radii + 1;
        const double rows = (job.backend.device->isCuda() ? 2e9 : 2e7) / (box.x * box.y * box.z * shape.x);
        const glm::ivec3 most = glm::clamp(glm::dvec3(shape.x, rows, rows / shape.y), glm::dvec3(1), glm::dvec3(shape));
        for (int z = 0; z < shape.z; z += most.z) {
            for (int y = 0; y < shape.y; y += most.y) {
                job.progress("Taking medians", (z + static_cast<double>(y) / shape.y) / shape.z);
                const glm::ivec3 corner(0, y, z);
                job.backend.filter->median(input, radii, {corner, glm::min(most, shape - corner)}, output);
                job.backend.device->finish();
            }
        }
    }

    static std::pair<float, float> boundsOf(Job& job, const Parameters& recipe, const ImageView& input) {
        segment::Kernels& kernels = *job.backend.segment;
        const auto valueOf = [&](const Value& level, float side) {
            if (const auto* value = std::get_if<double>(&level)) {
                return static_cast<float>(*value);
            }
            if (level == Value("none")) {
                return -side * infinity;
            }
            const segment::Moments moments = kernels.moments(input, {});
            if (const auto sigmas = sigmasIn(level)) {
                return static_cast<float>(segment::meanOf(moments) + side * *sigmas * segment::deviationOf(moments));
            }
            // Otsu's threshold belongs to the lower class.
            const auto otsu =
                static_cast<float>(segment::otsuThresholdOf(kernels, input, {}, moments, job.input->volume.get()));
            return side > 0 ? std::nextafter(otsu, infinity) : otsu;
        };
        const std::pair bounds{valueOf(recipe.get("low"), 1), valueOf(recipe.get("high"), -1)};
        if (bounds.first > bounds.second) {
            throw InputError("--low is " + numberText(bounds.first, 6) + ", above --high at " +
                             numberText(bounds.second, 6) + ", so no value lies between them.");
        }
        const auto limit = [](const char* word, float value) {
            return isFinite(value) ? word + numberText(value, 6) : "";
        };
        job.result.summary =
            "Objects have any value" + limit(" from ", bounds.first) + limit(" up to ", bounds.second) + ".";
        return bounds;
    }

    ImageView distanceOf(Job& job, const Parameters& recipe, const ImageView& input) {
        const auto [low, high] = boundsOf(job, recipe, input);
        DeviceArray<std::uint32_t> words(*job.backend.device);
        BitGrid inside{nullptr, input.shape};
        inside.words = words.resize(inside.wordCount());
        job.backend.segment->threshold(input, low, high, {}, inside);
        job.progress("Measuring distances", 0);
        float* distances = spare(job);
        const ImageView view = takeSpare(job);
        job.backend.segment->distance(inside, job.input->volume->grid.spacing(), distances, spare(job));
        job.backend.device->finish();
        return view;
    }

    void resample(Job& job, const Parameters& recipe, const ImageView& input, const CanvasView& output) {
        const bool isLinear = recipe.text("interpolation") == "linear";
        const glm::dvec3 step = sizeIn(job.input->volume->grid, recipe);
        const Grid& grid = job.input->volume->grid;
        const glm::dmat3 steps =
            grid.worldToVoxel() * resampledGrid(grid, recipe.number("size"), job.inputName).voxelToWorld;
        const glm::dvec3 origin = (glm::dvec3(input.shape - 1) - steps * glm::dvec3(output.shape - 1)) / 2.0;
        // Against aliasing, by scikit-image's rule.
        const ImageView source = isLinear ? blurred(job, input, glm::max((step - 1.0) / 2.0, 0.0)) : input;
        job.backend.filter->resample(source, origin, steps, isLinear, output);
    }

    std::array<std::optional<DeviceArray<float>>, 2> arrays_;
};

/// A size means something else to each method.
void followMethod(Parameters& recipe, const Parameters& earlier) {
    if (recipe.get("method") != earlier.get("method") && recipe.get("size") == earlier.get("size")) {
        recipe.set("size", {});
    }
}

} // namespace
} // namespace filter

Operation filterOperation() {
    return {.name = "filter",
            .input = DataKind::Image,
            .parameters = filter::filterParameters(),
            .makeTask = taskOf<filter::FilterTask>,
            .command = {.summary = "Smooth, enhance, threshold or resample an image."},
            .title = "Filter",
            .layerName = "Filtered",
            .follow = filter::followMethod};
}

} // namespace voxloom
