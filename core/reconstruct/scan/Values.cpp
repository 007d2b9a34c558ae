#include "core/reconstruct/scan/Values.h"

#include "core/base/HostDevice.h"
#include "core/data/Volume.h"
#include "core/reconstruct/scan/Fields.h"

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace voxloom::reconstruct {
namespace {

/// No attenuation or transmission is as large as this.
constexpr float leastCount = 20;

/// The mean over the rows, with a row for each projection and a column for each of at most 128 bands of the detector.
Eigen::ArrayXXf sinogramOf(const Slab& slab) {
    const int bands = std::min(slab.shape.x, 128);
    Eigen::ArrayXXf sinogram = Eigen::ArrayXXf::Zero(slab.shape.z, bands);
    for (int line = 0; line < slab.shape.y * slab.shape.z; ++line) {
        const auto row = std::span(slab.frames).subspan(static_cast<std::size_t>(line) * slab.shape.x, slab.shape.x);
        for (int band = 0; band < bands; ++band) {
            const int first = band * slab.shape.x / bands;
            sinogram(line / slab.shape.y, band) +=
                meanOf(row.subspan(first, (band + 1) * slab.shape.x / bands - first));
        }
    }
    return sinogram / slab.shape.y;
}

float quantileIn(const Eigen::ArrayXXf& values, double fraction) {
    return quantileOf({values.data(), values.data() + values.size()}, fraction);
}

/// A sign is 1 where dense matter seems to be bright, -1 where it seems dark, and 0 where there is no telling.
int signOf(double measure, double least) {
    return measure > least ? 1 : (measure < -least ? -1 : 0);
}

/// What a sinogram shows of which way is dense.
class Evidence {
public:
    explicit Evidence(const Slab& raw)
        : sinogram_(sinogramOf(raw)), low_(quantileIn(sinogram_, 0.01)), high_(quantileIn(sinogram_, 0.99)),
          still_(sinogram_.cols()) {
        for (Eigen::Index band = 0; band < still_.size(); ++band) {
            still_[band] = quantileIn(sinogram_.col(band), 0.5);
        }
    }

    /// The level of the air beside the sample: an edge that is flat, and is the darkest or the brightest there is.
    [[nodiscard]] std::optional<float> air(bool isBright) const {
        const Eigen::Index zone = std::max<Eigen::Index>(still_.size() / 50, 1);
        for (const Eigen::ArrayXf& profile : {still_, Eigen::ArrayXf(still_.reverse())}) {
            const float outer = profile.head(zone).mean();
            const bool isFlat = std::abs(outer - profile.segment(zone, zone).mean()) <= 0.05F * span();
            // Phase contrast makes fringes that are brighter than the air.
            if (isFlat && (isBright ? high_ - outer <= 0.45F * span() && outer > sinogram_.mean()
                                    : outer - low_ <= 0.1F * span())) {
                return outer;
            }
        }
        return std::nullopt;
    }

    /// Whether an edge keeps to a level at nearly all angles. That of a slab or a film grows as it tilts.
    [[nodiscard]] bool edgeStaysAt(float level) const {
        const auto stays = [&](Eigen::Index band) {
            return quantileIn((sinogram_.col(band) - level).abs(), 0.9) <= 0.02F * span();
        };
        return stays(0) || stays(sinogram_.cols() - 1);
    }

    /// Slits leave dark edges too, but the full beam begins straight after them.
    [[nodiscard]] bool mayHaveSlits() const {
        const auto* first = std::ranges::find_if(still_.data(), still_.data() + still_.size(),
                                                 [&](float level) { return level > low_ + 0.2F * span(); });
        const Eigen::Index reach =
            std::min<Eigen::Index>(first - still_.data() + still_.size() / 25 + 1, still_.size());
        return still_.head(reach).maxCoeff() > high_ - 0.15F * span();
    }

    /// A solid sample is thickest in the middle.
    [[nodiscard]] int byThickness() const {
        const Eigen::Index zone = std::max<Eigen::Index>(still_.size() / 8, 1);
        const float edges = (still_.head(zone).mean() + still_.tail(zone).mean()) / 2;
        return signOf(still_.segment(still_.size() / 4, still_.size() / 2).mean() - edges, 0.1 * span());
    }

    /// A solid sample thins all the way to the edges, but a tube is thickest just inside its wall.
    [[nodiscard]] bool mayHaveWall() const {
        const Eigen::Index zone = std::max<Eigen::Index>(still_.size() / 6, 2);
        const auto sense = static_cast<float>(byThickness());
        const auto turnsBack = [&](const Eigen::ArrayXf& profile) {
            return sense * profile[0] - (sense * profile.head(zone)).minCoeff() > 0.05F * span();
        };
        return turnsBack(still_) || turnsBack(still_.reverse());
    }

    /// What moves across the detector is more often a dense grain than a pore.
    [[nodiscard]] int byGrains() const {
        Eigen::ArrayXXd moving = (sinogram_.rowwise() - still_.transpose()).cast<double>();
        moving.colwise() -= moving.rowwise().mean().eval();
        return signOf(moving.cube().mean(), 0.3 * std::pow(moving.square().mean(), 1.5));
    }

    /// The way through a slab grows as it tilts.
    [[nodiscard]] int byTilt(std::span<const double> angles) const {
        if (angles.empty() || std::ranges::max(angles) - std::ranges::min(angles) > 0.9 * std::numbers::pi) {
            return 0;
        }
        const Eigen::Map<const Eigen::ArrayXd> tilts(angles.data(), std::ssize(angles));
        Eigen::ArrayXd ways = (tilts - (tilts.minCoeff() + tilts.maxCoeff()) / 2).cos().inverse();
        Eigen::ArrayXd levels = sinogram_.rowwise().mean().cast<double>();
        ways -= ways.mean();
        levels -= levels.mean();
        const bool isLarge = levels.maxCoeff() - levels.minCoeff() > 0.15 * span();
        return isLarge ? signOf((ways * levels).sum(), 0.7 * std::sqrt(ways.square().sum() * levels.square().sum()))
                       : 0;
    }

    [[nodiscard]] float low() const { return low_; }
    [[nodiscard]] float high() const { return high_; }
    [[nodiscard]] float span() const { return high_ - low_; }

private:
    Eigen::ArrayXXf sinogram_;
    float low_;
    float high_;
    /// Each band's median over the angles.
    Eigen::ArrayXf still_;
};

/// The kind of values in which dense matter is dark, or bright.
Values valuesWith(int sign, const Evidence& evidence, const Levels& levels, bool isElectron) {
    if (sign > 0) {
        return (isElectron && evidence.high() > leastCount) || evidence.low() < -leastCount ? Values::DarkField
                                                                                            : Values::Attenuation;
    }
    if (evidence.low() < -0.05F * evidence.span()) {
        return Values::BrightField;
    }
    return !levels.areWhole && evidence.high() < 1.5F ? Values::Transmission : Values::Counts;
}

/// The sign that air shows where its level is one that air can have: none in attenuation, and all in transmission.
int byAir(const Evidence& evidence, bool areCounts) {
    const auto dark = evidence.air(false);
    const auto bright = evidence.air(true);
    const bool isDark =
        dark && *dark <= (bright ? 0.02F : 0.2F) * evidence.high() && !(areCounts && evidence.mayHaveSlits());
    const bool isBright = bright && (areCounts ? *bright > 0 : std::abs(*bright - 1) < 0.12F);
    return (isDark ? 1 : 0) - (isBright ? 1 : 0);
}

} // namespace

Levels levelsOf(const Slab& raw) {
    std::vector<float> sample;
    for (std::size_t index = 0; index < raw.frames.size(); index += raw.frames.size() / 400'000 * 2 + 1) {
        if (isFinite(raw.frames[index])) {
            sample.push_back(raw.frames[index]);
        }
    }
    return {quantileOf(sample, 0.02), quantileOf(sample, 0.99),
            std::ranges::all_of(sample, [](float value) { return value == std::round(value); })};
}

std::optional<float> vacuumOf(const Slab& raw) {
    const Evidence evidence(raw);
    const auto level = evidence.air(false);
    return level && evidence.edgeStaysAt(*level) ? level : std::nullopt;
}

std::optional<ValuesFound> recogniseValues(const Slab& raw, std::span<const double> angles, bool isElectron) {
    const Evidence evidence(raw);
    const Levels levels = levelsOf(raw);
    const auto found = [&](int sign, const std::string& where) {
        return ValuesFound{valuesWith(sign, evidence, levels, isElectron), where + (sign > 0 ? " bright" : " dark")};
    };
    if (evidence.span() <= 0) {
        return ValuesFound{Values::Attenuation, "they are all the same"};
    }
    const int grains = evidence.byGrains();
    if (const int tilt = evidence.byTilt(angles); tilt != 0) {
        // A longer exposure can make a bright field's steep tilts bright, but nothing makes a dark field's dark.
        return tilt < 0 || grains >= 0 ? std::optional(found(tilt, "the sample's steep tilts are")) : std::nullopt;
    }
    const bool areCounts = levels.areWhole || evidence.high() > leastCount;
    if (const int air = byAir(evidence, areCounts); air != 0 && (!isElectron || air != -grains)) {
        return found(air, "beside the air, the sample is");
    }
    const int thickness = evidence.byThickness();
    const bool isNegative = evidence.low() < -0.05F * evidence.span();
    if (!areCounts && thickness > 0 && (isNegative || evidence.high() > 1.5F)) {
        return ValuesFound{Values::Attenuation, "no transmission has such values"};
    }
    if (thickness != 0 && thickness == grains && !evidence.mayHaveWall() && (!areCounts || thickness < 0)) {
        return found(thickness, "the sample's middle and its grains are");
    }
    // A container's wall can make the edges the darkest part, but its grains are dark too.
    if (areCounts && !isElectron && !isNegative &&
        (thickness < 0 || (levels.areWhole && (grains < 0 || thickness == 0)))) {
        return ValuesFound{Values::Counts, "they are numbers that a detector gives"};
    }
    return std::nullopt;
}

} // namespace voxloom::reconstruct
