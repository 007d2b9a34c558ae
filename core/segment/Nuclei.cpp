#include "core/segment/Nuclei.h"

#include "core/compute/Parallel.h"

#include <glm/ext/matrix_transform.hpp>

#include <random>

namespace voxloom::segment {
namespace {

constexpr glm::dvec3 voxelSize{0.15, 0.15, 0.3};
constexpr glm::ivec3 stackShape{128, 128, 56};

/// From 0 to 1. The standard's distributions differ from one library to another.
double uniform(std::mt19937& random) {
    return static_cast<double>(random()) / std::mt19937::max();
}

} // namespace

std::vector<Nucleus> demoNuclei() {
    std::mt19937 random(7); // NOLINT(bugprone-random-generator-seed): the demo is the same every time
    const glm::dvec3 middle = voxelSize * glm::dvec3(stackShape / 2);
    std::vector<Nucleus> nuclei{{middle, 1.9}};
    for (int attempt = 0; attempt < 20000 && nuclei.size() < 40; ++attempt) {
        const glm::dvec3 offset{2 * uniform(random) - 1, 2 * uniform(random) - 1, 2 * uniform(random) - 1};
        const Nucleus next{middle + offset * (middle - 2.4), 1.3 + 0.6 * uniform(random)};
        const bool fits = std::ranges::all_of(nuclei, [&](const Nucleus& other) {
            return glm::distance(other.centre, next.centre) > 0.94 * (other.radius + next.radius);
        });
        if (fits && glm::length(offset) < 1) {
            nuclei.push_back(next);
        }
    }
    return nuclei;
}

io::VolumeFile makeNuclei() {
    const Grid grid{stackShape, glm::scale(glm::dmat4(1), voxelSize), "µm"};
    const auto nuclei = demoNuclei();
    auto volume = Volume::zeros(grid, 1, DataType::UInt8);
    parallelFor(stackShape.z, [&](std::size_t begin, std::size_t end) {
        for (std::size_t slice = begin; slice < end; ++slice) {
            std::mt19937 random(slice);
            const std::size_t area = grid.voxelCount() / stackShape.z;
            for (std::size_t index = slice * area; index < (slice + 1) * area; ++index) {
                const glm::dvec3 at = voxelSize * glm::dvec3(grid.voxelAt(index));
                double light = 0;
                for (const auto& [centre, radius] : nuclei) {
                    const double cover = std::clamp(0.5 + (radius - glm::distance(at, centre)) / 0.35, 0.0, 1.0);
                    light = std::max(light, cover * (70 + 45 * radius));
                }
                light = 12 + light * (1 + 0.15 * std::sin(5 * at.x + at.z) * std::sin(4 * at.y - 3 * at.z));
                const double noise = uniform(random) + uniform(random) - 1;
                volume.stored<std::uint8_t>()[index] =
                    static_cast<std::uint8_t>(std::clamp(light + 3 * std::sqrt(light) * noise, 0.0, 255.0));
            }
        }
    });
    return {.volume = std::move(volume)};
}

} // namespace voxloom::segment
