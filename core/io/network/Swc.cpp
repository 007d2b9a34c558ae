#include "core/io/network/Swc.h"

#include "core/base/Parameters.h"
#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/text/NumberTable.h"
#include "core/io/text/TextTable.h"

namespace voxloom::io {
namespace {

/// Takes what the comments above the first row say, and returns the offset that Janelia's tools put there.
glm::dvec3 readComments(const TextTable& table, SwcFile& file) {
    glm::dvec3 offset(0);
    for (const auto& line : table.preamble()) {
        const auto words = split(line, "#:,; \t\"");
        if (words.size() == 4 && words[0] == "offset") {
            const auto numbers = parseNumbers(join({words[1], words[2], words[3]}, " ")).value_or(Numbers(3));
            offset = {numbers.at(0), numbers.at(1), numbers.at(2)};
        } else if (words.size() >= 2 && words[0] == "coordinates" &&
                   (words.back() == "voxels" || words.back() == "ras")) {
            file.coordinates = words.back();
            file.unit = words.back() == "voxels" ? "voxel" : lengthUnitNamed(words[1]);
        }
    }
    return offset;
}

} // namespace

bool isSwcFile(const Path& path) {
    return formatOf(path) == ".swc" || formatOf(path) == ".eswc";
}

SwcFile readSwc(const Path& path) {
    const TextTable table(path);
    NumberTable rows;
    for (const auto& row : table.rows()) {
        constexpr std::size_t columns = 7;
        if (row.cells.size() < columns) {
            throw InputError(path, "has " + countText(row.cells.size(), "value") + " on line " +
                                       std::to_string(row.line) + ", where 7 are needed.");
        }
        for (std::size_t column = 0; column < columns; ++column) {
            (column == 0 ? rows.emplace_back() : rows.back()).push_back(table.numberAt(row, column));
        }
    }
    SwcFile file;
    const glm::dvec3 offset = readComments(table, file);
    auto& network = file.network;
    std::map<double, int> numbers;
    for (const auto& row : rows) {
        if (!std::ranges::all_of(row, [](double value) { return std::abs(value) < 1e18; })) {
            throw InputError(path,
                             "has a value that is not a finite number, in the row of node " + numberText(row[0]) + ".");
        }
        if (!numbers.emplace(row[0], network.nodes.size()).second) {
            throw InputError(path, "has two nodes with the id " + numberText(row[0]) +
                                       ". Give each tree's nodes ids of their own.");
        }
        network.nodes.push_back({.position = offset + glm::dvec3(row[2], row[3], row[4]),
                                 .radius = std::max(row[5], 0.0),
                                 .type = static_cast<int>(std::clamp(row[1], -1e9, 1e9))});
    }
    std::size_t orphans = 0;
    for (int node = 0; node < std::ssize(rows); ++node) {
        const auto parent = numbers.find(rows[node][6]);
        if (parent != numbers.end() && parent->second != node) {
            network.link(node, parent->second);
        } else {
            network.roots.push_back(node);
            orphans += parent == numbers.end() && rows[node][6] > 0 ? 1 : 0;
        }
    }
    if (orphans > 0) {
        file.notes.push_back(
            {path.string() + " lacks the parent of " + countText(orphans) + " of its nodes. They are taken for roots.",
             true});
    }
    return file;
}

int writeSwc(const Path& path, Network network, const Provenance& provenance) {
    const int cuts = network.cutLoops();
    std::string text = provenanceText(provenance, "# ", ": ");
    std::vector<int> ids(network.nodes.size());
    int count = 0;
    for (const auto& piece : network.pieces()) {
        for (std::vector<std::pair<int, int>> waiting{{piece.front(), -1}}; !waiting.empty();) {
            const auto [number, parent] = waiting.back();
            waiting.pop_back();
            const Node& node = network.nodes[number];
            ids[number] = ++count;
            text += join({std::to_string(count), std::to_string(node.type), numberText(node.position.x, 8),
                          numberText(node.position.y, 8), numberText(node.position.z, 8), numberText(node.radius, 5),
                          std::to_string(parent)},
                         " ") +
                    '\n';
            for (const int other : node.neighbours) {
                if (ids[other] == 0) {
                    waiting.emplace_back(other, count);
                }
            }
        }
    }
    writeText(path, text);
    return cuts;
}

} // namespace voxloom::io
