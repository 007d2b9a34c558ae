#include "core/track/Rois.h"

#include "core/base/Text.h"
#include "core/image/Overlay.h"
#include "core/io/image/VolumeFormats.h"
#include "core/track/Tables.h"

namespace voxloom::track {

Range lengthLimitsOf(const Parameters& parameters) {
    return {parameters.number("min-length"),
            parameters.isSet("max-length") ? parameters.number("max-length") : Range{}.high};
}

Volume maskOfLabels(const Volume& atlas, const Numbers& labels, const Path& name) {
    auto mask = Volume::zeros(atlas.grid, 1, DataType::UInt8);
    const auto inside = mask.stored<std::uint8_t>();
    std::vector<bool> found(labels.size());
    for (std::size_t voxel = 0; voxel < inside.size(); ++voxel) {
        const double value = std::round(atlas.at(voxel));
        for (std::size_t label = 0; label < labels.size(); ++label) {
            if (labels[label] == value) {
                inside[voxel] = 1;
                found[label] = true;
            }
        }
    }
    if (const auto missing = std::find(found.begin(), found.end(), false); missing != found.end()) {
        throw InputError(name, "has no voxel with the label " + numberText(labels[missing - found.begin()]) + ".");
    }
    return mask;
}

namespace {

bool missesLines(const Grid& image, bool isMap, const Streamlines& lines) {
    const glm::dmat4 toVoxel = image.worldToVoxel();
    Box box{glm::dvec3(1e300), glm::dvec3(-1e300)};
    double counted = 0;
    double within = 0;
    for (std::size_t point = 0; point < lines.points.size(); point += lines.points.size() / 20'000 + 1) {
        const glm::dvec3 voxel = toVoxel * glm::dvec4(lines.points[point], 1);
        box = {glm::min(box.low, voxel), glm::max(box.high, voxel)};
        ++counted;
        within += withinVoxels(voxel, image.shape) ? 1 : 0;
    }
    // A region that is cut out of a larger image may lie beside a bundle, but not further off than that is long.
    const double margin = glm::distance(box.low, box.high);
    const glm::dvec3 gap = glm::max(box.low - glm::dvec3(image.shape), -box.high);
    return counted > 0 && (isMap ? 2 * within < counted : std::max({gap.x, gap.y, gap.z}) > margin);
}

} // namespace

Grid gridOnLines(const Path& name, const Grid& image, bool isMap, const Streamlines& lines) {
    if (lines.reference && (lines.reference->matches(image) || lieVoxelForVoxel(image, *lines.reference))) {
        return *lines.reference;
    }
    for (const Grid& grid : {io::inUnit(image, "mm"), image}) {
        if (image.given != Geometry::Unknown && !missesLines(grid, isMap, lines)) {
            return grid;
        }
    }
    throw Question(
        name,
        std::string(image.given == Geometry::Unknown ? "gives no voxel size" : "lies away from the lines") +
            ", so it may be in another space. Set --overlay to world to take it where its coordinates put it.",
        "overlay", {"world"});
}

Selection RoiSet::select(std::span<const Roi> regions, Range lengths, ImageCache& images, Access& access) {
    std::vector<RoiView> views;
    for (const auto& region : regions) {
        views.push_back(region.view);
        if (region.mask) {
            views.back().mask = access.to(*images.of(region.mask));
        }
    }
    return {views_.assign(views), static_cast<int>(views.size()), static_cast<float>(lengths.low),
            static_cast<float>(lengths.high)};
}

} // namespace voxloom::track
