#include "core/io/SliceWriter.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"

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
            path, "is not a name that Voxloom writes reconstructions to. End it in .tif, .h5, .nii, .nii.gz or .mrc.");
    }
    return found->second;
}

/// A header, and the voxels after it. Zipped, each piece is a gzip member of its own.
class PlainWriter : public SliceWriter {
public:
    PlainWriter(const Path& path, Grid grid, Format format, Provenance provenance)
        : file_(path), grid_(std::move(grid)), provenance_(std::move(provenance)), isMrc_(format == Format::Mrc),
          zipped_(isZipped(path)) {
        write(isMrc_ ? mrcHeaderOf(grid_, {}, provenance_) : niftiHeaderOf(grid_, provenance_));
    }

    void append(std::span<const float> slices) override {
        for (const double value : slices.first(isMrc_ ? slices.size() : 0)) {
            statistics_ = {std::min(statistics_.min, value), std::max(statistics_.max, value), statistics_.sum + value};
        }
        write(std::as_bytes(slices));
    }

    void commit() override {
        if (isMrc_) {
            file_.overwrite(0, mrcHeaderOf(grid_, statistics_, provenance_));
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
    Grid grid_;
    Provenance provenance_;
    bool isMrc_;
    bool zipped_;
    VolumeStatistics statistics_{1e300, -1e300, 0};
};

} // namespace

void requireSliceFormat(const Path& path) {
    std::ignore = sliceFormatOf(path);
}

std::unique_ptr<SliceWriter> openSliceWriter(const Path& path, const Grid& grid, const Provenance& provenance) {
    const Format format = sliceFormatOf(path);
    if (format == Format::Tiff || format == Format::Hdf5) {
        return format == Format::Tiff ? openTiffSlices(path, grid, provenance) : openHdf5Slices(path, grid, provenance);
    }
    // NIfTI names no unit below µm.
    Grid stored = grid;
    if (format == Format::Nifti && (grid.unit == "nm" || grid.unit == "Å")) {
        stored = {grid.shape, glm::dmat4(glm::dmat3(grid.unit == "nm" ? 1e-3 : 1e-4)) * grid.voxelToWorld, "µm"};
    }
    return std::make_unique<PlainWriter>(path, stored, format, provenance);
}

} // namespace voxloom::io
