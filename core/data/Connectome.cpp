#include "core/data/Connectome.h"

#include "core/base/Text.h"
#include "core/io/text/NumberTable.h"

#include <numeric>

namespace voxloom {

double Connectome::valueOf(const EdgeSums& edge) const {
    switch (measure) {
    case EdgeMeasure::Count: return edge.lines;
    case EdgeMeasure::Weights: return edge.weight;
    case EdgeMeasure::Length: return edge.weight > 0 ? edge.length / edge.weight : 0;
    case EdgeMeasure::Map: break;
    }
    return edge.mapWeight > 0 ? edge.map / edge.mapWeight : 0;
}

double Connectome::lines() const {
    return std::transform_reduce(edges.begin(), edges.end(), 0.0, std::plus(), std::mem_fn(&EdgeSums::lines));
}

std::string Connectome::matrixCsv() const {

    const std::int64_t side = regions.back().label;
    if (!fitsMatrix()) {
        throw InputError("The atlas has labels from " + std::to_string(regions.front().label) + " to " +
                         std::to_string(side) + ", and a matrix has rows for those from 1 to " +
                         std::to_string(highestLabel) + ". Write --connections, which lists the edges.");
    }
    std::string text;
    std::size_t row = 0;
    for (std::int64_t rowLabel = 1; rowLabel <= side; ++rowLabel) {
        const bool isRegion = regions[row].label == rowLabel;
        std::size_t column = row;
        for (std::int64_t label = 1; label <= side; ++label) {
            const bool isEdge = isRegion && regions[column].label == label;
            text += isEdge ? numberText(valueOf(between(row, column++)), 10) : "0";
            text += label < side ? ',' : '\n';
        }
        row += isRegion ? 1 : 0;
    }
    return text;
}

std::string Connectome::edgesCsv() const {
    const auto mean = [](double sum, double weight) { return weight > 0 ? numberText(sum / weight, 7) : ""; };
    std::string text = "first,second,first_name,second_name,count,weight,mean_length,mean_map\n";
    for (std::size_t first = 0; first < regions.size(); ++first) {
        for (std::size_t second = first; second < regions.size(); ++second) {
            if (const EdgeSums& edge = between(first, second); edge.lines > 0) {
                text += join({std::to_string(regions[first].label), std::to_string(regions[second].label),
                              io::csvText(regions[first].name), io::csvText(regions[second].name),
                              numberText(edge.lines, 15), numberText(edge.weight, 10), mean(edge.length, edge.weight),
                              mean(edge.map, edge.mapWeight)},
                             ",") +
                        "\n";
            }
        }
    }
    return text;
}

} // namespace voxloom
