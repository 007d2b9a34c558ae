#include "core/project/Inputs.h"

#include "core/Demos.h"
#include "core/base/Text.h"
#include "core/io/Companions.h"
#include "core/io/InputFile.h"
#include "core/io/MemoryFiles.h"
#include "core/io/Remote.h"
#include "core/io/image/VolumeFormats.h"

#include <zlib-ng.h>

#include <fstream>
#include <mutex>
#include <set>

namespace voxloom {
namespace {

namespace fs = std::filesystem;

/// Of a larger input, only this much is read, in even pieces.
constexpr std::uint64_t mostBytesRead = std::uint64_t{256} << 20U;

std::uint32_t crcOf(const Path& file, std::uint64_t size, std::uint64_t mostBytes, std::uint64_t pieces) {
    static std::mutex mutex;
    static std::map<std::tuple<Path, std::uint64_t, fs::file_time_type, std::uint64_t, std::uint64_t>, std::uint32_t>
        known;
    std::error_code error;
    const std::tuple key(file, size, fs::last_write_time(file, error), mostBytes, pieces);
    if (const std::scoped_lock lock(mutex); known.contains(key)) {
        return known.at(key);
    }
    std::ifstream stream(file, std::ios::binary);
    std::vector<char> piece(std::min(size, mostBytes) / pieces + 1);
    std::uint32_t crc = 0;
    for (std::uint64_t number = 0; number < pieces && stream; ++number) {
        if (size > mostBytes) {
            stream.seekg(static_cast<std::streamoff>((size - piece.size()) * number / (pieces - 1)));
        }
        stream.read(piece.data(), std::ssize(piece));
        crc = zng_crc32_z(crc, reinterpret_cast<const std::uint8_t*>(piece.data()), stream.gcount());
    }
    const std::scoped_lock lock(mutex);
    return known[key] = crc;
}

std::set<Path> partsOf(const Path& file) {
    std::set<Path> parts;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(file, error)) {
        if (!entry.path().filename().string().starts_with('.') && entry.path().extension() != ".voxloom") {
            parts.insert(entry);
        }
    }
    // A Zarr store or a study has its files in further folders.
    if (fs::is_directory(file, error)) {
        std::ranges::copy(io::imageFilesIn(file), std::inserter(parts, parts.end()));
    }
    parts.insert(file);
    for (const auto* extension : {".bval", ".bvec", ".tlt", ".rawtlt", ".raw", ".zraw", ".raw.gz", ".dat", ".img"}) {
        parts.insert(file.parent_path() / (io::stemOf(file) + extension));
    }
    std::erase_if(parts, [&](const Path& part) { return !fs::is_regular_file(part, error); });
    return parts;
}

void forEachNamed(Scene& scene, const std::function<void(Path&)>& visit) {
    for (auto& layer : scene.layers) {
        visit(layer.file);
        for (Parameters* values : {&layer.recipe, &layer.appearance}) {
            for (const auto& row : values->table()) {
                if (values->isSet(row.name) && namesAFile(row, values->text(row.name))) {
                    Path file = values->text(row.name);
                    visit(file);
                    values->set(row.name, file.string());
                }
            }
        }
    }
}

} // namespace

void forEachInput(Scene& scene, const std::function<void(Path&)>& change) {
    forEachNamed(scene, [&](Path& file) {
        if (!file.empty() && demoAt(file) == nullptr && !io::isAddress(file)) {
            change(file);
        }
    });
}

std::vector<std::string> addressesOf(Scene scene) {
    std::set<std::string> addresses;
    forEachNamed(scene, [&](const Path& file) {
        if (io::isAddress(file)) {
            addresses.insert(file.string());
        }
    });
    for (const auto& keyframe : scene.keyframes) {
        for (const auto& [setting, held] : keyframe.values) {
            if (const auto* text = std::get_if<std::string>(&held.value); text != nullptr && io::isAddress(*text)) {
                addresses.insert(*text);
            }
        }
    }
    return {addresses.begin(), addresses.end()};
}

std::vector<Path> inputsOf(Scene scene) {
    std::vector<Path> files;
    forEachInput(scene, [&](const Path& file) {
        if (std::ranges::count(files, file) == 0) {
            files.push_back(file);
        }
    });
    return files;
}

std::string checksumOf(const Path& input) {
    const Path file = io::fileOf(input);
    if (std::error_code error; !fs::exists(file, error)) {
        return "";
    }
    const auto parts = partsOf(file);
    std::uint64_t bytes = 0;
    // A sum, so that it does not depend on the parts' names.
    std::uint32_t sum = 0;
    for (const auto& part : parts) {
        const auto size = fs::file_size(part);
        bytes += size;
        sum += crcOf(part, size, parts.size() > 8 ? mostBytesRead / parts.size() : mostBytesRead, 256);
    }
    return std::to_string(bytes) + ":" + std::to_string(sum);
}

std::string fingerprintOf(const Path& input) {
    if (const auto lent = io::memoryFileAt(input); lent && lent->array) {
        const io::VolumeFile image = io::readVolume(input);
        const Grid& grid = image.volume.grid;
        const auto digest = [](const auto& elements) {
            return digestOf({reinterpret_cast<const char*>(std::data(elements)), std::span(elements).size_bytes()});
        };
        return join({digest(image.volume.bytes), digest(image.gradients), digest(std::array{grid.voxelToWorld}),
                     digest(std::array{grid.shape}), std::string(nameOf(image.volume.type)), grid.unit,
                     std::to_string(image.channels)},
                    " ");
    }
    const auto files = io::filesOf(input);
    // A dataset's name tells it from the others in its file.
    std::string text = files.empty() ? input.string() : input.string().substr(io::fileOf(input).string().size());
    const bool areMany = files.size() > 8;
    for (const auto& file : files) {
        const auto size = fs::file_size(file);
        text += " " + std::to_string(size) + ":" +
                std::to_string(crcOf(file, size, mostBytesRead / (areMany ? files.size() : 1), areMany ? 4 : 256));
    }
    return text;
}

bool isSampledAndNewer(const Path& input, const Path& output) {
    const auto files = io::filesOf(input);
    return std::ranges::any_of(files, [&](const Path& file) {
        return fs::file_size(file) > mostBytesRead / (files.size() > 8 ? files.size() : 1) &&
               fs::last_write_time(file) > fs::last_write_time(output);
    });
}

std::string digestOf(std::string_view text) {
    return std::to_string(zng_crc32_z(0, reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
}

Path absolutePathOf(const Path& file) {
    if (io::isAddress(file)) {
        return file;
    }
    const Path whole = fs::absolute(file);
    // What follows a colon may be a dataset's name, which has slashes of its own.
    const Path own = io::fileOf(whole);
    Path result;
    for (const auto& part : own) {
        if (std::error_code error; part == "..") {
            result = (fs::is_symlink(result, error) ? fs::weakly_canonical(result, error) : result).parent_path();
        } else if (part != "." && !part.empty()) {
            result /= part;
        }
    }
    return result.string() + whole.string().substr(own.string().size());
}

Path relativePathOf(const Path& file, const Path& folder) {
    const Path whole = absolutePathOf(file);
    const Path base = absolutePathOf(folder);
    // A way up out of a linked folder leads to the parent of the real one.
    Path way = whole.lexically_relative(base);
    std::error_code error;
    return absolutePathOf(base / way) == whole ? way : whole.lexically_relative(fs::weakly_canonical(base, error));
}

} // namespace voxloom
