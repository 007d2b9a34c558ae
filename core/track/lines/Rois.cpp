#include "core/track/lines/Rois.h"

#include "core/base/Units.h"
#include "core/image/Overlay.h"
#include "core/track/Tables.h"

namespace voxloom::track {

Range lengthLimitsOf(const Parameters& parameters) {
    return {parameters.number("min-length"),
            parameters.isSet("max-length") ? parameters.number("max-length") : Range{}.high};
}

std::vector<float> anchorsOf(const Streamlines& lines, const Roi& region) {
    const auto image = region.mask ? makeHostDevice()->makeImage(*region.mask) : nullptr;
    RoiView view = region.view;
    view.mask = image ? image->view() : ImageView{};
    std::vector<float> anchors(lines.count());
    for (std::size_t number = 0; number < lines.count(); ++number) {
        const auto line = lines.line(number);
        double passed = 0;
        glm::dvec2 sums(0);
        for (std::size_t point = 1; point < line.size(); ++point) {
            const double length = glm::distance(line[point - 1], line[point]);
            sums +=
                view.meets(line[point - 1], line[point]) ? length * glm::dvec2(passed + length / 2, 1) : glm::dvec2(0);
            passed += length;
        }
        anchors[number] = sums.y > 0 ? static_cast<float>(sums.x / sums.y) : 0;
    }
    return anchors;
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
    for (const Grid& grid : {inUnit(image, "mm"), image}) {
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
