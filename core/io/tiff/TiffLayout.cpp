#include "core/io/tiff/TiffLayout.h"

#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/RandomFile.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"

#include <nlohmann/json.hpp>

#include <map>
#include <utility>

namespace voxloom::io {
namespace {

constexpr std::uint32_t lsmTag = 34412;
constexpr std::uint32_t imageJSizesTag = 50838;
constexpr std::uint32_t imageJDataTag = 50839;

glm::dvec2 pixelSizeOf(const Tiff& tiff) {
    return 1.0 / glm::dvec2(tiff.field<float>(TIFFTAG_XRESOLUTION), tiff.field<float>(TIFFTAG_YRESOLUTION));
}

/// The last entry of each of its colour tables. Its header lists kinds of blocks, each with their count.
std::vector<Channel> imageJChannels(const Tiff& tiff) {
    const BinaryFields sizes{tiff.privateField(imageJSizesTag, 4)};
    const auto data = tiff.privateField(imageJDataTag);
    const std::size_t blocks = sizes.bytes.size() / 4;
    std::size_t offset = blocks > 0 ? sizes.get<std::uint32_t>(0) : 0;
    if (offset > data.size() || offset < 12) {
        return {};
    }
    const BinaryFields header{data.first(offset), textOf(data.first(4)) == "IJIJ"};
    std::vector<Channel> channels;
    for (std::size_t entry = 4, block = 1; entry + 8 <= header.bytes.size(); entry += 8) {
        for (auto left = header.get<std::uint32_t>(entry, 1); left > 0 && block < blocks; --left) {
            const std::size_t size = sizes.get<std::uint32_t>(0, block++);
            if (header.text(entry, 4) == (header.swapped ? "luts" : "stul") && size == 768 &&
                offset + size <= data.size()) {
                const auto top = [&](std::size_t part) {
                    return std::to_integer<int>(data[offset + 256 * part + 255]);
                };
                channels.push_back({"", glm::vec3(top(0), top(1), top(2)) / 255.0F});
            }
            offset += size;
        }
    }
    return channels;
}

/// Nothing for one slice that has kept the description of its stack, or for a stack that has that of one slice.
std::optional<TiffLayout> imageJLayoutOf(const TiffReader& reader, const std::vector<Page>& pages, TiffLayout& plain) {
    const Path& path = reader.path();
    auto fields = parseProvenance(pages.front().description, "", "=");
    const auto number = [&](const std::string& key, double fallback) {
        return parseNumber(trimmed(fields[key])).value_or(fallback);
    };
    const auto count = [&](const std::string& key, double fallback) {
        return checkedSize(path, {std::max(number(key, fallback), 1.0)});
    };
    const std::size_t channels = count("channels", 1);
    const std::size_t times = count("frames", 1);
    const std::size_t slices =
        count("slices", number("images", 0) / static_cast<double>(channels) / static_cast<double>(times));
    const double described = static_cast<double>(slices) * static_cast<double>(channels) * static_cast<double>(times);
    plain.unit = lengthUnitNamed(fields["unit"]);
    const auto unitOf = [&](const std::string& key) {
        return fields[key].empty() ? plain.unit : lengthUnitNamed(fields[key]);
    };
    // ImageJ leaves out a spacing of 1. Other programs, which give this version, leave out one that they do not know.
    const double spacing = std::abs(number("spacing", described > 1 && fields["ImageJ"] != "1.11a" ? 1 : 0));
    const glm::dvec2 pixel = pixelSizeOf(reader.tiff());
    plain.spacing = {pixel.x, inUnit(pixel.y, unitOf("yunit"), plain.unit),
                     inUnit(spacing, unitOf("zunit"), plain.unit)};
    plain.seconds =
        fields["tunit"].empty() || fields["tunit"].starts_with('s') ? std::max(number("finterval", 0), 0.0) : 0;
    if (fields["cf"] == "0" && std::isnormal(number("c1", 0)) && std::isfinite(number("c0", 0))) {
        plain.slope = number("c1", 1);
        plain.intercept = number("c0", 0);
    } else if (fields.contains("c0") && !fields["c0"].empty()) {
        plain.facts.notes.push_back({path.string() + " is read as it is stored, without its curved calibration."});
    }
    TiffLayout layout = plain;
    layout.axes = {{'t', times}, {'z', slices}, {'c', channels}};
    layout.facts.legend.channels = imageJChannels(reader.tiff());
    // Some programs count the colours of a pixel as channels.
    if (channels == pages.front().format.samples && slices * times == pages.size()) {
        layout.axes.pop_back();
    } else if (pages.size() == 1 && described > 1) {
        const auto start = reader.bareOffset();
        layout.omitsPages =
            start &&
            static_cast<double>(*start) + 2 * static_cast<double>(pages.front().format.bytes()) <= reader.fileBytes();
        if (!layout.omitsPages) {
            return std::nullopt;
        }
    } else if (described < static_cast<double>(pages.size())) {
        return std::nullopt;
    }
    takePages(layout, path, 0,
              layout.omitsPages ? static_cast<std::size_t>(reader.fileBytes()) / pages.front().format.bytes()
                                : pages.size());
    return layout;
}

std::vector<Channel> lsmChannels(const Path& path, std::uint64_t offset) {
    const RandomFile file(path);
    const auto field = [&](std::uint64_t number) { return file.get<std::uint32_t>(offset + 4 * number); };
    std::vector<Channel> channels(std::min(field(1), 64U));
    std::uint64_t name = offset + field(4);
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        const glm::vec3 reversed = colourOfBytes(file.get<std::uint32_t>(offset + field(3) + 4 * channel));
        channels[channel].colour = {reversed.b, reversed.g, reversed.r};
        if (const std::uint64_t length = channel < field(2) ? file.get<std::uint32_t>(name) : 0;
            length > 0 && length < 256) {
            channels[channel].name = textOf(file.read(name + 4, length - 1));
            name += 4 + length;
        }
    }
    return channels;
}

/// Zeiss's channels are the samples of a page, and its tiles and positions come last.
TiffLayout lsmLayoutOf(const TiffReader& reader, const std::vector<Page>& pages, const Reading& reading,
                       const BinaryFields& info) {
    const Path& path = reader.path();
    if (reader.fileBytes() > 0x1p32 || info.get<std::uint16_t>(88) == 1) {
        throw InputError(path, "is an LSM file of over 4 GiB, or of a scan along x and z, which Voxloom does not read. "
                               "Export it as OME-TIFF.");
    }
    const auto count = [&](std::size_t offset) -> std::size_t { return std::max(info.get<std::uint32_t>(offset), 1U); };
    // A line's or a point's time series has its times as the rows of one page.
    TiffLayout layout{.axes = {{'t', pages.size() > 1 ? count(24) : 1}, {'z', count(16)}},
                      .spacing = 1e6 * glm::dvec3(info.get<double>(40), info.get<double>(48), info.get<double>(56)),
                      .unit = "µm"};
    const std::size_t each = layout.axes[0].size * layout.axes[1].size;
    std::vector<std::string> names;
    while (names.size() < std::max<std::size_t>(pages.size() / each, 1)) {
        names.push_back("position " + std::to_string(names.size() + 1));
    }
    const std::size_t first = chooseSeries(layout.facts, path, names, reading) * each;
    takePages(layout, path, first, pages.size() - first);
    if (const auto colours = info.get<std::uint32_t>(108); colours > 0) {
        layout.facts.legend.channels = lsmChannels(path, colours);
    }
    return layout;
}

struct Shaped {
    Sizes shape;
    std::string letters;
    bool isTruncated = false;
    std::size_t firstPage = 0;
};

/// What tifffile has put in a page's description.
std::optional<Shaped> shapedIn(const Page& page, std::size_t number) {
    const auto text = page.description.starts_with("shape=(")
                          ? "{\"shape\": [" + replaced(page.description.substr(7), ")", "]}")
                          : page.description;
    const auto json =
        nlohmann::json::parse(text, [](int depth, auto /*event*/, auto& /*value*/) { return depth < 8; }, false);
    if (!json.is_object() || !json.contains("shape") || !json["shape"].is_array() ||
        !std::ranges::all_of(json["shape"], [](const auto& size) { return size.is_number_unsigned() && size > 0; })) {
        return std::nullopt;
    }
    return Shaped{json["shape"].get<Sizes>(),
                  json.contains("axes") && json["axes"].is_string() ? lowerCase(json["axes"].get<std::string>()) : "",
                  json.contains("truncated") && json["truncated"] == true, number};
}

/// tifffile's letters, of which s stands for the samples of a pixel, and others for axes of no known meaning.
Axes axesOf(const Path& path, const Shaped& shaped, const PageFormat& page, std::vector<Note>& notes) {
    std::string letters = shaped.letters;
    if (letters.size() != shaped.shape.size()) {
        const std::string own = page.samples == 1 ? "yx" : (page.planar ? "syx" : "yxs");
        letters = std::string(shaped.shape.size() - std::min(shaped.shape.size(), own.size()), 'q') + own;
        // One sample that is listed last, or a short axis that tifffile has taken for a page's columns.
        if (page.samples == 1 && shaped.shape.size() > 2 &&
            (shaped.shape.back() == 1 || (shaped.shape.size() > 3 && shaped.shape.back() <= 4))) {
            letters = letters.substr(1) + 's';
        }
    }
    std::ranges::replace(letters, 's', letters.find('c') == std::string::npos ? 'c' : 'q');
    // Of two axes, the shorter is taken for channels, and the longer for z.
    std::multimap<std::size_t, std::size_t, std::greater<>> open;
    for (std::size_t axis = shaped.shape.size(); axis-- > 0 && letters.size() == shaped.shape.size();) {
        if (std::string_view("tczyx").find(letters[axis]) == std::string_view::npos && shaped.shape[axis] > 1) {
            open.emplace(axis == 0 && shaped.shape.size() == 5 ? 0 : shaped.shape[axis], axis);
        }
    }
    for (const auto& [size, axis] : open) {
        const auto free = std::string_view("zct").find_first_not_of(letters);
        letters[axis] = free < 3 ? "zct"[free] : 'q';
    }
    Axes axes = namedAxes(path, shaped.shape, letters);
    if (open.size() > 1) {
        notes.push_back({path.string() + " does not name its axes, and they are taken as " + lettersOf(axes) +
                             ". Set --axes if they are others.",
                         true, "axes"});
    }
    return axes;
}

/// Nothing if its arrays are single pages, as a loop over slices writes them.
std::optional<TiffLayout> shapedLayoutOf(const TiffReader& reader, const std::vector<Page>& pages,
                                         const Reading& reading, TiffLayout layout) {
    std::vector<Shaped> arrays;
    std::vector<std::string> names;
    for (std::size_t number = 0; number < pages.size() && (number == 0 || !arrays.empty()); ++number) {
        if (const auto shaped = shapedIn(pages[number], number)) {
            arrays.push_back(*shaped);
            names.push_back("array " + std::to_string(arrays.size()) + " of " +
                            replaced(numbersText({shaped->shape.begin(), shaped->shape.end()}), ",", " x "));
        }
    }
    if (arrays.empty() || (arrays.size() == pages.size() && pages.size() > 1)) {
        return std::nullopt;
    }
    const Shaped& array = arrays.at(chooseSeries(layout.facts, reader.path(), names, reading));
    const PageFormat& page = pages[array.firstPage].format;
    const Axes axes = axesOf(reader.path(), array, page, layout.facts.notes);
    std::ignore = describeArray(reader.path(), axes, DataType::UInt8);
    const std::size_t samples = page.width * page.height * page.samples;
    const std::size_t count = productOf(array.shape) / samples;
    layout.omitsPages = array.isTruncated && pages.size() == 1 && reader.bareOffset();
    // A slice that has kept its stack's description.
    if (count * samples != productOf(array.shape) ||
        (arrays.size() == 1 && !layout.omitsPages && (count < pages.size() || (count > 1 && pages.size() == 1)))) {
        return std::nullopt;
    }
    if (page.samples == 1 && axes.size() > 1 && lettersOf({axes.end() - 2, axes.end()}) == "yx" &&
        axes.back().size == page.width && axes.end()[-2].size == page.height) {
        layout.axes = {axes.begin(), axes.end() - 2};
    } else {
        layout.axes = {{'z', count}};
        layout.arrayAxes = axes;
    }
    takePages(layout, reader.path(), array.firstPage,
              layout.omitsPages ? static_cast<std::size_t>(reader.fileBytes()) / page.bytes()
                                : pages.size() - array.firstPage);
    return layout;
}

/// The pages of each size and type are a stack, and the largest is the usual one.
void takeStack(TiffLayout& layout, const Path& path, const std::vector<Page>& pages, const Reading& reading) {
    std::map<PageFormat, std::size_t> numbers;
    std::vector<std::vector<TiffLayout::Place>> stacks;
    for (std::size_t page = 0; page < pages.size(); ++page) {
        const std::size_t number = numbers.emplace(pages[page].format, numbers.size()).first->second;
        stacks.resize(numbers.size());
        stacks[number].push_back({0, page});
    }
    std::vector<std::string> names;
    for (const auto& stack : stacks) {
        const PageFormat& format = pages[stack.front().page].format;
        names.push_back(countText(stack.size(), "page") + " of " + std::to_string(format.width) + " x " +
                        std::to_string(format.height));
    }
    const auto largest = std::ranges::max_element(
        stacks, {}, [&](const auto& stack) { return stack.size() * pages[stack.front().page].format.bytes(); });
    layout.places =
        stacks.at(chooseSeries(layout.facts, path, names, reading, static_cast<int>(largest - stacks.begin())));
    layout.axes = {{'z', layout.places.size()}};
}

} // namespace

void takePages(TiffLayout& layout, const Path& path, std::size_t first, std::size_t available) {
    double count = 1;
    for (const Axis& axis : layout.axes) {
        count *= static_cast<double>(axis.size);
    }
    if (count > static_cast<double>(available)) {
        throw InputError(path, "is truncated, or one file of a set: it has " + countText(available) + " of the " +
                                   numberText(count) + " pages that it describes.");
    }
    while (static_cast<double>(layout.places.size()) < count) {
        layout.places.push_back({0, first + layout.places.size()});
    }
}

TiffLayout layoutOf(const TiffReader& reader, const std::vector<Page>& pages, const Reading& reading) {
    const Tiff& tiff = reader.tiff();
    if (const auto info = tiff.privateField(lsmTag); info.size() >= 112) {
        return lsmLayoutOf(reader, pages, reading, {info});
    }
    if (auto layout = omeLayoutOf(reader.path(), pages, reading)) {
        return std::move(*layout);
    }
    TiffLayout plain;
    plain.facts.legend.isInverted =
        tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) == PHOTOMETRIC_MINISWHITE &&
        pages.front().format.bits > 1;
    auto described = pages.front().description.starts_with("ImageJ=") ? imageJLayoutOf(reader, pages, plain)
                                                                      : shapedLayoutOf(reader, pages, reading, plain);
    if (!described) {
        takeStack(plain, reader.path(), pages, reading);
    }
    TiffLayout layout = std::move(described).value_or(std::move(plain));
    // Dots per inch are a printer's setting, and say nothing of the specimen.
    if (layout.unit.empty() && tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER) {
        layout.spacing = {pixelSizeOf(tiff) * 1e4, 0};
        layout.unit = "µm";
    }
    return layout;
}

} // namespace voxloom::io
