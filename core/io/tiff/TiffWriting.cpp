// Written files are ImageJ hyperstacks.
#include "core/base/Text.h"
#include "core/io/image/SliceWriter.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/tiff/TiffFile.h"

namespace voxloom::io {
namespace {

std::string descriptionOf(const Volume& volume, int channels) {
    const Grid& grid = volume.grid;
    auto text = "ImageJ=1.11a\nimages=" + std::to_string(grid.shape.z * volume.frames) +
                "\nchannels=" + std::to_string(channels) + "\nslices=" + std::to_string(grid.shape.z) +
                "\nframes=" + std::to_string(volume.frames / channels) + "\nhyperstack=true\n";
    return metresIn(grid.unit)
               ? text + "unit=" + asciiUnit(grid.unit) + "\nspacing=" + numberText(grid.spacing().z) + "\n"
               : text;
}

class TiffWriter : public SliceWriter {
public:
    /// `layout` needs no bytes. `effort` is Deflate's level.
    TiffWriter(const Path& path, const Volume& layout, int channels, int effort, const Provenance& provenance)
        : path_(path), grid_(layout.grid), type_(layout.type), effort_(effort), output_(path),
          tiff_(std::in_place, output_.flushedPath(),
                (1.001 * static_cast<double>(pageBytes()) + 300) * grid_.shape.z * layout.frames < 4e9 ? "w" : "w8") {
        check(tiff_->get() != nullptr &&
              TIFFSetField(tiff_->get(), TIFFTAG_IMAGEDESCRIPTION,
                           (descriptionOf(layout, channels) + provenanceText(provenance, "voxloom.", "=")).c_str()) !=
                  0);
    }

    [[nodiscard]] std::size_t pageBytes() const { return sizeOf(type_) * grid_.shape.x * grid_.shape.y; }

    void addPage(std::span<const std::byte> pixels) {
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
        TIFFSetField(file, TIFFTAG_ZIPQUALITY, effort_);
        std::vector copy(pixels.begin(), pixels.end());
        check(TIFFWriteEncodedStrip(file, 0, copy.data(), std::ssize(copy)) >= 0 && TIFFWriteDirectory(file) != 0);
    }

    void append(std::span<const std::byte> slices) override {
        for (auto bytes = slices; !bytes.empty(); bytes = bytes.subspan(pageBytes())) {
            addPage(bytes.first(pageBytes()));
        }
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
    OutputFile output_;
    std::optional<Tiff> tiff_;
};

} // namespace

std::unique_ptr<SliceWriter> openTiffSlices(const Path& path, const Volume& layout, const Provenance& provenance) {
    // Noisy floats hardly shrink, so they are only wrapped.
    return std::make_unique<TiffWriter>(path, layout, 1, layout.type < DataType::Float32 ? 1 : 0, provenance);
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

std::string writeTiff(const Path& path, const Volume& volume, int channels, const Provenance& provenance) {
    const Grid& grid = volume.grid;
    TiffWriter writer(path, volume, channels, 1, provenance);
    for (std::size_t page = 0; page < static_cast<std::size_t>(grid.shape.z) * volume.frames; ++page) {
        const auto frame = page / channels / grid.shape.z * channels + page % channels;
        writer.addPage(std::span(volume.bytes)
                           .subspan((frame * grid.shape.z + page / channels % grid.shape.z) * writer.pageBytes(),
                                    writer.pageBytes()));
    }
    writer.commit();
    VolumeFile plain{.volume = {.grid = grid}};
    setSpacing(plain, path, grid.spacing(), "mm");
    return plain.volume.grid.matches(grid)
               ? ""
               : path.filename().string() +
                     " cannot hold the image's origin and orientation. Save it as .nii.gz or .nrrd to keep them.";
}

} // namespace voxloom::io
