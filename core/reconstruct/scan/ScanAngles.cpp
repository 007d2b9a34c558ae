#include "core/reconstruct/scan/ScanAngles.h"

#include "core/base/Text.h"
#include "core/io/projections/TiltAngles.h"
#include "core/reconstruct/scan/Turn.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace voxloom::reconstruct {
namespace {

constexpr double degree = std::numbers::pi / 180;
constexpr const char* howToGiveAngles =
    "Set --angles to FIRST:LAST in degrees, both included, or to a file with one for each projection.";

std::string rangeText(double first, double last) {
    return numberText(first, 7) + ":" + numberText(last, 7);
}

/// Whether as radians they make whole half turns, or go in golden steps.
bool showsPi(double span, std::size_t count) {
    const double step = span / static_cast<double>(count - 1);
    const auto isGolden = [&](double turn) {
        return std::min(std::abs(step - turn / std::numbers::phi), std::abs(step - turn * (2 - std::numbers::phi))) <
               1e-5;
    };
    const auto isWhole = [](double angle) { return std::abs(std::remainder(angle, std::numbers::pi)) < 1e-4; };
    return isWhole(span) || isWhole(span + step) || isGolden(std::numbers::pi) || isGolden(2 * std::numbers::pi);
}

/// No scan covers only a few degrees, and few make more than two turns.
std::string unitOf(const Path& source, double span, std::size_t count, const std::string& stated,
                   std::vector<Note>& notes) {
    const bool suitsRadians = span < 4.2 * std::numbers::pi || showsPi(span, count);
    const bool suitsDegrees = span >= 30;
    if (stated.empty() ? suitsRadians == suitsDegrees
                       : (stated == "degrees" ? span < 2.2 * std::numbers::pi : span > 75)) {
        throw Question(source,
                       "gives angles that span " + numberText(span, 5) +
                           (stated.empty() ? ", and no unit" : " " + stated + ", which is unlikely") +
                           ". Set --angle-unit to degrees or radians.",
                       "angle-unit", {"degrees", "radians"});
    }
    if (stated.empty()) {
        notes.push_back({"The angles have no unit. They span " + numberText(span, 5) + ", and so are taken as " +
                         (suitsRadians ? "radians." : "degrees.")});
    }
    return stated.empty() ? (suitsRadians ? "radians" : "degrees") : stated;
}

std::vector<double> anglesOver(Range range, const Path& path, const io::ProjectionFile& file,
                               std::vector<Note>& notes) {
    std::vector<double> places(file.projections.numbers.size());
    std::iota(places.begin(), places.end(), 0);
    if (!file.numberingFault.empty()) {
        if (file.places.size() != places.size()) {
            throw Question(path,
                           file.numberingFault +
                               ". Put the folder right, or set --angles to a file with one for each projection.",
                           "angles");
        }
        places = file.places;
        notes.push_back(
            {path.string() + " " + file.numberingFault + ", so each projection takes its angle from its number.",
             true});
    }
    std::vector<double> angles(places.size());
    std::ranges::transform(places, angles.begin(), [&](double place) {
        return std::lerp(range.low, range.high, (place - places.front()) / (places.back() - places.front()));
    });
    return angles;
}

} // namespace

std::vector<double> listedAngles(const io::ProjectionFile& file, const Parameters& recipe) {
    const auto text = recipe.text("angles");
    return text.empty() ? file.angles : (rangeIn(text) ? std::vector<double>() : io::readAngles(text));
}

std::vector<double> givenAngles(const Path& path, const io::ProjectionFile& file, std::vector<double> listed,
                                const Parameters& recipe, std::vector<Note>& notes) {
    const auto text = recipe.text("angles");
    const auto range = rangeIn(text);
    const std::size_t count = file.projections.numbers.size();
    auto angles = std::move(listed);
    if (!range && angles.empty()) {
        return {};
    }
    if (range) {
        angles = anglesOver(*range, path, file, notes);
    }
    const Path source = text.empty() ? path : Path(range ? "--angles " + text : text);
    const auto [least, greatest] = std::ranges::minmax(angles);
    if (!std::ranges::all_of(angles, [](double angle) { return std::abs(angle) < 1e9; }) || least == greatest) {
        throw Question(source, std::string("gives angles that are all the same, or not finite. ") + howToGiveAngles,
                       "angles");
    }
    const std::string stated = text.empty() ? file.angleUnit : (range || io::isTiltFile(text) ? "degrees" : "");
    const auto unit = recipe.isSet("angle-unit") ? recipe.text("angle-unit")
                                                 : unitOf(source, greatest - least, angles.size(), stated, notes);
    std::ranges::for_each(angles, [&](double& angle) { angle *= unit == "degrees" ? degree : 1; });
    if (angles.size() != count) {
        // A scan that was stopped early has the first of its angles.
        const bool mayBeCutShort = angles.size() > count && std::ranges::is_sorted(angles);
        throw Question(source,
                       "gives " + countText(angles.size(), "angle") + ", but there are " + countText(count) +
                           " projections. " + howToGiveAngles,
                       "angles",
                       mayBeCutShort ? std::vector{rangeText(angles.front() / degree, angles[count - 1] / degree)}
                                     : std::vector<std::string>());
    }
    return angles;
}

std::vector<double> anglesShown(const Path& path, const io::ProjectionFile& file, const Slab& sample,
                                std::span<const double> shifts, std::vector<Note>& notes) {
    const int count = sample.shape.z;
    const auto turn = file.numberingFault.empty() ? turnOf(sample, shifts) : std::nullopt;
    if (!turn) {
        const auto why = file.numberingFault.empty() ? "its projections show neither half a turn nor a full one"
                                                     : "it " + file.numberingFault;
        throw Question(path, "gives no angles, and " + why + ". " + howToGiveAngles, "angles",
                       {rangeText(0, 180.0 * (count - 1) / count), rangeText(0, 360.0 * (count - 1) / count)});
    }
    std::vector<double> angles(count);
    for (int view = 0; view < count; ++view) {
        angles[view] = degree * turn->degrees * view / turn->steps;
    }
    notes.push_back({path.string() + " gives no angles, but shows " +
                     (turn->degrees == 360 ? "a full turn" : "half a turn") +
                     ", so they are taken as even steps from 0 " +
                     (turn->steps < count ? "to 360 degrees, both included."
                                          : "up to " + std::to_string(turn->degrees) + " degrees.")});
    return angles;
}

} // namespace voxloom::reconstruct
