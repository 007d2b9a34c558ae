#include "core/reconstruct/Plan.h"

#include "core/base/Text.h"
#include "core/io/image/VolumeFormats.h"
#include "core/reconstruct/scan/Angles.h"

#include <bit>

namespace voxloom::reconstruct {
namespace {

io::Stack::Run slicesOf(const Projections& scan, const std::string& text, int rows) {
    const auto colon = text.find(':');
    const auto end = [&](std::string_view part, int otherwise) {
        return trimmed(part).empty() ? otherwise : parseNumber(trimmed(part)).value_or(-1);
    };
    const double first = end(text.substr(0, colon), 0);
    const double last =
        colon != std::string::npos ? end(text.substr(colon + 1), rows) : (text.empty() ? rows : first + 1);
    if (first != std::floor(first) || last != std::floor(last) || first < 0 || last <= first || last > rows) {
        throw InputError("--slices must be A:B within 0:" + std::to_string(rows) + ", the rows of " +
                         scan.path().string() + ", not '" + text + "'.");
    }
    return {static_cast<int>(first), static_cast<int>(last - first)};
}

glm::ivec2 sizeOf(const Parameters& recipe, int usual) {
    const auto sizes = recipe.isSet("size") ? recipe.numbers("size") : Numbers{1.0 * usual};
    if (sizes.size() > 2 || !std::ranges::all_of(sizes, [](double size) {
            return size >= 1 && size <= 32768 && size == std::floor(size);
        })) {
        throw InputError("--size must be one or two whole numbers from 1 to 32768, not '" + numbersText(sizes) + "'.");
    }
    return {sizes.front(), sizes.back()};
}

/// The square root of delta / beta * wavelength * distance / 4 pi, in pixels of this size in metres.
double phaseLengthOf(const Projections& scan, const Parameters& recipe, double pixel) {
    const double energy = recipe.isSet("energy") ? recipe.number("energy") : scan.file().energyKev;
    const double distance = recipe.isSet("distance") ? recipe.number("distance") : scan.file().distanceMm;
    std::vector<std::string> missing;
    for (const auto& [name, value] :
         {std::pair{"--energy", energy}, {"--distance", distance}, {"--pixel-size", pixel}}) {
        if (value <= 0) {
            missing.emplace_back(name);
        }
    }
    if (!missing.empty()) {
        throw Question(scan.path(),
                       "does not give all that phase retrieval needs. Set " +
                           join(missing, missing.size() > 2 ? ", " : " and ") + ".",
                       missing.front().substr(2));
    }
    constexpr double kevMetres = 1.23984198e-9;
    const double length =
        std::sqrt(recipe.number("delta-beta") * kevMetres / energy * distance * 1e-3 / (4 * std::numbers::pi)) / pixel;
    if (length > 400) {
        throw InputError(
            "Phase retrieval would blur over " + numberText(length, 3) +
            " pixels, and can over at most 400. Check --delta-beta, --distance and --pixel-size, or raise --binning.");
    }
    return length;
}

double centreOf(const Projections& scan, const Inspection& inspection, const Parameters& recipe,
                std::vector<Note>& notes) {
    const double last = scan.shape().x - 1;
    if (recipe.text("center") != "auto") {
        if (recipe.number("center") < 0 || recipe.number("center") > last) {
            throw InputError(scan.path(), "has columns 0 to " + numberText(last) + ", so --center cannot be " +
                                              recipe.text("center") + ".");
        }
        return recipe.number("center");
    }
    if (!inspection.centre) {
        throw Question(scan.path(),
                       "does not show its centre of rotation: " + inspection.reason +
                           "; or else set --center to the axis's column, of which the middle is " +
                           numberText(last / 2) + ".",
                       "center", {numberText(last / 2)});
    }
    notes.push_back({"The axis is found on column " + numberText(*inspection.centre) + ", " + inspection.reason + "."});
    return *inspection.centre;
}

Padding paddingOf(const Inspection& inspection, const Parameters& recipe, std::vector<Note>& notes) {
    if (recipe.isSet("padding")) {
        return recipe.choice<Padding>("padding");
    }
    if (!inspection.isTruncated) {
        return Padding::Zeros;
    }
    notes.push_back({"The sample reaches beyond the detector, so each row is padded as a round sample would go on."});
    return Padding::Round;
}

} // namespace

int quickLengthFrom(int least) {
    const int power = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(least, 16))));
    return power / 8 * 5 >= least ? power / 8 * 5 : (power / 4 * 3 >= least ? power / 4 * 3 : power);
}

io::Stack::Run Plan::rowsFor(io::Stack::Run slices) const {
    const int first = std::max(firstRow + slices.first - halo(), 0);
    return {first, std::min(firstRow + slices.first + slices.count + halo(), detector.y) - first};
}

bool Plan::operator==(const Plan& other) const {
    const auto tied = [](const Plan& plan) {
        return std::tie(plan.binning, plan.detector, plan.grid.shape, plan.grid.voxelToWorld, plan.grid.unit,
                        plan.firstRow, plan.phaseLength, plan.stripeWidth, plan.filtering, plan.views, plan.isFourier);
    };
    return tied(*this) == tied(other);
}

Plan planOf(const Projections& scan, const Inspection& inspection, const Parameters& recipe) {
    const int binning = std::max(recipe.integer("binning"), 1);
    Plan plan{.binning = binning, .detector = scan.shape(binning)};
    const int width = plan.detector.x;
    if (width < 2) {
        throw InputError(scan.path(), "has too few columns for --binning " + std::to_string(binning) + ".");
    }
    plan.centre = centreOf(scan, inspection, recipe, plan.notes);
    const auto binned = [&](double column) { return (column + 0.5) / binning - 0.5; };
    const auto [near, far] = std::minmax({binned(plan.centre) + 0.5, width - 0.5 - binned(plan.centre)});
    const bool isOffset = isFullTurn(scan.angles()) && far - near > 0.05 * width;
    // In steps, so that it does not change with every move of a slider.
    const int seen = isOffset ? 32 * static_cast<int>(std::ceil(far / 16)) : width;
    const glm::ivec2 size = sizeOf(recipe, near < width / 4.0 ? seen : width);
    const auto offset = recipe.isSet("offset") ? recipe.numbers("offset") : Numbers{0, 0};
    if (offset.size() != 2 || std::hypot(offset[0], offset[1]) > 1e5) {
        throw InputError("--offset must be X,Y, of at most 100,000 voxels, not '" + recipe.text("offset") + "'.");
    }

    const auto slices = slicesOf(scan, recipe.text("slices"), plan.detector.y);
    const double pixel = binning * (recipe.isSet("pixel-size") ? recipe.number("pixel-size") : scan.file().pixelSize);
    plan.grid = {{size, slices.count},
                 glm::dmat3(pixel > 0 ? pixel : binning),
                 pixel > 0 ? (recipe.isSet("pixel-size") ? "µm" : scan.file().unit) : "voxel"};
    plan.grid.voxelToWorld[2].z *= scan.file().pixelAspect;
    plan.grid.given = pixel > 0 ? Geometry::VoxelSize : Geometry::Unknown;
    plan.grid.voxelToWorld[3].z = slices.first * plan.grid.spacing().z;
    plan.firstRow = slices.first;
    glm::dmat4 toVoxels(glm::dmat3(1.0 / binning));
    toVoxels[3] = {glm::dvec2(size / 2) - glm::dvec2(offset[0], offset[1]), binned(0) - slices.first, 1};
    plan.sampleGrid = {scan.shape(), plan.grid.voxelToWorld * toVoxels};
    plan.phaseLength =
        recipe.flag("paganin")
            ? static_cast<float>(phaseLengthOf(scan, recipe, pixel * io::metresIn(plan.grid.unit).value_or(0)))
            : 0;
    plan.stripeWidth = recipe.flag("remove-stripes") ? recipe.integer("stripe-width") : 0;

    const auto shares = sharesOf(scan.angles(), (isOffset ? 2 : 1) * std::numbers::pi);
    plan.filtering = {recipe.choice<Filter>("filter"),
                      recipe.real("cut-off"),
                      paddingOf(inspection, recipe, plan.notes),
                      quickLengthFrom(2 * std::max(seen, width)),
                      {shares.begin(), shares.end()}};
    if (plan.filtering.padding == Padding::Round) {
        plan.filtering.reach = glm::max(inspection.reach / static_cast<double>(binning), width / 2.0);
    }
    const int margin = marginOf(plan.filtering.length, width);
    for (std::size_t view = 0; view < shares.size(); ++view) {
        const double axis = binned(plan.centre + scan.shifts()[view]);
        const glm::dvec2 way(std::cos(scan.angles()[view]), -std::sin(scan.angles()[view]));
        plan.views.push_back({way, static_cast<float>(margin + axis + way.x * offset[0] + way.y * offset[1])});
        if (isOffset) {
            plan.filtering.offsetAxes.push_back(static_cast<float>(axis));
        }
    }
    // It goes by the whole scan, so that any part of the slices has the values that it has in the whole.
    const bool isLarge = plan.detector.y >= 64 && plan.detector.z >= 720 && std::min({width, size.x, size.y}) >= 1024;
    plan.isFourier = recipe.text("method") == "auto" ? isLarge : recipe.text("method") == "fourier";
    return plan;
}

} // namespace voxloom::reconstruct
