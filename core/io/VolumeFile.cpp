#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/Stack.h"
#include "core/io/VolumeFormats.h"

#include <cstring>
#include <map>

namespace voxloom::io {
namespace {

using Reader = VolumeFile (*)(const Path&, const Progress&);

VolumeFile readDefaultDataset(const Path& path, const Progress& progress) {
    return readHdf5(path, "", progress);
}
VolumeFile readOneDicom(const Path& path, const Progress& progress) {
    return readDicom(path, {path}, progress);
}

const std::map<std::string, Reader>& readers() {
    static const std::map<std::string, Reader> all{{".nii", readNifti},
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
Reader readerOf(const Path& path) {
    const auto found = readers().find(formatOf(path));
    return found != readers().end() ? found->second : nullptr;
}

/// With each run of digits padded, so that slice 9 sorts before slice 10.
std::string naturalKey(const Path& file) {
    std::string key;
    std::string digits;
    for (const char letter : lowerCase(file.filename().string()) + '\n') {
        if (letter >= '0' && letter <= '9') {
            digits += letter;
        } else {
            key +=
                std::string(digits.empty() ? 0 : 64 - std::min<std::size_t>(digits.size(), 64), '0') + digits + letter;
            digits.clear();
        }
    }
    return key;
}

std::vector<Path> filesIn(const Path& folder) {
    std::vector<Path> files;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        // macOS leaves a hidden "._" file beside each one that it copies.
        if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) {
            files.push_back(entry);
        }
    }
    if (error) {
        throw InputError(folder, "cannot be read: " + error.message() + ".");
    }
    std::ranges::sort(files, {}, naturalKey);
    return files;
}

VolumeFile stackSlices(const Path& folder, const std::vector<Path>& files, const Progress& progress) {
    auto stack = readTiff(files.front(), ignoreProgress);
    const Volume first = stack.volume;
    if (first.grid.shape.z > 1) {
        throw InputError(folder, "holds TIFF stacks, such as " + files.front().filename().string() +
                                     ", and not single slices. Open one of them.");
    }
    stack.volume.bytes.resize(
        checkedSize(folder, {static_cast<double>(first.bytes.size()), static_cast<double>(files.size())}));
    stack.volume.grid.shape.z = static_cast<int>(files.size());
    const auto planeBytes = first.bytes.size() / first.frames;
    for (std::size_t number = 0; number < files.size(); ++number) {
        progress("Reading " + folder.filename().string(),
                 static_cast<double>(number) / static_cast<double>(files.size()));
        const auto slice = readTiff(files[number], ignoreProgress).volume;
        if (slice.grid.shape != first.grid.shape || slice.type != first.type || slice.frames != first.frames) {
            throw InputError(files[number], "differs in size or type from " + files.front().filename().string() +
                                                ", so the folder is not one stack.");
        }
        for (int frame = 0; frame < first.frames; ++frame) {
            std::memcpy(&stack.volume.bytes[(frame * files.size() + number) * planeBytes],
                        &slice.bytes[frame * planeBytes], planeBytes);
        }
    }
    if (stack.notes.empty()) {
        stack.notes.push_back(spacingWarning(folder, "has slices that do not say how far apart they are; " +
                                                         numberText(first.grid.spacing().z, 6) + " " + first.grid.unit +
                                                         " is assumed."));
    }
    return stack;
}

VolumeFile readFolder(const Path& folder, const Progress& progress) {
    const auto slices = tiffFilesIn(folder);
    auto series = filesIn(folder);
    std::erase_if(series, [](const Path& file) { return readerOf(file) == readTiff || !isDicom(file); });
    if (slices.empty() && series.empty()) {
        throw InputError(folder, "is a folder with no TIFF or DICOM slices in it.");
    }
    return series.size() > slices.size() ? readDicom(folder, series, progress) : stackSlices(folder, slices, progress);
}

VolumeFile readAny(const Path& path, const Progress& progress) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) {
        return readFolder(path, progress);
    }
    const auto text = path.string();
    if (const auto colon = text.rfind(':'); colon != std::string::npos && !std::filesystem::exists(path, error) &&
                                            readerOf(text.substr(0, colon)) == readDefaultDataset) {
        requireFile(text.substr(0, colon));
        return readHdf5(text.substr(0, colon), text.substr(colon + 1), progress);
    }
    requireFile(path);
    if (const Reader read = readerOf(path)) {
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

std::vector<Path> tiffFilesIn(const Path& folder) {
    auto files = filesIn(folder);
    std::erase_if(files, [](const Path& file) { return readerOf(file) != readTiff; });
    return files;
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

VolumeFile readVolume(const Path& path, const Progress& progress) {
    auto file = withinMemory(path, [&] { return readAny(path, progress); });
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
    const Reader kind = readerOf(path);
    const bool zipped = lowerCase(path.extension().string()) == ".gz";
    if (kind != readNifti && kind != readMrc && (zipped || (kind != readTiff && formatOf(path) != ".nrrd"))) {
        throw InputError(path,
                         "is not a name that Voxloom writes images to. End it in .nii, .nii.gz, .mrc, .tif or .nrrd.");
    }
}

std::string writeVolume(const Path& path, const Volume& volume, int channels, const Provenance& provenance) {
    requireVolumeFormat(path);
    const Reader kind = readerOf(path);
    if (kind == readNifti) {
        writeNifti(path, volume, provenance);
        const auto& unit = volume.grid.unit;
        return unit == "m" || unit == "mm" || unit == "µm"
                   ? ""
                   : path.filename().string() + " cannot name the unit '" + unit + "', and will read as mm.";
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
