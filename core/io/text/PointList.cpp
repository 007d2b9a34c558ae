#include "core/io/text/PointList.h"

#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/text/TextTable.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace voxloom::io {
namespace {

using Titles = std::vector<std::string>;

enum class Space : std::uint8_t { World, Lps, Voxels, /** X and Y are lengths, and slices count from 1. */ Fiji };

struct Columns {
    /// Of x, y and z; a list for a single slice has no z.
    std::vector<std::size_t> numbers{0, 1, 2};
    Space space = Space::World;
};

bool isVoxelUnit(const std::string& word) {
    constexpr std::array words{"px", "pixel", "pixels", "vox", "voxel", "voxels"};
    return std::ranges::count(words, word) > 0;
}

/// Without its unit, and without the words that only say that it is a place: "x" for "Position X (mm)".
std::string nameOf(const std::string& title) {
    auto words = wordsOfTitle(title);
    constexpr std::array fillers{"pos",    "position", "coord",    "coordinate", "centroid", "center",
                                 "centre", "point",    "location", "world",      "in"};
    if (words.size() > 1 && (!lengthUnitNamed(words.back()).empty() || isVoxelUnit(words.back()))) {
        words.pop_back();
    }
    // scikit-image numbers the axes of its centroids.
    if (words.size() < 2 || !parseNumber(words.back())) {
        std::erase_if(words, [&](const std::string& word) { return std::ranges::count(fillers, word) > 0; });
    }
    return join(words, "");
}

/// One that gives its unit comes first, as Fiji's Cell Counter has X in pixels beside X(micron). Past the last for
/// none.
std::size_t columnNamed(const std::string& name, const Titles& names, const Titles& titles) {
    for (std::size_t column = 0; column < names.size(); ++column) {
        if (names[column] == name && titles[column].find_first_of("([") != std::string::npos) {
            return column;
        }
    }
    return std::ranges::find(names, name) - names.begin();
}

std::optional<Columns> columnsTitled(const Titles& titles) {
    using enum Space;
    // napari lists the slowest axis first, so x is its last.
    static const std::vector<std::pair<std::string_view, Space>> conventions{{"x y z", World},
                                                                             {"xm ym zm", World},
                                                                             {"r a s", World},
                                                                             {"l p s", Lps},
                                                                             {"x y slice", Fiji},
                                                                             {"xm ym slice", Fiji},
                                                                             {"axis4 axis3 axis2", Voxels},
                                                                             {"axis3 axis2 axis1", Voxels},
                                                                             {"axis2 axis1 axis0", Voxels},
                                                                             {"centroid2 centroid1 centroid0", Voxels},
                                                                             {"i j k", Voxels},
                                                                             {"column row plane", Voxels},
                                                                             {"col row plane", Voxels},
                                                                             {"x y", World},
                                                                             {"axis1 axis0", Voxels},
                                                                             {"centroid1 centroid0", Voxels}};
    Titles names(titles.size());
    std::ranges::transform(titles, names.begin(), nameOf);
    for (const auto& [wanted, space] : conventions) {
        Columns columns{{}, space};
        for (const auto& name : split(wanted, " ")) {
            columns.numbers.push_back(columnNamed(name, names, titles));
        }
        if (std::ranges::max(columns.numbers) < names.size()) {
            return columns;
        }
    }
    return std::nullopt;
}

/// Throws InputError unless the first three columns can only be the point.
void requirePlainColumns(const TextTable& table) {
    const auto refuse = [&](const std::string& cause) {
        throw InputError(table.path(), cause + " Give the columns of the points the titles x, y and z.");
    };
    if (table.width() < 3) {
        refuse("has " + countText(table.width(), "column") + ", where a point needs three.");
    }
    for (const auto& line : table.preamble()) {
        const auto columns = columnsTitled(split(line, ",; \t"));
        if (columns && columns->numbers != Columns().numbers && table.width() > 3) {
            refuse("has titles that do not fit its " + countText(table.width(), "column") + ".");
        }
    }
    if (table.width() > 3 && table.rows().size() > 1 && table.countsRows(0)) {
        refuse("has a first column that may number the rows.");
    }
    if (table.rows().front().cells == Titles{"0", "1", "2"} && table.titleRows().empty()) {
        refuse("begins with 0, 1, 2, which may be a point or a data frame's titles.");
    }
}

Columns columnsOf(const TextTable& table) {
    for (const auto& titles : table.titleRows()) {
        if (const auto columns = columnsTitled(titles)) {
            return *columns;
        }
    }
    if (!table.titleRows().empty() && table.titleRows().front() == Titles{"", "0", "1", "2"}) {
        return {{1, 2, 3}};
    }
    requirePlainColumns(table);
    return {};
}

/// A unit of length, "voxel", or nothing: from the column's titles, or from a column of units.
std::string unitOf(const TextTable& table, std::size_t column) {
    for (const auto& titles : table.titleRows()) {
        auto words = split(titles[column], " _/()[]");
        const auto units = static_cast<std::size_t>(std::ranges::find(titles, "unit") - titles.begin());
        if (const auto& cells = table.rows().front().cells; units < cells.size()) {
            words.push_back(lowerCase(cells[units]));
        } else if (words.size() < 2 && !titles[column].starts_with('(')) {
            continue;
        }
        if (const auto unit =
                words.empty() ? "" : (isVoxelUnit(words.back()) ? "voxel" : lengthUnitNamed(words.back()));
            !unit.empty()) {
            return unit;
        }
    }
    return "";
}

/// 3D Slicer says so in a comment.
bool isInLps(const TextTable& table) {
    return std::ranges::any_of(table.preamble(), [](const std::string& line) {
        const auto words = split(line, " =:,");
        return words == Titles{"coordinatesystem", "lps"} || words == Titles{"coordinatesystem", "1"};
    });
}

} // namespace

std::vector<glm::dvec3> readPointList(const Path& path, const Grid& grid, std::optional<glm::dvec2> storedPixel) {
    const TextTable table(path);
    const auto [columns, titledSpace] = columnsOf(table);
    if (columns.size() < 3 && grid.shape.z > 1) {
        throw InputError(path, "has no column of z, which the points of a 3D image need. Give one the title z.");
    }
    table.requireEvenRows();
    // From each cell to a length in the grid's unit, or to voxels.
    glm::dvec3 scale(1);
    Space space = isInLps(table) ? Space::Lps : titledSpace;
    for (int axis = 0; axis < std::ssize(columns); ++axis) {
        const auto unit = unitOf(table, columns[axis]);
        if (space == Space::Fiji) {
            scale[axis] = axis < 2 && unit != "voxel" ? 1 / storedPixel.value_or(grid.spacing())[axis] : 1;
        } else if (unit == "voxel") {
            space = Space::Voxels;
        } else if (const auto metres = metresIn(unit)) {
            scale[axis] = *metres / metresIn(grid.unit).value_or(*metres);
        }
    }
    scale *= space == Space::Lps ? glm::dvec3(-1, -1, 1) : glm::dvec3(1);
    std::vector<glm::dvec3> points;
    for (const auto& row : table.rows()) {
        glm::dvec3 point(0);
        for (int axis = 0; axis < std::ssize(columns); ++axis) {
            point[axis] = scale[axis] * table.numberAt(row, columns[axis]);
        }
        if (!std::isfinite(point.x + point.y + point.z)) {
            throw InputError(path, "has a point that is not finite on line " + std::to_string(row.line) + ".");
        }
        point.z -= space == Space::Fiji ? 1 : 0;
        points.push_back(space == Space::Voxels || space == Space::Fiji ? grid.toWorld(point) : point);
    }
    return points;
}

} // namespace voxloom::io
