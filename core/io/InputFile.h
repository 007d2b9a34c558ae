#pragma once

#include "core/base/DataType.h"
#include "core/base/Device.h"
#include "core/base/Error.h"
#include "core/base/Progress.h"

#include <vector>

struct gzFile_s;

namespace voxloom::io {

/// The lower-case extension, with a ".gz" after it left out: ".nii" for "Scan.NII.gz".
[[nodiscard]] std::string formatOf(const Path& path);
/// The file's name without its format's extension.
[[nodiscard]] std::string stemOf(const Path& path);
/// Throws InputError unless the path is a file that can be read and has something in it.
void requireFile(const Path& path);
/// The bytes that an array with these sizes takes. Throws InputError if that could not fit in memory.
[[nodiscard]] std::size_t checkedSize(const Path& path, std::initializer_list<double> sizes);

/// A file read from start to end, gzipped or not. Every failure is an InputError that names it.
class InputFile : public Pinned {
public:
    explicit InputFile(Path path, Progress progress = ignoreProgress);
    ~InputFile() override;

    /// Reads as much as there is, up to the span's size, and returns that amount.
    std::size_t readSome(std::span<std::byte> bytes);
    /// Memory grows with the data that arrives, so a header's false claim costs nothing.
    [[nodiscard]] std::vector<std::byte> read(std::size_t bytes, std::string_view what);
    /// The next line without its ending, or nothing at the end of the file.
    [[nodiscard]] std::optional<std::string> readLine();
    void skipTo(std::uint64_t offset);
    /// Reads on to the end of a gzip stream, where its checksum is.
    void verifyChecksum();
    [[noreturn]] void fail(const std::string& cause) const { throw InputError(path_, cause); }

private:
    Path path_;
    Progress progress_;
    std::string stage_;
    double fileBytes_ = 0;
    gzFile_s* file_ = nullptr;
};

/// Fields of a binary header, in either byte order.
struct BinaryFields {
    std::span<const std::byte> bytes;
    bool swapped = false;

    template <class T>
    [[nodiscard]] T get(std::size_t offset, std::size_t element = 0) const {
        T value{};
        std::memcpy(&value, bytes.subspan(offset + element * sizeof(T), sizeof(T)).data(), sizeof(T));
        if (swapped) {
            swapByteOrder(std::as_writable_bytes(std::span(&value, 1)), sizeof(T));
        }
        return value;
    }
    [[nodiscard]] std::string_view text(std::size_t offset, std::size_t size) const {
        return {reinterpret_cast<const char*>(bytes.data()) + offset, size};
    }
};

} // namespace voxloom::io
