// The XML of OME-TIFF, which says in which file and on which page each plane of each image is.
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/InputFile.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/tiff/TiffLayout.h"

#include <pugixml.hpp>

#include <set>
#include <sstream>

namespace voxloom::io {
namespace {

/// Whatever their namespace's prefix.
std::vector<pugi::xml_node> childrenNamed(pugi::xml_node parent, const std::string& name) {
    std::vector<pugi::xml_node> found;
    std::ranges::copy_if(parent.children(), std::back_inserter(found),
                         [&](pugi::xml_node child) { return (std::string(":") + child.name()).ends_with(":" + name); });
    return found;
}

pugi::xml_node childNamed(pugi::xml_node parent, const std::string& name) {
    const auto found = childrenNamed(parent, name);
    return found.empty() ? pugi::xml_node() : found.front();
}

bool isOme(const std::string& description) {
    return description.find("<OME") != std::string::npos || description.find(":OME ") != std::string::npos;
}

std::string firstDescriptionOf(const Path& path) {
    const TiffReader reader(path);
    const auto* text = reader.tiff().field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
    return text != nullptr ? text : "";
}

/// The metadata of a file, or of the one that it leaves that to.
class OmeSet {
public:
    OmeSet(const Path& path, const std::string& description) : path_(path) {
        load(description);
        uuid_ = root().attribute("UUID").value();
        if (const Path other = beside(childNamed(root(), "BinaryOnly").attribute("MetadataFile").value());
            !other.empty()) {
            metadataFile = other;
            if (std::error_code error; std::filesystem::is_regular_file(other, error)) {
                load(isTiffName(other) ? firstDescriptionOf(other) : InputFile(other).readText());
            }
        }
    }

    [[nodiscard]] std::vector<pugi::xml_node> images() const { return childrenNamed(root(), "Image"); }
    /// A file that has been renamed is still known by its identifier.
    [[nodiscard]] Path fileOf(pugi::xml_node block) const {
        const auto uuid = childNamed(block, "UUID");
        const Path named = beside(uuid.attribute("FileName").value());
        return named.empty() ||
                       (!uuid_.empty() && trimmed(uuid.text().get()) == uuid_ && !std::filesystem::exists(named))
                   ? path_
                   : named;
    }
    [[nodiscard]] std::set<Path> files() const {
        std::set<Path> all;
        for (const auto image : images()) {
            for (const auto block : childrenNamed(childNamed(image, "Pixels"), "TiffData")) {
                all.insert(fileOf(block));
            }
        }
        return all;
    }

    Path metadataFile;

private:
    [[nodiscard]] pugi::xml_node root() const { return childNamed(document_.root(), "OME"); }
    [[nodiscard]] Path beside(const std::string& name) const {
        const Path own = Path(replaced(name, "\\", "/")).filename();
        return own.empty() || own.native().size() > 255 ? Path() : path_.parent_path() / own;
    }
    void load(const std::string& text) {
        if (const auto parsed = document_.load_string(text.c_str()); !parsed && images().empty()) {
            throw InputError(path_, std::string("has damaged OME metadata: ") + parsed.description() + ".");
        }
    }

    Path path_;
    pugi::xml_document document_;
    std::string uuid_;
};

void describeOme(TiffLayout& layout, pugi::xml_node pixels, std::size_t samples) {
    const auto unitOf = [&](const std::string& key) {
        return lengthUnitNamed(pixels.attribute((key + "Unit").c_str()).as_string("µm"));
    };
    layout.unit = unitOf("PhysicalSizeX");
    for (int axis = 0; axis < 3; ++axis) {
        const auto key = std::string("PhysicalSize") + std::string_view("XYZ").at(axis);
        layout.spacing[axis] =
            inUnit(parseNumber(pixels.attribute(key.c_str()).value()).value_or(0), unitOf(key), layout.unit);
    }
    const std::string timeUnit = pixels.attribute("TimeIncrementUnit").as_string("s");
    layout.seconds = std::max(parseNumber(pixels.attribute("TimeIncrement").value()).value_or(0), 0.0) *
                     (timeUnit == "s" ? 1 : (timeUnit == "ms" ? 1e-3 : 0));
    for (const auto channel : childrenNamed(samples == 1 ? pixels : pugi::xml_node(), "Channel")) {
        const auto colour = channel.attribute("Color");
        layout.facts.legend.channels.push_back(
            {channel.attribute("Name").value(),
             colour.empty() ? std::nullopt
                            : std::optional(colourOfBytes(static_cast<std::uint32_t>(colour.as_llong()) >> 8U))});
    }
}

Axes omeAxesOf(const Path& path, pugi::xml_node pixels) {
    const std::string order = pixels.attribute("DimensionOrder").as_string("XYCZT");
    if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string("XYCZT"))) {
        throw InputError(path, "has damaged OME metadata: its dimension order is '" + order + "'.");
    }
    Axes axes;
    for (const char letter : {order[4], order[3], order[2]}) {
        axes.push_back({lowerCase({&letter, 1}).front(),
                        std::max(pixels.attribute((std::string("Size") + letter).c_str()).as_uint(), 1U)});
    }
    return axes;
}

/// By each plane's number in the layout's axes.
std::map<std::size_t, TiffLayout::Place> planesOf(const OmeSet& set, pugi::xml_node pixels, TiffLayout& layout,
                                                  const std::function<std::size_t(const Path&)>& pagesIn) {
    std::map<std::size_t, TiffLayout::Place> planes;
    std::map<Path, std::pair<std::size_t, std::size_t>> known;
    const Sizes sizes{layout.axes[0].size, layout.axes[1].size, layout.axes[2].size};
    std::size_t work = 0;
    for (const auto block : childrenNamed(pixels, "TiffData")) {
        const auto [entry, isNew] = known.try_emplace(set.fileOf(block));
        if (isNew) {
            entry->second = {layout.files.size(), pagesIn(layout.files.emplace_back(entry->first))};
        }
        const auto [file, pages] = entry->second;
        std::size_t plane = 0;
        for (const auto& [letter, size] : layout.axes) {
            plane = plane * size +
                    block.attribute((std::string("First") + static_cast<char>(letter - 'a' + 'A')).c_str()).as_uint();
        }
        const std::size_t first = block.attribute("IFD").as_uint();
        const std::size_t count = block.attribute("PlaneCount").as_ullong(block.attribute("IFD").empty() ? pages : 1);
        for (std::size_t page = first;
             page < pages && page - first < count && plane < productOf(sizes) && ++work < 20'000'000; ++page) {
            planes[plane++] = {file, page};
        }
    }
    return planes;
}

/// The usual image is the first that has a plane in this file.
int chooseImage(VolumeFile& facts, const OmeSet& set, const Path& path, const Reading& reading) {
    std::vector<std::string> names;
    std::optional<int> own;
    for (const auto image : set.images()) {
        const auto blocks = childrenNamed(childNamed(image, "Pixels"), "TiffData");
        if (!own && std::ranges::any_of(blocks, [&](pugi::xml_node block) { return set.fileOf(block) == path; })) {
            own = static_cast<int>(names.size());
        }
        const std::string name = image.attribute("Name").value();
        names.push_back(name.empty() ? "image " + std::to_string(names.size() + 1) : name);
    }
    return chooseSeries(facts, path, names, reading, own.value_or(0));
}

} // namespace

std::optional<TiffLayout> omeLayoutOf(const Path& path, const std::vector<Page>& pages, const Reading& reading) {
    if (!isOme(pages.front().description)) {
        return std::nullopt;
    }
    const OmeSet set(path, pages.front().description);
    const auto images = set.images();
    if (images.empty()) {
        return std::nullopt;
    }
    TiffLayout layout;
    const int series = chooseImage(layout.facts, set, path, reading);
    const auto pixels = childNamed(images.at(series), "Pixels");
    layout.axes = omeAxesOf(path, pixels);
    // It counts the samples of a pixel among the channels.
    const std::size_t samples = std::max<std::size_t>(
        childNamed(pixels, "Channel").attribute("SamplesPerPixel").as_ullong(pages.front().format.samples), 1);
    auto& channels = std::ranges::find(layout.axes, 'c', &Axis::letter)->size;
    channels = std::max<std::size_t>(channels / samples, 1);
    std::ignore = describeArray(path, layout.axes, DataType::UInt8);
    describeOme(layout, pixels, samples);
    const std::size_t count = layout.axes[0].size * layout.axes[1].size * layout.axes[2].size;
    if (childNamed(pixels, "TiffData").empty()) {
        layout.axes = pages.size() == 1 ? Axes() : layout.axes;
        const std::size_t first = std::min(series * count, pages.size());
        takePages(layout, path, first, pages.size() - first);
        return layout;
    }
    const bool isRenamed = set.files().size() == 1 && set.metadataFile.empty();
    std::string missing;
    const auto planes = planesOf(set, pixels, layout, [&](const Path& file) -> std::size_t {
        if (file == path || isRenamed) {
            return pages.size();
        }
        std::error_code error;
        missing = std::filesystem::is_regular_file(file, error) ? missing : file.filename().string();
        return std::filesystem::is_regular_file(file, error) ? TiffReader(file).pages().size() : 0;
    });
    layout.files.resize(isRenamed ? 0 : layout.files.size());
    std::ranges::transform(planes, std::back_inserter(layout.places), [](const auto& entry) { return entry.second; });
    if (planes.size() == count) {
        return layout;
    }
    std::size_t unbroken = 0;
    while (planes.contains(unbroken)) {
        ++unbroken;
    }
    Axis& slowest = layout.axes.front();
    if (const std::size_t times = unbroken / (count / slowest.size);
        slowest.letter == 't' && times > 0 && missing.empty() && unbroken == planes.size()) {
        layout.facts.notes.push_back({path.string() + " ends early, so " + countText(times) + " of its " +
                                          countText(slowest.size, "time point") + " are read.",
                                      true});
        layout.places.resize(times * (count / slowest.size));
        slowest.size = times;
    } else if (pages.size() == 1 && planes.size() <= 1) {
        layout.facts.notes.push_back({path.string() + " is one plane of a set, whose other files are not beside it."});
        layout.axes.clear();
        layout.files.clear();
        layout.places = {{}};
    } else {
        throw InputError(path, "is truncated, or one file of a set: it has " + countText(planes.size()) + " of the " +
                                   countText(count) + " pages that it describes" +
                                   (missing.empty() ? "." : ", and " + missing + " is not beside it."));
    }
    return layout;
}

std::vector<Path> filesOfOmeSet(const Path& path) {
    const auto description = firstDescriptionOf(path);
    if (!isOme(description)) {
        return {};
    }
    const OmeSet set(path, description);
    auto files = set.files();
    files.insert(set.metadataFile);
    files.erase(Path());
    return {files.begin(), files.end()};
}

std::string commentIn(const std::string& description) {
    pugi::xml_document document;
    return isOme(description) && document.load_string(description.c_str())
               ? document.child("OME").child("Image").child_value("Description")
               : description;
}

std::string omeDescriptionOf(const Volume& volume, int channels, const Legend& legend, const std::string& comment) {
    pugi::xml_document document;
    const auto add = [](pugi::xml_node parent, const char* name,
                        const std::vector<std::pair<std::string, std::string>>& attributes) {
        auto node = parent.append_child(name);
        for (const auto& [key, value] : attributes) {
            node.append_attribute(key.c_str()) = value.c_str();
        }
        return node;
    };
    auto image = add(add(document.root(), "OME",
                         {{"xmlns", "http://www.openmicroscopy.org/Schemas/OME/2016-06"}, {"Creator", "Voxloom"}}),
                     "Image", {{"ID", "Image:0"}});
    // A TIFF's text is ASCII, and a file's name in a comment may be any bytes.
    std::string plain = comment;
    std::ranges::replace_if(plain, [](char letter) { return letter != '\n' && (letter < ' ' || letter > '~'); }, '?');
    image.append_child("Description").text() = plain.c_str();
    const Grid& grid = volume.grid;
    const std::string type = volume.type == DataType::Float32
                                 ? "float"
                                 : (volume.type == DataType::Float64 ? "double" : std::string(nameOf(volume.type)));
    std::vector<std::pair<std::string, std::string>> facts{{"ID", "Pixels:0"},
                                                           {"DimensionOrder", "XYCZT"},
                                                           {"Type", type},
                                                           {"SizeC", std::to_string(channels)},
                                                           {"SizeT", std::to_string(volume.frames / channels)}};
    for (int axis = 0; axis < 3; ++axis) {
        const char letter = std::string_view("XYZ").at(axis);
        facts.emplace_back(std::string("Size") + letter, std::to_string(grid.shape[axis]));
        if (metresIn(grid.unit) && (axis < 2 || grid.given != Geometry::PixelSize)) {
            facts.emplace_back(std::string("PhysicalSize") + letter, numberText(grid.spacing()[axis]));
            facts.emplace_back(std::string("PhysicalSize") + letter + "Unit", grid.unit);
        }
    }
    if (volume.seconds > 0) {
        facts.emplace_back("TimeIncrement", numberText(volume.seconds));
    }
    const auto pixels = add(image, "Pixels", facts);
    for (int number = 0; number < channels; ++number) {
        auto node = add(pixels, "Channel", {{"ID", "Channel:0:" + std::to_string(number)}, {"SamplesPerPixel", "1"}});
        const auto [name, colour] = number < std::ssize(legend.channels) ? legend.channels[number] : Channel();
        if (!name.empty()) {
            node.append_attribute("Name") = name.c_str();
        }
        if (colour) {
            node.append_attribute("Color") = static_cast<std::int32_t>(bytesOfColour(*colour) << 8U | 255U);
        }
    }
    add(pixels, "TiffData", {{"IFD", "0"}, {"PlaneCount", std::to_string(std::int64_t{grid.shape.z} * volume.frames)}});
    std::ostringstream text;
    text << R"(<?xml version="1.0" encoding="UTF-8"?>)";
    document.save(text, "", pugi::format_raw | pugi::format_no_declaration);
    return text.str();
}

} // namespace voxloom::io
