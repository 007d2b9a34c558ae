#include "core/image/DiffusionScan.h"

#include "core/data/HarmonicOrder.h"
#include "core/io/InputFile.h"
#include "core/io/MemoryFiles.h"

#include <glm/matrix.hpp>

namespace voxloom {
namespace {

/// In MRtrix3's order of the elements, FSL's, or DIPY's and ANTs'.
bool isPositiveDefinite(const std::array<double, 6>& stored, int order) {
    constexpr std::array<std::array<int, 6>, 3> places{{{0, 1, 2, 3, 4, 5}, {0, 3, 5, 1, 2, 4}, {0, 2, 5, 1, 3, 4}}};
    const auto at = [&](int element) { return stored.at(places.at(order).at(element)); };
    const glm::dmat3 tensor(at(0), at(3), at(4), at(3), at(1), at(5), at(4), at(5), at(2));
    return at(0) > 0 && at(0) * at(1) > at(3) * at(3) && glm::determinant(tensor) > 0;
}

/// By the first six volumes. A density's first term is its mean, and its terms of order 2 are no more than the square
/// root of 5 times that, which a single direction reaches.
Lookalike lookalikeIn(const Volume& volume) {
    std::array<double, 3> definite{};
    double voxels = 0;
    double power = 0;
    double impossible = 0;
    for (std::size_t voxel = 0; voxel < volume.grid.voxelCount(); voxel += volume.grid.voxelCount() / 100'000 * 2 + 1) {
        std::array<double, 6> terms{};
        double own = 0;
        for (int term = 0; term < 6; ++term) {
            const double value = volume.at(voxel, term);
            own += std::pow(terms.at(term) = std::isfinite(value) ? value : 0, 2);
        }
        voxels += own > 0 ? 1 : 0;
        power += own;
        impossible += terms[0] < 0 || own > 9 * terms[0] * terms[0] ? own : 0;
        for (int order = 0; order < 3; ++order) {
            definite.at(order) += isPositiveDefinite(terms, order) ? 1 : 0;
        }
    }
    if (volume.frames == 6 && std::ranges::max(definite) > 0.6 * voxels) {
        return Lookalike::Tensors;
    }
    return impossible > 0.1 * power ? Lookalike::Vectors : Lookalike::None;
}

/// A scan can have as many volumes as an FOD has terms, but each of its volumes is mostly positive.
bool holdsHarmonics(const Volume& volume) {
    if (volume.frames < termsOfOrder(2) || termsOfOrder(orderFor(volume.frames, 30)) != volume.frames) {
        return false;
    }
    for (int frame = 1; frame < termsOfOrder(2); ++frame) {
        double positive = 0;
        double negative = 0;
        for (const float value : volume.frame(frame)) {
            (value > 0 ? positive : negative) += std::abs(value);
        }
        if (negative >= 0.1 * positive) {
            return true;
        }
    }
    // All five terms of order 2 are positive for fibres in one narrow range of directions; those of order 4 are not.
    for (int frame = termsOfOrder(2); frame < std::min(volume.frames, termsOfOrder(4)); ++frame) {
        if (quantileOfNonZero(volume.frame(frame), 0.5) <= 0) {
            return true;
        }
    }
    return false;
}

/// Up to six vectors in each voxel, with both signs. Unlike a field of displacements, they are missing outside a brain
/// or of unit length; and unlike an FOD's terms, they are not those of a density.
bool holdsPeaks(const Volume& volume) {
    if (volume.frames % 3 != 0 || volume.frames > 18) {
        return false;
    }
    glm::dvec2 signs(0);
    double voxels = 0;
    double plain = 0;
    for (std::size_t voxel = 0; voxel < volume.grid.voxelCount(); voxel += volume.grid.voxelCount() / 100'000 * 2 + 1) {
        const glm::dvec3 first(volume.at(voxel, 0), volume.at(voxel, 1), volume.at(voxel, 2));
        const double length = std::isfinite(glm::length(first)) ? glm::length(first) : 0;
        voxels += 1;
        plain += length == 0 || std::abs(length - 1) < 0.01 ? 1 : 0;
        for (int axis = 0; axis < 3 && length > 0; ++axis) {
            signs[first[axis] < 0 ? 0 : 1] += std::abs(first[axis]) / length;
        }
    }
    return signs[0] > 0.1 * signs[1] && (volume.frames > 3 || plain > 0.05 * voxels) &&
           (volume.frames == 3 || lookalikeIn(volume) == Lookalike::Vectors);
}

} // namespace

DiffusionScan scanOf(const Path& path, const std::shared_ptr<const io::VolumeFile>& image,
                     const io::GradientFiles& gradientFiles) {
    const Volume& volume = image->volume;
    auto gradients = image->gradients;
    if (!gradientFiles.empty() || (gradients.empty() && volume.frames > 1)) {
        const auto files = io::findGradientFiles(path, gradientFiles);
        // A folder's bvals and bvecs belong to its scan, and not to the FOD or the maps that were made from it.
        const auto isOwn = [&](const Path& table) { return io::stemOf(table) == io::stemOf(path); };
        const bool named = !gradientFiles.empty() || isOwn(files.bval) || isOwn(files.bvec) || isOwn(files.table);
        if (named || (!files.empty() && volume.frames > 6 && !holdsHarmonics(volume) && !holdsPeaks(volume))) {
            gradients = io::readGradients(files, path, volume.grid, volume.frames);
        }
    }
    DiffusionScan scan{
        path, {image, &volume}, std::move(gradients), DiffusionScanKind::Plain, image->channels, image->notes, image};
    if (std::ranges::any_of(scan.gradients, &Gradient::isWeighted)) {
        scan.kind = DiffusionScanKind::Diffusion;
    } else if (scan.gradients.empty() && holdsPeaks(volume) &&
               (io::formatOf(path) == ".nii" || io::formatOf(path) == ".mif" || io::isInMemory(path))) {
        scan.kind = DiffusionScanKind::Peaks;
    } else if (scan.gradients.empty() && image->channels == 1 && holdsHarmonics(volume)) {
        scan.lookalike = lookalikeIn(volume);
        scan.kind = scan.lookalike == Lookalike::None ? DiffusionScanKind::Fod : DiffusionScanKind::Plain;
    }
    return scan;
}

DiffusionScan loadScan(const Path& path, const Parameters& recipe) {
    return scanOf(path, std::make_shared<const io::VolumeFile>(readImage(path, recipe)), {});
}

DiffusionScan scanEvenWithoutGradients(const Path& path, const Parameters& recipe, const Progress& progress) {
    const auto image = std::make_shared<const io::VolumeFile>(readImage(path, recipe, progress));
    try {
        return scanOf(path, image, {});
    } catch (const InputError& error) {
        DiffusionScan scan{path, {image, &image->volume}, {}, DiffusionScanKind::Plain, image->channels, image->notes,
                           image};
        scan.notes.push_back({error.what(), true});
        return scan;
    }
}

void requireDirections(const DiffusionScan& scan) {
    if (scan.kind != DiffusionScanKind::Plain) {
        return;
    }
    if (!scan.gradients.empty()) {
        throw InputError(
            scan.path,
            "has no diffusion-weighted volume: its b-values are all 50 s/mm² or less, or its b-vectors are zero.");
    }
    if (scan.lookalike != Lookalike::None) {
        throw InputError(
            scan.path,
            std::string(scan.lookalike == Lookalike::Tensors ? "holds tensors" : "holds peaks or other vectors") +
                ", and no FOD, though it has as many volumes as one. Give the diffusion scan or its FOD.");
    }
    if (scan.volume->frames == 1) {
        throw InputError(scan.path, "is a single 3D image, and neither a diffusion scan nor an FOD.");
    }
    const auto stem = io::stemOf(scan.path);
    throw InputError(
        scan.path,
        "has " + std::to_string(scan.volume->frames) + " volumes but no gradient table. " +
            (io::isInMemory(scan.path) ? "Pass" : "Put " + stem + ".bval and " + stem + ".bvec beside it, or pass") +
            " --bval and --bvec, or --grad.");
}

} // namespace voxloom
