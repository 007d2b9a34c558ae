#include "tests/support/engine/Tracing.h"

#include "core/trace/Tables.h"
#include "core/trace/network/Proofreading.h"
#include <glm/matrix.hpp>

namespace voxloom::test {

trace::Tracing traceOn(Engine& engine, const Volume& volume, const std::vector<glm::dvec3>& seeds,
                       const Settings& settings) {
    auto parameters = parametersOf(trace::traceParameters(), settings);
    Numbers numbers;
    for (const auto seed : seeds) {
        numbers.insert(numbers.end(), {seed.x, seed.y, seed.z});
    }
    parameters.set("seed-list", seeds.empty() ? Value() : numbers)
        .set("whole-volume", seeds.empty() && !parameters.isSet("edits"));
    const Backend& backend = engine.stages().backend();
    const auto image = backend.device->makeImage(volume);
    const trace::ImageStatistics statistics(*backend.trace, image->view());
    trace::Search search(backend, volume.grid, statistics, parameters);
    DeviceArray<trace::Step> room(*backend.device);
    room.resize(1U << 14U);
    for (; !search.isDone(); search.admit()) {
        search.launch(image->view(), {room.data(), room.size()});
    }
    trace::Tracing result = search.takeResult();
    trace::Field field =
        trace::fieldOf(volume.grid, statistics, parameters.set("polarity", result.dark ? "dark" : "bright"));
    field.image = image->view();
    const auto findWay = [&](glm::dvec3 from, glm::dvec3 to) {
        return trace::traceBetween(backend, field, volume.grid, from, to);
    };
    std::ranges::copy(
        trace::proofread(result.network, trace::parseEdits(parameters.text("edits")), volume.grid.spacing(), findWay),
        std::back_inserter(result.notes));
    return result;
}

double shareNear(const Network& first, const Network& second, double distance) {
    Network axes = second;
    axes.transform(glm::dmat4(1), 0);
    double near = 0;
    first.forEachLink([&](int one, int other) {
        const int parts = static_cast<int>(2 * first.distance(one, other) / distance) + 1;
        for (int part = 0; part < parts; ++part) {
            const auto point = glm::mix(first.nodes[one].position, first.nodes[other].position, (part + 0.5) / parts);
            near += axes.spotNear(point, distance) ? first.distance(one, other) / parts : 0;
        }
    });
    return near / first.length();
}

double volumeWithin(const io::Mesh& mesh) {
    double volume = 0;
    for (const auto corners : mesh.triangles) {
        volume +=
            glm::determinant(glm::dmat3(mesh.points[corners.x], mesh.points[corners.y], mesh.points[corners.z])) / 6;
    }
    return volume;
}

std::ptrdiff_t endsOf(const Network& network) {
    return std::ranges::count(network.nodes, 1U, [](const Node& node) { return node.neighbours.size(); });
}

} // namespace voxloom::test
