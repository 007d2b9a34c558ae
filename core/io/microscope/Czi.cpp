// Zeiss's CZI: a directory of blocks, each with its place along lettered dimensions, and XML.
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/Codecs.h"
#include "core/io/RandomFile.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"

#include <pugixml.hpp>

namespace voxloom::io {
namespace {

constexpr std::uint64_t segmentHeader = 32;
constexpr std::string_view cziAxes = "TCZYX";

struct CziBlock {
    std::uint64_t position = 0;
    int pixelType = 0;
    int compression = 0;
    int tile = 0;
    /// Along cziAxes.
    std::array<std::int64_t, 5> start{};
    Sizes sizes = Sizes(5, 1);
    /// In pixels, as the block stores them.
    Sizes strides = Sizes(5, 0);
};

/// By their places along all other dimensions, such as the scene and the view.
using CziSeries = std::map<std::map<char, int>, std::vector<CziBlock>>;

void requireSegment(const RandomFile& file, std::uint64_t position, std::string_view name) {
    if (textOf(file.read(position, name.size())) != name) {
        throw InputError(file.path(),
                         "is truncated, damaged or not a CZI file: it lacks a segment " + std::string(name) + ".");
    }
}

/// Without the blocks of coarser levels, which are stored smaller than they are.
CziSeries cziDirectoryOf(const RandomFile& file) {
    const auto directory = file.get<std::uint64_t>(segmentHeader + 52);
    requireSegment(file, directory, "ZISRAWDIRECTORY");
    CziSeries series;
    std::uint64_t offset = directory + segmentHeader + 128;
    for (auto left = file.get<std::int32_t>(directory + segmentHeader); left > 0; --left) {
        const std::size_t count = file.get<std::uint32_t>(offset + 28);
        const Bytes bytes = file.read(offset, 32 + 20 * count);
        offset += bytes.size();
        const BinaryFields entry{bytes};
        if (entry.text(0, 2) != "DV" || entry.get<std::int32_t>(14) != 0) {
            throw InputError(file.path(),
                             "is one of a set of CZI files, or has a directory of a kind that Voxloom does not read.");
        }
        CziBlock block{entry.get<std::uint64_t>(6), entry.get<std::int32_t>(2), entry.get<std::int32_t>(18)};
        std::map<char, int> place;
        bool isScaled = false;
        std::size_t stride = 1;
        for (std::size_t at = 32; at < bytes.size(); at += 20) {
            const char letter = entry.get<char>(at);
            const auto start = entry.get<std::int32_t>(at + 4);
            const auto size = std::max(entry.get<std::uint32_t>(at + 8), 1U);
            if (const auto axis = cziAxes.find(letter); axis < 5) {
                isScaled = isScaled || (axis > 2 && entry.get<std::uint32_t>(at + 16) != size &&
                                        entry.get<std::uint32_t>(at + 16) != 0);
                std::tie(block.start.at(axis), block.sizes[axis]) = std::pair(start, size);
            } else {
                (letter == 'M' ? block.tile : place[letter]) = start;
            }
        }
        for (std::size_t axis = 5; axis-- > 0; stride *= block.sizes[axis]) {
            block.strides[axis] = stride;
        }
        if (!isScaled) {
            series[place].push_back(block);
        }
    }
    return series;
}

std::pair<DataType, std::size_t> cziTypeOf(const Path& path, int code) {
    using enum DataType;
    const std::map<int, std::pair<DataType, std::size_t>> types{{0, {UInt8, 1}}, {1, {UInt16, 1}}, {2, {Float32, 1}},
                                                                {3, {UInt8, 3}}, {4, {UInt16, 3}}, {8, {Float32, 3}},
                                                                {9, {UInt8, 4}}, {12, {Int32, 1}}, {13, {Float64, 1}}};
    return types.contains(code) ? types.at(code)
                                : throw InputError(path, "has pixels of CZI's type " + std::to_string(code) +
                                                             ", which Voxloom does not read.");
}

Bytes cziPixelsOf(const RandomFile& file, const CziBlock& block, std::size_t size) {
    requireSegment(file, block.position, "ZISRAWSUBBLOCK");
    const std::uint64_t start = block.position + segmentHeader;
    const std::uint64_t header =
        std::max<std::uint64_t>(256, 48 + std::uint64_t{20} * file.get<std::uint32_t>(start + 44));
    const std::uint64_t data = start + header + file.get<std::uint32_t>(start);
    if (block.compression == 0) {
        return file.read(data, size);
    }
    if (block.compression != 5 && block.compression != 6) {
        throw InputError(
            file.path(),
            "is compressed by " +
                (block.compression == 4 ? "JPEG XR" : "CZI's scheme " + std::to_string(block.compression)) +
                ", which Voxloom does not read. Save it uncompressed or with zstd.");
    }
    // The second kind of zstd has a header, which may say that the low bytes come before the high.
    const Bytes packed = file.read(data, file.get<std::uint64_t>(start + 8));
    const std::size_t skipped = block.compression == 6 ? file.get<std::uint8_t>(data) : 0;
    requireBelievable(file.path(), static_cast<double>(size), static_cast<double>(packed.size()));
    Bytes pixels(size);
    if (skipped > packed.size() || !unpack(Codec::Zstd, std::span(packed).subspan(skipped), pixels)) {
        throw InputError(file.path(), "is damaged: a block of its pixels cannot be unpacked.");
    }
    if (skipped == 3 && (packed[2] & std::byte{1}) != std::byte{0}) {
        unshuffleBytes(Bytes(pixels), 2, pixels);
    }
    return pixels;
}

void describeCzi(VolumeFile& result, const RandomFile& file, std::int64_t firstChannel) {
    pugi::xml_document document;
    if (const auto position = file.get<std::uint64_t>(segmentHeader + 60); position > 0) {
        requireSegment(file, position, "ZISRAWMETADATA");
        const Bytes text = file.read(position + segmentHeader + 256, file.get<std::uint32_t>(position + segmentHeader));
        document.load_buffer(text.data(), text.size());
    }
    const auto metadata = document.first_element_by_path("ImageDocument/Metadata");
    glm::dvec3 spacing(0);
    for (int axis = 0; axis < 3; ++axis) {
        const auto distance = metadata.first_element_by_path("Scaling/Items")
                                  .find_child_by_attribute("Distance", "Id", std::array{"X", "Y", "Z"}.at(axis));
        spacing[axis] = inUnit(parseNumber(trimmed(distance.child_value("Value"))).value_or(0), "m", "µm");
    }
    setSpacing(result, file.path(), spacing, "µm");
    auto shown = metadata.first_element_by_path("DisplaySetting/Channels/Channel");
    for (const auto channel :
         metadata.first_element_by_path("Information/Image/Dimensions/Channels").children("Channel")) {
        if (firstChannel-- <= 0) {
            result.legend.channels.push_back(
                {channel.attribute("Name").value(),
                 colourOfDigits((shown.child("Color").empty() ? channel : shown).child_value("Color"))});
        }
        shown = shown.next_sibling("Channel");
    }
}

std::vector<std::string> cziNamesOf(const CziSeries& series) {
    const std::map<char, std::string> words{{'S', "scene"}, {'V', "view"},     {'I', "illumination"},
                                            {'H', "phase"}, {'R', "rotation"}, {'B', "block"}};
    std::vector<std::string> names;
    for (const auto& [place, blocks] : series) {
        std::vector<std::string> parts;
        for (const auto& [letter, number] : place) {
            if (const auto& [first, last] = std::tie(series.begin()->first, series.rbegin()->first);
                !first.contains(letter) || !last.contains(letter) || first.at(letter) != last.at(letter)) {
                parts.push_back((words.contains(letter) ? words.at(letter) : "index") + " " +
                                std::to_string(std::int64_t{number} + 1));
            }
        }
        names.push_back(join(parts, ", "));
    }
    return names;
}

} // namespace

VolumeFile readCzi(const Path& path, const Reading& reading, const Progress& progress) {
    const RandomFile file(path);
    requireSegment(file, 0, "ZISRAWFILE");
    const CziSeries series = cziDirectoryOf(file);
    if (series.empty()) {
        throw InputError(
            path,
            "has no pixels at their own scale, as a PALM image or a preview has none. Voxloom does not read those.");
    }
    VolumeFile choice;
    const auto& blocks = std::next(series.begin(), chooseSeries(choice, path, cziNamesOf(series), reading))->second;
    const auto [type, colours] = cziTypeOf(path, blocks.front().pixelType);
    std::array<std::int64_t, 5> low{};
    Axes axes;
    for (std::size_t axis = 0; axis < 5; ++axis) {
        low.at(axis) =
            std::ranges::min(blocks, {}, [&](const CziBlock& block) { return block.start.at(axis); }).start.at(axis);
        axes.push_back({"tczyx"[axis], 0});
        for (const auto& block : blocks) {
            axes.back().size = std::max(axes.back().size, block.start.at(axis) - low.at(axis) + block.sizes[axis]);
        }
    }
    axes[1].size *= colours;
    VolumeFile result = describeArray(path, axes, type);
    requireBelievable(path, static_cast<double>(result.volume.grid.voxelCount() * result.volume.frames),
                      static_cast<double>(file.size()));
    const auto bytes = allocate(result);
    const std::size_t size = sizeOf(type);
    const Sizes strides =
        stridesFor({axes[0].size, axes[1].size / colours, colours, axes[2].size, axes[3].size, axes[4].size, size});
    const Sizes own{strides[0], strides[1], strides[3], strides[4], strides[5]};
    // A later tile lies over an earlier one, so one thread takes all those of a plane.
    std::map<std::array<std::int64_t, 3>, std::multimap<int, const CziBlock*>> byPlane;
    for (const auto& block : blocks) {
        if (block.pixelType != blocks.front().pixelType) {
            throw InputError(path, "has channels of different types of pixel, which Voxloom does not read together.");
        }
        byPlane[{block.start[0], block.start[1], block.start[2]}].emplace(block.tile, &block);
    }
    std::vector<const std::multimap<int, const CziBlock*>*> planes;
    std::ranges::transform(byPlane, std::back_inserter(planes), [](const auto& entry) { return &entry.second; });
    readInParallel(path, planes.size(), progress, [&](std::size_t plane) {
        for (const auto& [tile, block] : *planes[plane]) {
            const Bytes pixels = cziPixelsOf(file, *block, productOf(block->sizes) * colours * size);
            Sizes from(5);
            std::size_t start = 0;
            for (std::size_t axis = 0; axis < 5; ++axis) {
                from[axis] = block->strides[axis] * colours * size;
                start += (block->start.at(axis) - low.at(axis)) * own[axis];
            }
            // Blue comes first.
            for (std::size_t colour = 0; colour < colours; ++colour) {
                copyBlock(&pixels[(colours > 1 && colour < 3 ? 2 - colour : colour) * size], from,
                          &bytes[start + colour * strides[2]], own, block->sizes, size);
            }
        }
    });
    std::tie(result.series, result.seriesNumber, result.notes) =
        std::tie(choice.series, choice.seriesNumber, choice.notes);
    describeCzi(result, file, low[1]);
    result.legend.channels.resize(colours == 1 ? result.legend.channels.size() : 0);
    if (const std::size_t all = axes[0].size * axes[1].size / colours * axes[2].size;
        planes.size() < all &&
        std::ranges::all_of(blocks, [](const CziBlock& block) { return productOf(block.sizes) == block.strides[2]; })) {
        result.notes.push_back({path.string() + " has only " + countText(planes.size()) + " of its " +
                                    countText(all, "plane") + ", and the others are zeros.",
                                true});
    }
    return result;
}

} // namespace voxloom::io
