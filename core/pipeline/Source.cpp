#include "core/pipeline/Source.h"

#include <algorithm>
#include <charconv>

namespace voxloom {
namespace {

constexpr std::string_view referencePrefix = "layer:";

} // namespace

std::string referenceTo(LayerId layer) {
    return std::string(referencePrefix) + std::to_string(layer);
}

std::optional<LayerId> layerIn(const std::string& text) {
    LayerId layer = 0;
    if (text.starts_with(referencePrefix)) {
        std::from_chars(text.data() + referencePrefix.size(), text.data() + text.size(), layer);
    }
    return text == referenceTo(layer) ? std::optional(layer) : std::nullopt;
}

bool isMapName(const std::string& name) {
    constexpr std::array names{"fa",   "md", "ad", "rd",  "gfa", "b0",    "density",
                               "mask", "wm", "gm", "csf", "5tt", "noise", "bias"};
    return std::ranges::count(names, name) > 0;
}

bool namesAFile(const Parameter& row, const std::string& text) {
    return row.type == ValueType::File || (row.type == ValueType::Image && !isMapName(text) && !layerIn(text)) ||
           (row.type == ValueType::RangeOrFile && !rangeIn(text));
}

std::vector<LayerId> layersIn(const Parameters& values) {
    std::vector<LayerId> layers;
    for (const auto& row : values.table()) {
        if (const auto layer = row.type == ValueType::Image ? layerIn(values.text(row.name)) : std::nullopt) {
            layers.push_back(*layer);
        }
    }
    return layers;
}

std::vector<Path> filesNamedBy(const Parameters& values) {
    std::vector<Path> files;
    for (const auto& row : values.table()) {
        if (values.isSet(row.name)) {
            if (const auto* text = std::get_if<std::string>(&values.get(row.name));
                text != nullptr && namesAFile(row, *text)) {
                files.emplace_back(*text);
            }
        }
    }
    return files;
}

} // namespace voxloom
