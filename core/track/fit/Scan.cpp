#include "core/track/fit/Scan.h"

#include "core/io/InputFile.h"
#include "core/track/fit/Harmonics.h"

namespace voxloom::track {
namespace {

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

} // namespace

Scan scanOf(const Path& path, const std::shared_ptr<const io::VolumeFile>& image,
            const io::GradientFiles& gradientFiles) {
    const Volume& volume = image->volume;
    auto gradients = image->gradients;
    if (!gradientFiles.empty() || (gradients.empty() && volume.frames > 1)) {
        const auto files = io::findGradientFiles(path, gradientFiles);
        // A folder's bvals and bvecs belong to its scan, and not to the FOD or the maps that were made from it.
        const auto isOwn = [&](const Path& table) { return io::stemOf(table) == io::stemOf(path); };
        const bool named = !gradientFiles.empty() || isOwn(files.bval) || isOwn(files.bvec) || isOwn(files.table);
        if (named || (!files.empty() && volume.frames > 6 && !holdsHarmonics(volume))) {
            gradients = io::readGradients(files, path, volume.grid, volume.frames);
        }
    }
    auto kind = ScanKind::Plain;
    if (std::ranges::any_of(gradients, &Gradient::isWeighted)) {
        kind = ScanKind::Diffusion;
    } else if (gradients.empty() && image->channels == 1 && holdsHarmonics(volume)) {
        kind = ScanKind::Fod;
    }
    return {path, {image, &volume}, std::move(gradients), kind, image->channels, image->notes};
}

Scan loadScan(const Path& path, const Parameters& recipe) {
    return scanOf(path, std::make_shared<const io::VolumeFile>(readImage(path, recipe)), {});
}

void requireDirections(const Scan& scan) {
    if (scan.kind != ScanKind::Plain) {
        return;
    }
    if (!scan.gradients.empty()) {
        throw InputError(
            scan.path,
            "has no diffusion-weighted volume: its b-values are all 50 s/mm² or less, or its b-vectors are zero.");
    }
    if (scan.volume->frames == 1) {
        throw InputError(scan.path, "is a single 3D image, and neither a diffusion scan nor an FOD.");
    }
    const auto stem = io::stemOf(scan.path);
    throw InputError(scan.path, "has " + std::to_string(scan.volume->frames) + " volumes but no gradient table. Put " +
                                    stem + ".bval and " + stem +
                                    ".bvec beside it, or pass --bval and --bvec, or --grad.");
}

} // namespace voxloom::track
