// TIFF and BigTIFF through libtiff. Written files are ImageJ hyperstacks.
#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/OutputFile.h"
#include "core/io/TiffLayout.h"
#include "core/io/VolumeFormats.h"

#include <tiffio.h>

#include <utility>

namespace voxloom::io {
namespace {

/// In the order of DataType.
constexpr std::array<int, 10> sampleFormats{
    SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT,  SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT,    SAMPLEFORMAT_UINT,
    SAMPLEFORMAT_INT,  SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT,  SAMPLEFORMAT_IEEEFP, SAMPLEFORMAT_IEEEFP};

/// An open file that keeps libtiff's first error, where the library would print it.
class Tiff : public Pinned {
public:
    Tiff(const Path& path, const char* mode) {
        const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                       TIFFOpenOptionsFree);
        TIFFOpenOptionsSetErrorHandlerExtR(options.get(), record, &error);
        TIFFOpenOptionsSetWarningHandlerExtR(options.get(), record, &warning_);
        handle_.reset(TIFFOpenExt(path.c_str(), mode, options.get()));
    }
    [[nodiscard]] TIFF* get() const { return handle_.get(); }

    template <class T>
    [[nodiscard]] T field(std::uint32_t tag, T fallback = {}) const {
        TIFFGetFieldDefaulted(get(), tag, &fallback);
        return fallback;
    }

    std::string error;

private:
    static int record(TIFF* /*file*/, void* target, const char* /*module*/, const char* format, va_list arguments) {
        if (auto& message = *static_cast<std::string*>(target); message.empty()) {
            std::array<char, 300> text{};
            std::ignore = std::vsnprintf(text.data(), text.size(), format, arguments);
            message = text.data();
        }
        return 1;
    }

    std::string warning_;
    std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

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

class Reader {
public:
    explicit Reader(const Path& path) : path_(path), tiff_(path, "rm") { check(tiff_.get() != nullptr); }

    VolumeFile read(const Progress& progress) {
        const Page page(tiff_);
        const auto type = typeOf(page);
        const auto* description = tiff_.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
        const glm::dvec2 resolution(tiff_.field<float>(TIFFTAG_XRESOLUTION), tiff_.field<float>(TIFFTAG_YRESOLUTION));
        const auto layout = parseTiffLayout(path_, description != nullptr ? description : "", 1.0 / resolution,
                                            tiff_.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER);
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

private:
    void check(bool succeeded) const {
        if (!succeeded) {
            throw InputError(path_, "is truncated, damaged or not a TIFF file: " +
                                        (tiff_.error.empty() ? "some of its data is missing" : tiff_.error) + ".");
        }
    }

    [[nodiscard]] DataType typeOf(const Page& page) const {
        for (std::size_t code = 0; code < sampleFormats.size(); ++code) {
            if (sampleFormats.at(code) == page.format &&
                (page.bits == 8 * sizeOf(static_cast<DataType>(code)) || (page.bits == 1 && page.samples == 1))) {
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
        const auto start = TIFFGetStrileOffset(tiff_.get(), 0);
        const bool plain = tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE && first.bits >= 8;
        if (omitted > 1 && plain && TIFFLastDirectory(tiff_.get()) != 0) {
            InputFile file(path_, progress);
            file.skipTo(start);
            auto bytes =
                file.read(checkedSize(path_, {std::floor(omitted), static_cast<double>(first.bytes())}), "its pages");
            if (TIFFIsByteSwapped(tiff_.get()) != 0) {
                swapByteOrder(bytes, first.sampleBytes());
            }
            return bytes;
        }
        std::vector<std::byte> bytes;
        const auto fileBytes = static_cast<double>(std::filesystem::file_size(path_));
        while (true) {
            progress("Reading " + path_.filename().string(),
                     static_cast<double>(TIFFGetStrileOffset(tiff_.get(), 0)) / fileBytes);
            if (bytes.empty() || (tiff_.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) {
                if (Page(tiff_) != first) {
                    throw InputError(path_, "has pages that differ in size or type, so it is not one stack.");
                }
                bytes.resize(checkedSize(path_, {static_cast<double>(bytes.size() + first.bytes())}));
                readPage(first, std::span(bytes).last(first.bytes()));
            }
            if (TIFFLastDirectory(tiff_.get()) != 0) {
                return bytes;
            }
            check(TIFFReadDirectory(tiff_.get()) != 0);
        }
    }

    /// Strips are taken as tiles that are as wide as the page.
    void readPage(const Page& page, std::span<std::byte> target) {
        TIFF* file = tiff_.get();
        if (tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
            TIFFSetField(file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        }
        const bool tiled = TIFFIsTiled(file) != 0;
        const std::size_t width = tiled ? tiff_.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
        const std::size_t height =
            tiled ? tiff_.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                  : std::min<std::size_t>(tiff_.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), page.height);
        check(width > 0 && height > 0);
        const std::size_t planes = page.planar ? page.samples : 1;
        const std::size_t pixelBytes = page.samples / planes * page.sampleBytes();
        const std::size_t rowBytes = page.bits == 1 ? (width + 7) / 8 : width * pixelBytes;
        std::vector<std::byte> tile(checkedSize(path_, {static_cast<double>(rowBytes), static_cast<double>(height)}));
        const std::size_t across = (page.width - 1) / width + 1;
        const std::size_t down = (page.height - 1) / height + 1;
        for (std::uint32_t number = 0; number < across * down * planes; ++number) {
            const std::size_t left = number % across * width;
            const std::size_t top = number / across % down * height;
            const std::size_t rows = std::min(height, page.height - top);
            const auto got =
                (tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(file, number, tile.data(), std::ssize(tile));
            check(std::cmp_greater_equal(got, rows * rowBytes));
            for (std::size_t row = 0; row < rows; ++row) {
                const auto first = (number / across / down * page.height + top + row) * page.width + left;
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
};

std::string descriptionOf(const Volume& volume, int channels) {
    const Grid& grid = volume.grid;
    auto text = "ImageJ=1.11a\nimages=" + std::to_string(grid.shape.z * volume.frames) +
                "\nchannels=" + std::to_string(channels) + "\nslices=" + std::to_string(grid.shape.z) +
                "\nframes=" + std::to_string(volume.frames / channels) + "\nhyperstack=true\n";
    return metresIn(grid.unit)
               ? text + "unit=" + asciiUnit(grid.unit) + "\nspacing=" + numberText(grid.spacing().z) + "\n"
               : text;
}

} // namespace

VolumeFile readTiff(const Path& path, const Progress& progress) {
    return Reader(path).read(progress);
}

std::string writeTiff(const Path& path, const Volume& volume, int channels) {
    const Grid& grid = volume.grid;
    const auto pages = static_cast<std::size_t>(grid.shape.z) * volume.frames;
    const auto pageBytes = volume.bytes.size() / pages;
    OutputFile output(path);
    {
        const Tiff tiff(output.flushedPath(), volume.bytes.size() + 300 * pages < 4'000'000'000 ? "w" : "w8");
        TIFF* file = tiff.get();
        bool written = file != nullptr &&
                       TIFFSetField(file, TIFFTAG_IMAGEDESCRIPTION, descriptionOf(volume, channels).c_str()) != 0;
        for (std::size_t page = 0; written && page < pages; ++page) {
            const std::array<std::pair<std::uint32_t, int>, 7> tags{
                {{TIFFTAG_IMAGEWIDTH, grid.shape.x},
                 {TIFFTAG_IMAGELENGTH, grid.shape.y},
                 {TIFFTAG_ROWSPERSTRIP, grid.shape.y},
                 {TIFFTAG_BITSPERSAMPLE, 8 * sizeOf(volume.type)},
                 {TIFFTAG_SAMPLEFORMAT, sampleFormats.at(static_cast<std::size_t>(volume.type))},
                 {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                 {TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE}}};
            for (const auto& [tag, value] : tags) {
                TIFFSetField(file, tag, value);
            }
            TIFFSetField(file, TIFFTAG_XRESOLUTION, 1 / grid.spacing().x);
            TIFFSetField(file, TIFFTAG_YRESOLUTION, 1 / grid.spacing().y);
            // ImageJ takes the pixels of an uncompressed stack to be contiguous, which libtiff's are not.
            TIFFSetField(file, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
            TIFFSetField(file, TIFFTAG_ZIPQUALITY, 1);
            const auto frame = page / channels / grid.shape.z * channels + page % channels;
            const auto pixels =
                std::span(volume.bytes)
                    .subspan((frame * grid.shape.z + page / channels % grid.shape.z) * pageBytes, pageBytes);
            std::vector copy(pixels.begin(), pixels.end());
            written =
                TIFFWriteEncodedStrip(file, 0, copy.data(), std::ssize(copy)) >= 0 && TIFFWriteDirectory(file) != 0;
        }
        if (!written) {
            throw std::runtime_error(path.string() + " could not be written: " + tiff.error + ".");
        }
    }
    output.commit();
    VolumeFile plain{.volume = {.grid = grid}};
    setSpacing(plain, path, grid.spacing(), "mm");
    return plain.volume.grid.matches(grid)
               ? ""
               : path.filename().string() +
                     " cannot hold the image's origin and orientation. Save it as .nii.gz or .nrrd to keep them.";
}

} // namespace voxloom::io
