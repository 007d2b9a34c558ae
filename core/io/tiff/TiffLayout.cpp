#include "core/io/tiff/TiffLayout.h"

#include "core/base/Text.h"
#include "core/io/image/VolumeFormats.h"

#include <expat.h>

#include <map>

namespace voxloom::io {
namespace {

class Fields : public std::map<std::string, std::string> {
public:
    [[nodiscard]] std::string text(const std::string& key, const std::string& fallback) const {
        return contains(key) ? at(key) : fallback;
    }
    [[nodiscard]] double number(const std::string& key, double fallback) const {
        return parseNumber(text(key, "")).value_or(fallback);
    }
};

/// A length in another unit, or zero if either is unknown.
double inUnit(double length, const std::string& from, const std::string& to) {
    return from == to ? length : length * metresIn(from).value_or(0) / metresIn(to).value_or(1);
}

TiffLayout fromImageJ(const std::string& description, glm::dvec2 pixelSize) {
    Fields fields;
    for (const auto& line : split(description, "\r\n")) {
        if (const auto equals = line.find('='); equals != std::string::npos) {
            fields[line.substr(0, equals)] = line.substr(equals + 1);
        }
    }
    const double channels = fields.number("channels", 1);
    const double times = fields.number("frames", 1);
    const auto unit = lengthUnitNamed(fields.text("unit", ""));
    const auto unitOf = [&](const std::string& key) { return lengthUnitNamed(fields.text(key, unit)); };
    return {.sizes = {fields.number("slices", fields.number("images", 0) / channels / times), channels, times},
            .spacing = {pixelSize.x, inUnit(pixelSize.y, unitOf("yunit"), unit),
                        inUnit(std::abs(fields.number("spacing", 0)), unitOf("zunit"), unit)},
            .unit = unit,
            .mayOmitPages = true};
}

TiffLayout fromOme(const Path& path, const std::string& description) {
    // The attributes of the first Pixels element.
    Fields pixels;
    const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate(nullptr),
                                                                              XML_ParserFree);
    XML_SetUserData(parser.get(), &pixels);
    XML_SetStartElementHandler(parser.get(), [](void* data, const char* name, const char** attributes) {
        auto& fields = *static_cast<Fields*>(data);
        if (fields.empty() && (":" + std::string(name)).ends_with(":Pixels")) {
            for (; *attributes != nullptr; attributes += 2) {
                fields[attributes[0]] = attributes[1];
            }
        }
    });
    if (XML_Parse(parser.get(), description.data(), static_cast<int>(description.size()), 1) != XML_STATUS_OK &&
        pixels.empty()) {
        throw InputError(path, std::string("has damaged OME metadata: ") +
                                   XML_ErrorString(XML_GetErrorCode(parser.get())) + ".");
    }
    // One file of a set may leave the metadata to another.
    if (pixels.empty()) {
        return {};
    }
    const auto order = pixels.text("DimensionOrder", "XYCZT");
    if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string("XYCZT"))) {
        throw InputError(path, "has damaged OME metadata: its dimension order is '" + order + "'.");
    }
    TiffLayout layout{.sizes = {pixels.number("SizeZ", 1), pixels.number("SizeC", 1), pixels.number("SizeT", 1)},
                      .order = order.substr(2)};
    const auto unitOf = [&](const std::string& key) { return lengthUnitNamed(pixels.text(key + "Unit", "µm")); };
    layout.unit = unitOf("PhysicalSizeX");
    for (int axis = 0; axis < 3; ++axis) {
        const auto key = std::string("PhysicalSize") + std::string_view("XYZ").at(axis);
        layout.spacing[axis] = inUnit(pixels.number(key, 0), unitOf(key), layout.unit);
    }
    return layout;
}

} // namespace

TiffLayout parseTiffLayout(const Path& path, const std::string& description, glm::dvec2 pixelSize, bool perCentimetre) {
    if (description.find("<OME") != std::string::npos || description.find(":OME ") != std::string::npos) {
        return fromOme(path, description);
    }
    auto layout = description.starts_with("ImageJ=") ? fromImageJ(description, pixelSize) : TiffLayout{};
    // Dots per inch are a printer's setting, and say nothing of the specimen.
    if (layout.unit.empty() && perCentimetre) {
        layout.spacing = {pixelSize * 1e4, 0};
        layout.unit = "µm";
    }
    return layout;
}

} // namespace voxloom::io
