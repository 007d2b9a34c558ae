#include "core/track/fit/DiffusionModel.h"

#include "core/base/Text.h"
#include "core/compute/Parallel.h"
#include "core/io/InputFile.h"
#include "core/io/Provenance.h"
#include "core/track/Kernels.h"
#include "core/track/fit/BrainMask.h"
#include "core/track/fit/Coherence.h"
#include "core/track/fit/Matrices.h"

#include <atomic>
#include <numeric>

namespace voxloom::track {
namespace {

using Mask = std::vector<std::uint8_t>;

Mask nonZero(std::span<const float> values) {
    Mask mask(values.size());
    std::ranges::transform(values, mask.begin(), [](float value) { return value != 0; });
    return mask;
}

/// Takes the voxels that lack a value out of the mask, and returns how many there were. Zeros in their place would give
/// them a false direction.
std::size_t dropIncomplete(const DiffusionScan& scan, Mask& inside) {
    const Volume& volume = *scan.volume;
    const auto before = static_cast<std::size_t>(std::ranges::count(inside, 1));
    for (int frame = 0; frame < volume.frames && volume.type >= DataType::Float32; ++frame) {
        std::atomic<std::size_t> dropped = 0;
        parallelFor(inside.size(), [&](std::size_t begin, std::size_t end) {
            for (auto voxel = begin; voxel < end; ++voxel) {
                if (inside[voxel] != 0 && !std::isfinite(volume.at(voxel, frame))) {
                    inside[voxel] = 0;
                    ++dropped;
                }
            }
        });
        if (2 * dropped > before) {
            throw InputError(scan.path, "has no finite value in most of the mask in volume " + std::to_string(frame) +
                                            ", counted from 0. Take that volume and its gradient out.");
        }
    }
    const auto after = static_cast<std::size_t>(std::ranges::count(inside, 1));
    return after > 0 ? before - after
                     : throw InputError(scan.path, "has no voxel in the mask whose values are all finite.");
}

Matrix tensorDesign(const DiffusionModel& model) {
    const auto volumes = model.shells.allVolumes();
    Matrix matrix(volumes.size(), 7);
    for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
        const auto& gradient = model.gradients[volumes[row]];
        const glm::dvec3 g = gradient.direction * (gradient.isWeighted() ? std::sqrt(gradient.b / 1000) : 0);
        matrix.row(row) << -g.x * g.x, -g.y * g.y, -g.z * g.z, -2 * g.x * g.y, -2 * g.x * g.z, -2 * g.y * g.z, 1;
    }
    if (model.shells.weighted.empty() || (model.shells.unweighted.empty() && model.shells.weighted.size() == 1) ||
        !hasFullColumnRank(matrix)) {
        throw InputError(model.scan->path, "has too few volumes in use to fit a tensor: " + model.shells.text() +
                                               ". It needs six different directions and a b=0 volume.");
    }
    return matrix;
}

void fitTensors(const Backend& backend, DiffusionModel& model, const Progress& progress) {
    const auto volumes = model.shells.allVolumes();
    const DeviceArray<float> design(*backend.device, flattened(tensorDesign(model).transpose()));
    DeviceArray<float> signal(*backend.device);
    DeviceArray<Tensor> tensors(*backend.device);
    model.tensors.resize(model.support.size());
    inPieces(backend, model.support.size(), "Fitting tensors", progress, [&](std::size_t begin, std::size_t count) {
        signal.assign(gather(*model.scan->volume, model.support.voxels().subspan(begin, count), volumes));
        backend.track->fitTensors(
            {reinterpret_cast<const TensorDesignRow*>(design.data()), static_cast<int>(volumes.size())}, signal.data(),
            count, tensors.resize(count));
        tensors.copyTo(&model.tensors[begin]);
    });
}

void checkGradients(const Backend& backend, DiffusionModel& model, bool fix, const Progress& progress) {
    const auto fault = findGradientFault(model.support, model.tensors);
    if (fault && fix) {
        for (auto& gradient : model.gradients) {
            gradient.direction = fault->correction * gradient.direction;
        }
        fitTensors(backend, model, progress);
        model.notes.push_back({"The b-vectors were corrected, as fibres line up clearly better with " + fault->words +
                                   ". Set --no-fix-gradients to keep them as they are given.",
                               true,
                               "fix-gradients",
                               {"false"}});
    } else if (fault) {
        model.notes.push_back({"The b-vectors are kept as they are given, though fibres line up clearly better with " +
                                   fault->words + ".",
                               true,
                               "fix-gradients",
                               {"true"}});
    }
}

void describeScan(const Backend& backend, DiffusionModel& model, const Parameters& parameters,
                  const Progress& progress) {
    const auto all = findShells(model.gradients);
    model.shells = all.chosen(parameters.numbers("shells"), model.scan->path);
    fitTensors(backend, model, progress);
    model.notes.push_back({"Shells: " + all.text() + "."});
    if (all.weighted.size() > 1) {
        model.notes.push_back({"The tensor uses " + model.shells.text() +
                               ", and ODFs use b=" + numberText(std::round(model.shells.forOdfs().b)) + "."});
    }
    if (!all.ignored.empty()) {
        model.notes.push_back(
            {"Left out " + std::to_string(all.ignored.size()) + " weighted volumes that have no direction."});
    }
    checkGradients(backend, model, parameters.flag("fix-gradients"), progress);

    const auto& tensors = model.tensors;
    std::vector<glm::vec3> directions(tensors.size());
    parallelFor(tensors.size(), [&](std::size_t begin, std::size_t end) {
        std::ranges::transform(std::span(tensors).subspan(begin, end - begin), &directions[begin],
                               &Tensor::principalDirection);
    });
    const auto anisotropy = [&](std::size_t item, int /*frame*/) { return tensors[item].fractionalAnisotropy(); };
    model.maps["fa"] = model.support.map(1, anisotropy);
    model.maps["md"] =
        model.support.map(1, [&](std::size_t item, int /*frame*/) { return tensors[item].meanDiffusivity() / 1000; });
    model.maps["v1"] = model.support.map(3, [&](std::size_t item, int axis) { return directions[item][axis]; });
    model.maps["colour"] = model.support.map(3, [&](std::size_t item, int axis) {
        return std::abs(directions[item][axis]) * std::min(anisotropy(item, 0), 1.0F);
    });
    auto unweighted = std::make_shared<Volume>(Volume::zeros(model.support.grid()));
    const auto& darkest =
        model.shells.unweighted.empty() ? model.shells.weighted.front().volumes : model.shells.unweighted;
    std::ranges::copy(meanOfFrames(*model.scan->volume, darkest), unweighted->stored<float>().begin());
    model.maps["b0"] = std::move(unweighted);
}

void chooseBasis(DiffusionModel& model, const std::string& asked) {
    // The FODs that Voxloom fits name their model.
    const bool isOurs = asked == "auto" && io::readProvenance(model.scan->path).contains("model");
    const auto found = isOurs ? Basis::Mrtrix : detectBasis(model.support, model.harmonics);
    if (!found && asked == "auto" && io::formatOf(model.scan->path) != ".mif") {
        throw Question(model.scan->path, "does not show which basis its FOD is in. Set --sh-basis to mrtrix or dipy.",
                       "sh-basis", {"mrtrix", "dipy"});
    }
    const std::string foundName = found == Basis::Dipy ? "dipy" : "mrtrix";
    const std::string foundWords = found == Basis::Dipy ? "DIPY's basis" : "MRtrix's basis";
    if (asked == "auto") {
        model.notes.push_back({"The FOD is in " + foundWords + (isOurs || !found ? "." : ", judging by its fibres.")});
    } else if (found && asked != foundName) {
        model.notes.push_back(
            {"The FOD is read in the " + asked + " basis, but its fibres line up better in " + foundWords + ".",
             true,
             "sh-basis",
             {foundName}});
    }
    if ((asked == "auto" ? foundName : asked) == "dipy") {
        const DipyBasis basis(model.support.grid());
        std::ranges::transform(model.harmonics, model.harmonics.begin(),
                               [&](const Harmonics& dipy) { return basis.convert(dipy); });
    }
}

void describeFod(DiffusionModel& model, const Parameters& parameters) {
    const Volume& volume = *model.scan->volume;
    std::vector<int> frames(std::min(volume.frames, fodTerms));
    std::iota(frames.begin(), frames.end(), 0);
    const auto values = gather(volume, model.support.voxels(), frames);
    model.harmonics.resize(model.support.size());
    for (std::size_t item = 0; item < model.support.size(); ++item) {
        std::copy_n(&values[item * frames.size()], frames.size(), model.harmonics[item].begin());
    }
    if (volume.frames > fodTerms) {
        model.notes.push_back(
            {"The FOD has order " + std::to_string(orderFor(volume.frames, 30)) + ", and is used up to order 8.",
             true});
    }
    chooseBasis(model, parameters.text("sh-basis"));

    model.maps["gfa"] =
        model.support.map(1, [&](std::size_t item, int /*frame*/) { return gfaOf(model.harmonics[item]); });
    model.maps["density"] =
        model.support.map(1, [&](std::size_t item, int /*frame*/) { return model.harmonics[item][0]; });
    // Colour shows the terms of order 2, which form a tensor with no trace.
    std::vector<glm::vec3> colours;
    std::vector<float> strengths;
    for (const auto& terms : model.harmonics) {
        const float axial = terms[3] / std::numbers::sqrt3_v<float>;
        const Tensor tensor{{terms[5] - axial, -terms[5] - axial, 2 * axial, terms[1], -terms[4], -terms[2]}};
        strengths.push_back(std::sqrt(std::inner_product(&terms[1], &terms[6], &terms[1], 0.0F)));
        colours.push_back(glm::abs(tensor.principalDirection()) * strengths.back());
    }
    const float strongest = std::max(quantileOfNonZero(strengths, 0.999), 1e-30F);
    model.maps["colour"] = model.support.map(
        3, [&](std::size_t item, int axis) { return std::min(colours[item][axis] / strongest, 1.0F); });
}

} // namespace

void inPieces(const Backend& backend, std::size_t items, std::string_view stage, const Progress& progress,
              const std::function<void(std::size_t, std::size_t)>& body) {
    const std::size_t piece = backend.device->isCuda() ? 32768 : 2048;
    for (std::size_t begin = 0; begin < items; begin += piece) {
        progress(stage, static_cast<double>(begin) / static_cast<double>(items));
        body(begin, std::min(piece, items - begin));
    }
}

DiffusionModel fitModel(const Backend& backend, std::shared_ptr<const DiffusionScan> scan, const VolumePtr& mask,
                        const Parameters& parameters, const Progress& progress) {
    requireDirections(*scan);
    progress("Making the mask", 0);
    const Volume& volume = *scan->volume;
    const bool isFod = scan->kind == DiffusionScanKind::Fod;
    Mask inside;
    if (mask) {
        inside = nonZero(mask->resampled(volume.grid));
        if (std::ranges::count(inside, 1) == 0) {
            throw InputError(parameters.text("mask"),
                             "has no voxel inside " + scan->path.filename().string() + ". Is it this scan's mask?");
        }
    }
    // An FOD is interpolated across the edge of its mask, as MRtrix does; a scan is fitted inside it alone.
    if (isFod || !mask) {
        inside = isFod ? nonZero(volume.frame()) : brainMask(volume, findShells(scan->gradients));
        if (std::ranges::count(inside, 1) == 0) {
            throw InputError(
                scan->path, isFod
                                ? "is zero everywhere."
                                : "shows nothing that stands out from its background. Set --mask to one of the brain.");
        }
    }

    const std::size_t incomplete = isFod ? 0 : dropIncomplete(*scan, inside);
    DiffusionModel model{.scan = std::move(scan), .support = Support(volume.grid, inside)};
    if (incomplete > 0) {
        model.notes.push_back(
            {"Left out " + countText(incomplete, "voxel") + " with values that are not finite.", true});
    }
    model.mask = mask ? mask : model.support.map(1, [](std::size_t /*item*/, int /*frame*/) { return 1.0F; });
    model.maps["mask"] = model.mask;
    model.gradients = model.scan->gradients;
    if (isFod) {
        describeFod(model, parameters);
    } else {
        describeScan(backend, model, parameters, progress);
    }
    return model;
}

std::vector<Tensor> leastSquaresTensorFactors(const DiffusionModel& model) {
    const auto values = flattened(leastSquaresInverse(tensorDesign(model)).topRows(6), Tensor::stride);
    std::vector<Tensor> factors(values.size() / Tensor::stride);
    std::memcpy(factors.data(), values.data(), values.size() * sizeof(float));
    return factors;
}

std::size_t footprint(const DiffusionModel& model) {
    auto bytes = model.tensors.size() * sizeof(Tensor) + model.harmonics.size() * sizeof(Harmonics);
    for (const auto& [name, map] : model.maps) {
        bytes += map->bytes.size();
    }
    return bytes;
}

} // namespace voxloom::track
