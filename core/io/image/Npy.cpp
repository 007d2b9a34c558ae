// NumPy's .npy, whose header is the text of a Python dictionary.
#include "core/base/Text.h"
#include "core/io/RandomFile.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"

namespace voxloom::io {

VolumeFile readNpy(const Path& path, const Reading& /*reading*/, const Progress& progress) {
    const RandomFile file(path);
    if (textOf(file.read(0, 6)) != "\x93NUMPY") {
        throw InputError(path, "is not a NumPy array: it does not begin with that format's mark.");
    }
    const bool isShort = file.get<std::uint8_t>(6) == 1;
    const std::size_t start = isShort ? 10 : 12;
    const std::string header(
        textOf(file.read(start, isShort ? file.get<std::uint16_t>(8) : file.get<std::uint32_t>(8))));
    const auto valueOf = [&](const std::string& key, const char* ends) {
        const auto colon = header.find(':', header.find(key));
        const auto pieces = split(colon != std::string::npos ? header.substr(colon + 1) : "", ends);
        return pieces.empty() ? "" : pieces.front();
    };
    const auto [type, isBigEndian, isHalf] = numpyTypeNamed(path, valueOf("'descr'", "'"));
    Sizes sizes;
    for (const auto& size : split(valueOf("'shape'", "()"), ",L")) {
        sizes.push_back(checkedSize(path, {parseNumber(size).value_or(-1)}));
    }
    VolumeFile result = describeArray(path, usualAxes(path, sizes), type);
    Bytes bytes = file.readLarge(start + header.size(), productOf(sizes) * sizeOf(type), progress);
    if (isBigEndian) {
        swapByteOrder(bytes, sizeOf(type));
    }
    // The axes keep NumPy's order, whichever is fastest in the file.
    const Axes axes = result.axes;
    if (valueOf("'fortran_order'", ",") == "True") {
        std::ranges::reverse(result.axes);
    }
    takeArray(result, std::move(bytes));
    result.axes = axes;
    if (isHalf) {
        widenHalves(result.volume);
    }
    setSpacing(result, path, glm::dvec3(0), "");
    return result;
}

} // namespace voxloom::io
