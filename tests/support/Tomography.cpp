#include "tests/support/Tomography.h"

#include "core/compute/HostRunner.h"
#include "core/reconstruct/Tables.h"

namespace voxloom::test {
namespace {

/// What a place's distance along the detector is at an angle.
glm::dvec2 wayAt(double degrees) {
    return {std::cos(degrees * std::numbers::pi / 180), -std::sin(degrees * std::numbers::pi / 180)};
}

Ellipses scaled(Ellipses phantom, double radius) {
    for (auto& ellipse : phantom) {
        ellipse.halfAxes *= radius;
        ellipse.centre *= glm::dvec2(radius, -radius);
    }
    return phantom;
}

} // namespace

Ellipses sheppLogan(double radius) {
    return scaled({{2, {0.69, 0.92}},
                   {-0.98, {0.6624, 0.874}, {0, -0.0184}},
                   {-0.02, {0.11, 0.31}, {0.22, 0}, -18},
                   {-0.02, {0.16, 0.41}, {-0.22, 0}, 18},
                   {0.01, {0.21, 0.25}, {0, 0.35}},
                   {0.01, {0.046, 0.046}, {0, 0.1}},
                   {0.01, {0.046, 0.046}, {0, -0.1}},
                   {0.01, {0.046, 0.023}, {-0.08, -0.605}},
                   {0.01, {0.023, 0.023}, {0, -0.605}},
                   {0.01, {0.023, 0.046}, {0.06, -0.605}}},
                  radius);
}

Ellipses softBlobs(double radius) {
    return scaled({{0.01, {0.2, 0.1}, {0.2, 0.1}, 30, true},
                   {0.02, {0.05, 0.05}, {-0.5, 0.5}, 0, true},
                   {0.015, {0.04, 0.09}, {0.1, -0.65}, -50, true}},
                  radius);
}

double valueAt(const Ellipses& phantom, glm::dvec2 place) {
    double sum = 0;
    for (const auto& [value, halfAxes, centre, degrees, isSoft] : phantom) {
        const glm::dvec2 own =
            glm::dvec2(glm::dot(place - centre, wayAt(degrees)), glm::dot(place - centre, wayAt(degrees + 90))) /
            halfAxes;
        sum += isSoft ? value * std::exp(-glm::dot(own, own) / 2) : (glm::dot(own, own) <= 1 ? value : 0);
    }
    return sum;
}

double projected(const Ellipses& phantom, double degrees, double across) {
    double sum = 0;
    for (const auto& ellipse : phantom) {
        const double reach = glm::length(ellipse.halfAxes * wayAt(degrees - ellipse.degrees));
        const double share = (across - glm::dot(ellipse.centre, wayAt(degrees))) / reach;
        sum += ellipse.value * ellipse.halfAxes.x * ellipse.halfAxes.y / reach *
               (ellipse.isSoft ? std::sqrt(2 * std::numbers::pi) * std::exp(-share * share / 2)
                               : 2 * std::sqrt(std::max(1 - share * share, 0.0)));
    }
    return sum;
}

Numbers evenAngles(int count, double step, double first) {
    Numbers angles(count);
    for (int view = 0; view < count; ++view) {
        angles[view] = first + step * view;
    }
    return angles;
}

Volume sinogramOf(const Ellipses& phantom, int width, const Numbers& degrees, double centre, const Numbers& shifts) {
    auto sinogram = Volume::zeros({{width, degrees.size(), 1}});
    HostRunner::voxels(sinogram.grid.shape, [&](glm::ivec3 pixel) {
        sinogram.stored<float>()[sinogram.grid.indexOf(pixel)] = static_cast<float>(
            projected(phantom, degrees[pixel.y], pixel.x - centre - (shifts.empty() ? 0 : shifts[pixel.y])));
    });
    return sinogram;
}

double errorOf(const Volume& volume, const std::function<double(glm::dvec2)>& expected, double radius, int slice) {
    const Grid plane{{volume.grid.shape.x, volume.grid.shape.y, 1}};
    double errors = 0;
    double values = 0;
    for (std::size_t index = 0; index < plane.voxelCount(); ++index) {
        if (const glm::dvec2 place(plane.voxelAt(index) - plane.shape / 2); glm::length(place) <= radius) {
            const double value = expected(place);
            errors += std::pow(volume.at(slice * plane.voxelCount() + index) - value, 2);
            values += value * value;
        }
    }
    return std::sqrt(errors / values);
}

double differenceOf(const Volume& volume, const Volume& reference) {
    if (volume.grid.shape != reference.grid.shape) {
        throw std::runtime_error("The volumes differ in shape.");
    }
    double errors = 0;
    double values = 0;
    for (std::size_t index = 0; index < volume.grid.voxelCount(); ++index) {
        errors += std::pow(volume.at(index) - reference.at(index), 2);
        values += std::pow(reference.at(index), 2);
    }
    return std::sqrt(errors / values);
}

Reconstructed reconstructOn(Engine& engine, const Path& scan, const Settings& settings, reconstruct::Shown shown,
                            std::optional<double> budget) {
    using namespace reconstruct;
    const auto recipe = parametersOf(reconstructParameters(), settings);
    const Projections opened(scan, recipe);
    const Plan plan = planOf(opened, inspect(opened), recipe);
    Volume volume{shown == Shown::Volume ? plan.grid : Grid{{plan.detector.x, plan.detector.z, plan.grid.shape.z}}};
    const Backend& backend = engine.stages().backend();
    stream(backend, opened, plan, streamingOf(backend, plan, budget), shown, [&](std::span<const float> slices) {
        const auto bytes = std::as_bytes(slices);
        volume.bytes.insert(volume.bytes.end(), bytes.begin(), bytes.end());
    });
    return {volume, plan};
}

} // namespace voxloom::test
