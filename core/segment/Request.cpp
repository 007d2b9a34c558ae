#include "core/segment/Request.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/text/PointList.h"

namespace voxloom::segment {
namespace {

std::string overlayKey(const Images& images, const Path& file, const Frame& frame, const Parameters& parameters) {
    return join({images.cache().keyOf(file), frame.key, parameters.text("overlay")}, "\n");
}

VolumePtr overlayIn(const Images& images, const Path& file, const Frame& frame, const Parameters& parameters) {
    return images.overlay(file, images.single(file), frame.volume->grid, frame.key,
                          parameters.choice<OverlayRule>("overlay"));
}

std::shared_ptr<const Markers> markersIn(const Images& images, const Path& file, const Frame& frame,
                                         const Parameters& parameters) {
    const auto key = overlayKey(images, file, frame, parameters);
    const Grid grid = frame.volume->grid;
    if (const auto format = io::formatOf(file);
        format == ".csv" || format == ".tsv" || format == ".txt" || format == ".fcsv") {
        return images.cache().get("markers", key,
                                  [file, grid, pixel = frame.storedPixel](const Progress& /*progress*/) {
                                      return Markers::ofPoints(io::readPointList(file, grid, pixel), grid, file);
                                  });
    }
    return images.cache().get("markers", key,
                              [image = overlayIn(images, file, frame, parameters), file,
                               grid](const Progress& /*progress*/) { return Markers::ofImage(*image, grid, file); });
}

} // namespace

Request makeRequest(const Images& images, const Frame& frame, const Path& name, const Parameters& parameters) {
    const Grid& grid = frame.volume->grid;
    Request request{.smoothing = {frame.volume, parameters.isSet("smooth-length")
                                                    ? parameters.number("smooth-length") / grid.spacing()
                                                    : glm::dvec3(parameters.number("smooth"))},
                    .masking = {parameters.get("threshold"), parameters.text("basins") == "dark"},
                    .flooding = {.relief = parameters.choice<ReliefKind>("relief"),
                                 .reach = parameters.choice<int>("connectivity") + 1,
                                 .paint = parameters.numbers("paint")},
                    .merging = {parameters.choice<Merge>("merge"),
                                parameters.isSet("depth") ? std::optional(parameters.number("depth")) : std::nullopt,
                                parameters.integer("steps"), parameters.number("step-size"),
                                static_cast<Index>(parameters.number("regions")),
                                static_cast<Index>(parameters.number("min-size")), parameters.numbers("split"),
                                parameters.numbers("join"), parameters.numbers("part"), parameters.text("names")}};
    if (parameters.isSet("smooth-length") || request.flooding.relief != ReliefKind::Intensity ||
        request.merging.method == Merge::ScaleSpace) {
        requireSliceSpacing(frame, name);
    }
    if (grid.voxelCount() >= noIndex - 1) {
        throw InputError(name, "has " + countText(grid.voxelCount()) + " voxels, and at most " +
                                   countText(noIndex - 2) + " can be segmented at once.");
    }
    if (request.flooding.relief == ReliefKind::Distance && std::max(grid.shape.y, grid.shape.z) > 0xFFFF) {
        throw InputError(name, "has more than 65,535 voxels along y or z, which is too many for a distance transform.");
    }
    if (const double sigma = parameters.number("smooth-length") / grid.smallestSpacing();
        sigma > parameters.describe("smooth").limits.high) {
        throw InputError("--smooth-length " + parameters.text("smooth-length") + " is " + numberText(sigma, 4) +
                         " voxels of " + name.string() + ", and at most 200 can be. It is in " + grid.unit + ".");
    }
    if (const Path file = parameters.text("mask"); !file.empty()) {
        request.masking.mask =
            images.cache().get("mask", overlayKey(images, file, frame, parameters),
                               [image = overlayIn(images, file, frame, parameters), file,
                                grid](const Progress& /*progress*/) { return MaskBits::of(*image, grid, file); });
    }
    if (parameters.isSet("markers")) {
        request.flooding.markers = markersIn(images, parameters.text("markers"), frame, parameters);
    }
    return request;
}

} // namespace voxloom::segment
