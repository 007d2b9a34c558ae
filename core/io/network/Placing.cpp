#include "core/io/network/Placing.h"

#include "core/base/Parameters.h"
#include "core/io/image/VolumeFormats.h"

#include <glm/ext/matrix_transform.hpp>

namespace voxloom {

std::string likelyCoordinates(const io::SwcFile& file, const Volume* volume) {
    if (!file.coordinates.empty() || volume == nullptr || volume->bytes.empty()) {
        return file.coordinates.empty() ? "ras" : file.coordinates;
    }
    const Grid& grid = volume->grid;
    std::vector<float> sample;
    for (std::size_t index = 0; index < grid.voxelCount(); index += grid.voxelCount() / 10'007 + 1) {
        if (const auto value = static_cast<float>(volume->at(index)); isFinite(value)) {
            sample.push_back(value);
        }
    }
    const double background = quantileOf(sample, 0.5);
    return std::ranges::max({"ras", "voxels", "lps"}, {}, [&](const char* coordinates) {
        std::pair<double, int> fit;
        for (const auto& node : placed(file, coordinates, grid).nodes) {
            if (const glm::ivec3 voxel = grid.voxelNear(node.position); grid.contains(voxel)) {
                const double height = std::abs(volume->at(grid.indexOf(voxel)) - background);
                fit = {fit.first + (std::isfinite(height) ? height : 0), fit.second + 1};
            }
        }
        return fit;
    });
}

glm::dmat4 placementOf(const io::SwcFile& file, const std::string& coordinates, const Grid& grid) {
    if (coordinates == "voxels") {
        return grid.voxelToWorld;
    }
    const auto own = io::metresIn(file.unit);
    const double scale = own ? *own / io::metresIn(grid.unit).value_or(*own) : 1;
    const double sense = coordinates == "lps" ? -scale : scale;
    return glm::scale(glm::dmat4(1), {sense, sense, scale});
}

Network placed(const io::SwcFile& file, const std::string& coordinates, const Grid& grid) {
    Network network = file.network;
    const glm::dmat4 placement = placementOf(file, coordinates, grid);
    network.transform(placement, leastScaleOf(placement));
    return network;
}

Grid gridAround(const Network& network, const std::string& unit) {
    const auto [low, high] = network.bounds();
    std::vector<float> radii(network.nodes.size());
    std::ranges::transform(network.nodes, radii.begin(),
                           [](const Node& node) { return static_cast<float>(node.radius); });
    const double span = std::max(glm::distance(low, high), 1e-6);
    const double side = std::clamp<double>(quantileOf(radii, 0.1), span / 1000, span / 100);
    // SWC is in micrometres by convention.
    return {glm::ivec3((high - low) / side) + 3,
            glm::scale(glm::translate(glm::dmat4(1), low - side), glm::dvec3(side)), unit.empty() ? "µm" : unit};
}

} // namespace voxloom
