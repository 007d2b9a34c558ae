#include "core/io/VolumeFile.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"

namespace voxloom::io {

VolumeFile readVolume(const Path& path, const Progress& progress) {
    requireFile(path);
    const auto format = formatOf(path);
    VolumeFile file;
    if (format == ".nii") {
        file = readNifti(path, progress);
    } else if (format == ".mif" || format == ".mih") {
        file = readMif(path, progress);
    } else if (format == ".nrrd" || format == ".nhdr") {
        file = readNrrd(path, progress);
    } else {
        throw InputError(path, "is not an image that Voxloom reads: NIfTI (.nii, .nii.gz), MIF (.mif, .mif.gz, .mih) "
                               "or NRRD (.nrrd, .nhdr).");
    }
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
    if (formatOf(path) != ".nii") {
        throw InputError(path, "is not a name that Voxloom writes images to. End it in .nii or .nii.gz.");
    }
}

void writeVolume(const Path& path, const Volume& volume) {
    requireVolumeFormat(path);
    writeNifti(path, volume);
}

Volume describeVolume(const Path& path, std::vector<double> shape, DataType type) {
    constexpr double longestAxis = 1 << 30;
    shape.resize(std::max<std::size_t>(shape.size(), 3), 1);
    double frames = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        frames *= axis >= 3 ? shape[axis] : 1;
        if (shape[axis] < 1 || shape[axis] > longestAxis || frames > longestAxis) {
            throw InputError(path, "has a damaged header: it gives the shape " + numbersText(shape) + ".");
        }
    }
    std::ignore = checkedSize(path, {shape[0], shape[1], shape[2], frames, static_cast<double>(sizeOf(type))});
    return {.grid = {.shape = {shape[0], shape[1], shape[2]}}, .frames = static_cast<int>(frames), .type = type};
}

} // namespace voxloom::io
