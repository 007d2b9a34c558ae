#include "core/io/RandomFile.h"

#include "core/base/Text.h"
#include "core/compute/Parallel.h"

#include <fcntl.h>
#include <unistd.h>

#include <mutex>

namespace voxloom::io {

RandomFile::RandomFile(Path path)
    : path_(std::move(path)), descriptor_(remoteOrigin() ? -1 : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (remoteOrigin()) {
        remote_ = RemoteFile::open(urlOf(path_), RemoteFile::Wanted::End, remoteOrigin());
        size_ = remote_ ? remote_->size() : throw InputError(path_, "does not exist.");
        return;
    }
    if (descriptor_ < 0) {
        throw InputError(path_, "cannot be read: " + std::generic_category().message(errno) + ".");
    }
    size_ = std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0);
}

RandomFile::~RandomFile() {
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

void RandomFile::require(std::uint64_t offset, std::uint64_t bytes) const {
    if (offset > size_ || bytes > size_ - offset) {
        throw InputError(path_, "is truncated or damaged: it has " + countText(size_, "byte") + ", and refers to " +
                                    countText(bytes) + " at " + countText(offset) + ".");
    }
}

void RandomFile::read(std::uint64_t offset, std::span<std::byte> target) const {
    require(offset, target.size());
    if (remote_) {
        remote_->read(offset, target);
        return;
    }
    for (std::size_t done = 0; done < target.size();) {
        const auto got = pread(descriptor_, &target[done], target.size() - done, static_cast<off_t>(offset + done));
        if (got <= 0) {
            throw InputError(path_, got == 0 ? "became shorter while it was read."
                                             : "cannot be read: " + std::generic_category().message(errno) + ".");
        }
        done += got;
    }
}

Bytes RandomFile::read(std::uint64_t offset, std::uint64_t bytes) const {
    require(offset, bytes);
    Bytes result(checkedSize(path_, {static_cast<double>(bytes)}));
    read(offset, result);
    return result;
}

Bytes RandomFile::readLarge(std::uint64_t offset, std::uint64_t bytes, const Progress& progress) const {
    constexpr std::size_t piece = std::size_t{8} << 20U;
    require(offset, bytes);
    Bytes result(checkedSize(path_, {static_cast<double>(bytes)}));
    readInParallel(path_, (bytes + piece - 1) / piece, progress, [&](std::size_t number) {
        read(offset + number * piece,
             std::span(result).subspan(number * piece, std::min(piece, bytes - number * piece)));
    });
    return result;
}

void readInParallel(const Path& path, std::size_t count, const Progress& progress,
                    const std::function<void(std::size_t)>& read) {
    const auto stage = "Reading " + path.filename().string();
    std::mutex mutex;
    std::size_t begun = 0;
    parallelFor(count, [&](std::size_t begin, std::size_t end) {
        for (std::size_t item = begin; item < end; ++item) {
            {
                const std::scoped_lock lock(mutex);
                progress(stage, static_cast<double>(begun++) / static_cast<double>(count));
            }
            read(item);
        }
    });
}

} // namespace voxloom::io
