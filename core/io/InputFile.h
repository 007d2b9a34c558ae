#pragma once

#include "core/base/Bytes.h"
#include "core/base/DataType.h"
#include "core/base/Error.h"
#include "core/base/Progress.h"
#include "core/compute/Device.h"

#include <vector>

struct gzFile_s;

namespace voxloom::io {

/// The lower-case extension, with a ".gz" after it left out: ".nii" for "Scan.NII.gz".
[[nodiscard]] std::string formatOf(const Path& path);
/// The file's name without its format's extension.
[[nodiscard]] std::string stemOf(const Path& path);
/// Throws InputError unless the path is a file that can be read and has something in it.
void requireFile(const Path& path);
/// What checkedSize throws for an array that memory cannot hold.
class TooLarge : public InputError {
public:
    using InputError::InputError;
};

/// The most bytes that an image may take.
[[nodiscard]] double memoryForFiles();
/// The bytes that an array with these sizes takes. Throws InputError if that could not fit in memory.
[[nodiscard]] std::size_t checkedSize(const Path& path, std::initializer_list<double> sizes);

/// Throws InputError if so many bytes are more than any compression makes of the bytes that are stored.
void requireBelievable(const Path& path, double unpackedBytes, double storedBytes);
/// What a text header has after the first of these keys, which name its data; or nothing.
[[nodiscard]] std::string dataFileNamedIn(const Path& header, std::initializer_list<std::string_view> keys);
/// Whether that is a list or a pattern.
[[nodiscard]] bool namesManyFiles(const std::string& name);
/// The size of a text header's file with that of the data that it names, after one of the keys.
[[nodiscard]] double storedBytesOf(const Path& header, std::initializer_list<std::string_view> keys);

/// Calls a reader, and blames its file if memory runs out.
template <class Read>
auto withinMemory(const Path& path, const Read& read) {
    try {
        return read();
    } catch (const std::bad_alloc&) {
        throw InputError(path, "needs more memory to be read than there is.");
    }
}

/// A file read from start to end, gzipped or not. Every failure is an InputError that names it.
class InputFile : public NonCopyable {
public:
    explicit InputFile(Path path, Progress progress = ignoreProgress);
    ~InputFile() override;

    /// Reads as much as there is, up to the span's size, and returns that amount.
    std::size_t readSome(std::span<std::byte> bytes);
    /// Memory grows with the data that arrives, so a header's false claim costs nothing.
    [[nodiscard]] Bytes read(std::size_t bytes, std::string_view what);
    /// The next mebibyte, which holds any header of text.
    [[nodiscard]] std::string readStart();
    /// All that is left, as text.
    [[nodiscard]] std::string readText();
    /// The next line without its ending, or nothing at the end of the file.
    [[nodiscard]] std::optional<std::string> readLine();
    /// Throws InputError for a line of more bytes than any text has.
    void requireShortLine(std::size_t bytes) const;
    void skipTo(std::uint64_t offset);
    /// Like `read`, for the last that is wanted of a file. It goes on to the checksum at a gzip stream's end.
    [[nodiscard]] Bytes readLast(std::size_t bytes, std::string_view what);
    [[noreturn]] void fail(const std::string& cause) const { throw InputError(path_, cause); }

private:
    void refuseSwollenText() const;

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
