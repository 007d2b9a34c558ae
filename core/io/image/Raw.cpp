#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFormats.h"

#include <fstream>

namespace voxloom::io {

bool isRawFile(const Path& path) {
    const auto format = formatOf(path);
    return format == ".raw" || format == ".bin" || format == ".dat" || format == ".vol";
}

VolumeFile readRaw(const Path& path, const RawLayout& layout, const Progress& progress) {
    requireFile(path);
    if (layout.shape.size() < 2 ||
        std::ranges::any_of(layout.shape, [](double size) { return size < 1 || size != std::round(size); })) {
        throw InputError(path,
                         "cannot have the shape " + numbersText(layout.shape) + ". Give its voxels along x, y and z.");
    }
    VolumeFile result{.volume = describeVolume(path, layout.shape, layout.type)};
    Volume& volume = result.volume;
    const std::uint64_t bytes = volume.grid.voxelCount() * volume.frames * sizeOf(volume.type);
    const auto mismatch = [&](std::uint64_t size) {
        return "has " + countText(size) + " bytes, but " + numbersText(layout.shape) + " voxels of " +
               std::string(nameOf(layout.type)) + " after a header of " + countText(layout.offset) + " take " +
               countText(layout.offset + bytes) + ".";
    };
    if (lowerCase(path.extension().string()) == ".gz") {
        InputFile file(path, progress);
        file.skipTo(layout.offset);
        volume.bytes = file.read(bytes, "voxels");
    } else {
        const auto size = std::filesystem::file_size(path);
        if (size < layout.offset + bytes) {
            throw InputError(path, mismatch(size));
        }
        if (size > layout.offset + bytes) {
            result.notes.push_back({path.string() + " " + mismatch(size) + " The rest is left out.", true});
        }
        // Not through zlib, which would take voxels that happen to begin as a gzip stream does for one.
        std::ifstream stream(path, std::ios::binary);
        volume.bytes.resize(bytes);
        stream.seekg(static_cast<std::streamoff>(layout.offset));
        if (!stream.read(reinterpret_cast<char*>(volume.bytes.data()), static_cast<std::streamsize>(bytes))) {
            throw InputError(path, "could not be read to its end.");
        }
    }
    if (layout.bigEndian) {
        swapByteOrder(volume.bytes, sizeOf(volume.type));
    }
    setSpacing(result, path, glm::dvec3(0), "");
    return result;
}

} // namespace voxloom::io
