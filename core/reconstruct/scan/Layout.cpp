#include "core/reconstruct/scan/Layout.h"

#include "core/base/HostDevice.h"
#include "core/io/InputFile.h"
#include "core/reconstruct/scan/Fields.h"
#include "core/reconstruct/scan/Turn.h"

#include <Eigen/Core>

#include <algorithm>

namespace voxloom::reconstruct {
namespace {

Slab emptySlab(const Path& path, glm::ivec3 shape) {
    const std::size_t area = static_cast<std::size_t>(shape.x) * shape.y;
    const auto bytes = io::checkedSize(path, {1.0 * shape.x, 1.0 * shape.y, 1.0 * shape.z, sizeof(float)});
    return {shape, 0, std::vector<float>(bytes / sizeof(float)), std::vector<float>(area, 1), std::vector<float>(area),
            false};
}

struct Reading {
    std::optional<Turn> turn;
    /// The variance of the frames' means, which is small if they are views of one sample.
    double unsteadiness = 0;
};

Reading readingOf(const Path& path, const io::Pages& pages) {
    const int count = std::min(pages.shape().y, 4);
    Slab slab = rawSlabOf(path, pages, {(pages.shape().y - count) / 2, count});
    if (const auto kinds = kindsOfFrames(slab); std::ranges::count(kinds, FrameKind::Projection) >= 12) {
        keepProjections(slab.frames, kinds, slab.flat.size());
        slab.shape.z = static_cast<int>(slab.frames.size() / slab.flat.size());
    }
    Eigen::ArrayXd means(slab.shape.z);
    for (int frame = 0; frame < slab.shape.z; ++frame) {
        means[frame] = meanOf(std::span(slab.frames).subspan(frame * slab.flat.size(), slab.flat.size()));
    }
    return {turnOf(slab), (means - means.mean()).square().mean()};
}

/// The means of a row in at most 64 bands.
Eigen::ArrayXd bandsOf(std::span<const float> row) {
    Eigen::ArrayXd bands(std::clamp<Eigen::Index>(std::ssize(row) / 4, 1, 64));
    for (Eigen::Index band = 0; band < bands.size(); ++band) {
        const std::size_t first = band * row.size() / bands.size();
        bands[band] = meanOf(row.subspan(first, (band + 1) * row.size() / bands.size() - first));
    }
    return bands;
}

} // namespace

Slab rawSlabOf(const Path& path, const io::Pages& pages, io::Stack::Run rows, const Progress& progress) {
    Slab slab = emptySlab(path, {pages.shape().x, rows.count, pages.shape().z});
    slab.firstRow = rows.first;
    const int atOnce = slab.shape.z / 8 + 1;
    for (int first = 0; first < slab.shape.z; first += atOnce) {
        progress("Reading " + path.filename().string(), static_cast<double>(first) / slab.shape.z);
        const int count = std::min(atOnce, slab.shape.z - first);
        pages.read({first, count}, rows,
                   std::span(slab.frames).subspan(first * slab.flat.size(), count * slab.flat.size()));
    }
    return slab;
}

bool holdsSinograms(const Path& path, const io::Pages& pages, std::size_t angles) {
    const auto other = io::Pages::allOf(pages.stack, !pages.areSinograms);
    if (angles > 0 && (pages.numbers.size() == angles) != (other.numbers.size() == angles)) {
        return pages.numbers.size() == angles ? pages.areSinograms : other.areSinograms;
    }
    if (other.numbers.size() < 12 || pages.shape().x < 8) {
        return pages.areSinograms;
    }
    // The other way is tried first, as that reads only a few pages of a stack of projections.
    const Reading turned = readingOf(path, other);
    if (!turned.turn || !turned.turn->moves) {
        return pages.areSinograms;
    }
    const Reading named = pages.numbers.size() > 1 ? readingOf(path, pages) : Reading{{}, turned.unsteadiness + 1};
    // The rows of a round sample can pass for half a turn, but they do not all hold the same mass.
    const bool isBetter = turned.unsteadiness * (named.turn && named.turn->moves ? 25 : 1) < named.unsteadiness;
    return isBetter ? other.areSinograms : pages.areSinograms;
}

Overview::Overview(const Path& path, const io::Pages& projections) {
    const glm::ivec3 whole = projections.shape();
    // Each row of a stack of sinograms is a page to read.
    const int count = std::min(whole.y, projections.areSinograms ? 17 : 129);
    slab = emptySlab(path, {whole.x, count, std::min(whole.z, 7)});
    for (int row = 0; row < count; ++row) {
        rows.push_back(static_cast<int>((row + 0.5) * whole.y / count));
    }
    Slab frame =
        emptySlab(path, {whole.x, projections.areSinograms ? 1 : whole.y, projections.areSinograms ? whole.z : 1});
    // Flats and darks gather at the ends.
    const auto viewOf = [&](int number) { return static_cast<int>((number + 1.0) * whole.z / (slab.shape.z + 1)); };
    const auto take = [&](int number, int row, int line) {
        std::copy_n(&frame.frames[static_cast<std::size_t>(line) * whole.x], whole.x,
                    &slab.frames[offsetOf({0, row, number}, slab.shape)]);
    };
    for (int row = 0; projections.areSinograms && row < count; ++row) {
        projections.read({0, whole.z}, {rows[row], 1}, frame.frames);
        for (int number = 0; number < slab.shape.z; ++number) {
            take(number, row, viewOf(number));
        }
    }
    for (int number = 0; !projections.areSinograms && number < slab.shape.z; ++number) {
        projections.read({viewOf(number), 1}, {0, whole.y}, frame.frames);
        for (int row = 0; row < count; ++row) {
            take(number, row, rows[row]);
        }
    }
}

void Overview::addFields(std::span<const float> flat, std::span<const float> dark, glm::vec2 otherwise) {
    for (std::size_t pixel = 0; pixel < slab.flat.size(); ++pixel) {
        const std::size_t stored =
            static_cast<std::size_t>(rows[pixel / slab.shape.x]) * slab.shape.x + pixel % slab.shape.x;
        slab.flat[pixel] = flat.empty() ? otherwise.x : flat[stored];
        slab.dark[pixel] = dark.empty() ? otherwise.y : dark[stored];
    }
}

int Overview::rowWithSample() const {
    // What a row has beside the beam's own profile. It is not divided by the beam, which would favour rows outside it.
    std::vector<float> contrasts;
    for (int row = 0; row < slab.shape.y; ++row) {
        const auto bandsIn = [&](const std::vector<float>& values, int frame) {
            return bandsOf(std::span(values).subspan(offsetOf({0, row, frame}, slab.shape), slab.shape.x));
        };
        const Eigen::ArrayXd beam = bandsIn(slab.flat, 0) - bandsIn(slab.dark, 0);
        std::vector<float> own;
        for (int frame = 0; frame < slab.shape.z; ++frame) {
            const Eigen::ArrayXd light = bandsIn(slab.frames, frame) - bandsIn(slab.dark, 0);
            const double share = (light * beam).sum() / std::max(beam.square().sum(), 1e-30);
            own.push_back(static_cast<float>(std::sqrt((light - share * beam).square().mean())));
        }
        contrasts.push_back(quantileOf(own, 0.5));
    }
    // A row counts with its neighbours, as the rows around it are used too.
    const auto contrastAround = [&](int row) {
        return std::min(
                   {contrasts[std::max(row - 1, 0)], contrasts[row], contrasts[std::min(row + 1, slab.shape.y - 1)]}) +
               contrasts[row] / 2;
    };
    float greatest = 0;
    for (int row = 0; row < slab.shape.y; ++row) {
        greatest = std::max(greatest, contrastAround(row));
    }
    for (int step = 0; step <= slab.shape.y; ++step) {
        const int row = slab.shape.y / 2 + (step % 2 == 0 ? step / 2 : -step / 2 - 1);
        if (row >= 0 && row < slab.shape.y && contrastAround(row) >= greatest / 2) {
            return rows[row];
        }
    }
    return rows[slab.shape.y / 2];
}

} // namespace voxloom::reconstruct
