#pragma once

#include "core/base/Shard.h"
#include "core/track/Field.h"
#include "core/track/Seeds.h"
#include "core/track/lines/LineStore.h"
#include "core/track/lines/Rois.h"

namespace voxloom::track {

/// A tracking recipe with its inputs at hand.
struct Request {
    /// trackParameters(), with their defaults filled in.
    Parameters parameters;
    std::shared_ptr<const DiffusionModel> model;
    std::shared_ptr<const Field> field;
    /// Null for a sphere.
    std::shared_ptr<const Seeds> seeds;
    /// Where lines may go.
    VolumePtr mask;
    VolumePtr stopImage;
    /// Null without anatomical constraints.
    std::shared_ptr<const TissueField> tissues;
    std::vector<Roi> regions;

    bool operator==(const Request&) const = default;
};

/// Fills in the defaults that depend on the data. Throws InputError for values that contradict each other.
[[nodiscard]] Parameters withDefaults(Parameters parameters, const Grid& grid, const Seeds* seeds);
[[nodiscard]] PeakRule peakRuleOf(const Parameters& parameters);

/// Works through a request's seeds in order. The lines do not depend on how many are taken at a time.
class Tracker {
public:
    Tracker(const Backend& backend, ImageCache& images);

    void restart(Request request, Shard shard = {});
    /// Tracks up to this many more seeds, appends the lines that are kept, and returns the seeds used.
    std::uint64_t advance(std::uint64_t seeds, LineStore& lines);

    [[nodiscard]] bool isDone() const { return tally_.seeds >= seedLimit_ || tally_.kept() >= lineLimit_; }
    [[nodiscard]] double fractionDone() const;
    [[nodiscard]] const Tally& tally() const { return tally_; }
    [[nodiscard]] const Request& request() const { return request_; }

private:
    ImageCache* images_;
    std::unique_ptr<Batch> batch_;
    RoiSet regions_;
    Request request_;
    TrackingJob job_;
    Tally tally_;
    std::uint64_t firstSeed_ = 0;
    std::uint64_t seedLimit_ = 0;
    std::uint64_t lineLimit_ = 0;
};

} // namespace voxloom::track
