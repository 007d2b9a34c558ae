#pragma once

#include "core/compute/Device.h"
#include "core/compute/StridedView.h"
#include "core/data/Streamlines.h"
#include "core/io/image/VolumeFile.h"

// Data in this process's memory, under paths that the readers and the writers take as they take those of files.

namespace voxloom::io {

struct SwcFile;

/// Voxels that stay where another program has them.
struct LentArray {
    /// The first.
    StridedView frame;
    /// In elements.
    std::int64_t channelStride = 0;
    std::int64_t timeStride = 0;
    /// Null if they are on the host.
    std::shared_ptr<Device> gpu;
};

/// It has the part that is of its kind.
struct MemoryFile {
    /// With no bytes if the array has them.
    VolumeFile image;
    std::optional<LentArray> array;
    std::shared_ptr<const Streamlines> lines;
    /// It may have loops.
    std::shared_ptr<const SwcFile> network;
    std::optional<std::string> text;
};

/// Its path is like no other's, also in another process, and can be that of no folder on a disk.
class MemoryFolder : public NonCopyable {
public:
    MemoryFolder();
    /// Waits for the readers of its files.
    ~MemoryFolder() override;

    [[nodiscard]] const Path& path() const { return path_; }
    /// By their names. They must have no readers.
    [[nodiscard]] std::map<std::string, MemoryFile> takeFiles();

private:
    Path path_;
};

[[nodiscard]] bool isInMemory(const Path& path);
/// Into a folder that is there.
void writeToMemory(const Path& path, MemoryFile file);
/// Null for a path on a disk. Throws InputError if the file has gone. Hold it only while reading it.
[[nodiscard]] std::shared_ptr<const MemoryFile> memoryFileAt(const Path& path);

} // namespace voxloom::io
