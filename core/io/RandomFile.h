#pragma once

#include "core/io/InputFile.h"
#include "core/io/Remote.h"

namespace voxloom::io {

/// A file on a disk or at an address, that any threads read at any places. Every failure is an InputError that names
/// it.
class RandomFile : public NonCopyable {
public:
    explicit RandomFile(Path path);
    ~RandomFile() override;

    [[nodiscard]] const Path& path() const { return path_; }
    [[nodiscard]] std::uint64_t size() const { return size_; }
    void require(std::uint64_t offset, std::uint64_t bytes) const;
    void read(std::uint64_t offset, std::span<std::byte> target) const;
    [[nodiscard]] Bytes read(std::uint64_t offset, std::uint64_t bytes) const;
    /// On all threads.
    [[nodiscard]] Bytes readLarge(std::uint64_t offset, std::uint64_t bytes, const Progress& progress) const;
    /// With its lowest byte first.
    template <class T>
    [[nodiscard]] T get(std::uint64_t offset) const {
        T value{};
        read(offset, std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }

private:
    Path path_;
    int descriptor_ = -1;
    std::optional<RemoteFile> remote_;
    std::uint64_t size_ = 0;
};

/// Calls `read(item)` for so many items on all threads, and reports them as the reading of a file.
void readInParallel(const Path& path, std::size_t count, const Progress& progress,
                    const std::function<void(std::size_t)>& read);

[[nodiscard]] inline std::string_view textOf(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

} // namespace voxloom::io
