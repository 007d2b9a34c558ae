#include "core/segment/Segmenter.h"

#include "core/base/Text.h"
#include "core/segment/NoiseDepth.h"
#include "core/segment/relief/Appearance.h"
#include "core/segment/relief/Coverage.h"
#include "core/segment/relief/Diameter.h"
#include "core/segment/relief/Glare.h"

#include <numeric>
#include <utility>

namespace voxloom::segment {
namespace {

bool showsDarkObjects(const Request::Sizing& sizing, Device& device, Kernels& kernels, const Sampler& sampler,
                      const Grid& grid) {
    if (sizing.objects != Objects::Cells) {
        return hasDarkBlobs(device, kernels, sampler, grid);
    }
    const auto areWallsDark = hasDarkWalls(device, kernels, sampler, grid);
    return areWallsDark ? !*areWallsDark
                        : throw Question(sizing.name,
                                         "shows neither bright nor dark walls clearly. Set --basins to bright for "
                                         "cells that are brighter than their walls, or else to dark.",
                                         "basins", {"bright", "dark"});
}

} // namespace

Segmenter::Segmenter(const Backend& backend)
    : device_(backend.device), kernels_(backend.segment), whole_(backend), basins_(*device_), regions_(*device_) {}

void Segmenter::timed(const std::string& stage, const std::function<void()>& work) {
    const Stopwatch stopwatch;
    work();
    device_->finish();
    outcome_.seconds[stage] += stopwatch.seconds();
}

bool Segmenter::hasSameBasis(const Request& request) const {
    const auto basisOf = [](const Request& any) {
        return std::tuple(any.smoothing.volume, any.masking.mask, any.masking.dark, any.sizing.value().objects,
                          any.sizing.value().setsPolarity, any.sizing.value().seeksArtefacts);
    };
    return estimated_ && basisOf(*estimated_) == basisOf(request);
}

bool Segmenter::needsEstimate(const Request& request) const {
    return request.sizing &&
           (!hasSameBasis(request) || estimated_.value().sizing.value().diameter != request.sizing->diameter);
}

double Segmenter::diameterOf(const Request& request, const Sampler& sampler, const Progress& progress) {
    const Request::Sizing& sizing = request.sizing.value();
    const Grid& grid = request.grid();
    const bool areNuclei = sizing.objects == Objects::Nuclei;
    std::optional<BlobSize> found;
    if (areNuclei) {
        found = blobSizeOf(*device_, *kernels_, sampler, grid, sizes_.areDark, progress);
    } else if (const auto thickness = thicknessOf(*device_, *kernels_, sampler, grid, sizes_.areDark,
                                                  sizing.objects == Objects::Cells, progress)) {
        found = {.diameter = *thickness};
    }
    if (!found) {
        throw Question(sizing.name,
                       "shows no objects of any one size above its noise. Set --diameter, in " +
                           (grid.unit == "voxel" ? "voxels" : grid.unit) + ".",
                       "diameter");
    }
    const double diameter = roundedTo(found->diameter, decidedDigits);
    if (const auto inner = found->ofNucleiWithin; inner && !sizing.isTaught) {
        throw Question(sizing.name,
                       "shows bodies of " + numberText(diameter, 2) + " " + grid.unit +
                           ", which is too wide for nuclei, with objects of about " + numberText(*inner, 2) +
                           " in them. Set --diameter to the size that is wanted.",
                       "diameter");
    }
    const bool mayGlare = areNuclei && !sizes_.areDark && !request.masking.mask.exists();
    if (const auto slice = mayGlare ? glaringSliceOf(*device_, *kernels_, sampler, grid, diameter) : std::nullopt) {
        throw Question(sizing.name,
                       "is bright all over at z = " + std::to_string(*slice) +
                           ", as at a coverslip, which would give false nuclei. Crop or mask that out, or set "
                           "--diameter " +
                           numberText(diameter, decidedDigits) + " to segment it as it is.",
                       "diameter");
    }
    return diameter;
}

void Segmenter::findArtefacts(const Request& request, VoxelStages& voxels) {
    const Grid& grid = request.grid();
    const bool hasWalls = request.sizing.value().objects == Objects::Cells;
    if (const auto covered = request.masking.mask.exists()
                                 ? nullptr
                                 : coverageOf(*device_, *kernels_, voxels.samplerOf(request), grid, hasWalls)) {
        sizes_.coverage = voxels.maskOf(covered, grid);
    }
    sizes_.clipping = clippingOf(*device_, *kernels_, voxels.samplerOf(withoutArtefacts(request, sizes_)), grid);
}

void Segmenter::estimate(const Request& request, VoxelStages& voxels, const Progress& progress) {
    const Request::Sizing& sizing = request.sizing.value();
    const Grid& grid = request.grid();
    const bool isNew = !hasSameBasis(request);
    estimated_.reset();
    if (isNew) {
        diameter_.reset();
        sizes_ = {};
        if (sizing.seeksArtefacts) {
            findArtefacts(request, voxels);
        }
    }
    const Sampler sampler = voxels.samplerOf(withoutArtefacts(request, sizes_));
    if (isNew) {
        sizes_.areDark =
            sizing.setsPolarity ? showsDarkObjects(sizing, *device_, *kernels_, sampler, grid) : request.masking.dark;
    }
    if (!sizing.diameter && !diameter_) {
        diameter_ = diameterOf(request, sampler, progress);
    }
    sizes_.diameter = sizing.diameter ? *sizing.diameter : diameter_.value();
    sizes_.areAbsent = sizing.diameter && sizing.objects == Objects::Nuclei && !sizing.isTaught &&
                       showsOnlyNoise(*device_, *kernels_, sampler, grid, sizes_.diameter, progress);
    const Texture texture = sizing.objects == Objects::Grains
                                ? Texture()
                                : textureOf(*device_, *kernels_, sampler, grid, sizes_.diameter,
                                            sizing.objects == Objects::Cells, sizes_.areDark);
    sizes_.roughness = texture.roughness;
    // A classifier's doubts are no dim objects.
    sizes_.ceiling = sizing.isTaught ? infinity : texture.ceiling;
    estimated_ = request;
}

Request Segmenter::completed(const Request& request, std::map<std::string, Value>& decided) const {
    decided.clear();
    return request.sizing ? sized(request, sizes_, decided) : request;
}

bool Segmenter::needsFlood(const Request& request) const {
    if (!flooded_ || needsEstimate(request)) {
        return true;
    }
    std::map<std::string, Value> decided;
    const Request whole = completed(request, decided);
    return flooded_->smoothing != whole.smoothing || flooded_->masking != whole.masking ||
           flooded_->flooding != whole.flooding || (whole.flooding.keepsUnmarked && flooded_->merging != whole.merging);
}

const LabelOutcome& Segmenter::update(const Request& asked, Image& image, LabelImage& labels,
                                      const Progress& progress) {
    WholeStages voxels = stagesOn(image, labels);
    return update(asked, voxels, progress);
}

const LabelOutcome& Segmenter::update(const Request& asked, VoxelStages& voxels, const Progress& progress) {
    outcome_.seconds.clear();
    if (needsEstimate(asked)) {
        timed("diameter", [&] { estimate(asked, voxels, progress); });
    }
    const Request request = completed(asked, outcome_.decided);
    Work work{request, voxels, progress};
    if (needsFlood(asked)) {
        flooded_.reset();
        const auto& flooding = request.flooding;
        const auto markers = (flooding.markers ? *flooding.markers : Markers()).painted(flooding.paint, request.grid());
        if (flooding.keepsUnmarked) {
            floodAmongRegions(work, markers);
        } else {
            flood(work, markers);
        }
        timed("watershed", [&] { voxels.findContacts(basins_); });
        flooded_ = request;
    }
    link(work);
    timed("merge", [&] { group(work, true); });
    explain(request);
    listIdleEdits(work);
    return outcome_;
}

void Segmenter::floodAmongRegions(Work& work, const Markers& markers) {
    flood(work, {});
    link(work);
    timed("merge", [&] { group(work, false); });
    unmarked_ = merges();
    const auto& looks = unmarked_.looks;
    const auto leaders = regions_.leaders.toHost();
    const auto& summits = unmarked_.summits;

    std::vector<bool> isBasinTouched(looks.size());
    std::vector<bool> isRegionTouched(leaders.size());
    for (const Index basin : work.voxels.basinsAt(markers.voxels())) {
        isBasinTouched[basin] = isRegionTouched[looks[basin].region] = true;
    }

    // Basins that were in no region become markers of the background.
    std::vector<std::uint64_t> labels(leaders.size());
    std::vector<Place> anchors;
    for (Index region = 1; region < leaders.size(); ++region) {
        if (!isRegionTouched[region]) {
            anchors.push_back(summits[leaders[region]]);
            labels[region] = (markers.labels.empty() ? 0 : markers.labels.back()) + anchors.size();
        }
    }
    std::vector<Seed> seeds;
    for (Index basin = 1; basin < looks.size(); ++basin) {
        if (const Index region = looks[basin].region;
            !(region == 0 ? isBasinTouched[basin] : isRegionTouched[region])) {
            seeds.push_back({summits[basin], labels[region]});
        }
    }
    const double greatestDepth = outcome_.greatestDepth;
    flood(work, markers.with(seeds));
    outcome_.greatestDepth = greatestDepth;
    basins_.kept = static_cast<Index>(anchors.size());
    if (!anchors.empty()) {
        device_->upload(basins_.summits.data() + 1 + basins_.markers - basins_.kept, anchors.data(),
                        anchors.size() * sizeof(Place));
    }
}

void Segmenter::flood(Work& work, const Markers& markers) {
    passes_.reset();
    climbers_.reset();
    linked_.reset();
    sized_ = false;
    outcome_.greatestDepth = 0;
    ++outcome_.floods;
    timed("relief", [&] { outcome_.threshold = work.voxels.prepare(work.request, work.progress); });
    outcome_.threshold = std::isinf(outcome_.threshold.value_or(0)) ? std::nullopt : outcome_.threshold;

    basins_.kept = 0;
    markerLabels_ = markers.labels;
    basins_.markers = static_cast<Index>(markers.labels.size());
    timed("watershed", [&] { work.voxels.flood(markers, basins_, work.progress); });
    outcome_.basins = basins_.count;
}

void Segmenter::climb(Work& work) {
    const auto& merging = work.request.merging;
    if (!climbers_ || climbersStepSize_ != merging.stepSize) {
        auto places = basins_.summits.toHost();
        places.erase(places.begin());
        climbers_ = {places, std::vector<Index>(places.size())};
        std::iota(climbers_->basins.begin(), climbers_->basins.end(), 1);
        climbersStepSize_ = merging.stepSize;
        linked_.reset();
    }
    const Grid& grid = work.request.grid();
    // A Gaussian as wide as the volume leaves nothing more to meet.
    const double widest = std::max({grid.shape.x, grid.shape.y, grid.shape.z}) / 2.0;
    const int steps =
        merging.wanted > 0 ? static_cast<int>(std::clamp(widest / merging.stepSize, 1.0, 64.0)) : merging.steps;
    while (climbers_->steps < steps && climbers_->places.size() > std::max<Index>(merging.wanted, 1)) {
        const auto progress = [&](std::string_view /*stage*/, double fraction) {
            work.progress("Climbing through scale space", (climbers_->steps + fraction) / steps);
        };
        work.voxels.climb(work.request,
                          (climbers_->steps + 1) * merging.stepSize * grid.smallestSpacing() / grid.spacing(),
                          climbers_->places, progress);
        climbers_->meet();
    }
}

void Segmenter::link(Work& work) {
    const auto& merging = work.request.merging;
    const bool marked = basins_.markers > 0;
    if (!passes_ && !marked && (merging.method == Merge::Depth || merging.minimumSize > 1)) {
        timed("tree", [&] {
            auto passes = work.voxels.passes(work.request, basins_.count, work.progress);
            const auto heights = basins_.heights.toHost();
            costByDepth(passes, heights);
            outcome_.greatestDepth = passes.empty() ? 0 : std::ranges::max(passes, {}, &Link::value).value;
            usualDepth_ = work.request.flooding.relief == ReliefKind::Contrast
                              ? roundedTo(depthAboveNoise(passes, heights), decidedDigits)
                              : outcome_.greatestDepth / 10;
            passes_ = std::move(passes);
        });
    }
    const bool climbing = !marked && merging.method == Merge::ScaleSpace;
    if (climbing) {
        timed("scale_space", [&] { climb(work); });
    }
    if (!sized_ && (marked || merging.minimumSize > 1)) {
        timed("merge", [&] { work.voxels.countVoxels(regions_.basinSizes, basins_.count); });
        sized_ = true;
    }
    const std::pair wanted(passes_ ? passes_->size() : 0, climbing ? climbers_->meetings.size() : 0);
    if (linked_ != wanted) {
        Link* links = regions_.links.resize(wanted.first + wanted.second);
        if (wanted.first > 0) {
            device_->upload(links, passes_->data(), wanted.first * sizeof(Link));
        }
        if (wanted.second > 0) {
            device_->upload(links + wanted.first, climbers_->meetings.data(), wanted.second * sizeof(Link));
        }
        linked_ = wanted;
        rankedFrom_ = noIndex;
    }
}

std::uint64_t Segmenter::limitFor(const Request::Merging& merging, const Grouping& grouping) {
    const bool byDepth = merging.method == Merge::Depth;
    if (merging.wanted == 0) {
        return keyOf(static_cast<float>(byDepth ? merging.depth.value_or(usualDepth_) : merging.steps), noIndex);
    }
    if (std::exchange(rankedFrom_, grouping.firstLink) != grouping.firstLink) {
        ranked_ = {0};
        for (const Link& link : byDepth ? *passes_ : climbers_->meetings) {
            ranked_.push_back(keyOf(link.value, grouping.firstLink + static_cast<Index>(ranked_.size()) - 1));
        }
        std::ranges::sort(ranked_);
    }
    // Each link takes one from the count, but for those that a minimum size makes idle.
    const auto last =
        ranked_.begin() +
        std::min<std::ptrdiff_t>(basins_.count - std::min(merging.wanted, basins_.count), std::ssize(ranked_) - 1);
    if (grouping.minimumSize == 0) {
        return *last;
    }
    return *std::partition_point(ranked_.begin(), last, [&](std::uint64_t limit) {
        Grouping trial = grouping;
        trial.limit = limit;
        kernels_->group(basins_, trial, regions_);
        return regions_.count > merging.wanted;
    });
}

void Segmenter::group(Work& work, bool isShown) {
    const auto& merging = work.request.merging;
    const auto& showing = work.request.showing;
    const bool marked = basins_.markers > 0;
    const auto passes = static_cast<Index>(linked_->first);
    // A marker outside the mask has no voxel, and so gives no region.
    Grouping grouping{.firstLink = merging.method == Merge::Depth ? 0 : passes,
                      .passes = passes,
                      .minimumSize = merging.minimumSize > 1 ? merging.minimumSize : (marked ? 1 : 0),
                      .discarded = marked && markerLabels_.front() == 0 ? 1U : 0U};
    const bool merged = !marked && merging.method != Merge::None;
    grouping.limit = merged ? limitFor(merging, grouping) : 0;
    // Markers among other regions come second, after a grouping that has found the depth and made the splits.
    const bool isSecond = marked && work.request.flooding.keepsUnmarked;
    outcome_.depth = isSecond ? outcome_.depth : std::nullopt;
    if (merged && merging.method == Merge::Depth) {
        outcome_.depth = grouping.limit == 0 ? 0 : valueInKey(grouping.limit);
        // The background has a distance too, of zero, and so takes in the pieces that are no deeper than this.
        if (work.request.flooding.relief == ReliefKind::Distance && merging.wanted == 0) {
            grouping.floor = valueInKey(grouping.limit);
        }
    }

    const auto basinsIn = [&](const Numbers& points) {
        return basinsAt(pointsIn(points), work.request.grid(), work.voxels);
    };
    grouping.splits = basinsIn(merging.splits);
    for (const auto& [points, pairs] :
         {std::pair{&merging.partings, &grouping.partings}, {&merging.joins, &grouping.joins}}) {
        const auto ends = basinsIn(*points);
        for (std::size_t first = 0; first < ends.size(); first += 2) {
            pairs->push_back({ends[first], ends[first + 1]});
        }
    }
    firstLink_ = grouping.firstLink;
    const auto selected = basinsIn(showing.selected);
    for (const auto& [basins, style] : {std::pair{selected, BasinLook::Selected},
                                        {basinsIn(showing.hidden), BasinLook::Hidden},
                                        {basinsIn(showing.isolated), BasinLook::Isolated}}) {
        for (const Index basin : basins) {
            grouping.marks.push_back({basin, style});
        }
    }
    grouping.isolating = !showing.isolated.empty();
    grouping.isShown = isShown;
    kernels_->group(basins_, grouping, regions_);
    idleSplits_ = isSecond ? idleSplits_ : regions_.idleSplits;
    outcome_.regions = regions_.count;
    auto& regions = outcome_.selected = regionsOf(selected);
    std::ranges::sort(regions);
    regions.erase(std::ranges::unique(regions).begin(), regions.end());
    std::erase(regions, 0);
}

} // namespace voxloom::segment
