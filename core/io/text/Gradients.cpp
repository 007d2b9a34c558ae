#include "core/io/text/Gradients.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/OutputFile.h"

#include <glm/matrix.hpp>

namespace voxloom::io {
namespace {

Path beside(const Path& file, std::initializer_list<const char*> extensions) {
    for (const char* extension : extensions) {
        if (auto path = file.parent_path() / (stemOf(file) + extension); std::filesystem::exists(path)) {
            return path;
        }
    }
    // The Human Connectome Project's names: bvals and bvecs, with no stem.
    for (const char* extension : extensions) {
        if (auto path = file.parent_path() / (extension + 1);
            std::string_view(extension).ends_with('s') && std::filesystem::exists(path)) {
            return path;
        }
    }
    return {};
}

/// One row of `width` numbers for each volume, whether the file has them in rows or in columns.
NumberTable readRows(const Path& path, std::size_t width, const Path& image, std::size_t volumes,
                     const std::string& option) {
    using Names = std::vector<std::string>;
    auto table =
        readNumberTable(path, width == 1 ? Names{} : (width == 3 ? Names{"x", "y", "z"} : Names{"x", "y", "z", "b"}));
    if (table.size() == width) {
        table = transposed(table);
    }
    if (table.front().size() != width) {
        throw InputError(path, "has " + std::to_string(table.size()) + " rows of " +
                                   std::to_string(table.front().size()) + " values, but " + option + " needs " +
                                   std::to_string(width) + " for each volume.");
    }
    if (table.size() != volumes) {
        throw InputError(path, "has " + std::to_string(table.size()) + (width == 1 ? " values" : " directions") +
                                   ", but " + image.filename().string() + " has " + std::to_string(volumes) +
                                   " volumes. Set " + option + " to the matching table.");
    }
    for (const auto& row : table) {
        if (const double length = width > 1 ? std::hypot(row[0], row[1], row[2]) : 0; length > 2) {
            throw InputError(path, "has a direction of length " + numberText(length, 4) +
                                       ", where each should have a length of about 1" +
                                       (width == 4 ? ", and come before its b-value." : "."));
        }
    }
    return table;
}

} // namespace

GradientFiles findGradientFiles(const Path& image, GradientFiles given) {
    if (!given.table.empty()) {
        return {.table = given.table};
    }
    const auto complete = [&](Path& file, const Path& partner, std::initializer_list<const char*> extensions) {
        for (const auto& neighbour : {partner, image}) {
            if (file.empty() && !neighbour.empty()) {
                file = beside(neighbour, extensions);
            }
        }
    };
    complete(given.bval, given.bvec, {".bval", ".bvals"});
    complete(given.bvec, given.bval, {".bvec", ".bvecs"});
    if (given.empty()) {
        given.table = beside(image, {".b", ".grad"});
    }
    return given;
}

Gradients gradientsFromRows(const NumberTable& rows, const Path& source) {
    Gradients gradients;
    for (const auto& row : rows) {
        const auto volume = std::to_string(gradients.size());
        if (row.size() != 4 || !std::isfinite(row[3]) || row[3] < 0) {
            throw InputError(source, "has no valid b-value for volume " + volume + ".");
        }
        const glm::dvec3 vector(row[0], row[1], row[2]);
        const double length = glm::length(vector);
        if (!std::isfinite(length) && row[3] > 50) {
            throw InputError(source, "has no valid direction for volume " + volume + ".");
        }
        if (!std::isfinite(length) || length < 1e-6) {
            gradients.push_back({.b = row[3]});
        } else {
            // Some scanners give a lower shell as a shorter vector at the nominal b-value.
            gradients.push_back({vector / length, std::abs(length - 1) > 0.01 ? row[3] * length * length : row[3]});
        }
    }
    // No scanner reaches a million s/mm², so such values are in s/m².
    if (std::ranges::any_of(gradients, [](const Gradient& gradient) { return gradient.b > 1e6; })) {
        std::ranges::for_each(gradients, [](Gradient& gradient) { gradient.b /= 1e6; });
    }
    return gradients;
}

glm::dmat3 fslToWorld(const Grid& grid) {
    auto axes = grid.axes();
    // FSL stores b-vectors for a left-handed grid, so x flips when the affine's determinant is positive.
    if (glm::determinant(axes) > 0) {
        axes[0] = -axes[0];
    }
    return axes;
}

Gradients readGradients(const GradientFiles& files, const Path& image, const Grid& grid, int volumes) {
    if (!files.table.empty()) {
        return gradientsFromRows(readRows(files.table, 4, image, volumes, "--grad"), files.table);
    }
    if (files.bval.empty() || files.bvec.empty()) {
        const std::string missing = files.bval.empty() ? "bval" : "bvec";
        throw InputError(image, "has no " + stemOf(image) + "." + missing + " beside it. Pass that file with --" +
                                    missing + ".");
    }
    const auto values = readRows(files.bval, 1, image, volumes, "--bval");
    auto rows = readRows(files.bvec, 3, image, volumes, "--bvec");
    for (std::size_t volume = 0; volume < rows.size(); ++volume) {
        rows[volume].push_back(values[volume][0]);
    }
    auto gradients = gradientsFromRows(rows, files.bval.string() + " with " + files.bvec.filename().string());
    const auto toWorld = fslToWorld(grid);
    for (auto& gradient : gradients) {
        if (gradient.direction != glm::dvec3(0)) {
            gradient.direction = glm::normalize(toWorld * gradient.direction);
        }
    }
    return gradients;
}

void writeFslGradients(const Path& image, const Grid& grid, const Gradients& gradients) {
    const auto fromWorld = glm::inverse(fslToWorld(grid));
    std::array<std::vector<std::string>, 4> rows;
    for (const auto& gradient : gradients) {
        const glm::dvec4 column(fromWorld * gradient.direction, gradient.b);
        for (int row = 0; row < 4; ++row) {
            rows.at(row).push_back(numberText(column[row], 8));
        }
    }
    const auto stem = (image.parent_path() / stemOf(image)).string();
    writeText(stem + ".bvec", join(rows[0], " ") + "\n" + join(rows[1], " ") + "\n" + join(rows[2], " ") + "\n");
    writeText(stem + ".bval", join(rows[3], " ") + "\n");
}

} // namespace voxloom::io
