#include "core/track/lines/Weigher.h"

#include "core/base/Text.h"
#include "core/image/FiveTissues.h"
#include "core/track/Kernels.h"

#include <numeric>

namespace voxloom::track {
namespace {

/// For each record. A finer image is sampled at about its own voxels.
std::vector<float> trustIn(const Support& support, const Volume* tissues) {
    std::vector<float> trust(support.size() + 1, 1);
    trust.front() = 0;
    if (tissues == nullptr) {
        return trust;
    }
    const auto image = makeHostDevice()->makeImage(tissues->single(static_cast<int>(Tissue::White)));
    const ImageView white = image->view();
    const Grid samples{glm::clamp(glm::round(support.grid().spacing() / tissues->grid.smallestSpacing()), 1.0, 5.0)};
    const glm::mat3 toWorld(support.grid().voxelToWorld);
    parallelFor(support.size(), [&](std::size_t begin, std::size_t end) {
        for (auto item = begin; item < end; ++item) {
            float sum = 0;
            for (std::size_t sample = 0; sample < samples.voxelCount(); ++sample) {
                const glm::vec3 offset = (glm::vec3(samples.voxelAt(sample)) + 0.5F) / glm::vec3(samples.shape) - 0.5F;
                sum += white.linear(support.position(item) + toWorld * offset);
            }
            const float share = sum / static_cast<float>(samples.voxelCount());
            trust[item + 1] = share > 1e-3F ? share * share : 0;
        }
    });
    return trust;
}

} // namespace

Fixels::Fixels(const Backend& backend, const DiffusionModel& model, std::span<const Fod> fods, const Volume* tissues,
               const Progress& progress)
    : index_(*backend.device, model.support.index()), fixels_(*backend.device), trust_(*backend.device),
      name_(model.scan->path) {
    if ((fods.size() + 1) * fixelsInVoxel > ~0U >> Visit::lengthBits) {
        throw InputError(name_, "has over 16 million voxels in its mask, which is too many to weigh lines by.");
    }
    const DeviceArray<Hemisphere> sphere(*backend.device, std::span(&hemisphere(), 1));
    DeviceArray<Fod> piece(*backend.device);
    const VoxelFixels none{};
    backend.device->upload(fixels_.resize(fods.size() + 1), &none, sizeof(none));
    inPieces(backend, fods.size(), "Finding fixels", progress, [&](std::size_t first, std::size_t count) {
        backend.track->findFixels(sphere.data(), piece.assign(fods.subspan(first, count)), count,
                                  fixels_.data() + 1 + first);
    });
    const auto trust = trustIn(model.support, tissues);
    const auto found = fixels_.toHost();
    for (std::size_t record = 0; record < found.size(); ++record) {
        for (const Peak& fixel : found[record]) {
            moments_ += 1.0 * trust[record] *
                        glm::dvec3(fixel.amplitude > 0 ? 1 : 0, fixel.amplitude, fixel.amplitude * fixel.amplitude);
        }
    }
    if (moments_[1] <= 0) {
        throw InputError(name_, "has no FOD with a peak above 0.1 in white matter, so lines cannot be weighed by it.");
    }
    view_ = {model.support.geometry(), fixels_.data(), trust_.assign(trust), static_cast<std::uint32_t>(found.size()),
             static_cast<float>(glm::length(model.support.grid().spacing()) / Visit::longest)};
    view_.field.index = index_.data();
    backend.device->finish();
}

void Weigher::add(const LinesView& lines) {
    Device& device = *backend_.device;
    Piece piece{DeviceArray<std::uint32_t>(device), DeviceArray<Visit>(device), DeviceArray<float>(device)};
    backend_.lines->listVisits(fixels_->view(), lines, piece.offsets.resize(lines.count), nullptr);
    auto offsets = piece.offsets.toHost();
    lines_ += lines.count;
    linesWithVisits_ += lines.count - std::ranges::count(offsets, 0);
    if (std::reduce(offsets.begin(), offsets.end(), std::uint64_t{0}) > ~0U) {
        throw InputError("The lines are too long to be weighed: they pass through over 30,000 voxels each.");
    }
    offsets.push_back(0);
    std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0U);
    backend_.lines->listVisits(fixels_->view(), lines, piece.offsets.assign(offsets),
                               piece.visits.resize(offsets.back() + std::size_t{1}));
    piece.coefficients.resize(lines.count);
    pieces_.push_back(std::move(piece));
}

double Weigher::solve(DeviceArray<float>& weights, const Progress& progress) {
    // MRtrix3's defaults.
    constexpr double regularisation = 0.1;
    constexpr double leastGain = 2.5e-5;
    constexpr int leastRounds = 10;
    constexpr int mostRounds = 1000;
    weights.resize(lines_);
    if (lines_ == 0) {
        return 0;
    }
    if (2 * linesWithVisits_ < lines_) {
        throw InputError(fixels_->name(), "has no fibres where " + countText(lines_ - linesWithVisits_) + " of the " +
                                              countText(lines_, "line") + " run. Are both in the same space?");
    }
    LineKernels& kernels = *backend_.lines;
    Device& device = *backend_.device;
    const std::size_t fixels = std::size_t{fixels_->view().records} * fixelsInVoxel;
    DeviceArray<FixelSums> sums(device);
    DeviceArray<FixelTerms> terms(device);
    DeviceArray<float> lengths(device);
    DeviceArray<std::uint64_t> totals(device);
    const glm::dvec3 moments = fixels_->moments();
    const double scale = moments[0] / moments[1];
    WeightFit fit{fixels_->view(),
                  sums.resize(fixels),
                  terms.resize(fixels),
                  lengths.resize(fixels),
                  totals.resize(WeightFit::totalCount),
                  0,
                  static_cast<float>(scale),
                  static_cast<float>(regularisation * moments[2] * scale * scale / static_cast<double>(lines_))};
    const auto addLines = [&] {
        for (const Piece& piece : pieces_) {
            kernels.addLines(fit, {piece.offsets.data(), piece.visits.data(),
                                   static_cast<std::uint32_t>(piece.coefficients.size()), piece.coefficients.data()});
        }
    };
    const auto totalAfter = [&](void (LineKernels::*step)(const WeightFit&)) {
        kernels.clear(fit.totals, totals.size());
        (kernels.*step)(fit);
        const auto parts = totals.toHost();
        return static_cast<double>(std::reduce(parts.begin(), parts.end()));
    };
    kernels.clear(&fit.sums->weightedLength, 2 * fixels);
    addLines();
    fit.proportion = static_cast<float>(moments[0] * 256 / std::max(totalAfter(&LineKernels::noteLengths), 1.0));
    const double first = totalAfter(&LineKernels::updateFixels);
    double misfit = first;
    for (int round = 1; round <= mostRounds; ++round) {
        progress("Weighing", round / (round + 30.0));
        addLines();
        const double earlier = std::exchange(misfit, totalAfter(&LineKernels::updateFixels));
        if (round >= leastRounds && earlier - misfit <= leastGain * first) {
            break;
        }
    }
    float* next = weights.data();
    for (const Piece& piece : pieces_) {
        kernels.exponentiate(piece.coefficients.data(), piece.coefficients.size(), next);
        next += piece.coefficients.size();
    }
    device.finish();
    return fit.proportion / scale / fixels_->view().lengthUnit;
}

} // namespace voxloom::track
