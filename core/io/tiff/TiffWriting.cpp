// Written files are ImageJ hyperstacks, or OME-TIFF by their name or where ImageJ could not open them.
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/Codecs.h"
#include "core/io/InputFile.h"
#include "core/io/image/SliceWriter.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/tiff/TiffLayout.h"

namespace voxloom::io {
namespace {

std::string descriptionOf(const Volume& volume, int channels) {
    const Grid& grid = volume.grid;
    auto text = "ImageJ=1.11a\nimages=" + std::to_string(grid.shape.z * volume.frames) +
                "\nchannels=" + std::to_string(channels) + "\nslices=" + std::to_string(grid.shape.z) +
                "\nframes=" + std::to_string(volume.frames / channels) + "\nhyperstack=true\n";
    text += volume.seconds > 0 ? "finterval=" + numberText(volume.seconds) + "\n" : "";
    if (metresIn(grid.unit)) {
        text += "unit=" + asciiUnit(grid.unit) + "\n";
        text += grid.given != Geometry::PixelSize ? "spacing=" + numberText(grid.spacing().z) + "\n" : "";
    }
    return text;
}

bool isOmeName(const Path& path) {
    return formatOf(path.stem()) == ".ome";
}

bool needsBigTiff(const Volume& layout) {
    return (1.001 * static_cast<double>(layout.grid.indexOf({0, 0, 1}) * sizeOf(layout.type)) + 300) *
               layout.grid.shape.z * layout.frames >=
           4e9;
}

bool suitsImageJ(const Path& path, const Volume& layout) {
    return !isOmeName(path) && !needsBigTiff(layout) && layout.type != DataType::Int8 && sizeOf(layout.type) < 8;
}

class TiffWriter : public SliceWriter {
public:
    /// The volume needs no bytes. `effort` is Deflate's level.
    TiffWriter(const Path& path, const Written& layout, int effort)
        : path_(path), grid_(layout.volume.grid), type_(layout.volume.type), effort_(effort),
          isLabels_(layout.legend.isLabels), output_(path),
          tiff_(std::in_place, output_.flushedPath(), needsBigTiff(layout.volume) ? "w8" : "w") {
        const auto comment = provenanceText(layout.provenance, "voxloom.", "=");
        // OME has no integers of 64 bits.
        const bool isOme = type_ != DataType::UInt64 && type_ != DataType::Int64;
        const auto description =
            suitsImageJ(path, layout.volume)
                ? descriptionOf(layout.volume, layout.channels) + comment
                : (isOme ? omeDescriptionOf(layout.volume, layout.channels, layout.legend, comment) : comment);
        check(tiff_->get() != nullptr &&
              TIFFSetField(tiff_->get(), TIFFTAG_IMAGEDESCRIPTION, description.c_str()) != 0);
    }

    [[nodiscard]] std::size_t pageBytes() const { return sizeOf(type_) * grid_.shape.x * grid_.shape.y; }

    void addPages(std::size_t count, const std::function<const std::byte*(std::size_t)>& pixelsOf) {
        encodeInOrder(
            count, pageBytes(),
            [&](std::size_t page) {
                const std::span pixels(pixelsOf(page), pageBytes());
                return isLabels_ ? packLabels(pixels) : packZlib(pixels, effort_);
            },
            [&](const Bytes& packed) { addPacked(packed); });
        output_.startStoring();
    }

    void addPacked(const Bytes& packed) {
        TIFF* file = tiff_->get();
        const std::array<std::pair<std::uint32_t, int>, 7> tags{
            {{TIFFTAG_IMAGEWIDTH, grid_.shape.x},
             {TIFFTAG_IMAGELENGTH, grid_.shape.y},
             {TIFFTAG_ROWSPERSTRIP, grid_.shape.y},
             {TIFFTAG_BITSPERSAMPLE, 8 * sizeOf(type_)},
             {TIFFTAG_SAMPLEFORMAT, sampleFormats.at(static_cast<std::size_t>(type_))},
             {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
             {TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE}}};
        for (const auto& [tag, value] : tags) {
            TIFFSetField(file, tag, value);
        }
        TIFFSetField(file, TIFFTAG_XRESOLUTION, 1 / grid_.spacing().x);
        TIFFSetField(file, TIFFTAG_YRESOLUTION, 1 / grid_.spacing().y);
        // ImageJ takes the pixels of an uncompressed stack to be contiguous, which libtiff's are not.
        TIFFSetField(file, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it changes nothing in a raw strip
        check(TIFFWriteRawStrip(file, 0, const_cast<std::byte*>(packed.data()), std::ssize(packed)) >= 0 &&
              TIFFWriteDirectory(file) != 0);
    }

    void append(std::span<const std::byte> slices) override {
        addPages(slices.size() / pageBytes(), [&](std::size_t page) { return &slices[page * pageBytes()]; });
    }

    void commit() override {
        tiff_.reset();
        output_.commit();
    }

private:
    void check(bool written) const {
        if (!written) {
            throw std::runtime_error(path_.string() + " could not be written: " + tiff_->error + ".");
        }
    }

    Path path_;
    Grid grid_;
    DataType type_;
    int effort_;
    bool isLabels_;
    OutputFile output_;
    std::optional<Tiff> tiff_;
};

} // namespace

std::unique_ptr<SliceWriter> openTiffSlices(const Path& path, const Volume& layout, const Provenance& provenance) {
    // Whole numbers come this way as labels. Noisy floats hardly shrink, so they are only wrapped.
    const Legend legend{.isLabels = layout.type < DataType::Float32};
    return std::make_unique<TiffWriter>(path, Written{layout, 1, provenance, legend}, 0);
}

void writeColourTiff(const Path& path, glm::ivec2 size, std::span<const std::uint8_t> pixels,
                     const Provenance& provenance) {
    const std::size_t rowBytes = pixels.size() / size.y;
    OutputFile output(path);
    {
        const Tiff tiff(output.flushedPath(), "w");
        bool written = tiff.get() != nullptr && TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION,
                                                             provenanceText(provenance, "", ": ").c_str()) != 0;
        const std::array<std::pair<std::uint32_t, int>, 8> tags{{{TIFFTAG_IMAGEWIDTH, size.x},
                                                                 {TIFFTAG_IMAGELENGTH, size.y},
                                                                 {TIFFTAG_BITSPERSAMPLE, 8},
                                                                 {TIFFTAG_SAMPLESPERPIXEL, rowBytes / size.x},
                                                                 {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB},
                                                                 {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                                                                 {TIFFTAG_ROWSPERSTRIP, 64},
                                                                 {TIFFTAG_COMPRESSION, COMPRESSION_LZW}}};
        for (const auto& [tag, value] : tags) {
            written = written && TIFFSetField(tiff.get(), tag, value) != 0;
        }
        const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
        written = written && (rowBytes / size.x == 3 || TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, 1, &alpha) != 0);
        for (int row = 0; written && row < size.y; ++row) {
            const auto own = pixels.subspan(row * rowBytes, rowBytes);
            written = TIFFWriteScanline(tiff.get(), std::vector(own.begin(), own.end()).data(), row, 0) >= 0;
        }
        if (!written || TIFFWriteDirectory(tiff.get()) == 0) {
            throw std::runtime_error(path.string() + " could not be written: " + tiff.error + ".");
        }
    }
    output.commit();
}

std::string writeTiff(const Path& path, const Written& written) {
    const Volume& volume = written.volume;
    const int channels = written.channels;
    using enum DataType;
    if (volume.type == UInt64 || volume.type == Int64 ||
        (!isOmeName(path) && (volume.type == Int8 || volume.type == Float64))) {
        const auto exact = volume.type == Float64 ? exactTypeAmong(volume, {Float32})
                                                  : exactTypeAmong(volume, {Int16, UInt16, UInt32, Int32});
        if (exact || volume.type == Float64) {
            const auto loss = writeTiff(
                path, {converted(volume, exact.value_or(Float32)), channels, written.provenance, written.legend});
            return exact ? loss
                         : path.filename().string() +
                               " rounds the values to 32-bit floats, for ImageJ; .ome.tif keeps them. " + loss;
        }
    }
    const Grid& grid = volume.grid;
    TiffWriter writer(path, written, 1);
    writer.addPages(static_cast<std::size_t>(grid.shape.z) * volume.frames, [&](std::size_t page) {
        const auto frame = page / channels / grid.shape.z * channels + page % channels;
        return &volume.bytes[(frame * grid.shape.z + page / channels % grid.shape.z) * writer.pageBytes()];
    });
    writer.commit();
    return lossOfPlacement(path, grid);
}

} // namespace voxloom::io
