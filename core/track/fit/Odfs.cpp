#include "core/track/fit/Odfs.h"

#include "core/compute/Parallel.h"
#include "core/track/Kernels.h"
#include "core/track/fit/Matrices.h"

namespace voxloom::track {
namespace {

Odfs fitQball(const Backend& backend, const DiffusionModel& model, const QballFit& fit, const Progress& progress) {
    Odfs odfs{.harmonics = std::vector<Harmonics>(model.support.size()), .order = fit.order};
    const Qball& qball = fit.qball;
    inPieces(backend, model.support.size(), "Fitting ODFs", progress, [&](std::size_t first, std::size_t count) {
        const auto records = qballRecords(model, first, count, qball.volumes + 1);
        parallelFor(count, [&](std::size_t begin, std::size_t end) {
            std::vector<float> features(qball.featureCount());
            for (auto item = begin; item < end; ++item) {
                const float* signal = &records[item * (qball.volumes + 1)];
                if (signal[qball.volumes] <= 0) {
                    continue;
                }
                for (int volume = 0; volume < qball.volumes; ++volume) {
                    qball.setFeatures(volume, signal[volume], signal[qball.volumes], features.data());
                }
                auto& harmonics = odfs.harmonics[first + item];
                multiply(SoloTeam{}, fit.toHarmonics.data(), fodTerms, qball.featureCount(), features.data(),
                         harmonics.data());
                harmonics[0] += qball.constant() * std::sqrt(4 * pi);
            }
        });
    });
    return odfs;
}

/// Those that the recipe names; none if it names none.
TissueResponses givenResponses(const DiffusionModel& model, const Parameters& recipe) {
    const auto read = [&](const char* name) {
        return recipe.isSet(name) ? readResponses(recipe.text(name), model) : ShellResponses();
    };
    TissueResponses given{read("response-wm"), read("response-gm"), read("response-csf")};
    if (given.white.empty() && !(given.grey.empty() && given.fluid.empty())) {
        throw InputError("The other tissues' responses need --response-wm too, as all must be on one scale.");
    }
    return given;
}

Odfs deconvolveOneTissue(const Backend& backend, const DiffusionModel& model, const ShellResponses& given, int order,
                         const Progress& progress) {
    const auto shells = model.shells.all();
    const auto row = std::ranges::find(shells, model.shells.forOdfs().b, &Shell::b) - shells.begin();
    const Response response =
        given.empty() ? estimateFibreResponse(backend, model, progress) : given.at(given.size() > 1 ? row : 0);
    if (response[0] <= 0) {
        throw InputError("--response-wm has no signal in the shell that ODFs use.");
    }
    return {deconvolve(backend, model, response, order, model.support.voxels(), progress), order, {{response}}};
}

Odfs fitFods(const Backend& backend, const DiffusionModel& model, const Parameters& recipe, const Progress& progress) {
    if (model.shells.forOdfs().volumes.size() < termsOfOrder(2)) {
        throw InputError(model.scan->path,
                         "has no shell with the six directions that deconvolution needs: " + model.shells.text() + ".");
    }
    const int order = harmonicOrderOf(recipe) > 0 ? harmonicOrderOf(recipe) : highestOrder;
    const auto method = recipe.choice<FodMethod>("deconvolution");
    const auto given = givenResponses(model, recipe);
    if (method == FodMethod::SingleTissue) {
        return deconvolveOneTissue(backend, model, given.white, order, progress);
    }
    if (given.white.size() == 1 || given.grey.size() == 1 || given.fluid.size() == 1) {
        throw Question(recipe.text("response-wm"),
                       "and the other responses need a row for each shell in a multi-tissue fit. For one shell's "
                       "response, set --deconvolution to csd.",
                       "deconvolution", {"csd"});
    }
    if (!given.grey.empty() && !given.fluid.empty() && given.white.size() < 3) {
        throw InputError(model.scan->path, "has two b-values, which cannot separate three tissues. Leave out "
                                           "--response-gm.");
    }
    return deconvolveTissues(backend, model,
                             given.white.empty() ? estimateTissueResponses(backend, model, progress) : given, order,
                             method == FodMethod::SharpMultiTissue, progress);
}

} // namespace

QballFit::QballFit(const DiffusionModel& model, OdfKind kind, int askedOrder) {
    if (model.scan->kind != DiffusionScanKind::Diffusion || model.shells.unweighted.empty()) {
        throw InputError(model.scan->path, "is not a diffusion scan with a b=0 volume, which the q-ball models need.");
    }
    const auto directions = directionsOf(model.shells.forOdfs(), model.gradients);
    qball = {kind == OdfKind::Opdt, static_cast<int>(directions.size())};
    // With as many terms as directions there would be no residual to resample.
    order = std::max(orderFor(directions.size() - 1, askedOrder > 0 ? askedOrder : 6), 2);
    const Matrix basis = basisMatrix(directions, order);

    // The Laplace-Beltrami operator and the Funk-Radon transform scale each order (Descoteaux et al., MRM 2007).
    constexpr double smoothing = 0.006;
    Eigen::VectorXd laplacian(basis.cols());
    Eigen::VectorXd funkRadon(basis.cols());
    for (int term = 0; term < basis.cols(); ++term) {
        const int termOrder = orderOfTerm(term);
        laplacian[term] = -termOrder * (termOrder + 1);
        funkRadon[term] = std::legendre(termOrder, 0.0);
    }
    const Matrix transformed = funkRadon.asDiagonal() * leastSquaresInverse(basis, smoothing * laplacian.cwiseAbs2());
    Matrix matrix(basis.cols(), qball.featureCount());
    if (qball.opdt) {
        matrix << 4 * transformed, -(laplacian.asDiagonal() * transformed);
    } else {
        matrix = laplacian.asDiagonal() * transformed / (8 * std::numbers::pi);
    }
    toHarmonics = flattened(matrix, fodTerms);
    toOdf = flattened(Matrix(harmonicsToPolynomial().leftCols(basis.cols())) * matrix, Fod::stride);

    const Matrix projection = basis * leastSquaresInverse(basis);
    hat = flattened(projection);
    for (int volume = 0; volume < qball.volumes; ++volume) {
        const double freedom = 1 - projection(volume, volume);
        residualScales.push_back(freedom > 1e-4 ? static_cast<float>(1 / std::sqrt(freedom)) : 0);
    }
}

std::vector<float> qballRecords(const DiffusionModel& model, std::size_t begin, std::size_t count, int stride) {
    const auto voxels = model.support.voxels().subspan(begin, count);
    const auto& volumes = model.shells.forOdfs().volumes;
    const auto signal = gather(*model.scan->volume, voxels, volumes);
    const Volume& unweighted = *model.maps.at("b0");
    std::vector<float> records(count * stride);
    for (std::size_t item = 0; item < count; ++item) {
        std::copy_n(&signal[item * volumes.size()], volumes.size(), &records[item * stride]);
        records[item * stride + volumes.size()] = static_cast<float>(unweighted.at(voxels[item]));
    }
    return records;
}

Odfs fitOdfs(const Backend& backend, const DiffusionModel& model, OdfKind kind, const Parameters& recipe,
             const Progress& progress) {
    if (model.scan->kind == DiffusionScanKind::Peaks) {
        throw InputError(model.scan->path, "holds peaks, and no ODFs. Track it with det.");
    }
    Odfs odfs;
    if (kind != OdfKind::Csd) {
        odfs = fitQball(backend, model, QballFit(model, kind, harmonicOrderOf(recipe)), progress);
    } else if (model.scan->kind == DiffusionScanKind::Fod) {
        odfs.harmonics = model.harmonics;
    } else {
        odfs = fitFods(backend, model, recipe, progress);
    }
    odfs.maps["gfa"] =
        model.support.map(1, [&](std::size_t item, int /*frame*/) { return gfaOf(odfs.harmonics[item]); });
    return odfs;
}

OdfShapes shapesOf(const Backend& backend, std::span<const Harmonics> harmonics, const PeakRule& rule,
                   const Progress& progress) {
    OdfShapes shapes{std::vector<Fod>(harmonics.size()), std::vector<VoxelPeaks>(harmonics.size())};
    const DeviceArray<Hemisphere> sphere(*backend.device, std::span(&hemisphere(), 1));
    DeviceArray<Fod> fods(*backend.device);
    DeviceArray<VoxelPeaks> peaks(*backend.device);
    inPieces(backend, harmonics.size(), "Finding peaks", progress, [&](std::size_t first, std::size_t count) {
        const auto piece = std::span(shapes.fods).subspan(first, count);
        parallelFor(count, [&](std::size_t begin, std::size_t end) {
            std::ranges::transform(harmonics.subspan(first + begin, end - begin), &piece[begin], polynomialOf);
        });
        backend.track->findPeaks(sphere.data(), rule, fods.assign(piece), count, peaks.resize(count));
        fods.copyTo(piece.data());
        peaks.copyTo(&shapes.peaks[first]);
    });
    return shapes;
}

} // namespace voxloom::track
