#include "core/track/Tally.h"

#include <algorithm>

namespace voxloom::track {

void Tally::add(const Outcome& outcome) {
    ++fates.at(static_cast<std::size_t>(outcome.fate));
    points += outcome.fate == Fate::Kept ? outcome.count : 0;
    for (const Stop stop : {outcome.forwardStop, outcome.backwardStop}) {
        if (stop < Stop::Moved) {
            ++stops.at(static_cast<std::size_t>(stop));
        }
    }
}

Tally& Tally::operator+=(const Tally& other) {
    seeds += other.seeds;
    points += other.points;
    std::ranges::transform(fates, other.fates, fates.begin(), std::plus{});
    std::ranges::transform(stops, other.stops, stops.begin(), std::plus{});
    return *this;
}

std::vector<Reason> rejectionsOf(const Tally& tally) {
    return {{"seed_outside", "seed outside mask or threshold", tally.count(Fate::SeedOutside)},
            {"no_direction", "no direction at seed", tally.count(Fate::NoDirection)},
            {"too_short", "too short", tally.count(Fate::TooShort)},
            {"too_long", "too long", tally.count(Fate::TooLong)},
            {"missed_region", "missed a region", tally.count(Fate::MissedRegion)},
            {"excluded", "entered an exclusion", tally.count(Fate::Excluded)},
            {"implausible", "ended in fluid or white matter", tally.count(Fate::Implausible)}};
}

std::vector<Reason> stopsOf(const Tally& tally) {
    return {{"left_image", "left the image", tally.count(Stop::LeftImage)},
            {"left_mask", "left the mask", tally.count(Stop::LeftMask)},
            {"below_threshold", "below the map's threshold", tally.count(Stop::BelowThreshold)},
            {"weak_signal", "no direction above the cut-off", tally.count(Stop::WeakSignal)},
            {"sharp_turn", "turned too sharply", tally.count(Stop::SharpTurn)},
            {"length_limit", "reached the length limit", tally.count(Stop::LengthLimit)},
            {"grey_matter", "reached grey matter", tally.count(Stop::InGreyMatter)},
            {"fluid", "entered fluid", tally.count(Stop::InFluid)}};
}

std::string whyEmpty(const Tally& tally) {
    if (tally.kept() + tally.count(Fate::MissedRegion) + tally.count(Fate::Excluded) > 0) {
        return "No line passes the regions. Move or enlarge them, or use more seeds.";
    }
    switch (static_cast<Fate>(std::ranges::max_element(tally.fates) - tally.fates.begin())) {
    case Fate::SeedOutside:
        return "The seeds lie outside the mask, or below the stop threshold. Move them into white matter.";
    case Fate::NoDirection: return "No direction at the seeds is above the cut-off. Move them, or lower the cut-off.";
    case Fate::Implausible:
        return "No line ends in grey matter. Check that the tissue map lies on the scan, or lower the cut-off.";
    case Fate::TooLong: return "The lines are longer than the maximum length. Raise it.";
    default: return "The lines are shorter than the minimum length. Lower it or the cut-off, or allow a wider angle.";
    }
}

} // namespace voxloom::track
