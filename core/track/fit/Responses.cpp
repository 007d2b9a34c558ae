#include "core/track/fit/Responses.h"

#include "core/base/Text.h"
#include "core/image/Summary.h"
#include "core/track/fit/Matrices.h"
#include "core/track/fit/Odfs.h"

#include <numeric>
#include <ranges>

namespace voxloom::track {
namespace {

struct Fibre {
    std::size_t voxel = 0;
    glm::vec3 direction{0};
    float score = 0;
};

std::vector<Fibre> bestOf(std::vector<Fibre> fibres, std::size_t count) {
    std::ranges::stable_sort(fibres, std::greater{}, &Fibre::score);
    fibres.resize(std::min(fibres.size(), count));
    return fibres;
}

std::vector<std::size_t> voxelsOf(std::span<const Fibre> fibres) {
    std::vector<std::size_t> voxels(fibres.size());
    std::ranges::transform(fibres, voxels.begin(), &Fibre::voxel);
    return voxels;
}

/// The most anisotropic voxels. Noise at the mask's edge looks anisotropic too, so those come last.
std::vector<Fibre> candidatesIn(const DiffusionModel& model) {
    const Grid& grid = model.support.grid();
    std::vector<Fibre> fibres(model.support.size());
    const auto describe = [&](std::size_t item) {
        const auto& tensor = model.tensors[item];
        float score = tensor.fractionalAnisotropy();
        if (score >= 1 || tensor.meanDiffusivity() <= 0) {
            return;
        }
        for (int face = 0; face < 6; ++face) {
            const glm::vec3 neighbour =
                model.support.position(item) + glm::vec3(grid.voxelToWorld[face / 2]) * (face % 2 == 0 ? 1.0F : -1.0F);
            score *= model.support.geometry().contains(neighbour) && !model.support.itemAt(neighbour) ? 0.5F : 1;
        }
        fibres[item] = {model.support.voxels()[item], tensor.principalDirection(), score};
    };
    parallelFor(fibres.size(), [&](std::size_t begin, std::size_t end) {
        std::ranges::for_each(std::views::iota(begin, end), describe);
    });
    std::erase_if(fibres, [](const Fibre& fibre) { return fibre.direction == glm::vec3(0); });
    return bestOf(std::move(fibres), 2000);
}

/// The least-squares fit of the fibres' signals against the angle from each one's own direction.
Response responseOf(const DiffusionModel& model, const Shell& shell, std::span<const Fibre> fibres) {
    const auto signal = gather(*model.scan->volume, voxelsOf(fibres), shell.volumes);
    Response response{};
    Matrix design(signal.size(), shell.b > 0 ? response.size() : 1);
    for (Eigen::Index row = 0; row < design.rows(); ++row) {
        const auto gradient = model.gradients[shell.volumes[row % shell.volumes.size()]].direction;
        const double cosine =
            std::clamp(glm::dot(gradient, glm::dvec3(fibres[row / shell.volumes.size()].direction)), -1.0, 1.0);
        for (int order = 0; order < 2 * design.cols(); order += 2) {
            design(row, order / 2) = std::sqrt((2 * order + 1) / (4 * std::numbers::pi)) * std::legendre(order, cosine);
        }
    }
    if (!fibres.empty()) {
        Eigen::VectorXd::Map(response.data(), design.cols()) =
            leastSquaresInverse(design) * Eigen::VectorXf::Map(signal.data(), design.rows()).cast<double>();
    }
    if (response[0] <= 0 && &shell == &model.shells.forOdfs()) {
        throw InputError(model.scan->path, "has no anisotropic voxel in its mask to estimate the fibre response from.");
    }
    return response;
}

/// The voxels whose FOD is most like a single fibre's, as the response is refined (Tournier et al., NMR Biomed 2013).
std::vector<Fibre> singleFibresIn(const Backend& backend, const DiffusionModel& model, const Progress& progress) {
    auto candidates = candidatesIn(model);
    // A small image may hold fewer than 300 voxels of single fibres.
    const auto anisotropic = std::ranges::count_if(
        candidates, [&](const Fibre& fibre) { return fibre.score > 0.5F * candidates.front().score; });
    const std::size_t count = std::clamp<std::size_t>(anisotropic / 2, 1, 300);
    for (int round = 0; round < 2; ++round) {
        progress("Estimating the response", round / 2.0);
        const auto response = responseOf(model, model.shells.forOdfs(), bestOf(candidates, count));
        const auto fods = deconvolve(backend, model, response, highestOrder, voxelsOf(candidates), ignoreProgress);
        const auto shapes = shapesOf(backend, fods, {}, ignoreProgress);
        for (std::size_t item = 0; item < candidates.size(); ++item) {
            const auto& [first, second, third] = shapes.peaks[item];
            const float dominance = first.amplitude > 0 ? 1 - second.amplitude / first.amplitude : 0;
            candidates[item].direction = first.direction;
            candidates[item].score = std::sqrt(first.amplitude) * dominance * dominance;
        }
    }
    return bestOf(std::move(candidates), count);
}

/// Of an even sample of the voxels that are not anisotropic, with how far their signal has decayed as the score.
std::vector<Fibre> isotropicVoxelsIn(const DiffusionModel& model) {
    // As for Dhollander et al., this is the least FA of white matter.
    constexpr float leastAnisotropy = 0.2F;
    std::vector<Fibre> voxels;
    for (std::size_t item = 0; item < model.support.size(); item += model.support.size() / 200'000 * 2 + 1) {
        if (model.tensors[item].fractionalAnisotropy() < leastAnisotropy) {
            voxels.push_back({model.support.voxels()[item]});
        }
    }
    const auto shells = model.shells.all();
    const auto means = shellMeansOf(*model.scan->volume, voxelsOf(voxels), shells);
    for (std::size_t item = 0; item < voxels.size(); ++item) {
        const auto own = std::span(means).subspan(item * shells.size(), shells.size());
        for (std::size_t shell = 1; shell < shells.size(); ++shell) {
            const float ratio = own[0] > 0 ? own[0] / std::max(own[shell], 1e-4F * own[0]) : 1;
            voxels[item].score += std::log(ratio) * static_cast<float>(shells[shell].volumes.size());
        }
    }
    std::erase_if(voxels, [](const Fibre& voxel) { return voxel.score <= 0; });
    std::ranges::stable_sort(voxels, {}, &Fibre::score);
    return voxels;
}

/// The first of the upper class, by Otsu's method. The voxels rise by their scores.
std::size_t splitOf(std::span<const Fibre> voxels) {
    constexpr std::size_t bins = 256;
    const double low = voxels.front().score;
    const double width = std::max((voxels[voxels.size() * 999 / 1000].score - low) / bins, 1e-30);
    const auto binOf = [&](const Fibre& voxel) {
        return static_cast<std::size_t>(std::min((voxel.score - low) / width, bins - 1.0));
    };
    std::array<double, bins> counts{};
    std::ranges::for_each(voxels, [&](const Fibre& voxel) { ++counts.at(binOf(voxel)); });
    const auto lower = std::ranges::upper_bound(voxels, otsuBinOf(counts), {}, binOf) - voxels.begin();
    return std::min<std::size_t>(lower, voxels.size() - 1);
}

ShellResponses isotropicResponseOf(const DiffusionModel& model, std::span<const Fibre> voxels) {
    ShellResponses responses;
    for (const auto& shell : model.shells.all()) {
        responses.push_back(responseOf(model, {0, shell.volumes}, voxels));
    }
    return responses;
}

/// For a scan that has too little of a tissue to measure it. The diffusivity is in mm²/s.
ShellResponses modelledResponseOf(const DiffusionModel& model, double diffusivity, const ShellResponses& white) {
    ShellResponses responses;
    const auto shells = model.shells.all();
    for (const auto& shell : shells) {
        responses.push_back({white.front()[0] * std::exp((shells.front().b - shell.b) * diffusivity)});
    }
    return responses;
}

} // namespace

Response estimateFibreResponse(const Backend& backend, const DiffusionModel& model, const Progress& progress) {
    return responseOf(model, model.shells.forOdfs(), singleFibresIn(backend, model, progress));
}

TissueResponses estimateTissueResponses(const Backend& backend, const DiffusionModel& model, const Progress& progress) {
    constexpr std::size_t leastVoxels = 50;
    TissueResponses responses;
    const auto fibres = singleFibresIn(backend, model, progress);
    for (const auto& shell : model.shells.all()) {
        responses.white.push_back(responseOf(model, shell, fibres));
    }
    const auto voxels = isotropicVoxelsIn(model);
    const std::size_t split = voxels.size() >= leastVoxels ? splitOf(voxels) : 0;
    const auto grey = std::span(voxels).first(split);
    const auto fluid = std::span(voxels).subspan(split);
    responses.grey = !grey.empty() ? isotropicResponseOf(model, grey.subspan(split * 9 / 20, split / 10 + 1))
                                   : modelledResponseOf(model, 0.7e-3, responses.white);
    // Fluid decays far more than grey matter does. A class that does not is only that one's upper half.
    const auto purest = fluid.last(std::min(fluid.size() / 20 + 1, fluid.size()));
    const bool hasFluid = !grey.empty() && purest.front().score > 1.3F * grey[split / 2].score;
    responses.fluid = hasFluid ? isotropicResponseOf(model, purest) : modelledResponseOf(model, 3e-3, responses.white);
    if (responses.white.size() < 3) {
        responses.grey.clear();
    }
    return responses;
}

ShellResponses readResponses(const Path& file, const DiffusionModel& model) {
    const auto rows = io::readNumberTable(file);
    const auto used = model.shells.all();
    const auto all = findShells(model.gradients).all();
    if (rows.size() != 1 && rows.size() != used.size() && rows.size() != all.size()) {
        throw InputError(file, "has " + countText(rows.size(), "row") +
                                   ", but a response needs one for each shell: " + model.shells.text() + ".");
    }
    ShellResponses responses;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (!std::ranges::all_of(rows[row], [](double value) { return std::abs(value) < 1e30; }) || rows[0][0] <= 0) {
            throw InputError(file, "is no response: its values must be finite, and its first above zero.");
        }
        if (rows.size() == 1 || rows.size() == used.size() || std::ranges::count(used, all[row].b, &Shell::b) > 0) {
            auto& response = responses.emplace_back();
            std::copy_n(rows[row].begin(), std::min(rows[row].size(), response.size()), response.begin());
        }
    }
    return responses;
}

std::string responseText(const ShellResponses& responses, bool isIsotropic) {
    std::string text;
    for (const auto& response : responses) {
        text +=
            replaced(numbersText({response.begin(), isIsotropic ? response.begin() + 1 : response.end()}), ",", " ");
        text += '\n';
    }
    return text;
}

} // namespace voxloom::track
