#include "core/track/Phantom.h"

#include "core/compute/Parallel.h"
#include "core/compute/Random.h"

namespace voxloom::track {
namespace {

struct Bundle {
    float radius;
    std::vector<glm::vec3> axis;
};

/// `curve` takes a parameter from -1 to 1.
template <class Curve>
Bundle bundleAlong(float radius, const Curve& curve) {
    Bundle bundle{radius, {}};
    for (int sample = -40; sample <= 40; ++sample) {
        bundle.axis.push_back(curve(static_cast<float>(sample) / 40));
    }
    return bundle;
}

std::vector<Bundle> bundles() {
    return {bundleAlong(6, [](float t) { return glm::vec3(33 * t, 0, 0); }),
            bundleAlong(6, [](float t) { return glm::vec3(0, 33 * t, 0); }),
            bundleAlong(4.5F, [](float t) { return glm::vec3(30.0F * unitCircle(0.8F * pi * t), -14); }),
            bundleAlong(4.5F,
                        [](float t) {
                            const glm::vec2 arc = unitCircle(0.55F * pi * t);
                            return glm::vec3(22 * arc.y, -22 * arc.y, 26 * arc.x - 1);
                        }),
            bundleAlong(4, [](float t) { return glm::vec3(glm::vec2(-17) + 4.0F * unitCircle(pi * t), 14 * t + 6); })};
}

/// The bundle's direction at a point, with a length of the share of the voxel that it fills.
glm::vec3 fibreAt(const Bundle& bundle, glm::vec3 point) {
    const auto nearest = std::ranges::min_element(
        bundle.axis, {}, [&](glm::vec3 sample) { return glm::dot(sample - point, sample - point); });
    const auto from = std::min(nearest, bundle.axis.end() - 2);
    return glm::normalize(from[1] - from[0]) *
           std::clamp(0.5F + (bundle.radius - glm::distance(*nearest, point)) / 2, 0.0F, 1.0F);
}

Gradients scheme() {
    constexpr int directions = 48;
    Gradients gradients(2);
    for (int number = 0; number < directions; ++number) {
        const double height = (number + 0.5) / directions;
        const double angle = number * std::numbers::pi * (3 - std::sqrt(5.0));
        gradients.push_back(
            {{glm::dvec2(std::cos(angle), std::sin(angle)) * std::sqrt(1 - height * height), height}, 2000});
    }
    return gradients;
}

/// Diffusivities are in µm²/ms: 1.7 along a fibre, 0.3 across it, and 1.6 in the tissue between.
float attenuation(std::span<const glm::vec3> fibres, const Gradient& gradient) {
    const auto b = static_cast<float>(gradient.b / 1000);
    float filled = 0;
    float signal = 0;
    for (const auto fibre : fibres) {
        const float share = glm::length(fibre);
        const float cosine = glm::dot(fibre, glm::vec3(gradient.direction)) / share;
        filled += share;
        signal += share * std::exp(-b * (0.3F + 1.4F * cosine * cosine));
    }
    return filled > 1 ? signal / filled : signal + (1 - filled) * std::exp(-b * 1.6F);
}

} // namespace

io::VolumeFile makePhantom() {
    Grid grid{.shape = {49, 49, 37}, .voxelToWorld = glm::dmat4(2)};
    grid.voxelToWorld[3] = {-48, -48, -36, 1};
    io::VolumeFile file{.gradients = scheme()};
    file.volume = Volume::zeros(grid, static_cast<int>(file.gradients.size()));
    const auto values = file.volume.stored<float>();
    const auto all = bundles();
    parallelFor(grid.voxelCount(), [&](std::size_t begin, std::size_t end) {
        for (auto voxel = begin; voxel < end; ++voxel) {
            const glm::vec3 point = grid.toWorld(grid.voxelAt(voxel));
            if (glm::length(point / glm::vec3(43, 43, 33)) > 1) {
                continue;
            }
            std::vector<glm::vec3> fibres;
            for (const auto& bundle : all) {
                if (const auto fibre = fibreAt(bundle, point); fibre != glm::vec3(0)) {
                    fibres.push_back(fibre);
                }
            }
            for (std::uint32_t frame = 0; frame < file.gradients.size(); ++frame) {
                const glm::vec4 uniform = Rng(0, voxel).uniform(frame, 0);
                const float noise = 8 * (uniform.x + uniform.y + uniform.z + uniform.w - 2);
                values[frame * grid.voxelCount() + voxel] =
                    std::abs(1000 * attenuation(fibres, file.gradients[frame]) + noise);
            }
        }
    });
    return file;
}

} // namespace voxloom::track
