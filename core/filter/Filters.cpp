#include "core/filter/Filters.h"

#include "core/filter/Kernels.h"

namespace voxloom::filter {
namespace {

float signOf(const Parameters& recipe) {
    return recipe.text("objects") == "dark" ? -1 : 1;
}

} // namespace

glm::dvec3 Filtering::sigmaFor(const Parameters& recipe) const {
    if (recipe.text("method") != "resample") {
        return sizeIn(grid, recipe);
    }
    // Against aliasing, by scikit-image's rule.
    return recipe.text("interpolation") == "linear" ? glm::max((sizeIn(grid, recipe) - 1.0) / 2.0, 0.0) : glm::dvec3(0);
}

void Filters::apply(Parameters& recipe, const Filtering& filtering, const ImageView& input, const CanvasView& output) {
    const Grid& grid = filtering.grid;
    const auto method = recipe.text("method");
    const float sign = signOf(recipe);
    Kernels& kernels = *backend_.filter;
    if (method == "threshold") {
        kernels.threshold(input, filtering.bounds.low, filtering.bounds.high, output);
    } else if (method == "distance") {
        backend_.images->copy(distanceOf(filtering, input), {0, 0, 0}, output);
    } else if (method == "median") {
        takeMedians(input, radiiIn(grid, recipe), output);
    } else if (method == "background") {
        const glm::ivec3 radii = radiiIn(grid, recipe);
        kernels.subtract(input, eroded(eroded(input, radii, sign), radii, -sign), sign, output);
    } else if (method == "local-threshold") {
        const ImageView values = differences(recipe, filtering, input);
        if (!recipe.isSet("offset")) {
            recipe.set("offset", segment::deviationOf(backend_.segment->moments(values, {})) / 2);
        }
        kernels.threshold(values, std::nextafter(recipe.real("offset"), segment::infinity), segment::infinity, output);
    } else if (const ImageView smooth = blurred(input, filtering.sigmaFor(recipe)); method == "resample") {
        kernels.resample(smooth, filtering.origin() - glm::dvec3(filtering.corner), filtering.steps(),
                         recipe.text("interpolation") == "linear", output);
    } else if (method == "tubeness") {
        kernels.tubeness(smooth, sizeIn(grid, recipe), sign, output);
    } else if (method == "gradient") {
        backend_.segment->gradient(smooth, grid.spacing(), spare(input.shape));
        backend_.images->copy(takeSpare(input.shape), {0, 0, 0}, output);
    } else {
        backend_.images->copy(smooth, {0, 0, 0}, output);
    }
}

ImageView Filters::differences(const Parameters& recipe, const Filtering& filtering, const ImageView& input) {
    const ImageView smooth = blurred(input, filtering.sigmaFor(recipe));
    backend_.filter->subtract(input, smooth, signOf(recipe), {spare(input.shape), 0, input.shape});
    return takeSpare(input.shape);
}

ImageView Filters::takeSpare(glm::ivec3 shape) {
    const ImageView view{.voxels = spare(shape), .shape = shape};
    std::swap(arrays_[0], arrays_[1]);
    return view;
}

ImageView Filters::blurred(ImageView image, glm::dvec3 sigma) {
    for (int axis = 0; axis < 3; ++axis) {
        progress_("Smoothing", axis / 3.0);
        if (const auto weights = segment::gaussianWeights(sigma[axis]); weights.size() > 1) {
            backend_.segment->blur(image, axis, weights, spare(image.shape));
            image = takeSpare(image.shape);
        }
    }
    return image;
}

/// By a box. Each pass can triple its width.
ImageView Filters::eroded(ImageView image, glm::ivec3 radii, float sign) {
    for (int axis = 0; axis < 3; ++axis) {
        for (int reach = 0; reach < radii[axis];) {
            progress_("Finding the background", axis / 3.0);
            glm::ivec3 step(0);
            step[axis] = std::min(2 * reach + 1, radii[axis] - reach);
            reach += step[axis];
            backend_.filter->erode(image, step, sign, spare(image.shape));
            image = takeSpare(image.shape);
        }
    }
    return image;
}

void Filters::takeMedians(const ImageView& input, glm::ivec3 radii, const CanvasView& output) {
    // In blocks that are short enough for a watchdog, and for a cancel.
    const glm::ivec3 shape = input.shape;
    const glm::dvec3 box = 2 * radii + 1;
    const double rows = (backend_.device->isCuda() ? 2e9 : 2e7) / (box.x * box.y * box.z * shape.x);
    const glm::ivec3 most = glm::clamp(glm::dvec3(shape.x, rows, rows / shape.y), glm::dvec3(1), glm::dvec3(shape));
    for (int z = 0; z < shape.z; z += most.z) {
        for (int y = 0; y < shape.y; y += most.y) {
            progress_("Taking medians", (z + static_cast<double>(y) / shape.y) / shape.z);
            const glm::ivec3 corner(0, y, z);
            backend_.filter->median(input, radii, {corner, glm::min(most, shape - corner)}, output);
            backend_.device->finish();
        }
    }
}

ImageView Filters::distanceOf(const Filtering& filtering, const ImageView& input) {
    DeviceArray<std::uint32_t> words(*backend_.device);
    const BitGrid inside =
        segment::thresholdInto(*backend_.segment, input, filtering.bounds.low, filtering.bounds.high, words);
    progress_("Measuring distances", 0);
    float* distances = spare(input.shape);
    const ImageView view = takeSpare(input.shape);
    backend_.segment->distance(inside, filtering.grid.spacing(), distances, spare(input.shape));
    backend_.device->finish();
    return view;
}

} // namespace voxloom::filter
