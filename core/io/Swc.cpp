#include "core/io/Swc.h"

#include "core/base/Text.h"

namespace voxloom::io {

int writeSwc(const Path& path, trace::Network network, const Provenance& provenance) {
    const int cuts = network.cutLoops();
    std::string text;
    for (const auto& [key, value] : provenance) {
        text += "# " + key + ": " + join(split(value, "\r\n"), " ") + '\n';
    }
    std::vector<int> ids(network.nodes.size());
    int count = 0;
    for (const auto& piece : network.pieces()) {
        for (std::vector<std::pair<int, int>> waiting{{piece.front(), -1}}; !waiting.empty();) {
            const auto [number, parent] = waiting.back();
            waiting.pop_back();
            const trace::Node& node = network.nodes[number];
            ids[number] = ++count;
            // Type 0 is "undefined": the tracer does not know an axon from a vessel.
            text += join({std::to_string(count), "0", numberText(node.position.x, 8), numberText(node.position.y, 8),
                          numberText(node.position.z, 8), numberText(node.radius, 5), std::to_string(parent)},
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
