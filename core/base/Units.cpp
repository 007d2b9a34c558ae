#include "core/base/Units.h"

#include "core/base/Text.h"

#include <algorithm>

namespace voxloom {
namespace {

struct Unit {
    std::string_view name;
    double metres;
    std::string_view spellings;
};

// "\\u00b5m" is how ImageJ writes µm; the three others are the micro sign in UTF-8 and in Latin-1, and the Greek
// letter.
constexpr std::array<Unit, 6> units{
    {{"m", 1, "m meter meters metre metres"},
     {"cm", 1e-2, "cm centimeter centimetre"},
     {"mm", 1e-3, "mm millimeter millimeters millimetre millimetres"},
     {"µm", 1e-6, "um micron microns micrometer micrometers micrometre \\u00b5m µm \xB5m μm"},
     {"nm", 1e-9, "nm nanometer nanometers nanometre"},
     {"Å", 1e-10, "a angstrom angstroms \\u00c5 \\u212b Å \u212B"}}};

} // namespace

double inUnit(double length, const std::string& from, const std::string& to) {
    const auto known = metresIn(from);
    const auto wanted = metresIn(to);
    // All the units are powers of ten apart.
    return from == to ? length
                      : (known && wanted ? length * std::pow(10.0, std::round(std::log10(*known / *wanted))) : 0);
}

std::string lengthUnitNamed(std::string_view name) {
    const auto* found = std::ranges::find_if(units, [&](const Unit& unit) {
        return std::ranges::count(split(unit.spellings, " "), lowerCase(trimmed(name))) > 0;
    });
    return found != units.end() ? std::string(found->name) : "";
}

std::string asciiUnit(const std::string& unit) {
    return unit == "µm" ? "um" : (unit == "Å" ? "angstrom" : unit);
}

Grid inUnit(Grid grid, const std::string& unit) {
    if (const double factor = inUnit(1.0, grid.unit, unit); factor > 0 && unit != grid.unit) {
        grid.voxelToWorld = glm::dmat4(glm::dmat3(factor)) * grid.voxelToWorld;
        grid.unit = unit;
    }
    return grid;
}

std::optional<double> metresIn(const std::string& unit) {
    const auto* found = std::ranges::find(units, unit, &Unit::name);
    return found != units.end() ? std::optional(found->metres) : std::nullopt;
}

} // namespace voxloom
