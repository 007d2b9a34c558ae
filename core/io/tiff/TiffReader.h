#pragma once

#include "core/io/tiff/TiffFile.h"

#include <optional>

namespace voxloom::io {

struct PageFormat {
    std::size_t width = 0;
    std::size_t height = 0;
    std::size_t samples = 1;
    std::size_t bits = 8;
    int format = 0;
    bool planar = false;

    /// Once they are unpacked.
    [[nodiscard]] std::size_t sampleBytes() const { return bits <= 8 ? 1 : (bits <= 16 ? 2 : (bits <= 32 ? 4 : 8)); }
    [[nodiscard]] std::size_t bytes() const { return width * height * samples * sampleBytes(); }
    [[nodiscard]] bool isHalf() const { return format == SAMPLEFORMAT_IEEEFP && bits == 16; }
    auto operator<=>(const PageFormat&) const = default;
};

struct Page {
    PageFormat format;
    /// Where it is listed.
    std::uint64_t directory = 0;

    std::string description;
};

/// Decodes the pages of TIFF and BigTIFF files through libtiff. One thread at a time uses it.
class TiffReader {
public:
    /// At the first page.
    explicit TiffReader(const Path& path);

    [[nodiscard]] const Path& path() const { return path_; }
    [[nodiscard]] const Tiff& tiff() const { return tiff_; }
    [[nodiscard]] double fileBytes() const { return fileBytes_; }
    /// All but thumbnails. It starts from the first, and goes back to that.
    [[nodiscard]] std::vector<Page> pages();
    void turnTo(const Page& page);

    // Of the current page.

    [[nodiscard]] PageFormat format() const;
    /// UInt16 for half floats.
    [[nodiscard]] DataType type() const;
    /// Where its pixels begin, unless they are compressed or packed.
    [[nodiscard]] std::optional<std::uint64_t> bareOffset() const;
    [[nodiscard]] bool isSwapped() const { return TIFFIsByteSwapped(tiff_.get()) != 0; }
    void readRows(std::span<std::byte> target, std::size_t firstRow, std::size_t rowCount);

private:
    void countUnpacked();
    void check(bool succeeded) const;

    Path path_;
    Tiff tiff_;
    double fileBytes_ = 0;
    double unpackedBytes_ = 0;
};

} // namespace voxloom::io
