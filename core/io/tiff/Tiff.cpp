// TIFF and BigTIFF through libtiff.
#include "core/base/Text.h"
#include "core/compute/Parallel.h"
#include "core/io/InputFile.h"
#include "core/io/Provenance.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/projections/Stack.h"
#include "core/io/tiff/TiffFile.h"
#include "core/io/tiff/TiffLayout.h"

#include <utility>

namespace voxloom::io {
namespace {

struct Page {
    explicit Page(const Tiff& tiff)
        : width(tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)), height(tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
          samples(tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
          bits(tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
          format(tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT)),
          planar(tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {}

    std::size_t width;
    std::size_t height;
    std::size_t samples;
    std::size_t bits;
    int format;
    bool planar;

    [[nodiscard]] std::size_t sampleBytes() const { return (bits + 7) / 8; }
    [[nodiscard]] std::size_t bytes() const { return width * height * samples * sampleBytes(); }
    bool operator==(const Page&) const = default;
};

/// Strips are taken as tiles that are as wide as the page.
struct Tiling {
    Tiling(const Tiff& tiff, const Page& page)
        : tiled(TIFFIsTiled(tiff.get()) != 0), width(tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width),
          height(tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                       : std::min<std::size_t>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), page.height)) {}

    bool tiled;
    std::size_t width;
    std::size_t height;
};

class Reader {
public:
    explicit Reader(const Path& path) : path_(path), tiff_(path, "rm") {
        check(tiff_.get() != nullptr);
        fileBytes_ = static_cast<double>(std::filesystem::file_size(path));
    }

    VolumeFile read(const Progress& progress) {
        const Page page(tiff_);
        const auto type = typeOf(page);
        const auto layout = this->layout();
        std::ignore = describeVolume(
            path_,
            {static_cast<double>(page.width), static_cast<double>(page.height), static_cast<double>(page.samples)},
            type);
        // OME counts the samples of a pixel among the channels, and ImageJ does not.
        const auto samples = static_cast<double>(page.samples);
        glm::dvec3 sizes = layout.sizes / glm::dvec3(1, layout.mayOmitPages ? 1 : samples, 1);
        const double described = sizes.x * sizes.y * sizes.z;
        const auto pages = readPages(page, layout.mayOmitPages ? described : 0, progress);
        const std::size_t count = pages.size() / page.bytes();

        VolumeFile result;
        if (std::min({sizes.x, sizes.y, sizes.z}) < 1 || sizes != glm::round(sizes) ||
            described > static_cast<double>(count)) {
            // One slice of a set has the description of the whole set.
            if (described > 0 && count > 1) {
                throw InputError(path_, "is truncated, or one file of a set: it has " + countText(count) + " of the " +
                                            numberText(described) + " pages that it describes.");
            }
            sizes = {count, 1, 1};
        } else if (described < static_cast<double>(count)) {
            result.notes.push_back({path_.string() + " holds several images, and only the first is read.", true});
        }
        result.volume = describeVolume(
            path_,
            {static_cast<double>(page.width), static_cast<double>(page.height), sizes.x, sizes.y, samples, sizes.z},
            type);
        result.channels = static_cast<int>(sizes.y * samples);
        gatherAxes(result.volume, pages, result.channels, stridesOf(page, layout.order, sizes));
        setSpacing(result, path_, layout.spacing, layout.unit);
        return result;
    }

    [[nodiscard]] TiffLayout layout() const {
        const auto* description = tiff_.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
        const glm::dvec2 resolution(tiff_.field<float>(TIFFTAG_XRESOLUTION), tiff_.field<float>(TIFFTAG_YRESOLUTION));
        return parseTiffLayout(path_, description != nullptr ? description : "", 1.0 / resolution,
                               tiff_.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER);
    }

    /// With no bytes. Throws InputError for a page in colour.
    [[nodiscard]] Volume describePage() const {
        const Page page(tiff_);
        if (page.samples != 1) {
            throw InputError(path_, "is in colour, where grey values are needed.");
        }
        auto layout =
            describeVolume(path_, {static_cast<double>(page.width), static_cast<double>(page.height)}, typeOf(page));
        std::ignore = believed(static_cast<double>(page.bytes()));
        return layout;
    }

    /// Where the pixels begin, in a file that lists one page and does not compress it.
    [[nodiscard]] std::optional<std::uint64_t> bareOffset() const {
        const bool plain = tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE && Page(tiff_).bits >= 8;
        return plain && TIFFLastDirectory(tiff_.get()) != 0 ? std::optional(TIFFGetStrileOffset(tiff_.get(), 0))
                                                            : std::nullopt;
    }
    [[nodiscard]] bool isSwapped() const { return TIFFIsByteSwapped(tiff_.get()) != 0; }

    /// Where each page is listed.
    [[nodiscard]] std::vector<std::uint64_t> directories() {
        std::vector<std::uint64_t> offsets{TIFFCurrentDirOffset(tiff_.get())};
        countUnpacked();
        while (TIFFLastDirectory(tiff_.get()) == 0) {
            check(TIFFReadDirectory(tiff_.get()) != 0);
            if (!isThumbnail()) {
                countUnpacked();
                offsets.push_back(TIFFCurrentDirOffset(tiff_.get()));
            }
        }
        return offsets;
    }

    /// Of the page that is listed at an offset, or with 0 the current one.
    void readRows(std::uint64_t directory, glm::ivec2 size, Stack::Run rows, std::span<float> values) {
        check(directory == 0 || TIFFSetSubDirectory(tiff_.get(), directory) != 0);
        const Volume page = describePage();
        if (glm::ivec2(page.grid.shape) != size) {
            throw InputError(path_, "has a page that differs in size from the first of its stack.");
        }
        std::vector<std::byte> bytes(values.size() * sizeOf(page.type));
        readPage(Page(tiff_), bytes, rows.first, rows.count);
        convertToFloats(bytes, page.type, values);
    }

private:
    [[nodiscard]] bool isThumbnail() const {
        return (tiff_.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
    }

    [[nodiscard]] std::size_t believed(double bytes) const {
        requireBelievable(path_, bytes, fileBytes_);
        return checkedSize(path_, {bytes});
    }

    /// Adds the current page to those before it. Tiles may reach far past a page, and many may share their stored
    /// bytes.
    void countUnpacked() {
        const Page page(tiff_);
        const Tiling tiling(tiff_, page);
        check(tiling.width > 0 && tiling.height > 0);
        const auto covered = [](std::size_t side, std::size_t tile) {
            return static_cast<double>(side + (tile - side % tile) % tile);
        };
        unpackedBytes_ += covered(page.width, tiling.width) * covered(page.height, tiling.height) *
                          static_cast<double>(page.samples * page.sampleBytes());
        requireBelievable(path_, unpackedBytes_, fileBytes_);
    }

    void check(bool succeeded) const {
        if (!succeeded) {
            throw InputError(path_, "is truncated, damaged or not a TIFF file: " +
                                        (tiff_.error.empty() ? "some of its data is missing" : tiff_.error) + ".");
        }
    }

    [[nodiscard]] DataType typeOf(const Page& page) const {
        const std::size_t unpackedBits = page.bits == 1 && page.samples == 1 ? 8 : page.bits;
        for (std::size_t code = 0; code < sampleFormats.size(); ++code) {
            if (sampleFormats.at(code) == page.format && unpackedBits == 8 * sizeOf(static_cast<DataType>(code))) {
                return static_cast<DataType>(code);
            }
        }
        throw InputError(path_, "has samples of " + std::to_string(page.bits) +
                                    " bits, of a kind that Voxloom does not read.");
    }

    [[nodiscard]] AxisStrides stridesOf(const Page& page, const std::string& order, glm::dvec3 sizes) const {
        const std::size_t pixel = page.planar ? 1 : page.samples;
        AxisStrides strides{pixel, pixel * page.width};
        std::size_t stride = page.width * page.height * page.samples;
        for (const char letter : order) {
            const auto axis = std::string_view("ZCT").find(letter);
            strides.at(2 + axis) =
                std::exchange(stride, stride * static_cast<std::size_t>(sizes[static_cast<int>(axis)]));
        }
        if (page.samples > 1) {
            if (sizes.y > 1) {
                throw InputError(path_, "has several channels that are each in colour. Split them first.");
            }
            strides[3] = page.planar ? page.width * page.height : 1;
        }
        return strides;
    }

    /// All pages, one after another, but for thumbnails. A lone page is followed by `omitted` - 1 more that are not
    /// listed.
    std::vector<std::byte> readPages(const Page& first, double omitted, const Progress& progress) {
        if (const auto start = bareOffset(); start && omitted > 1) {
            InputFile file(path_, progress);
            file.skipTo(*start);
            auto bytes =
                file.read(checkedSize(path_, {std::floor(omitted), static_cast<double>(first.bytes())}), "its pages");
            if (isSwapped()) {
                swapByteOrder(bytes, first.sampleBytes());
            }
            return bytes;
        }
        std::vector<std::byte> bytes;
        while (true) {
            progress("Reading " + path_.filename().string(),
                     static_cast<double>(TIFFGetStrileOffset(tiff_.get(), 0)) / fileBytes_);
            if (bytes.empty() || !isThumbnail()) {
                if (Page(tiff_) != first) {
                    throw InputError(path_, "has pages that differ in size or type, so it is not one stack.");
                }
                bytes.resize(believed(static_cast<double>(bytes.size() + first.bytes())));
                readPage(first, std::span(bytes).last(first.bytes()), 0, first.height);
            }
            if (TIFFLastDirectory(tiff_.get()) != 0) {
                return bytes;
            }
            check(TIFFReadDirectory(tiff_.get()) != 0);
        }
    }

    void readPage(const Page& page, std::span<std::byte> target, std::size_t firstRow, std::size_t rowCount) {
        TIFF* file = tiff_.get();
        if (tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
            TIFFSetField(file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        }
        countUnpacked();
        const auto [tiled, width, height] = Tiling(tiff_, page);
        const std::size_t planes = page.planar ? page.samples : 1;
        const std::size_t pixelBytes = page.samples / planes * page.sampleBytes();
        const std::size_t rowBytes = page.bits == 1 ? (width + 7) / 8 : width * pixelBytes;
        std::vector<std::byte> tile(believed(static_cast<double>(rowBytes) * static_cast<double>(height)));
        const std::size_t across = (page.width - 1) / width + 1;
        const std::size_t down = (page.height - 1) / height + 1;
        for (std::uint32_t number = 0; number < across * down * planes; ++number) {
            const std::size_t left = number % across * width;
            const std::size_t top = number / across % down * height;
            const std::size_t rows = std::min(height, page.height - top);
            if (top >= firstRow + rowCount || top + rows <= firstRow) {
                continue;
            }
            const auto got =
                (tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(file, number, tile.data(), std::ssize(tile));
            check(std::cmp_greater_equal(got, rows * rowBytes));
            for (std::size_t row = std::max(top, firstRow) - top; row < std::min(rows, firstRow + rowCount - top);
                 ++row) {
                const auto first = (number / across / down * rowCount + top + row - firstRow) * page.width + left;
                copyRow(&tile[row * rowBytes], page.bits == 1,
                        target.subspan(first * pixelBytes, std::min(width, page.width - left) * pixelBytes));
            }
        }
    }

    static void copyRow(const std::byte* source, bool packedBits, std::span<std::byte> target) {
        if (!packedBits) {
            std::copy_n(source, target.size(), target.begin());
            return;
        }
        for (std::size_t pixel = 0; pixel < target.size(); ++pixel) {
            target[pixel] = source[pixel / 8] >> (7 - pixel % 8) & std::byte{1};
        }
    }

    Path path_;
    Tiff tiff_;
    double fileBytes_ = 0;
    double unpackedBytes_ = 0;
};

class TiffStack : public Stack {
public:
    TiffStack(std::vector<Path> files, const Volume& layout, std::vector<std::uint64_t> directories)
        : files_(std::move(files)), directories_(std::move(directories)) {
        grid = layout.grid;
        type = layout.type;
    }

    void read(Run pages, Run rows, std::span<float> values) const override {
        const std::size_t count = static_cast<std::size_t>(rows.count) * grid.shape.x;
        parallelFor(pages.count, [&](std::size_t begin, std::size_t end) {
            std::optional<Reader> reader;
            for (std::size_t page = begin; page < end; ++page) {
                const bool hasOwnFile = files_.size() > 1;
                if (!reader || hasOwnFile) {
                    reader.emplace(files_[hasOwnFile ? pages.first + page : 0]);
                }
                reader->readRows(hasOwnFile ? 0 : directories_[pages.first + page], grid.shape, rows,
                                 values.subspan(page * count, count));
            }
        });
    }

private:
    std::vector<Path> files_;
    std::vector<std::uint64_t> directories_;
};

} // namespace

Provenance tiffProvenance(const Path& path) {
    const Tiff tiff(path, "rm");
    const auto* description = tiff.get() != nullptr ? tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION) : nullptr;
    return parseProvenance(description != nullptr ? description : "", "voxloom.", "=");
}

VolumeFile readTiff(const Path& path, const Progress& progress) {
    return Reader(path).read(progress);
}

std::shared_ptr<const Stack> openTiffStack(const std::vector<Path>& files) {
    Reader first(files.front());
    const auto layout = first.layout();
    VolumeFile described{first.describePage()};
    Grid& grid = described.volume.grid;
    setSpacing(described, files.front(), layout.spacing, layout.unit);
    const auto bare = first.bareOffset();
    const auto directories = first.directories();
    if (files.size() > 1 && directories.size() > 1) {
        throw InputError(files.front(),
                         "is a stack in a folder of several files. Name one stack, or a folder of single images.");
    }
    if (const double omitted = layout.sizes.x * layout.sizes.y * layout.sizes.z;
        files.size() == 1 && layout.mayOmitPages && bare && omitted > 1) {
        const auto pageBytes = static_cast<double>(grid.voxelCount() * sizeOf(described.volume.type));
        if (static_cast<double>(*bare) + omitted * pageBytes >
            static_cast<double>(std::filesystem::file_size(files.front()))) {
            throw InputError(files.front(), "is truncated: it is shorter than the " + numberText(omitted) +
                                                " pages that it describes.");
        }
        grid.shape.z = static_cast<int>(std::min(omitted, 1e9));
        return openBareStack(files.front(), described.volume, *bare, first.isSwapped());
    }
    grid.shape.z = static_cast<int>(std::max(files.size(), directories.size()));
    return std::make_shared<TiffStack>(files, described.volume, directories);
}

} // namespace voxloom::io
