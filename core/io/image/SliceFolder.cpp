// A volume from a folder with a file for each slice.

#include "core/base/Text.h"
#include "core/io/Folders.h"
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFormats.h"

#include <cstring>

namespace voxloom::io {
namespace {

VolumeFile stackSlices(const Path& folder, const std::vector<Path>& files, const Progress& progress) {
    auto stack = readTiff(files.front(), ignoreProgress);
    const Volume first = stack.volume;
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
    if (first.grid.given == Geometry::PixelSize && files.size() > 1) {
        stack.notes.push_back(spacingWarning(folder, "has slices that do not say how far apart they are; " +
                                                         numberText(first.grid.spacing().z, 6) + " " + first.grid.unit +
                                                         " is assumed."));
    }
    return stack;
}

VolumeFile readTiffSlices(const Path& folder, const std::vector<Path>& files, UnevenSlices uneven,
                          const Progress& progress) {
    if (readTiff(files.front(), ignoreProgress).volume.grid.shape.z > 1) {
        throw InputError(folder, "holds TIFF stacks, such as " + files.front().filename().string() +
                                     ", and not single slices. Open one of them.");
    }
    const Numbering numbering = numberingOf(files, "slice");
    if (numbering.fault.empty() || uneven == UnevenSlices::Stack) {
        return stackSlices(folder, numbering.fault.empty() ? numbering.files : files, progress);
    }
    if (uneven == UnevenSlices::Ask) {
        throw Question(folder,
                       numbering.fault +
                           ". Put the folder right; or set --uneven-slices to interpolate, which keeps each slice in "
                           "its numbered place, or to stack, which takes the files as they come.",
                       "uneven-slices", {"interpolate", "stack"});
    }
    auto stack = stackSlices(folder, numbering.files, progress);
    stack.volume = evenlySliced(folder, stack.volume, numbering.places, 1);
    return stack;
}

} // namespace

VolumeFile readFolder(const Path& folder, UnevenSlices uneven, const Progress& progress) {
    const auto slices = tiffFilesIn(folder);
    auto series = filesIn(folder);
    std::erase_if(series, [](const Path& file) { return isTiffName(file) || !isDicom(file); });
    if (slices.empty() && series.empty()) {
        throw InputError(folder, "is a folder with no TIFF or DICOM slices in it.");
    }
    return series.size() > slices.size() ? readDicom(folder, series, uneven, progress)
                                         : readTiffSlices(folder, slices, uneven, progress);
}

} // namespace voxloom::io
