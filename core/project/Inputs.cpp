#include "core/project/Inputs.h"

#include "core/Demos.h"
#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/track/Stages.h"

#include <zlib.h>

#include <fstream>
#include <mutex>
#include <set>

namespace voxloom {
namespace {

namespace fs = std::filesystem;

/// A larger file is read in 256 even pieces, each of a 256th of this.
constexpr std::uint64_t mostBytesRead = std::uint64_t{256} << 20U;

std::uint32_t crcOf(const Path& file, std::uint64_t size, std::uint64_t mostBytes) {
    static std::mutex mutex;
    static std::map<std::tuple<Path, std::uint64_t, fs::file_time_type, std::uint64_t>, std::uint32_t> known;
    std::error_code error;
    const std::tuple key(file, size, fs::last_write_time(file, error), mostBytes);
    if (const std::scoped_lock lock(mutex); known.contains(key)) {
        return known.at(key);
    }
    std::ifstream stream(file, std::ios::binary);
    std::vector<char> piece(std::min(size, mostBytes) / 256 + 1);
    uLong crc = 0;
    for (std::uint64_t number = 0; number < 256 && stream; ++number) {
        if (size > mostBytes) {
            stream.seekg(static_cast<std::streamoff>((size - piece.size()) * number / 255));
        }
        stream.read(piece.data(), std::ssize(piece));
        crc = crc32_z(crc, reinterpret_cast<const Bytef*>(piece.data()), stream.gcount());
    }
    const std::scoped_lock lock(mutex);
    return known[key] = crc;
}

/// A dataset's name may follow that of its HDF5 file.
Path fileOf(const Path& input) {
    const auto colon = input.string().rfind(':');
    std::error_code error;
    return colon != std::string::npos && !fs::exists(input, error) &&
                   fs::is_regular_file(input.string().substr(0, colon), error)
               ? Path(input.string().substr(0, colon))
               : input;
}

std::set<Path> partsOf(const Path& file) {
    std::set<Path> parts;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(file, error)) {
        if (!entry.path().filename().string().starts_with('.') && entry.path().extension() != ".voxloom") {
            parts.insert(entry);
        }
    }
    parts.insert(file);
    for (const auto* extension : {".bval", ".bvec", ".tlt", ".rawtlt", ".raw", ".zraw", ".raw.gz", ".dat"}) {
        parts.insert(file.parent_path() / (io::stemOf(file) + extension));
    }
    std::erase_if(parts, [&](const Path& part) { return !fs::is_regular_file(part, error); });
    return parts;
}

bool namesAFile(const Parameter& row, const std::string& text) {
    const auto ends = split(text, ":");
    const bool isRange = ends.size() == 2 && parseNumber(ends[0]) && parseNumber(ends[1]);
    return row.type == ValueType::File || (row.type == ValueType::Image && !track::isMapName(text)) ||
           (row.name == "angles" && !isRange);
}

} // namespace

void forEachInput(Scene& scene, const std::function<void(Path&)>& change) {
    const auto visit = [&](Path& file) {
        if (!file.empty() && demoAt(file) == nullptr) {
            change(file);
        }
    };
    for (auto& layer : scene.layers) {
        visit(layer.file);
        for (Parameters* values : {&layer.recipe, &layer.look}) {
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
    const Path file = fileOf(input);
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
        sum += crcOf(part, size, parts.size() > 8 ? mostBytesRead / parts.size() : mostBytesRead);
    }
    return std::to_string(bytes) + ":" + std::to_string(sum);
}

Path absolutePathOf(const Path& file) {
    const Path whole = fs::absolute(file);
    // What follows a colon may be a dataset's name, which has slashes of its own.
    const Path own = fileOf(whole);
    std::error_code error;
    const Path folder = fs::weakly_canonical(own.parent_path(), error);
    return ((error ? own.parent_path() : folder) / own.filename()).lexically_normal().string() +
           whole.string().substr(own.string().size());
}

} // namespace voxloom
