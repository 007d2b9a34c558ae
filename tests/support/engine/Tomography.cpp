#include "tests/support/engine/Tomography.h"

#include "core/base/Text.h"
#include "core/compute/HostRunner.h"
#include "core/reconstruct/Tables.h"
#include "core/reconstruct/scan/Optics.h"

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

Spheres nestedSpheres(double radius) {
    return {{{0, 0, 0}, radius, 0.01},
            {radius * glm::dvec3(0.45, 0.2, 0), 0.25 * radius, 0.02},
            {radius * glm::dvec3(-0.4, -0.45, 0.2), 0.2 * radius, 0.03},
            {radius * glm::dvec3(-0.3, 0.4, -0.45), 0.2 * radius, 0.03},
            {radius * glm::dvec3(0.2, -0.2, 0.65), 0.18 * radius, 0.02}};
}

double valueAt(const Spheres& phantom, glm::dvec3 place) {
    double sum = 0;
    for (const auto& [centre, radius, value] : phantom) {
        sum += glm::distance(centre, place) <= radius ? value : 0;
    }
    return sum;
}

Settings Scanner::settings() const {
    const Settings plain{"values=attenuation",
                         "angles=" + numberText(degrees.front()) + ":" + numberText(degrees.back())};
    return distance > 1e8 ? plain
                          : plain + Settings{"source-object=100", "source-detector=400",
                                             "detector-pixel=" + numberText(4e5 / distance)};
}

Volume Scanner::scan(const Spheres& phantom) const {
    auto frames = Volume::zeros({{detector, degrees.size()}, glm::dmat4(1), "voxel"});
    frames.grid.given = Geometry::Unknown;
    const glm::dvec2 across = wayAt(tiltDegrees);
    HostRunner::rows(frames.grid.shape, [&](glm::ivec3 pixel) {
        const glm::dvec2 way = wayAt(degrees[pixel.z]);
        for (; pixel.x < detector.x; ++pixel.x) {
            const glm::dvec2 own = glm::dvec2(pixel) - glm::dvec2(detector - 1) / 2.0 - offset -
                                   (moves.empty() ? glm::dvec2(0) : moves[pixel.z]);
            const glm::dvec3 point(glm::dot(own, across) * way, own.y * across.x - own.x * across.y);
            const glm::dvec3 ray = glm::normalize(point + distance * glm::dvec3(-way.y, way.x, 0));
            double sum = 0;
            for (const auto& [centre, radius, value] : phantom) {
                const glm::dvec3 away = glm::cross(centre - point, ray);
                sum += 2 * value * std::sqrt(std::max(radius * radius - glm::dot(away, away), 0.0));
            }
            frames.stored<float>()[frames.grid.indexOf(pixel)] = static_cast<float>(sum);
        }
    });
    return frames;
}

double Scanner::errorOf(const Volume& volume, const Spheres& phantom, double height) const {
    const glm::dvec3 middle(glm::ivec2(volume.grid.shape) / 2,
                            (detector.y - 1) / 2.0 + offset.y + offset.x * -wayAt(tiltDegrees).y);
    glm::dvec2 sums(0);
    for (std::size_t index = 0; index < volume.grid.voxelCount(); ++index) {
        const glm::dvec3 place = glm::dvec3(volume.grid.voxelAt(index)) - middle;
        const bool isAtSurface = std::ranges::any_of(phantom, [&](const Sphere& sphere) {
            return std::abs(glm::distance(sphere.centre, place) - sphere.radius) < 1.5;
        });
        if (const double value = valueAt(phantom, place); std::abs(place.z) <= height && value > 0 && !isAtSurface) {
            sums += glm::dvec2(std::pow(volume.at(index) - value, 2), value * value);
        }
    }
    return std::sqrt(sums.x / sums.y);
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
    const Plan plan = planOf(opened, inspect(opened, Optics(opened, recipe).nearness()), recipe);
    Volume volume{shown == Shown::Volume ? plan.grid : Grid{{plan.detector.x, plan.detector.z, plan.grid.shape.z}}};
    const Backend& backend = engine.stages().backend();
    stream(backend, opened, plan, streamingOf(backend, plan, budget), shown, [&](std::span<const float> slices) {
        const auto bytes = std::as_bytes(slices);
        volume.bytes.insert(volume.bytes.end(), bytes.begin(), bytes.end());
    });
    return {volume, plan};
}

} // namespace voxloom::test
