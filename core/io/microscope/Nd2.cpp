// Nikon's ND2: named chunks with a map at the end. Its metadata is a tree, in binary from version 3 on and XML before.
#include "core/base/Text.h"
#include "core/io/Codecs.h"
#include "core/io/RandomFile.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"

#include <list>
#include <numeric>
#include <pugixml.hpp>
#include <utility>
#include <zlib-ng.h>

namespace voxloom::io {
namespace {

constexpr std::uint32_t nd2Mark = 0x0ABECEDA;

std::string fromUtf16(std::span<const std::byte> bytes) {
    std::wstring wide;
    for (std::size_t place = 0; place + 1 < bytes.size() && BinaryFields{bytes}.get<char16_t>(place) != 0; place += 2) {
        wide += BinaryFields{bytes}.get<char16_t>(place);
    }
    return pugi::as_utf8(wide);
}

/// Makes of the binary tree the elements that the XML has, each with a "value".
class Nd2Tree {
public:
    Nd2Tree(const Path& path, std::span<const std::byte> bytes, int depth)
        : path_(&path), bytes_(bytes), depth_(depth) {}

    void addItems(pugi::xml_node parent, std::size_t count) {
        for (; count > 0 && bytes_.size() >= 2 && bytes_.front() != std::byte{0}; --count) {
            const std::size_t before = bytes_.size();
            const auto kind = next<std::uint8_t>();
            const std::size_t letters = next<std::uint8_t>();
            if (kind == 'L') {
                addPacked(parent);
                return;
            }
            const auto name = fromUtf16(take(2 * letters));
            auto node = parent.append_child(name.empty() ? "no_name" : name.c_str());
            if (kind != 11) {
                node.append_attribute("value") = valueOf(kind).c_str();
                continue;
            }
            const std::size_t items = next<std::uint32_t>();
            const auto length = next<std::uint64_t>();
            deeper(take(length - (before - bytes_.size()))).addItems(node, items);
            take(std::min(8 * items, bytes_.size()));
        }
    }

private:
    [[noreturn]] void fail() const { throw InputError(*path_, "has damaged ND2 metadata."); }
    [[nodiscard]] Nd2Tree deeper(std::span<const std::byte> bytes) const {
        if (depth_ > 64) {
            fail();
        }
        return {*path_, bytes, depth_ + 1};
    }
    std::span<const std::byte> take(std::uint64_t size) {
        if (size > bytes_.size()) {
            fail();
        }
        return std::exchange(bytes_, bytes_.subspan(size)).first(size);
    }
    template <class T>
    T next() {
        return BinaryFields{take(sizeof(T))}.get<T>(0);
    }

    void addPacked(pugi::xml_node parent) {
        take(10);
        Bytes plain(std::min<std::size_t>(1032 * bytes_.size(), std::size_t{32} << 20U));
        std::size_t size = plain.size();
        if (depth_ > 0 || zng_uncompress(reinterpret_cast<std::uint8_t*>(plain.data()), &size,
                                         reinterpret_cast<const std::uint8_t*>(bytes_.data()), bytes_.size()) != Z_OK) {
            fail();
        }
        deeper(std::span(plain).first(size)).addItems(parent, 1);
    }

    std::string valueOf(int kind) {
        switch (kind) {
        case 1: return std::to_string(next<std::uint8_t>());
        case 2: return std::to_string(next<std::int32_t>());
        case 3: return std::to_string(next<std::uint32_t>());
        case 4:
        case 5:
        case 7: return std::to_string(next<std::int64_t>());
        case 6: return numberText(next<double>());
        case 8: {
            const auto start = bytes_;
            while (next<char16_t>() != 0) {
            }
            return fromUtf16(start);
        }
        case 9: {
            // Of the arrays of bytes, only lists of flags matter here.
            std::string flags;
            std::ranges::transform(take(next<std::uint64_t>()), std::back_inserter(flags),
                                   [](std::byte flag) { return flag != std::byte{0} ? '1' : '0'; });
            return flags;
        }
        default: fail();
        }
    }

    const Path* path_;
    std::span<const std::byte> bytes_;
    int depth_;
};

class Nd2File {
public:
    explicit Nd2File(const Path& path) : file(path) {
        if (file.get<std::uint32_t>(0) != nd2Mark) {
            throw InputError(
                path, "is not an ND2 file, or is one of the first kind, with JPEG 2000, which Voxloom does not read.");
        }
        const Bytes map = chunkAt(file.get<std::uint64_t>(file.size() - 8));
        for (std::size_t start = 0, end = 0;
             (end = textOf(map).find('!', start)) != std::string_view::npos && end + 17 <= map.size();
             start = end + 17) {
            chunks_[std::string(textOf(map).substr(start, end - start))] =
                BinaryFields{map}.get<std::uint64_t>(end + 1);
        }
    }

    [[nodiscard]] bool has(const std::string& name) const { return chunks_.contains(name); }
    [[nodiscard]] Bytes chunk(const std::string& name) const {
        return has(name) ? chunkAt(chunks_.at(name))
                         : throw InputError(file.path(), "is truncated or damaged: it lacks " + name + ".");
    }
    /// Its outermost element; an empty one if there is no such chunk.
    [[nodiscard]] pugi::xml_node tree(const std::string& name, const std::string& suffix) {
        auto& document = documents_.emplace_back();
        if (has(name + "LV" + suffix)) {
            Nd2Tree(file.path(), chunk(name + "LV" + suffix), 0).addItems(document, 1);
            return document.first_child();
        }
        const Bytes text = has(name + suffix) ? chunk(name + suffix) : Bytes();
        document.load_buffer(text.data(), text.size());
        return document.document_element().first_child();
    }

    RandomFile file;

private:
    [[nodiscard]] Bytes chunkAt(std::uint64_t offset) const {
        if (offset > file.size() || file.get<std::uint32_t>(offset) != nd2Mark) {
            throw InputError(file.path(), "is truncated or damaged: a chunk is not where its map says.");
        }
        return file.read(offset + 16 + file.get<std::uint32_t>(offset + 4), file.get<std::uint64_t>(offset + 8));
    }

    std::map<std::string, std::uint64_t> chunks_;
    std::list<pugi::xml_document> documents_;
};

double numberIn(pugi::xml_node parent, const char* name) {
    const std::string_view text = parent.child(name).attribute("value").value();
    const double number = text == "true" ? 1 : parseNumber(text).value_or(0);
    return std::isfinite(number) ? number : 0;
}

std::size_t countIn(pugi::xml_node parent, const char* name) {
    return static_cast<std::size_t>(std::clamp(numberIn(parent, name), 0.0, 2e9));
}

/// As digits, from either form of the tree.
std::string flagsIn(pugi::xml_node list) {
    std::string flags = list.attribute("value").value();
    for (const auto flag : list.children()) {
        flags += flag.attribute("value").as_bool() ? '1' : '0';
    }
    return flags;
}

struct Nd2Loops {
    /// The outermost first, with 's' for positions and any other loop.
    Axes axes;
    double step = 0;
    double seconds = 0;
};

/// Without the positions and the periods that were switched off.
std::size_t turnsOf(pugi::xml_node experiment, pugi::xml_node settings, std::size_t kind) {
    std::size_t count = countIn(settings, "uiCount");
    if (const auto valid = flagsIn(experiment.child("pItemValid")); kind == 2 && !valid.empty()) {
        count = std::ranges::count(valid.substr(0, count), '1');
    } else if (kind == 8) {
        const auto used = flagsIn(settings.child("pPeriodValid"));
        std::size_t number = count = 0;
        for (const auto period : settings.child("pPeriod").children()) {
            count += number < used.size() && used[number] == '1' ? countIn(period, "uiCount") : 0;
            ++number;
        }
    }
    return count;
}

Nd2Loops loopsOf(pugi::xml_node experiment) {
    Nd2Loops loops;
    for (; !experiment.empty(); experiment = experiment.child("ppNextLevelEx").first_child()) {
        const std::size_t kind = countIn(experiment, "eType");
        auto settings = experiment.child("uLoopPars");
        settings = settings.first_child() == settings.last_child() && !settings.first_child().first_child().empty()
                       ? settings.first_child()
                       : settings;
        const std::size_t count = turnsOf(experiment, settings, kind);
        if (kind == 4) {
            const double range = std::abs(numberIn(settings, "dZHigh") - numberIn(settings, "dZLow"));
            loops.step = numberIn(settings, "dZStep") != 0 || count < 2 ? std::abs(numberIn(settings, "dZStep"))
                                                                        : range / static_cast<double>(count - 1);
        } else if (kind == 1) {
            loops.seconds = std::max(numberIn(settings, "dPeriod") / 1000, 0.0);
        }
        // A loop over wavelengths gives each frame its components.
        const char letter = kind == 1 || kind == 8 ? 't' : (kind == 4 ? 'z' : 's');
        if (count > 0 && kind != 6 && kind != 0) {
            loops.axes.push_back({std::ranges::count(loops.axes, letter, &Axis::letter) > 0 ? 's' : letter, count});
        }
    }
    return loops;
}

/// An acquisition that was stopped keeps the whole turns of its outermost loop.
void fitLoops(Axes& loops, std::size_t frames, const Path& path, std::vector<Note>& notes) {
    std::erase_if(loops, [](const Axis& loop) { return loop.size == 1; });
    if (loops.empty()) {
        loops = {{'t', frames}};
    }
    const auto planned = [&] {
        return std::accumulate(loops.begin(), loops.end(), 1.0, [](double product, const Axis& loop) {
            return product * static_cast<double>(loop.size);
        });
    };
    if (const double all = planned(); all != static_cast<double>(frames)) {
        for (auto loop = loops.begin(); loop != loops.end() && planned() > static_cast<double>(frames); ++loop) {
            loop->size = static_cast<std::size_t>(std::max(static_cast<double>(frames * loop->size) / planned(), 1.0));
        }
        notes.push_back({path.string() + " has " + countText(frames, "frame") + " where its experiment has " +
                             numberText(all) + ", and " + numberText(planned()) + " are read.",
                         true});
    }
}

void describeNd2(VolumeFile& result, const Path& path, pugi::xml_node picture, const Nd2Loops& loops) {
    const double pixel = numberIn(picture, "bCalibrated") != 0 || numberIn(picture, "dCalibration") != 1
                             ? numberIn(picture, "dCalibration")
                             : 0;
    setSpacing(result, path, {pixel, pixel, loops.step}, "µm");
    result.volume.seconds = loops.seconds;
    const auto planes = picture.child("sPicturePlanes");
    for (int channel = 0; channel < result.channels && std::cmp_equal(countIn(planes, "uiCount"), result.channels);
         ++channel) {
        const auto plane = planes.child(planes.child("sPlaneNew").empty() ? "sPlane" : "sPlaneNew")
                               .child(("a" + std::to_string(channel)).c_str());
        const glm::vec3 reversed = colourOfBytes(plane.child("uiColor").attribute("value").as_uint());
        result.legend.channels.push_back(
            {plane.child("sDescription").attribute("value").value(), glm::vec3(reversed.b, reversed.g, reversed.r)});
    }
}

std::size_t framesIn(const Nd2File& nd2, const Path& path, std::size_t planned) {
    std::size_t frames = 0;
    while (frames < planned && nd2.has("ImageDataSeq|" + std::to_string(frames))) {
        ++frames;
    }
    return frames > 0 ? frames : throw InputError(path, "holds no image.");
}

/// Its pixels are the last `size` bytes.
Bytes frameOf(const Nd2File& nd2, const Path& path, std::size_t frame, std::size_t size, bool isPacked) {
    constexpr std::size_t timeBytes = 8;
    Bytes stored = nd2.chunk("ImageDataSeq|" + std::to_string(frame));
    const auto pixels = std::span(stored).subspan(std::min(timeBytes, stored.size()));
    Bytes plain(isPacked ? checkedSize(path, {static_cast<double>(size)}) : 0);
    if (isPacked ? !unpack(Codec::Zlib, pixels, plain) : pixels.size() < size) {
        throw InputError(path, "is truncated or damaged: frame " + countText(frame) + " cannot be read.");
    }
    if (isPacked) {
        return plain;
    }
    stored.resize(timeBytes + size);
    return stored;
}

} // namespace

VolumeFile readNd2(const Path& path, const Reading& reading, const Progress& progress) {
    Nd2File nd2(path);
    const auto attributes = nd2.tree("ImageAttributes", "");
    const std::size_t bits = countIn(attributes, "uiBpcInMemory");
    const std::size_t compression = attributes.child("eCompression").empty() ? 2 : countIn(attributes, "eCompression");
    const auto type =
        dataTypeNamed((bits == 32 && countIn(attributes, "ePixelType") != 1 ? "float" : "uint") + std::to_string(bits));
    if (!type || compression == 1) {
        throw InputError(path, attributes.empty()
                                   ? "is damaged: it does not describe its frames."
                                   : "has lossy compression or a type of pixel that Voxloom does not read.");
    }
    const std::size_t frames = framesIn(nd2, path, countIn(attributes, "uiSequenceCount"));
    Nd2Loops loops = loopsOf(nd2.tree("ImageMetadata", ""));
    VolumeFile choice;
    fitLoops(loops.axes, frames, path, choice.notes);
    Sizes counts;
    std::map<char, std::size_t> lengths{{'s', 1}, {'t', 1}, {'z', 1}};
    for (const auto& [letter, size] : loops.axes) {
        counts.push_back(size);
        lengths[letter] *= size;
    }
    std::vector<std::string> names;
    while (names.size() < lengths['s']) {
        names.push_back("position " + std::to_string(names.size() + 1));
    }
    const std::size_t series = chooseSeries(choice, path, names, reading);
    const std::size_t width = countIn(attributes, "uiWidth");
    const std::size_t height = countIn(attributes, "uiHeight");
    const std::size_t channels = countIn(attributes, "uiComp");
    const std::size_t size = sizeOf(*type);
    VolumeFile result = describeArray(
        path, {{'t', lengths['t']}, {'z', lengths['z']}, {'y', height}, {'x', width}, {'c', channels}}, *type);
    const std::size_t pitch = std::max(countIn(attributes, "uiWidthBytes"), width * channels * size);
    requireBelievable(path, static_cast<double>(pitch) * static_cast<double>(height * productOf(counts)),
                      static_cast<double>(nd2.file.size()));
    const auto bytes = allocate(result);
    const Sizes strides = stridesOf(result);
    const auto picture = nd2.tree("ImageMetadataSeq", "|0");
    // A colour camera's frames have blue first.
    const bool isBgr = channels == 3 && countIn(picture.child("sPicturePlanes"), "uiCount") == 1;
    readInParallel(path, productOf(counts), progress, [&](std::size_t frame) {
        std::map<char, std::size_t> place;
        for (std::size_t loop = 0; const std::size_t number : placeOf(frame, counts)) {
            place[loops.axes[loop].letter] = place[loops.axes[loop].letter] * counts[loop] + number;
            ++loop;
        }
        if (place['s'] != series) {
            return;
        }
        const Bytes plain = frameOf(nd2, path, frame, pitch * height, compression == 0);
        for (std::size_t channel = 0; channel < channels; ++channel) {
            copyBlock(std::span(plain).last(pitch * height).data() + (isBgr ? 2 - channel : channel) * size,
                      {pitch, channels * size},
                      &bytes[place['t'] * strides[0] + place['z'] * strides[1] + channel * strides[4]],
                      {width * size, size}, {height, width}, size);
        }
    });
    std::tie(result.series, result.seriesNumber, result.notes) =
        std::tie(choice.series, choice.seriesNumber, choice.notes);
    describeNd2(result, path, picture, loops);
    return result;
}

} // namespace voxloom::io
