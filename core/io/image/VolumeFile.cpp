#include "core/base/Text.h"
#include "core/io/Companions.h"
#include "core/io/Folders.h"
#include "core/io/InputFile.h"
#include "core/io/MemoryFiles.h"
#include "core/io/RandomFile.h"
#include "core/io/Remote.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/SliceWriter.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/projections/Stack.h"
#include <utility>

namespace voxloom::io {
namespace {

struct ImageFormat {
    std::string_view name;
    std::string_view endings;
    FormatReader* read;
    FormatWriter* write = nullptr;
    /// Those that it is written with, if not all.
    std::string_view writtenEndings;
    bool mayBeGzipped = false;
};

constexpr std::array imageFormats{
    ImageFormat{"NIfTI", ".nii .hdr .img", readNifti, writeNifti, ".nii", true},
    ImageFormat{"MGH", ".mgh .mgz", readMgh},
    ImageFormat{"MIF", ".mif .mih", readMif},
    ImageFormat{"NRRD", ".nrrd .nhdr", readNrrd, writeNrrd, ".nrrd"},
    ImageFormat{"MetaImage", ".mha .mhd", readMetaImage},
    ImageFormat{"DICOM", ".dcm", readDicom},
    ImageFormat{"MRC", ".mrc .map .ccp4 .ali .mrcs .rec .st", readMrc, writeMrc, "", true},
    ImageFormat{"TIFF", ".tif .tiff .btf .tf8 .tf2 .lsm", readTiff, writeTiff, ".tif .tiff .btf"},
    ImageFormat{"PNG, JPEG, BMP", ".png .jpg .jpeg .bmp", readPicture},
    ImageFormat{"HDF5", ".h5 .hdf5 .hdf", readHdf5, writeHdf5},
    ImageFormat{"Zarr", ".zarr .zip .ozx", readZarr, writeZarr, ".zarr"},
    ImageFormat{"NumPy", ".npy", readNpy},
    ImageFormat{"CZI", ".czi", readCzi},
    ImageFormat{"ND2", ".nd2", readNd2},
    ImageFormat{"LIF", ".lif", readLif},
    ImageFormat{"IMS", ".ims", readIms}};

bool hasEnding(const Path& path, std::string_view endings) {
    return std::ranges::count(split(endings, " "), formatOf(path.has_filename() ? path : path.parent_path())) > 0;
}

/// With no reader for an extension that is not known.
ImageFormat imageFormatOf(const Path& path) {
    const auto* found =
        std::ranges::find_if(imageFormats, [&](const ImageFormat& any) { return hasEnding(path, any.endings); });
    return found != imageFormats.end() ? *found : ImageFormat{};
}

FormatReader* readerOf(const Path& path) {
    if (isInMemory(path)) {
        return readFromMemory;
    }
    if (isAddress(path)) {
        FormatReader* read = imageFormatOf(path).read;
        if (read != nullptr && read != readIms && read != readHdf5 && !hasEnding(path, ".zarr")) {
            throw InputError(
                path, "is not OME-Zarr, IMS or HDF5, which are what Voxloom reads from an address. Download it first.");
        }
        return read != nullptr ? read : readZarr;
    }
    if (std::error_code error; std::filesystem::is_directory(path, error)) {
        return isZarrFolder(path) ? readZarr : readFolder;
    }
    const Path file = imageFormatOf(fileOf(path)).read == readHdf5 ? fileOf(path) : path;
    requireFile(file);
    if (isDicom(file)) {
        return readDicom;
    }
    if (FormatReader* read = imageFormatOf(file).read) {
        return read;
    }
    if (isRawFile(path)) {
        throw InputError(path, "has no header to say what it holds. Give its layout with --raw-shape and --raw-type, "
                               "or open it as raw voxels in the window.");
    }
    std::vector<std::string> names(imageFormats.size());
    std::ranges::transform(imageFormats, names.begin(), &ImageFormat::name);
    throw InputError(path, "is not an image that Voxloom reads: " + join(names, ", ") + ".");
}

/// With the copies that reading and writing make.
bool fitsAtOnce(const Volume& layout, double bytes) {
    return 4 * static_cast<double>(layout.grid.voxelCount() * sizeOf(layout.type)) * layout.frames <= bytes;
}

} // namespace

bool isTiffName(const Path& path) {
    return imageFormatOf(path).read == readTiff;
}

bool isPictureName(const Path& path) {
    return imageFormatOf(path).read == readPicture;
}

std::shared_ptr<const Stack> openStack(const Path& path) {
    if (isInMemory(path)) {
        Volume volume = readVolume(path).volume;
        return volume.frames == 1 ? stackOf(std::move(volume))
                                  : throw InputError(path, "has more than the three dimensions of a stack.");
    }
    if (std::error_code error; std::filesystem::is_directory(path, error)) {
        const auto files = tiffFilesIn(path);
        return !files.empty() ? openTiffStack(files) : throw InputError(path, "is a folder with no TIFF files in it.");
    }
    requireFile(path);
    if (!isTiffName(path) && imageFormatOf(path).read != readMrc) {
        throw InputError(path, "is not a scan that Voxloom reads: Data Exchange, NXtomo, TIFF or MRC.");
    }
    return isTiffName(path) ? openTiffStack({path}) : openMrcStack(path);
}

std::vector<std::string> volumeExtensions() {
    std::vector<std::string> extensions;
    for (const auto& format : imageFormats) {
        std::ranges::copy(split(format.endings, " "), std::back_inserter(extensions));
    }
    return extensions;
}

VolumeFile readVolume(const Path& path, const Progress& progress, const Reading& reading) {
    VolumeFile file;
    whileReading(path, progress, [&](const Progress& own) {
        file = withinMemory(path, [&] { return readerOf(path)(path, reading, own); });
    });
    const Grid& grid = file.volume.grid;
    if (!grid.isValid()) {
        throw InputError(path, "has a damaged header: its voxel-to-world matrix is singular or not finite.");
    }
    if (!file.gradients.empty() && std::ssize(file.gradients) != file.volume.frames) {
        throw InputError(path, "has " + std::to_string(file.volume.frames) + " volumes, but its header lists " +
                                   std::to_string(file.gradients.size()) + " gradients.");
    }
    if (file.series.empty()) {
        chooseSeries(file, path, {""}, reading);
    }
    requireLevel(path, reading, file.levels);
    if (file.axes.empty()) {
        const glm::vec<3, std::size_t> shape = grid.shape;
        file.axes = {{'t', static_cast<std::size_t>(file.volume.frames / file.channels)},
                     {'c', static_cast<std::size_t>(file.channels)},
                     {'z', shape.z},
                     {'y', shape.y},
                     {'x', shape.x}};
    }
    file.legend.channels.resize(std::min<std::size_t>(file.legend.channels.size(), file.channels));
    if (!reading.axes.empty()) {
        withinMemory(path, [&] { reassignAxes(file, path, lowerCase(reading.axes)); });
    }
    return file;
}

std::optional<VolumeFile> readLayout(const Path& path, Reading reading, const Progress& progress) {
    FormatReader* read = readerOf(path);
    constexpr std::uint16_t gzipMark = 0x8B1F;
    const bool isBare = (read == readMrc || (read == readNifti && formatOf(path) == ".nii")) &&
                        RandomFile(path).get<std::uint16_t>(0) != gzipMark;
    const bool isInBlocks = read == readZarr || read == readHdf5 || read == readIms || read == readTiff;
    if (!reading.axes.empty() || (!isBare && !isInBlocks)) {
        return std::nullopt;
    }
    reading.part = {glm::ivec3(0), glm::ivec3(1)};
    reading.frame.reset();
    VolumeFile file = readVolume(path, progress, reading);
    if (!file.whole) {
        return std::nullopt;
    }
    file.volume.grid = std::exchange(file.whole, {}).value_or(Grid{});
    file.volume.bytes = {};
    return file;
}

void requireFormatForBoxes(const Path& path, const Volume& layout, double bytes) {
    requireVolumeFormat(path);
    FormatWriter* write = imageFormatOf(path).write;
    if (write != writeZarr && !fitsAtOnce(layout, bytes) && (layout.frames > 1 || write == writeNrrd)) {
        throw InputError(
            path, std::string(layout.frames > 1 ? "cannot take several channels or time points" : "cannot be written") +
                      " a few slices at a time, and memory does not hold them all. Write .ome.zarr.");
    }
}

std::string writeByBoxes(const Path& path, const VolumeFile& layout, const BoxSource& source,
                         const Provenance& provenance) {
    const glm::ivec3 shape = layout.volume.grid.shape;
    Volume volume = layout.volume;
    if (isInMemory(path)) {
        std::ignore = checkedSize(
            path, {static_cast<double>(volume.grid.voxelCount() * sizeOf(volume.type)), 2.0 * volume.frames});
    } else {
        requireFormatForBoxes(path, volume, source.bytes);
    }
    if (isInMemory(path) || fitsAtOnce(volume, source.bytes)) {
        volume.bytes = source.read({glm::ivec3(0), shape}).bytes;
        return writeVolume(path, volume, layout.channels, provenance, layout.legend);
    }
    const bool isScaled = volume.slope != 1 || volume.intercept != 0;
    const bool isZarr = imageFormatOf(path).write == writeZarr;
    const DataType plain = isScaled ? DataType::Float32 : volume.type;
    std::tie(volume.type, volume.slope, volume.intercept) =
        std::tuple(isZarr ? plain : sliceTypeFor(path, plain), 1, 0);
    const auto readPlain = [&](const VoxelBox& box) {
        Volume part = source.read(box);
        return isScaled || part.type != volume.type ? converted(part, volume.type) : std::move(part);
    };
    if (isZarr) {
        writeZarrByBoxes(path, {volume, layout.channels, provenance, layout.legend},
                         {readPlain, source.bytes, source.progress});
        return lossOfPlacement(path, volume.grid, true);
    }
    const double sliceBytes = static_cast<double>(sizeOf(volume.type)) * shape.x * shape.y;
    const auto depth = static_cast<int>(std::clamp(source.bytes / 4 / sliceBytes, 1.0, 64.0));
    const auto writer = openSliceWriter(path, volume, provenance);
    for (int first = 0; first < shape.z; first += depth) {
        source.progress("Writing", 1.0 * first / shape.z);
        writer->append(
            readPlain({glm::ivec3(0, 0, first), {shape.x, shape.y, std::min(first + depth, shape.z)}}).bytes);
    }
    writer->commit();
    FormatWriter* write = imageFormatOf(path).write;
    return write == writeNifti ? "" : lossOfPlacement(path, volume.grid, write == writeMrc);
}

void requireVolumeFormat(const Path& path) {
    const ImageFormat format = imageFormatOf(path);
    if (format.write == nullptr || (!format.writtenEndings.empty() && !hasEnding(path, format.writtenEndings)) ||
        (lowerCase(path.extension().string()) == ".gz" && !format.mayBeGzipped)) {
        throw InputError(path, "is not a name that Voxloom writes images to. End it in .nii, .nii.gz, .mrc, .tif, "
                               ".ome.tif, .ome.zarr, .h5 or .nrrd.");
    }
}

std::string writeVolume(const Path& path, const Volume& volume, int channels, const Provenance& provenance,
                        const Legend& legend) {
    requireVolumeFormat(path);
    if (isInMemory(path)) {
        writeToMemory(path, {{.volume = volume, .channels = channels, .legend = legend}});
        return "";
    }
    FormatWriter* write = imageFormatOf(path).write;
    // The other formats have no slope and intercept.
    if (write != writeNifti && (volume.slope != 1 || volume.intercept != 0)) {
        return write(path, {converted(volume, DataType::Float32), channels, provenance, legend});
    }
    return write(path, {volume, channels, provenance, legend});
}

} // namespace voxloom::io
