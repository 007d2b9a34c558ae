#include "core/io/MemoryFiles.h"

#include "core/compute/Parallel.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"

#include <mutex>
#include <random>
#include <utility>

namespace voxloom::io {
namespace {

constexpr std::string_view rootOfMemory = "/proc/self/arrays/";

struct MemoryFiles {
    using Folder = std::map<std::string, std::shared_ptr<MemoryFile>>;

    std::mutex mutex;
    std::map<Path, Folder> folders;
};

MemoryFiles& memoryFiles() {
    static MemoryFiles only;
    return only;
}

/// With the array's bytes from its lowest address to its highest in `copy`.
LentArray downloaded(LentArray array, const VolumeFile& image, Bytes& copy) {
    const glm::ivec3 shape = image.volume.grid.shape;
    const auto size = static_cast<std::int64_t>(sizeOf(array.frame.type));
    std::int64_t low = 0;
    std::int64_t high = 1;
    for (const auto& [stride, count] : {std::pair{array.frame.strides.x, shape.x},
                                        {array.frame.strides.y, shape.y},
                                        {array.frame.strides.z, shape.z},
                                        {array.channelStride, image.channels},
                                        {array.timeStride, image.volume.frames / image.channels}}) {
        (stride < 0 ? low : high) += stride * (count - 1);
    }
    copy.resize((high - low) * size);
    array.gpu->download(copy.data(), array.frame.data + low * size, copy.size());
    array.frame.data = copy.data() - low * size;
    return array;
}

void copyVoxels(const LentArray& array, VolumeFile& image) {
    const glm::ivec3 shape = image.volume.grid.shape;
    const std::size_t rowsInFrame = static_cast<std::size_t>(shape.y) * shape.z;
    std::byte* target = allocate(image).data();
    withType(array.frame.type, [&]<class Element>(Element /*zero*/) {
        parallelFor(rowsInFrame * image.volume.frames, [&](std::size_t begin, std::size_t end) {
            for (std::size_t row = begin; row < end; ++row) {
                const auto frame = static_cast<int>(row / rowsInFrame);
                const Element* from = reinterpret_cast<const Element*>(array.frame.data) +
                                      array.frame.offsetOf({0, row % shape.y, row % rowsInFrame / shape.y}) +
                                      frame % image.channels * array.channelStride +
                                      frame / image.channels * array.timeStride;
                Element* to = reinterpret_cast<Element*>(target) + row * shape.x;
                for (int x = 0; x < shape.x; ++x) {
                    to[x] = from[x * array.frame.strides.x];
                }
            }
        });
    });
}

} // namespace

MemoryFolder::MemoryFolder() {
    std::random_device random;
    path_ = std::string(rootOfMemory) + std::to_string(std::uniform_int_distribution<std::uint64_t>()(random));
    const std::scoped_lock lock(memoryFiles().mutex);
    memoryFiles().folders[path_];
}

MemoryFolder::~MemoryFolder() {
    std::unique_lock lock(memoryFiles().mutex);
    const auto folder = memoryFiles().folders.extract(path_);
    lock.unlock();
    // An array's owner may free it once this returns.
    while (std::ranges::any_of(folder.mapped(), [](const auto& file) { return file.second.use_count() > 1; })) {
        waitFor(1, [] {});
    }
}

std::map<std::string, MemoryFile> MemoryFolder::takeFiles() {
    const std::scoped_lock lock(memoryFiles().mutex);
    std::map<std::string, MemoryFile> files;
    for (const auto& [name, file] : std::exchange(memoryFiles().folders.at(path_), {})) {
        files.emplace(name, std::move(*file));
    }
    return files;
}

bool isInMemory(const Path& path) {
    return path.native().starts_with(rootOfMemory);
}

void writeToMemory(const Path& path, MemoryFile file) {
    const std::scoped_lock lock(memoryFiles().mutex);
    const auto folder = memoryFiles().folders.find(path.parent_path());
    if (folder == memoryFiles().folders.end()) {
        throw InputError(path, "cannot be written, as there is no folder " + path.parent_path().string() + ".");
    }
    folder->second[path.filename().string()] = std::make_shared<MemoryFile>(std::move(file));
}

std::shared_ptr<const MemoryFile> memoryFileAt(const Path& path) {
    if (!isInMemory(path)) {
        return nullptr;
    }
    const std::scoped_lock lock(memoryFiles().mutex);
    const auto folder = memoryFiles().folders.find(path.parent_path());
    if (folder == memoryFiles().folders.end() || !folder->second.contains(path.filename().string())) {
        throw InputError(path, "is no longer in memory.");
    }
    return folder->second.at(path.filename().string());
}

VolumeFile readFromMemory(const Path& path, const Reading& /*reading*/, const Progress& /*progress*/) {
    const auto file = memoryFileAt(path);
    if (!file->array) {
        throw InputError(path, "is no image.");
    }
    VolumeFile image = file->image;
    Bytes copy;
    copyVoxels(file->array->gpu ? downloaded(*file->array, image, copy) : *file->array, image);
    return image;
}

} // namespace voxloom::io
