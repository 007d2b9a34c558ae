#include "core/reconstruct/Phantom.h"

#include "core/compute/HostRunner.h"

#include <random>

namespace voxloom::reconstruct {
namespace {

constexpr glm::ivec3 scanShape{192, 96, 240};
constexpr double rodRadius = 80;

double uniform(std::mt19937& random) {
    return static_cast<double>(random()) / 0x1p31 - 1;
}

double chordOf(double radius, double squaredDistance) {
    return 2 * std::sqrt(std::max(radius * radius - squaredDistance, 0.0));
}

double attenuationAt(const std::vector<Grain>& grains, double angle, glm::dvec2 pixel) {
    const double across = pixel.x - demoCentre;
    const glm::dvec2 way(std::cos(angle), -std::sin(angle));
    double sum = 0.001 * chordOf(rodRadius, across * across);
    for (const auto& [centre, radius] : grains) {
        const glm::dvec2 away(glm::dot(glm::dvec2(centre), way) - across, centre.z - pixel.y);
        sum += std::abs(away.y) < radius ? 0.012 * chordOf(radius, glm::dot(away, away)) : 0;
    }
    return sum;
}

/// `light(pixel)` is the share of the beam that arrives.
template <class Light>
io::Pages exposed(int frames, unsigned seed, const Light& light) {
    auto volume = Volume::zeros({{scanShape.x, scanShape.y, frames}}, 1, DataType::UInt16);
    HostRunner::rows(volume.grid.shape, [&](glm::ivec3 pixel) {
        std::mt19937 random(seed + pixel.y + scanShape.y * pixel.z);
        for (; pixel.x < scanShape.x; ++pixel.x) {
            const double counts = 9000 * (1 + 0.15 * std::sin(0.11 * pixel.y + 0.01 * pixel.x)) * light(pixel);
            volume.stored<std::uint16_t>()[volume.grid.indexOf(pixel)] = static_cast<std::uint16_t>(
                100 + counts + std::sqrt(counts + 9) * (uniform(random) + uniform(random) + uniform(random)));
        }
    });
    return io::Pages::allOf(io::stackOf(std::move(volume)));
}

} // namespace

std::vector<Grain> demoGrains() {
    std::mt19937 random(5); // NOLINT(*-msc*, bugprone-random-generator-seed): the demo is always the same
    std::vector<Grain> grains{{{24, -18, 48}, 16}};
    for (int attempt = 0; attempt < 600 && grains.size() < 40; ++attempt) {
        const Grain next{{rodRadius * uniform(random), rodRadius * uniform(random), 48 + 32 * uniform(random)},
                         12 + 3 * uniform(random)};
        const auto keepsClear = [&](const Grain& other) {
            return glm::distance(other.centre, next.centre) > other.radius + next.radius + 1;
        };
        if (glm::length(glm::dvec2(next.centre)) + next.radius < rodRadius - 2 &&
            std::ranges::all_of(grains, keepsClear)) {
            grains.push_back(next);
        }
    }
    return grains;
}

io::ProjectionFile makeDemoScan() {
    const auto grains = demoGrains();
    const auto angleOf = [](int view) { return std::numbers::pi * view / scanShape.z; };
    const auto light = [&](glm::ivec3 pixel) {
        const double drift = pixel.x % 23 == 4 ? 1.03 : (pixel.x % 37 == 9 ? 0.97 : 1);
        return drift * std::exp(-attenuationAt(grains, angleOf(pixel.z), pixel));
    };
    io::ProjectionFile scan{.projections = exposed(scanShape.z, 0, light),
                            .flats = exposed(8, 100'000, [](glm::ivec3 /*pixel*/) { return 1.0; }),
                            .darks = exposed(4, 200'000, [](glm::ivec3 /*pixel*/) { return 0.0; }),
                            .angleUnit = "radians",
                            .pixelSize = 2,
                            .energyKev = 20,
                            .distanceMm = 50};
    for (int view = 0; view < scanShape.z; ++view) {
        scan.angles.push_back(angleOf(view));
    }
    return scan;
}

} // namespace voxloom::reconstruct
