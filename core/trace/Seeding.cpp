// The first stages of a Search: how the tubes look, how thick they are, and where tracers start.

#include "core/trace/Tracing.h"

#include <ranges>

namespace voxloom::trace {
namespace {

/// Tubes that are thicker than this are seeded from the balls that fill them, and not from peaks.
constexpr float thickestAtPeak = 16;

/// A seed has nothing to vouch for it, and so must do better than a step.
constexpr float seedStrictness = 0.7F;

/// A stained wall fits a thin template too, but goes on to either side of it.
bool liesInSheet(const Step& step) {
    auto rays = step.cylinder;
    std::ranges::sort(rays);
    return rays[cylinderRays * 5 / 6] - rays[cylinderRays / 6] > 0.4F * step.contrast;
}

/// A face then stands in for a part of its wall.
bool reachesFace(const Field& field, const Pose& pose) {
    return std::ranges::any_of(std::views::iota(0, cylinderRays), [&](int ray) {
        return !withinVoxels(placeOnRay(field, pose, rayOf(field, pose, ray), 0) / field.sides, field.shape);
    });
}

/// What a step that lies in a tube counts for its look.
float scoreOf(const Field& field, const Step& step) {
    const float fit = (field.threshold - step.cost) / (reachesFace(field, step.pose) ? 2.0F : 1.0F);
    // In a single slice the strips between tubes fit too, and may have more contrast, but are fewer.
    if (field.isFlat()) {
        return fit;
    }
    return field.isHollow || !liesInSheet(step) ? fit * step.contrast / std::abs(field.gain) : 0;
}

/// A wall curves around its lumen.
glm::vec3 towardLumen(const Field& field, const Step& wall) {
    glm::vec3 sum(1e-9F);
    for (int ray = 0; ray < cylinderRays; ++ray) {
        sum += wall.cylinder.at(ray) * rayOf(field, wall.pose, ray);
    }
    return glm::normalize(sum);
}

} // namespace

void Search::snap(std::vector<glm::vec3> places, float greatest, Then then) {
    auto jobs = snapsAt(field_, places, greatest);
    Then takeBest = [this, places, then = std::move(then)](std::span<const Step> steps) {
        then(bestSnaps(field_, places, steps));
    };
    if (!field_.isHollow) {
        send(std::move(jobs), 1, std::move(takeBest));
        return;
    }
    // A hollow template finds its tube only from within. A thin solid one shows on which side of a wall that is.
    std::vector<TracerJob> thin(places.size());
    std::ranges::transform(places, thin.begin(),
                           [](glm::vec3 place) { return TracerJob{{.position = place, .radius = 2}}; });
    send(std::move(thin), 1, [this, jobs, takeBest](std::span<const Step> steps) mutable {
        for (std::size_t number = 0; number < jobs.size(); ++number) {
            const Step& wall = steps[number * steps.size() / jobs.size()];
            const float radius = jobs[number].pose.radius;
            jobs[number].pose.position = wall.pose.position + radius * towardLumen(field_, wall);
        }
        send(std::move(jobs), 1, takeBest);
    });
    areJobsSolid_ = true;
}

void Search::use(std::size_t look) {
    result_.dark = looks_[look].dark;
    field_ = fieldOf(grid_, *statistics_, Parameters(parameters_).set("polarity", result_.dark ? "dark" : "bright"));
    field_.isHollow = looks_[look].isHollow;
    if (field_.isHollow) {
        field_.leastRadius = std::min(std::max(field_.leastRadius, 3.0F), field_.greatestRadius);
    }
}

/// What stands out most need not be tubes, as the rim of a fundus photograph is not. So each look's template is tried
/// on a sample of the peaks.
void Search::sampleTubes() {
    const std::size_t sampleSize = field_.isFlat() ? 160 : 40;
    use(looksSampled_);
    Look& look = looks_[looksSampled_++];
    stage_ = looksSampled_ < looks_.size() ? &Search::sampleTubes : &Search::chooseLook;
    field_.noise = std::max(statistics_->noise() * std::abs(field_.gain), 0.01F);
    field_.greatestRadius *= parameters_.isSet("max-radius") || field_.isFlat() ? 1 : 3;
    const auto peaks = statistics_->peaks(look.dark, 3 * field_.noise / std::abs(field_.gain));
    const std::size_t count = std::min(sampleSize, peaks.size());
    std::vector<glm::vec3> places(count);
    for (std::size_t number = 0; number < count; ++number) {
        // More densely among the strongest.
        places[number] =
            glm::vec3(peaks[number + number * number * (peaks.size() - count) / (count * count)]) * field_.sides;
    }
    snap(places, field_.greatestRadius, [this, &look](std::span<const Step> steps) {
        std::vector<float> contrasts;
        std::vector<TracerJob> starts;
        for (const Step& step : steps) {
            if (isTube(field_, *statistics_, step, seedStrictness * field_.threshold)) {
                contrasts.push_back(step.contrast / std::abs(field_.gain));
                look.score += scoreOf(field_, step);
                starts.push_back({step.pose, TracerJob::Start});
            }
        }
        if (field_.isFlat()) {
            followSample(std::move(starts));
        }
        look.contrast = contrasts.size() >= 5 ? quantileOf(contrasts, 0.8) : 0;
    });
}

/// In a single slice a row of specks fits for a step too, but only a tube goes on.
void Search::followSample(std::vector<TracerJob> starts) {
    constexpr int length = 32;
    send(std::move(starts), length, [this, &look = looks_[looksSampled_ - 1]](std::span<const Step> steps) {
        for (; !steps.empty(); steps = steps.subspan(length)) {
            for (const Step& step : steps.first(length)) {
                if (!isTube(field_, *statistics_, step, field_.threshold)) {
                    break;
                }
                look.score += scoreOf(field_, step);
            }
        }
    });
}

void Search::chooseLook() {
    for (Look& look : looks_) {
        look.score *= look.dark == looks_.front().dark ? (field_.isFlat() ? 1.15F : 2) : 1;
    }
    const auto best =
        std::ranges::max_element(looks_, {}, [](const Look& look) { return look.contrast > 0 ? look.score : 0; });
    use(best - looks_.begin());
    const float contrast = best->contrast * std::abs(field_.gain);
    contrast_ = contrast > 0 ? std::min(contrast, 1.0F) : 1;
    floor_ = parameters_.real("noise-floor") / 100 * floorFactorFor(contrast, field_.isFlat());
    // A slice's few pixels in a cell make its texture pass for noise.
    field_.noise = std::max((field_.isFlat() ? 0.6F : 1) * statistics_->noise() * std::abs(field_.gain), floor_);
    stage_ = field_.isHollow ? &Search::seedBalls : &Search::findBalls;
}

void Search::findBalls() {
    for (const auto voxel : statistics_->cores(result_.dark, std::max(field_.noise, 0.15F) / std::abs(field_.gain))) {
        balls_.push_back({glm::vec3(voxel) * field_.sides});
    }
    probe([this] { balls_ = balls_.empty() ? balls_ : backend_.trace->balls(field_, balls_); });
    stage_ = &Search::seedBalls;
}

/// The thickest tubes come first, or their walls would be traced as thin ones.
void Search::seedBalls() {
    // Uneven lighting has no wall.
    std::erase_if(balls_,
                  [&](const Ball& ball) { return ball.radius >= mostRadius || ball.contrast < 0.5F * contrast_; });
    std::ranges::stable_sort(balls_, std::greater(), &Ball::least);
    if (!parameters_.isSet("max-radius") && !balls_.empty()) {
        field_.greatestRadius = std::clamp(1.3F * balls_.front().least, field_.greatestRadius, mostRadius);
    }
    tracers_ = TracerSet(field_, *statistics_, lengthOf(parameters_, "gap", grid_));
    peaks_ = allPeaks_ =
        statistics_->peaks(result_.dark, std::max(3 * statistics_->noise(), 2 * floor_ / std::abs(field_.gain)));
    std::vector<TracerJob> jobs;
    for (const Ball& ball : balls_) {
        const auto isNear = [&](const TracerJob& job) {
            return glm::distance(job.pose.position, ball.centre) < 4 * job.pose.radius;
        };
        if (ball.least > 2 * thickRadius && ball.least <= field_.greatestRadius && jobs.size() < 64 &&
            std::ranges::none_of(jobs, isNear)) {
            jobs.push_back({{.position = ball.centre, .radius = ball.least}});
        }
    }
    send(std::move(jobs), 1, [this](std::span<const Step> steps) {
        for (const Step& step : steps) {
            if (isTube(field_, *statistics_, step, 0.5F * field_.threshold) &&
                withinVoxels(step.pose.position / field_.sides, grid_.shape)) {
                tracers_.seed(step);
            }
        }
    });
    stage_ = &Search::seedPeaks;
}

/// The strongest peak that is still untraced in every block, so that few seeds share a tube.
void Search::seedPeaks() {
    if (peaks_.empty()) {
        stage_ = &Search::tidy;
        return;
    }
    // No block is shorter than a voxel, so that there are never more blocks than voxels.
    const glm::vec3 blockSides = glm::max(field_.sides, 48.0F);
    std::vector<glm::vec3> places;
    const auto placeOf = [&](glm::ivec3 voxel) { return glm::vec3(voxel) * field_.sides; };
    const Grid blocks{glm::ivec3(placeOf(grid_.shape) / blockSides) + 1};
    std::vector<bool> taken(blocks.voxelCount());
    tracers_.occupancy().eraseTaken(peaks_);
    refused_.eraseTaken(peaks_);
    std::erase_if(peaks_, [&](glm::ivec3 voxel) {
        const glm::vec3 place = placeOf(voxel);
        const std::size_t block = blocks.indexOf(glm::ivec3(place / blockSides));
        const bool isChosen = !taken[block];
        if (isChosen) {
            taken[block] = true;
            places.push_back(place);
        }
        return isChosen;
    });
    snap(places, std::clamp(thickestAtPeak, field_.leastRadius, field_.greatestRadius),
         [this, places](std::span<const Step> found) {
             for (std::size_t place = 0; place < places.size(); ++place) {
                 if (isTube(field_, *statistics_, found[place], seedStrictness * field_.threshold) &&
                     withinVoxels(found[place].pose.position / field_.sides, grid_.shape)) {
                     tracers_.seed(found[place]);
                 } else {
                     refused_.add({.position = places[place]}, 0);
                 }
             }
         });
}

} // namespace voxloom::trace
