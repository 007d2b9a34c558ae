#include "core/io/image/SliceWriter.h"

#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFormats.h"

namespace voxloom::io {
namespace {

enum class Format : std::uint8_t { Tiff, Hdf5, Nifti, Mrc };

bool isZipped(const Path& path) {
    return lowerCase(path.extension().string()) == ".gz";
}

Format sliceFormatOf(const Path& path) {
    using enum Format;
    static const std::map<std::string, Format> formats{{".tif", Tiff},  {".tiff", Tiff}, {".btf", Tiff},  {".h5", Hdf5},
                                                       {".hdf5", Hdf5}, {".hdf", Hdf5},  {".nii", Nifti}, {".mrc", Mrc},
                                                       {".rec", Mrc},   {".map", Mrc}};
    const auto found = formats.find(formatOf(path));
    if (found == formats.end() || (isZipped(path) && found->second != Nifti)) {
        throw InputError(
            path, "is not a name that Voxloom writes slice by slice. End it in .tif, .h5, .nii, .nii.gz or .mrc.");
    }
    return found->second;
}

/// A header, and the voxels after it. Zipped, each piece is a gzip member of its own.
class PlainWriter : public SliceWriter {
public:
    PlainWriter(const Path& path, Volume layout, Format format, Provenance provenance)
        : file_(path), layout_(std::move(layout)), provenance_(std::move(provenance)), isMrc_(format == Format::Mrc),
          zipped_(isZipped(path)) {
        write(isMrc_ ? mrcHeaderOf(layout_, {}, provenance_) : niftiHeaderOf(layout_, provenance_));
    }

    void append(std::span<const std::byte> slices) override {
        const std::size_t measured = isMrc_ ? slices.size() / sizeOf(layout_.type) : 0;
        for (std::size_t index = 0; index < measured; ++index) {
            const double value = elementOf(slices.data(), layout_.type, index);
            statistics_ = {std::min(statistics_.min, value), std::max(statistics_.max, value), statistics_.sum + value};
        }
        write(slices);
    }

    void commit() override {
        if (isMrc_) {
            file_.overwrite(0, mrcHeaderOf(layout_, statistics_, provenance_));
        }
        file_.commit();
    }

private:
    void write(std::span<const std::byte> bytes) {
        if (zipped_) {
            file_.writeCompressed({bytes});
        } else {
            file_.write(bytes);
        }
    }

    OutputFile file_;
    Volume layout_;
    Provenance provenance_;
    bool isMrc_;
    bool zipped_;
    VolumeStatistics statistics_{1e300, -1e300, 0};
};

} // namespace

void requireSliceFormat(const Path& path) {
    std::ignore = sliceFormatOf(path);
}

DataType sliceTypeFor(const Path& path, DataType type) {
    if (sliceFormatOf(path) != Format::Mrc || type == DataType::Float32) {
        return type;
    }
    if (sizeOf(type) > 2) {
        throw InputError(path, "cannot hold values of the type " + std::string(nameOf(type)) +
                                   ". Save them as .nii.gz, .tif or .h5.");
    }
    return type == DataType::UInt8 ? DataType::UInt16 : type;
}

std::unique_ptr<SliceWriter> openSliceWriter(const Path& path, const Volume& layout, const Provenance& provenance) {
    const Format format = sliceFormatOf(path);
    if (format == Format::Tiff || format == Format::Hdf5) {
        return format == Format::Tiff ? openTiffSlices(path, layout, provenance)
                                      : openHdf5Slices(path, layout, provenance);
    }
    // NIfTI names no unit below µm.
    Volume stored = layout;
    if (format == Format::Nifti && (layout.grid.unit == "nm" || layout.grid.unit == "Å")) {
        stored.grid = inUnit(layout.grid, "µm");
    }
    return std::make_unique<PlainWriter>(path, stored, format, provenance);
}

} // namespace voxloom::io
