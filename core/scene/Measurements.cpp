#include "core/scene/Measurements.h"

#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/text/NumberTable.h"

#include <glm/trigonometric.hpp>
#include <sstream>

namespace voxloom {
namespace {

std::string cellsOf(glm::dvec3 point) {
    return join({numberText(point.x, 7), numberText(point.y, 7), numberText(point.z, 7)}, ",");
}

double blendAt(const Grid& grid, glm::dvec3 voxel, const std::function<double(glm::ivec3)>& valueAt) {
    if (glm::any(glm::greaterThan(glm::abs(voxel - glm::dvec3(grid.shape - 1) / 2.0), glm::dvec3(grid.shape) / 2.0))) {
        return std::numeric_limits<double>::quiet_NaN();
    }
    double sum = 0;
    for (int corner = 0; corner < 8; ++corner) {
        const glm::dvec3 near = glm::floor(voxel) + glm::dvec3(cornerOffset(corner));
        const glm::dvec3 weights = 1.0 - glm::abs(voxel - near);
        if (const double weight = weights.x * weights.y * weights.z; weight > 0) {
            sum += weight * valueAt(glm::clamp(glm::ivec3(near), glm::ivec3(0), grid.shape - 1));
        }
    }
    return sum;
}

} // namespace

std::vector<NamedPoint> namedPointsOf(const Parameters& view) {
    std::vector<NamedPoint> points;
    std::istringstream names(view.text("point-names"));
    for (const auto position : pointsIn(view.numbers("points"))) {
        std::getline(names, points.emplace_back("", position).name);
    }
    return points;
}

void setNamedPoints(Parameters& view, std::span<const NamedPoint> points) {
    Numbers numbers;
    std::string names;
    for (const auto& [name, position] : points) {
        numbers.insert(numbers.end(), {position.x, position.y, position.z});
        names += replaced(name, "\n", " ") + '\n';
    }
    view.set("points", numbers).set("point-names", names);
}

double angleAmong(std::span<const glm::dvec3> points) {
    const glm::dvec3 first = points[0] - points[1];
    const glm::dvec3 second = points[2] - points[1];
    return glm::degrees(std::atan2(glm::length(glm::cross(first, second)), glm::dot(first, second)));
}

std::string measurementsCsv(const Parameters& view, const std::string& unit) {
    std::string text = "kind,name,x,y,z,value,unit\n";
    for (const auto& [name, position] : namedPointsOf(view)) {
        text += join({"point", io::csvText(name), cellsOf(position), "", unit + "\n"}, ",");
    }
    if (const auto ends = pointsIn(view.numbers("ruler")); !ends.empty()) {
        text +=
            join({"length,Ruler", cellsOf(ends[0]), numberText(glm::distance(ends[0], ends[1]), 7), unit + "\n"}, ",");
    }
    if (const auto corners = pointsIn(view.numbers("angle")); corners.size() >= 3) {
        text += join({"angle,Angle", cellsOf(corners[1]), numberText(angleAmong(corners), 7), "degree\n"}, ",");
    }
    return text;
}

std::string LineProfile::csv() const {
    std::string text = "distance,x,y,z,value\n";
    for (std::size_t step = 0; step < places.size(); ++step) {
        text += join({numberText(glm::distance(places[0], places[step]), 7), cellsOf(places[step]),
                      std::isnan(values[step]) ? "\n" : numberText(values[step], 7) + "\n"},
                     ",");
    }
    return text;
}

LineProfile lineProfileOf(const Grid& grid, glm::dvec3 from, glm::dvec3 to,
                          const std::function<double(glm::ivec3)>& valueAt) {
    const glm::dmat4 toVoxel = grid.worldToVoxel();
    const auto steps =
        static_cast<int>(std::clamp(std::ceil(glm::length(glm::dmat3(toVoxel) * (to - from)) - 1e-9), 1.0, 4000.0));
    LineProfile profile;
    for (int step = 0; step <= steps; ++step) {
        const glm::dvec3 place = profile.places.emplace_back(glm::mix(from, to, 1.0 * step / steps));
        profile.values.push_back(blendAt(grid, toVoxel * glm::dvec4(place, 1), valueAt));
    }
    return profile;
}

std::string lengthWithUnit(double length, const std::string& unit, int digits) {
    static const std::vector<std::string> units{"Å", "nm", "µm", "mm", "m"};
    auto best = std::ranges::find(units, unit);
    if (best == units.end()) {
        return numberText(length, digits) + " " + unit + (unit == "voxel" && length != 1 ? "s" : "");
    }
    const auto size = [&] { return std::abs(inUnit(length, unit, *best)) * (1 + 1e-9); };
    while (best + 1 != units.end() && size() >= 1000) {
        ++best;
    }
    while (best != units.begin() && size() > 0 && size() < 0.1) {
        --best;
    }
    return numberText(inUnit(length, unit, *best), digits) + " " + *best;
}

} // namespace voxloom
