#include "core/project/ResultJson.h"

#include "core/base/Text.h"
#include "core/io/Codecs.h"
#include "core/io/InputFile.h"

#include <itksys/Base64.h>
#include <nlohmann/json.hpp>

#include <set>

namespace voxloom {

nlohmann::ordered_json labelsJson(const Volume& labels) {
    const Bytes packed = io::packLabels(labels.bytes);
    std::string text(2 * packed.size() + 8, 0);
    text.resize(itksysBase64_Encode(reinterpret_cast<const unsigned char*>(packed.data()), packed.size(),
                                    reinterpret_cast<unsigned char*>(text.data()), 0));
    const auto shape = labels.grid.shape;
    return {{"shape", {shape.x, shape.y, shape.z}}, {"type", nameOf(labels.type)}, {"voxels", text}};
}

Volume labelsIn(const nlohmann::ordered_json& json, const Path& project) {
    const auto shape = pointOf(json.at("shape").get<Numbers>());
    const auto type = dataTypeNamed(json.at("type").get<std::string>());
    const auto& text = json.at("voxels").get_ref<const std::string&>();
    if (!type || text.empty() || text.size() % 4 != 0 || shape != glm::clamp(glm::round(shape), 1.0, 2e9)) {
        throw InputError("a layer's labels have no valid shape, type or voxels");
    }
    std::vector<unsigned char> packed(text.size());
    packed.resize(
        itksysBase64_Decode(reinterpret_cast<const unsigned char*>(text.data()), 0, packed.data(), text.size()));
    const auto size = io::checkedSize(project, {shape.x, shape.y, shape.z, static_cast<double>(sizeOf(*type))});
    io::requireBelievable(project, static_cast<double>(size), static_cast<double>(packed.size()));
    auto labels = Volume::zeros({shape}, 1, *type);
    if (!io::unpack(io::Codec::Zlib, std::as_bytes(std::span(packed)), labels.bytes)) {
        throw InputError("a layer's labels cannot be unpacked");
    }
    return labels;
}

nlohmann::ordered_json networkJson(const Network& network) {
    // Rows of text, as a list would take a line for each number.
    nlohmann::ordered_json json{{"roots", network.roots}, {"nodes", nlohmann::ordered_json::array()}};
    for (const auto& node : network.nodes) {
        Numbers row{node.position.x,
                    node.position.y,
                    node.position.z,
                    node.radius,
                    node.cost,
                    static_cast<double>(node.stop),
                    static_cast<double>(node.type)};
        row.insert(row.end(), node.neighbours.begin(), node.neighbours.end());
        json["nodes"].push_back(numbersText(row));
    }
    return json;
}

Network networkIn(const nlohmann::ordered_json& json) {
    constexpr std::size_t fields = 7;
    const auto count = static_cast<double>(json.at("nodes").size());
    const auto whole = [](double number, double least, double end) {
        return number >= least && number < end ? static_cast<int>(number)
                                               : throw InputError("a layer's network has a number out of range");
    };
    Network network;
    std::set<std::pair<int, int>> links;
    for (const auto& text : json.at("nodes")) {
        const auto row = parseNumbers(text.get_ref<const std::string&>()).value_or(Numbers());
        if (row.size() < fields || row[3] < 0) {
            throw InputError("a node of a layer's network lacks its numbers");
        }
        Node node{.position = pointOf(row),
                  .radius = row[3],
                  .cost = static_cast<float>(std::clamp(row[4], -1e9, 1e9)),
                  .stop = static_cast<EndReason>(whole(row[5], 0, 5)),
                  .type = whole(row[6], -2e9, 2e9)};
        for (const double other : std::span(row).subspan(fields)) {
            node.neighbours.add(whole(other, 0, count));
            if (!links.emplace(network.nodes.size(), node.neighbours.back()).second) {
                throw InputError("a layer's network has a link twice");
            }
        }
        network.nodes.push_back(std::move(node));
    }
    if (std::ranges::any_of(links, [&](const auto& link) {
            return link.first == link.second || !links.contains({link.second, link.first});
        })) {
        throw InputError("a layer's network has a link with one end");
    }
    for (const double root : json.at("roots")) {
        network.roots.push_back(whole(root, 0, count));
    }
    return network;
}

} // namespace voxloom
