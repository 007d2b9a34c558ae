#pragma once

#include "core/compute/Atomic.h"
#include "core/track/maths/FieldView.h"
#include "core/track/maths/Fixels.h"
#include "core/track/maths/Selection.h"

// SIFT2 (Smith et al., NeuroImage 2015). Each line gets the weight with which the length of all lines in each fixel
// best matches that fixel's integral. A line's coefficient is the logarithm of its weight. Sums over lines are kept in
// whole numbers, so that they do not depend on the order of the threads.

namespace voxloom::track {

struct FixelView {
    /// With an index, and no records.
    FieldView field;
    /// By the index's records.
    const VoxelFixels* fixels = nullptr;
    /// How much each record's misfit counts.
    const float* trust = nullptr;
    std::uint32_t records = 0;
    /// What the lengths of visits are counted in.
    float lengthUnit = 1;
};

/// A line's passage through a fixel: the fixel's number, and below it the length.
struct Visit {
    static constexpr std::uint32_t lengthBits = 6;
    static constexpr std::uint32_t longest = (1U << lengthBits) - 1;

    std::uint32_t bits = 0;

    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t fixel() const { return bits >> lengthBits; }
    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t length() const { return bits & longest; }
};

/// Gathers the pieces of a line that lie in one voxel, and gives them to the fixel nearest their direction.
class VisitLister {
public:
    /// With no room for the visits, it only counts them.
    VOXLOOM_HOST_DEVICE VisitLister(const FixelView& view, Visit* visits) : view_(&view), visits_(visits) {}

    VOXLOOM_HOST_DEVICE std::uint32_t list(const glm::vec3* points, std::uint64_t count) {
        const FieldView& field = view_->field;
        for (std::uint64_t point = 1; point < count; ++point) {
            const glm::vec3 from = field.toVoxel(points[point - 1]);
            const glm::vec3 to = field.toVoxel(points[point]);
            const glm::vec3 segment = points[point] - points[point - 1];
            anyVoxelAlong(from, to, field.shape, [&](glm::ivec3 voxel) {
                if (const std::uint32_t record = field.recordOf(voxel); record != record_) {
                    leaveVoxel();
                    record_ = record;
                }
                const glm::vec2 stretch =
                    stretchInBox(from - glm::vec3(voxel), to - from, glm::vec3(-0.5F), glm::vec3(0.5F));
                const glm::vec3 piece = segment * glm::max(stretch.y - stretch.x, 0.0F);
                chord_ += piece;
                length_ += glm::length(piece);
                return false;
            });
        }
        leaveVoxel();
        return count_;
    }

private:
    VOXLOOM_HOST_DEVICE void leaveVoxel() {
        std::uint32_t nearest = 0;
        float best = 0;
        for (std::uint32_t fixel = 0; fixel < fixelsInVoxel; ++fixel) {
            const float alignment = std::abs(glm::dot(view_->fixels[record_][fixel].direction, chord_));
            nearest = alignment > best ? fixel : nearest;
            best = glm::max(best, alignment);
        }
        const bool counts = best > 0 && view_->trust[record_] > 0;
        for (auto left = counts ? static_cast<std::uint32_t>(std::rint(length_ / view_->lengthUnit)) : 0; left > 0;
             left -= glm::min(left, Visit::longest), ++count_) {
            if (visits_ != nullptr) {
                visits_[count_] = {(record_ * fixelsInVoxel + nearest) << Visit::lengthBits |
                                   glm::min(left, Visit::longest)};
            }
        }
        chord_ = glm::vec3(0);
        length_ = 0;
    }

    const FixelView* view_;
    Visit* visits_;
    std::uint32_t count_ = 0;
    std::uint32_t record_ = 0;
    glm::vec3 chord_{0};
    float length_ = 0;
};

/// The visits of some lines, one line after another.
struct VisitsView {
    const std::uint32_t* offsets = nullptr;
    const Visit* visits = nullptr;
    std::uint32_t lines = 0;
    float* coefficients = nullptr;
};

/// What the lines add up to in a fixel, times WeightFit::fixedOne.
struct FixelSums {
    std::uint64_t weightedLength = 0;
    /// In two's complement.
    std::uint64_t coefficients = 0;
};

/// What a line needs of a fixel to take a step.
struct alignas(16) FixelTerms {
    /// Half of the misfit's slope by a line's weighted length, and half of its curvature if all its lines move alike.
    float slope = 0;
    float bend = 0;
    /// Zero for a fixel with too few lines to be matched.
    float trust = 0;
    float meanCoefficient = 0;
};

struct WeightFit {
    static constexpr float fixedOne = 0x1p20F;
    /// Totals over the fixels are spread over so many sums, so that threads seldom meet.
    static constexpr std::uint32_t totalCount = 256;

    FixelView view;
    FixelSums* sums = nullptr;
    FixelTerms* terms = nullptr;
    /// Each fixel's length of lines with no weights.
    float* lengths = nullptr;
    std::uint64_t* totals = nullptr;
    /// From a length of lines to an integral.
    float proportion = 0;
    /// Makes the integrals about one.
    float scale = 1;
    float regularisation = 0;

    /// Takes the sums with no weights as the lengths, and adds up the trusted ones.
    VOXLOOM_HOST_DEVICE void noteLength(std::uint32_t fixel) const {
        lengths[fixel] = static_cast<float>(sums[fixel].weightedLength) / fixedOne;
        if (lengths[fixel] > 0) {
            shared::add(totals[fixel / fixelsInVoxel % totalCount],
                        static_cast<std::uint64_t>(256 * view.trust[fixel / fixelsInVoxel] * lengths[fixel]));
        }
    }

    /// Turns a fixel's sums into its terms, clears them, and adds up the misfit.
    VOXLOOM_HOST_DEVICE void update(std::uint32_t fixel) const {
        const float integral = scale * view.fixels[fixel / fixelsInVoxel][fixel % fixelsInVoxel].amplitude;
        if (integral == 0) {
            return;
        }
        const float trust = view.trust[fixel / fixelsInVoxel];
        const float found = proportion * static_cast<float>(sums[fixel].weightedLength) / fixedOne;
        const float misfit = found - integral;
        const float used = proportion * lengths[fixel] < 0.1F * integral ? 0 : trust;
        const auto coefficients = static_cast<float>(static_cast<std::int64_t>(sums[fixel].coefficients));
        terms[fixel] = {used * proportion * misfit, used * proportion * found, used,
                        lengths[fixel] > 0 ? coefficients / fixedOne / lengths[fixel] : 0};
        sums[fixel] = {};
        shared::add(totals[fixel / fixelsInVoxel % totalCount],
                    static_cast<std::uint64_t>(fixedOne * trust * misfit * misfit));
    }

    /// A Gauss-Newton step of a line's coefficient. The regulariser draws it to the mean of each fixel's lines: by the
    /// difference of the coefficients from below, and of the weights from above.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float stepped(float coefficient, const Visit* visit, const Visit* end) const {
        const float weight = std::exp(coefficient);
        glm::vec2 misfit(0);
        glm::vec2 spread(0);
        float trusted = 0;
        for (; visit < end; ++visit) {
            const FixelTerms own = terms[visit->fixel()];
            const auto length = static_cast<float>(visit->length());
            misfit += length * glm::vec2(own.slope, own.bend);
            trusted += length * own.trust;
            const float excess = coefficient - own.meanCoefficient;
            const float above = excess > 0 ? weight - std::exp(own.meanCoefficient) : 0;
            spread +=
                length * own.trust * (excess > 0 ? weight * glm::vec2(above, weight + above) : glm::vec2(excess, 1));
        }
        if (trusted == 0) {
            return coefficient;
        }
        const glm::vec2 whole = weight * misfit + regularisation / trusted * spread;
        return glm::clamp(coefficient - glm::clamp(whole.x / whole.y, -1.0F, 1.0F), -9.0F, 9.0F);
    }

    /// Adds a line to the sums, after a step unless this is the first round.
    VOXLOOM_HOST_DEVICE void addLine(const VisitsView& lines, std::uint32_t line) const {
        const Visit* first = lines.visits + lines.offsets[line];
        const Visit* end = lines.visits + lines.offsets[line + 1];
        const float coefficient = proportion > 0 ? stepped(lines.coefficients[line], first, end) : 0;
        lines.coefficients[line] = coefficient;
        const auto weight = static_cast<std::uint64_t>(fixedOne * std::exp(coefficient));
        const auto logarithm = static_cast<std::uint64_t>(static_cast<std::int64_t>(fixedOne * coefficient));
        for (const Visit* visit = first; visit < end; ++visit) {
            shared::add(sums[visit->fixel()].weightedLength, weight * visit->length());
            shared::add(sums[visit->fixel()].coefficients, logarithm * visit->length());
        }
    }
};

} // namespace voxloom::track
