#include "core/io/network/NetworkTables.h"

#include "core/base/Text.h"
#include "core/compute/Forest.h"

#include <pugixml.hpp>

#include <sstream>

namespace voxloom::io {
namespace {

using CsvCells = std::vector<std::string>;

std::string csvLine(const CsvCells& cells) {
    return join(cells, ",") + '\n';
}
std::string cellOf(std::optional<double> value) {
    return value ? numberText(*value, 5) : "";
}
std::string radiusCell(double radius) {
    return radius > 0 ? numberText(radius, 5) : "";
}

struct GraphColumn {
    const char* name;
    const char* type;
};
constexpr std::array<GraphColumn, 6> nodeColumns{
    {{"x", "double"}, {"y", "double"}, {"z", "double"}, {"radius", "double"}, {"degree", "int"}, {"type", "int"}}};
constexpr std::array<GraphColumn, 5> edgeColumns{{{"piece", "int"},
                                                  {"length", "double"},
                                                  {"mean_radius", "double"},
                                                  {"least_radius", "double"},
                                                  {"tortuosity", "double"}}};

/// A node's cells begin with its id, and an edge's with its branch's number and the ids of its ends.
struct GraphRows {
    std::vector<CsvCells> nodes;
    std::vector<CsvCells> edges;
};

GraphRows graphOf(const Network& network) {
    // A soma of several points is one node.
    auto parents = countingTo(network.nodes.size());
    const Forest forest{parents.data()};
    std::map<Forest::Index, int> degrees;
    network.forEachLink([&](int first, int second) {
        if (network.nodes[first].isSoma() && network.nodes[second].isSoma()) {
            forest.join(first, second);
        }
    });
    for (const auto& piece : network.pieces()) {
        degrees[forest.rootOf(piece.front())] = 0;
    }
    const auto endAt = [&](int node) {
        ++degrees[forest.rootOf(node)];
        return std::to_string(forest.rootOf(node) + 1);
    };
    GraphRows rows;
    for (const Branch& branch : branchesOf(network)) {
        rows.edges.push_back({std::to_string(rows.edges.size() + 1), endAt(branch.nodes.front()),
                              endAt(branch.nodes.back()), std::to_string(branch.piece), numberText(branch.length, 7),
                              radiusCell(branch.meanRadius), radiusCell(branch.leastRadius),
                              cellOf(branch.tortuosity)});
    }
    for (const auto& [number, degree] : degrees) {
        const Node& node = network.nodes[number];
        rows.nodes.push_back({std::to_string(number + 1), numberText(node.position.x, 8),
                              numberText(node.position.y, 8), numberText(node.position.z, 8), radiusCell(node.radius),
                              std::to_string(degree), std::to_string(node.type)});
    }
    return rows;
}

std::string graphCsv(CsvCells titles, std::span<const GraphColumn> columns, const std::vector<CsvCells>& rows,
                     const std::string& unit) {
    for (const auto& column : columns) {
        titles.emplace_back(column.name);
    }
    std::string text = join(titles, ",") + ",unit\n";
    for (const auto& row : rows) {
        text += csvLine({join(row, ","), unit});
    }
    return text;
}

void addKey(pugi::xml_node root, const char* domain, const GraphColumn& column) {
    auto key = root.append_child("key");
    key.append_attribute("id") = column.name;
    key.append_attribute("for") = domain;
    key.append_attribute("attr.name") = column.name;
    key.append_attribute("attr.type") = column.type;
}

void addData(pugi::xml_node parent, std::span<const GraphColumn> columns, const CsvCells& row) {
    for (std::size_t place = row.size() - columns.size(); const auto& column : columns) {
        if (const std::string& cell = row[place++]; !cell.empty()) {
            auto data = parent.append_child("data");
            data.append_attribute("key") = column.name;
            data.text() = cell.c_str();
        }
    }
}

} // namespace

std::string branchesCsv(const Network& network, const std::string& unit) {
    const auto sizesOf = [&](const Branch& branch) {
        return join({numberText(branch.length, 7), radiusCell(branch.meanRadius), cellOf(branch.tortuosity), unit},
                    ",");
    };
    std::string text = "branch,piece,order,length,mean_radius,tortuosity,unit,parent,type,strahler,path_distance,"
                       "least_radius,local_angle,remote_angle\n";
    const auto branches = branchesOf(network);
    for (int number = 0; const auto& branch : branches) {
        text += csvLine({std::to_string(++number), std::to_string(branch.piece), std::to_string(branch.order),
                         sizesOf(branch), branch.parent >= 0 ? std::to_string(branch.parent + 1) : "",
                         std::to_string(network.nodes[branch.nodes[1]].type), std::to_string(branch.strahler),
                         numberText(branch.pathDistance, 7), radiusCell(branch.leastRadius), cellOf(branch.localAngle),
                         cellOf(branch.remoteAngle)});
    }
    return text + "total,,," + sizesOf(totalOf(branches)) + ",,,,,,,\n";
}

std::string summaryCsv(std::span<const NetworkMeasure> measures, const std::string& unit) {
    std::string text = "measure,value,unit\n";
    for (const auto& [name, value, power] : measures) {
        const std::string raised = unit + (std::abs(power) > 1 ? "^" + std::to_string(std::abs(power)) : "");
        text += csvLine({name, numberText(value, 7), power == 0 ? "" : (power > 0 ? raised : "1/" + raised)});
    }
    return text;
}

std::string shollCsv(const Network& network, double step, const std::string& unit) {
    const auto pieces = network.pieces();
    if (step <= 0) {
        for (const auto& piece : pieces) {
            step = piece.size() > 1 ? std::max(step, shollOf(network, piece).step) : step;
        }
    }
    std::string text = "piece,radius,crossings,unit\n";
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
        const Series series = shollOf(network, pieces[piece], step);
        for (int sphere = 0; const double crossings : series.values) {
            text += csvLine(
                {std::to_string(piece + 1), numberText(++sphere * series.step, 7), numberText(crossings, 9), unit});
        }
    }
    return text;
}

std::string radiiCsv(const Network& network, const std::string& unit) {
    const Series series = lengthsByRadius(network);
    std::string text = "radius_above,radius_up_to,length,unit\n";
    for (int bin = 0; const double length : series.values) {
        text += csvLine(
            {numberText(bin * series.step, 7), numberText((bin + 1) * series.step, 7), numberText(length, 7), unit});
        ++bin;
    }
    return text;
}

std::string radiusProfileCsv(const RadiusProfile& profile, const std::string& unit) {
    std::string text = "distance,x,y,z,radius,narrowest,unit\n";
    for (std::size_t number = 0; const auto& [distance, point, radius] : profile.places) {
        text +=
            csvLine({numberText(distance, 7), numberText(point.x, 8), numberText(point.y, 8), numberText(point.z, 8),
                     radiusCell(radius), number++ == profile.narrowest && radius > 0 ? "1" : "0", unit});
    }
    return text;
}

std::string nodesCsv(const Network& network, const std::string& unit) {
    return graphCsv({"id"}, nodeColumns, graphOf(network).nodes, unit);
}

std::string edgesCsv(const Network& network, const std::string& unit) {
    return graphCsv({"branch", "source", "target"}, edgeColumns, graphOf(network).edges, unit);
}

std::string graphMlOf(const Network& network, const Provenance& provenance) {
    constexpr std::array graphColumns{GraphColumn{"provenance", "string"}};
    pugi::xml_document document;
    auto root = document.append_child("graphml");
    root.append_attribute("xmlns") = "http://graphml.graphdrawing.org/xmlns";
    addKey(root, "graph", graphColumns.front());
    std::ranges::for_each(nodeColumns, std::bind_front(addKey, root, "node"));
    std::ranges::for_each(edgeColumns, std::bind_front(addKey, root, "edge"));
    auto graph = root.append_child("graph");
    graph.append_attribute("edgedefault") = "undirected";
    addData(graph, graphColumns, {provenanceText(provenance, "", ": ")});
    const GraphRows rows = graphOf(network);
    for (const auto& row : rows.nodes) {
        auto node = graph.append_child("node");
        node.append_attribute("id") = row[0].c_str();
        addData(node, nodeColumns, row);
    }
    for (const auto& row : rows.edges) {
        auto edge = graph.append_child("edge");
        edge.append_attribute("id") = row[0].c_str();
        edge.append_attribute("source") = row[1].c_str();
        edge.append_attribute("target") = row[2].c_str();
        addData(edge, edgeColumns, row);
    }
    std::ostringstream text;
    document.save(text, " ");
    return std::move(text).str();
}

} // namespace voxloom::io
