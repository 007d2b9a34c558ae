// Leica's LIF: XML that gives each image's dimensions with their strides, and then a block of memory for each.
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/RandomFile.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"

#include <pugixml.hpp>
#include <utility>

namespace voxloom::io {
namespace {

constexpr std::uint32_t lifMark = 0x70;

struct LifImage {
    std::string name;
    pugi::xml_node element;
    /// Of this tile, or this place along any other dimension that is not x, y, z or time.
    std::uint64_t offset = 0;
};

pugi::xml_node descriptionOf(pugi::xml_node element) {
    return element.first_element_by_path("Data/Image/ImageDescription");
}

/// An image's tiles, wavelengths and the like, each as an image of its own.
std::vector<LifImage> partsOf(const Path& path, const LifImage& image, std::size_t earlier) {
    std::vector<LifImage> parts{image};
    for (const auto dimension : descriptionOf(image.element).child("Dimensions").children()) {
        const int kind = dimension.attribute("DimID").as_int();
        const std::size_t count = dimension.attribute("NumberOfElements").as_uint();
        if ((kind >= 1 && kind <= 4) || count < 2) {
            continue;
        }
        if (parts.size() * count + earlier > 100'000) {
            throw InputError(path, "has more than 100,000 images and tiles.");
        }
        const char* word = kind == 10 ? ", tile " : (kind == 5 || kind == 9 ? ", wavelength " : ", part ");
        for (const auto& whole : std::exchange(parts, {})) {
            for (std::size_t number = 0; number < count; ++number) {
                parts.push_back({whole.name + word + std::to_string(number + 1), image.element,
                                 whole.offset + number * dimension.attribute("BytesInc").as_ullong()});
            }
        }
    }
    return parts;
}

void findLifImages(const Path& path, pugi::xml_node element, const std::string& folder, int depth,
                   std::vector<LifImage>& images) {
    const std::string name = folder + element.attribute("Name").value();
    if (!descriptionOf(element).empty() && element.child("Memory").attribute("Size").as_ullong() > 0) {
        const auto parts = partsOf(path, {name, element}, images.size());
        images.insert(images.end(), parts.begin(), parts.end());
    }
    for (const auto child : (depth < 32 ? element.child("Children") : pugi::xml_node()).children("Element")) {
        findLifImages(path, child, depth == 0 ? "" : name + "/", depth + 1, images);
    }
}

/// Its offset and size.
std::pair<std::uint64_t, std::uint64_t> lifBlockNamed(const RandomFile& file, std::uint64_t offset, bool isWide,
                                                      const std::string& wanted) {
    while (file.get<std::uint32_t>(offset) == lifMark) {
        const std::uint64_t size = isWide ? file.get<std::uint64_t>(offset + 9) : file.get<std::uint32_t>(offset + 9);
        offset += isWide ? 22 : 18;
        const Bytes name = file.read(offset, std::uint64_t{2} * file.get<std::uint32_t>(offset - 4));
        offset += name.size();
        file.require(offset, size);
        if (join(split(textOf(name), {"\0", 1}), "") == wanted) {
            return {offset, size};
        }
        offset += size;
    }
    throw InputError(file.path(), "is damaged: the voxels of its image are not where it says.");
}

DataType lifTypeOf(const Path& path, pugi::xml_node channel) {
    const unsigned bits = channel.attribute("Resolution").as_uint();
    const std::string size = bits <= 8 ? "8" : (bits <= 16 ? "16" : (bits <= 32 ? "32" : "64"));
    const auto type = dataTypeNamed((channel.attribute("DataType").as_int() == 1 ? "float" : "uint") + size);
    return type ? *type
                : throw InputError(path, "has values of " + std::to_string(bits) +
                                             " bits, of a kind that Voxloom does not read.");
}

std::optional<glm::vec3> colourNamed(const std::string& name) {
    const std::map<std::string, std::uint32_t> colours{{"red", 0xFF0000},  {"green", 0x00FF00},   {"blue", 0x0000FF},
                                                       {"cyan", 0x00FFFF}, {"magenta", 0xFF00FF}, {"yellow", 0xFFFF00},
                                                       {"gray", 0xFFFFFF}};
    const auto found = colours.find(lowerCase(name));
    return found != colours.end() ? std::optional(colourOfBytes(found->second)) : std::nullopt;
}

VolumeFile readLifImage(const RandomFile& file, const LifImage& image, std::uint64_t start, std::uint64_t size,
                        const Progress& progress) {
    const Path& path = file.path();
    const auto description = descriptionOf(image.element);
    const auto listed = description.child("Channels").children("ChannelDescription");
    const std::vector channels(listed.begin(), listed.end());
    const DataType type = lifTypeOf(path, channels.empty() ? pugi::xml_node() : channels.front());
    // Along t, z, y and x.
    Sizes sizes(4, 1);
    Sizes strides(4, 0);
    glm::dvec4 steps(0);
    for (const auto dimension : description.child("Dimensions").children()) {
        if (const int axis = dimension.attribute("DimID").as_int(); axis >= 1 && axis <= 4) {
            const std::size_t count = sizes[4 - axis] = dimension.attribute("NumberOfElements").as_uint();
            strides[4 - axis] = std::min<std::uint64_t>(dimension.attribute("BytesInc").as_ullong(), size);
            const double step = count > 1 ? std::abs(parseNumber(dimension.attribute("Length").value()).value_or(0)) /
                                                static_cast<double>(count - 1)
                                          : 0;
            const std::string unit = dimension.attribute("Unit").value();
            steps[axis - 1] = axis < 4 ? inUnit(step, lengthUnitNamed(unit), "µm") : (unit == "s" ? step : 0);
        }
    }
    VolumeFile result = describeArray(
        path, {{'t', sizes[0]}, {'c', channels.size()}, {'z', sizes[1]}, {'y', sizes[2]}, {'x', sizes[3]}}, type);
    const std::size_t element = sizeOf(type);
    requireBelievable(path, static_cast<double>(productOf(sizes) * channels.size() * element),
                      static_cast<double>(size) / 10'000);
    const auto bytes = allocate(result);
    const std::size_t planeBytes = sizes[2] * sizes[3] * element;
    const Sizes counts{sizes[0], channels.size(), sizes[1]};
    readInParallel(path, productOf(counts), progress, [&](std::size_t plane) {
        const Sizes place = placeOf(plane, counts);
        const std::uint64_t first = image.offset + place[0] * strides[0] +
                                    channels[place[1]].attribute("BytesInc").as_ullong() + place[2] * strides[1];
        const std::uint64_t span = (sizes[2] - 1) * strides[2] + (sizes[3] - 1) * strides[3] + element;
        if (first > size || span > size - first) {
            throw InputError(path, "is truncated or damaged: " + image.name + " has fewer voxels than it describes.");
        }
        if (lifTypeOf(path, channels[place[1]]) != type) {
            throw InputError(path, "has channels of different types, which Voxloom does not read together.");
        }
        copyBlock(file.read(start + first, span).data(), {strides[2], strides[3]}, &bytes[plane * planeBytes],
                  {sizes[3] * element, element}, {sizes[2], sizes[3]}, element);
    });
    setSpacing(result, path, steps, "µm");
    result.volume.seconds = steps.w;
    for (const auto channel : channels) {
        const auto dye = channel.find_child(
            [](pugi::xml_node property) { return std::string_view(property.child_value("Key")) == "DyeName"; });
        result.legend.channels.push_back(
            {replaced(dye.child_value("Value"), "Leica/", ""), colourNamed(channel.attribute("LUTName").value())});
    }
    return result;
}

} // namespace

VolumeFile readLif(const Path& path, const Reading& reading, const Progress& progress) {
    const RandomFile file(path);
    pugi::xml_document document;
    const Bytes text =
        file.get<std::uint32_t>(0) == lifMark ? file.read(13, std::uint64_t{2} * file.get<std::uint32_t>(9)) : Bytes();
    if (!document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf16_le)) {
        throw InputError(path, "is damaged or not a LIF file: it does not begin with that format's XML.");
    }
    std::vector<LifImage> images;
    findLifImages(path, document.document_element().child("Element"), "", 0, images);
    std::vector<std::string> names(images.size());
    std::ranges::transform(images, names.begin(), &LifImage::name);
    VolumeFile choice;
    const LifImage& image = images.at(chooseSeries(choice, path, names, reading));
    const auto [start, size] =
        lifBlockNamed(file, 13 + text.size(), document.document_element().attribute("Version").as_int() != 1,
                      image.element.child("Memory").attribute("MemoryBlockID").value());
    VolumeFile result = readLifImage(file, image, start, size, progress);
    std::tie(result.series, result.seriesNumber) = std::tie(choice.series, choice.seriesNumber);
    result.notes.insert(result.notes.end(), choice.notes.begin(), choice.notes.end());
    return result;
}

} // namespace voxloom::io
