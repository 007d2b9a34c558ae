#include "core/base/Text.h"
#include "core/io/Folders.h"
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/projections/Stack.h"

#include <cstring>
#include <map>

namespace voxloom::io {
namespace {

using FormatReader = VolumeFile (*)(const Path&, const Progress&);

VolumeFile readDefaultDataset(const Path& path, const Progress& progress) {
    return readHdf5(path, "", progress);
}
VolumeFile readOneDicom(const Path& path, const Progress& progress) {
    return readDicom(path, {path}, UnevenSlices::Ask, progress);
}

const std::map<std::string, FormatReader>& readers() {
    static const std::map<std::string, FormatReader> all{{".nii", readNifti},
                                                         {".mif", readMif},
                                                         {".mih", readMif},
                                                         {".nrrd", readNrrd},
                                                         {".nhdr", readNrrd},
                                                         {".mrc", readMrc},
                                                         {".map", readMrc},
                                                         {".ccp4", readMrc},
                                                         {".ali", readMrc},
                                                         {".mrcs", readMrc},
                                                         {".rec", readMrc},
                                                         {".st", readMrc},
                                                         {".tif", readTiff},
                                                         {".tiff", readTiff},
                                                         {".btf", readTiff},
                                                         {".mha", readMetaImage},
                                                         {".mhd", readMetaImage},
                                                         {".h5", readDefaultDataset},
                                                         {".hdf5", readDefaultDataset},
                                                         {".hdf", readDefaultDataset},
                                                         {".dcm", readOneDicom}};
    return all;
}

/// Null for an extension that is not known.
FormatReader readerOf(const Path& path) {
    const auto found = readers().find(formatOf(path));
    return found != readers().end() ? found->second : nullptr;
}

VolumeFile readAny(const Path& path, UnevenSlices uneven, const Progress& progress) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) {
        return readFolder(path, uneven, progress);
    }
    const auto text = path.string();
    if (const auto colon = text.rfind(':'); colon != std::string::npos && !std::filesystem::exists(path, error) &&
                                            readerOf(text.substr(0, colon)) == readDefaultDataset) {
        requireFile(text.substr(0, colon));
        return readHdf5(text.substr(0, colon), text.substr(colon + 1), progress);
    }
    requireFile(path);
    if (const FormatReader read = readerOf(path)) {
        return read(path, progress);
    }
    if (isRawFile(path) && !isDicom(path)) {
        throw InputError(path, "has no header to say what it holds. Give its layout with --raw-shape and --raw-type, "
                               "or open it as raw voxels in the window.");
    }
    if (isDicom(path)) {
        return readOneDicom(path, progress);
    }
    throw InputError(path,
                     "is not an image that Voxloom reads: NIfTI, MIF, NRRD, MRC, TIFF, MetaImage, HDF5 or DICOM.");
}

} // namespace

bool isTiffName(const Path& path) {
    return readerOf(path) == readTiff;
}

std::shared_ptr<const Stack> openStack(const Path& path) {
    if (std::error_code error; std::filesystem::is_directory(path, error)) {
        const auto files = tiffFilesIn(path);
        return !files.empty() ? openTiffStack(files) : throw InputError(path, "is a folder with no TIFF files in it.");
    }
    requireFile(path);
    if (readerOf(path) != readTiff && readerOf(path) != readMrc) {
        throw InputError(path, "is not a scan that Voxloom reads: Data Exchange, NXtomo, TIFF or MRC.");
    }
    return readerOf(path) == readTiff ? openTiffStack({path}) : openMrcStack(path);
}

std::vector<std::string> volumeExtensions() {
    std::vector<std::string> extensions;
    for (const auto& [extension, reader] : readers()) {
        extensions.push_back(extension);
    }
    return extensions;
}

VolumeFile readVolume(const Path& path, const Progress& progress, UnevenSlices uneven) {
    auto file = withinMemory(path, [&] { return readAny(path, uneven, progress); });
    if (!file.volume.grid.isValid()) {
        throw InputError(path, "has a damaged header: its voxel-to-world matrix is singular or not finite.");
    }
    if (!file.gradients.empty() && std::ssize(file.gradients) != file.volume.frames) {
        throw InputError(path, "has " + std::to_string(file.volume.frames) + " volumes, but its header lists " +
                                   std::to_string(file.gradients.size()) + " gradients.");
    }
    return file;
}

void requireVolumeFormat(const Path& path) {
    const FormatReader kind = readerOf(path);
    const bool zipped = lowerCase(path.extension().string()) == ".gz";
    if (kind != readNifti && kind != readMrc && (zipped || (kind != readTiff && formatOf(path) != ".nrrd"))) {
        throw InputError(path,
                         "is not a name that Voxloom writes images to. End it in .nii, .nii.gz, .mrc, .tif or .nrrd.");
    }
}

std::string writeVolume(const Path& path, const Volume& volume, int channels, const Provenance& provenance) {
    requireVolumeFormat(path);
    const FormatReader kind = readerOf(path);
    if (kind == readNifti) {
        writeNifti(path, volume, provenance);
        return "";
    }
    // The other formats have no slope and intercept.
    if (volume.slope != 1 || volume.intercept != 0) {
        return writeVolume(path, converted(volume, DataType::Float32), channels, provenance);
    }
    if (kind == readNrrd) {
        writeNrrd(path, volume, provenance);
        return "";
    }
    return kind == readMrc ? writeMrc(path, volume, provenance) : writeTiff(path, volume, channels, provenance);
}

} // namespace voxloom::io
