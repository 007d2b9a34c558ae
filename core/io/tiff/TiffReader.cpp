#include "core/io/tiff/TiffReader.h"

#include "core/io/InputFile.h"

#include <utility>

namespace voxloom::io {
namespace {

/// Strips are taken as tiles that are as wide as the page.
struct Tiling {
    Tiling(const Tiff& tiff, const PageFormat& page)
        : tiled(TIFFIsTiled(tiff.get()) != 0), width(tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width),
          height(tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                       : std::min<std::size_t>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), page.height)) {}

    bool tiled;
    std::size_t width;
    std::size_t height;
};

/// Packed samples have their highest bit first; libtiff has turned those of three bytes to the machine's order.
void unpackRow(const std::byte* source, const PageFormat& page, std::span<std::byte> target) {
    const std::size_t size = page.sampleBytes();
    if (page.bits == 8 * size) {
        std::memcpy(target.data(), source, target.size());
        return;
    }
    std::uint64_t held = 0;
    std::size_t heldBits = 0;
    for (std::size_t place = 0; place < target.size(); place += size) {
        for (; heldBits < page.bits; heldBits += 8) {
            const auto next = std::to_integer<std::uint64_t>(*source++);
            held = page.bits == 24 ? held >> 8U | next << 16U : held << 8U | next;
        }
        heldBits -= page.bits;
        const std::uint64_t top = std::uint64_t{1} << (page.bits - 1);
        std::uint64_t value = held >> heldBits & (2 * top - 1);
        value = page.format == SAMPLEFORMAT_INT ? (value ^ top) - top : value;
        std::memcpy(&target[place], &value, size);
    }
}

} // namespace

TiffReader::TiffReader(const Path& path) : path_(path), tiff_(path, "rm") {
    if (tiff_.get() == nullptr && tiff_.error.find("different values per sample") != std::string::npos) {
        throw InputError(
            path,
            "has samples of different sizes or types, as some old LSM files seem to. Voxloom does not read those.");
    }
    check(tiff_.get() != nullptr);
    fileBytes_ = static_cast<double>(std::filesystem::file_size(path));
}

void TiffReader::check(bool succeeded) const {
    if (!succeeded) {
        throw InputError(path_, "is truncated, damaged or not a TIFF file: " +
                                    (tiff_.error.empty() ? "some of its data is missing" : tiff_.error) + ".");
    }
}

PageFormat TiffReader::format() const {
    const std::size_t samples = tiff_.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const int format = tiff_.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    return {tiff_.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
            tiff_.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
            samples,
            tiff_.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE),
            format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : format,
            samples > 1 && tiff_.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE};
}

DataType TiffReader::type() const {
    const PageFormat page = format();
    if (const auto scheme = tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION); TIFFIsCODECConfigured(scheme) == 0) {
        throw InputError(path_,
                         "is compressed by TIFF's scheme " + std::to_string(scheme) + ", which Voxloom does not read.");
    }
    if (tiff_.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1) {
        throw InputError(
            path_, "has pages that are volumes, which Voxloom does not read. Save it with a page for each slice.");
    }
    const bool isPacked = page.bits != 8 * page.sampleBytes();
    for (std::size_t code = 0; code < sampleFormats.size() && page.bits > 0; ++code) {
        if (const auto type = static_cast<DataType>(code);
            sampleFormats.at(code) == (page.isHalf() ? SAMPLEFORMAT_UINT : page.format) &&
            page.sampleBytes() == sizeOf(type) && (!isPacked || type < DataType::UInt64)) {
            return type;
        }
    }
    throw InputError(path_,
                     "has samples of " + std::to_string(page.bits) + " bits, of a kind that Voxloom does not read.");
}

std::optional<std::uint64_t> TiffReader::bareOffset() const {
    const bool isPlain = tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
                         format().bits == 8 * format().sampleBytes();
    return isPlain ? std::optional(TIFFGetStrileOffset(tiff_.get(), 0)) : std::nullopt;
}

std::vector<Page> TiffReader::pages() {
    std::vector<Page> pages;
    for (std::size_t number = 0;; ++number) {
        if (number == 0 || (tiff_.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) {
            countUnpacked();
            const auto* text = tiff_.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
            // Many pages may share one long text, and only a short one says something of a later page.
            const std::string_view description = text != nullptr ? text : "";
            pages.push_back({format(), TIFFCurrentDirOffset(tiff_.get()),
                             std::string(description.substr(0, number == 0 ? std::string::npos : 4096))});
        }
        if (TIFFLastDirectory(tiff_.get()) != 0) {
            turnTo(pages.front());
            return pages;
        }
        check(TIFFReadDirectory(tiff_.get()) != 0);
    }
}

void TiffReader::turnTo(const Page& page) {
    check(TIFFCurrentDirOffset(tiff_.get()) == page.directory || TIFFSetSubDirectory(tiff_.get(), page.directory) != 0);
}

/// Adds the current page to those before it. Tiles may reach far past a page, and many may share their stored bytes.
void TiffReader::countUnpacked() {
    const PageFormat page = format();
    const Tiling tiling(tiff_, page);
    check(tiling.width > 0 && tiling.height > 0);
    const auto covered = [](std::size_t side, std::size_t tile) {
        return static_cast<double>(side + (tile - side % tile) % tile);
    };
    unpackedBytes_ += covered(page.width, tiling.width) * covered(page.height, tiling.height) *
                      static_cast<double>(page.samples * page.sampleBytes());
    requireBelievable(path_, unpackedBytes_, fileBytes_);
}

void TiffReader::readRows(std::span<std::byte> target, std::size_t firstRow, std::size_t rowCount) {
    TIFF* file = tiff_.get();
    if (tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
        TIFFSetField(file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    } else if (tiff_.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR) {
        throw InputError(path_, "has colours as YCbCr, which Voxloom reads only with JPEG compression.");
    }
    const PageFormat page = format();
    const auto [tiled, width, height] = Tiling(tiff_, page);
    check(width > 0 && height > 0);
    const std::size_t planes = page.planar ? page.samples : 1;
    const std::size_t pixelBytes = page.samples / planes * page.sampleBytes();
    const std::size_t rowBytes = (width * (page.samples / planes) * page.bits + 7) / 8;
    const double tileBytes = static_cast<double>(rowBytes) * static_cast<double>(height);
    requireBelievable(path_, tileBytes, fileBytes_);
    Bytes tile;
    const std::size_t across = (page.width - 1) / width + 1;
    const std::size_t down = (page.height - 1) / height + 1;
    for (std::uint32_t number = 0; number < across * down * planes; ++number) {
        const std::size_t left = number % across * width;
        const std::size_t top = number / across % down * height;
        const std::size_t rows = std::min(height, page.height - top);
        const std::size_t from = std::max(top, firstRow);
        const std::size_t to = std::min(top + rows, firstRow + rowCount);
        if (from >= to) {
            continue;
        }
        const auto placeOfRow = [&](std::size_t row) {
            return ((number / across / down * rowCount + row - firstRow) * page.width + left) * pixelBytes;
        };
        const bool isDirect =
            !tiled && to - from == rows && rowBytes == width * pixelBytes && page.bits == 8 * page.sampleBytes();
        tile.resize(isDirect ? tile.size() : checkedSize(path_, {tileBytes}));
        const auto room = isDirect ? target.subspan(placeOfRow(top), rows * rowBytes) : std::span(tile);
        const auto got =
            (tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(file, number, room.data(), std::ssize(room));
        check(std::cmp_greater_equal(got, rows * rowBytes));
        for (std::size_t row = from; row < to && !isDirect; ++row) {
            unpackRow(&tile[(row - top) * rowBytes], page,
                      target.subspan(placeOfRow(row), std::min(width, page.width - left) * pixelBytes));
        }
    }
}

} // namespace voxloom::io
