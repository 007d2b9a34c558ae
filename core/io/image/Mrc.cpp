// MRC2014 and CCP4 maps (Cheng et al., J. Struct. Biol. 2015). Voxels are put in X, Y, Z order whatever the file's.
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/base/Version.h"
#include "core/io/InputFile.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/SliceWriter.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/projections/Stack.h"

#include <glm/matrix.hpp>
#include <glm/trigonometric.hpp>

#include <utility>

namespace voxloom::io {
namespace {

constexpr std::size_t headerBytes = 1024;
constexpr int sizesAt = 0, modeAt = 12, startsAt = 16, samplingAt = 28, cellAt = 40, anglesAt = 52, axesAt = 64,
              rangeAt = 76, spaceGroupAt = 88, extendedAt = 92, versionAt = 108, imodAt = 152, originAt = 196,
              magicAt = 208, deviationAt = 216, labelsAt = 220, feiPixelAt = 1068;
constexpr int halfFloatMode = 12;
constexpr int volumeStack = 401;
constexpr std::array<std::pair<int, DataType>, 5> modes{{{0, DataType::Int8},
                                                         {1, DataType::Int16},
                                                         {2, DataType::Float32},
                                                         {6, DataType::UInt16},
                                                         {halfFloatMode, DataType::UInt16}}};

template <class T>
glm::vec<3, T> triple(const BinaryFields& header, int offset) {
    return {header.get<T>(offset, 0), header.get<T>(offset, 1), header.get<T>(offset, 2)};
}

/// The cell's edges as unit vectors, with a along x and b in the xy plane.
glm::dmat3 cellAxes(glm::dvec3 degrees) {
    const glm::dvec3 cosines = glm::sin(glm::radians(90.0 - degrees));
    const double sine = std::sqrt(1 - cosines.z * cosines.z);
    const double across = (cosines.x - cosines.y * cosines.z) / sine;
    const double height = std::sqrt(1 - cosines.y * cosines.y - across * across);
    // Microscopes leave the angles at zero.
    return height > 1e-3 ? glm::dmat3(1, 0, 0, cosines.z, sine, 0, cosines.y, across, height) : glm::dmat3(1);
}

/// Many writers leave the machine stamp out, but sizes and mode are small in only one byte order.
bool isSwapped(std::span<const std::byte> bytes) {
    const auto largest = [&](bool swapped) {
        const BinaryFields header{bytes, swapped};
        const auto sizes = triple<std::uint32_t>(header, sizesAt);
        return std::max(
            {sizes.x, sizes.y, sizes.z, header.get<std::uint32_t>(modeAt), header.get<std::uint32_t>(axesAt)});
    };
    return largest(true) < largest(false);
}

/// With the first pixel size of the extended header, in the files of FEI's older microscopes.
std::vector<std::byte> readHeader(InputFile& file) {
    const auto fixed = file.read(headerBytes, "its header");
    std::vector<std::byte> bytes(fixed.begin(), fixed.end());
    const BinaryFields header{fixed, isSwapped(fixed)};
    constexpr int wanted = feiPixelAt + sizeof(float) - headerBytes;
    if (trimmed(header.text(labelsAt + 4, 80)).starts_with("Fei Company") &&
        header.get<std::int32_t>(extendedAt) >= wanted) {
        std::ranges::copy(file.read(wanted, "its extended header"), std::back_inserter(bytes));
    }
    return bytes;
}

DataType typeOf(const BinaryFields& header, const InputFile& file) {
    const int mode = header.get<std::int32_t>(modeAt);
    const auto* found = std::ranges::find(modes, mode, &std::pair<int, DataType>::first);
    if (found == modes.end()) {
        file.fail("is not an MRC map in mode 0, 1, 2, 6 or 12: its header gives mode " + std::to_string(mode) + ".");
    }
    // Bytes have a sign as IMOD's flags say; or without those, unless the header's range lies mostly above 127.
    constexpr std::int32_t imodStamp = 1146047817;
    const float least = header.get<float>(rangeAt);
    const float greatest = header.get<float>(rangeAt, 1);
    const bool isUnsigned = header.get<std::int32_t>(imodAt) == imodStamp
                                ? (header.get<std::int32_t>(imodAt, 1) & 1) == 0
                                : greatest >= 128 && -least <= greatest - 128;
    return mode == 0 && isUnsigned ? DataType::UInt8 : found->second;
}

void place(VolumeFile& result, const Path& path, const BinaryFields& header, glm::dvec3 start) {
    const glm::ivec3 sampling = triple<std::int32_t>(header, samplingAt);
    glm::dvec3 spacing = triple<float>(header, cellAt);
    for (int axis = 0; axis < 3; ++axis) {
        spacing[axis] /= sampling[axis] > 0 ? sampling[axis] : result.volume.grid.shape[axis];
    }
    // FEI's cell is only the count of the pixels, and its own size is in metres.
    if (header.bytes.size() > headerBytes && spacing.x == 1) {
        spacing = glm::dvec3(roundedTo(1e10 * header.get<float>(feiPixelAt), 7));
    }
    setSpacing(result, path, spacing, "Å");
    auto& affine = result.volume.grid.voxelToWorld;
    affine = glm::dmat4(cellAxes(triple<float>(header, anglesAt))) * affine;
    // Electron microscopy gives an origin, and crystallography the number of the first voxel.
    const glm::dvec3 origin = triple<float>(header, originAt);
    affine[3] = origin != glm::dvec3(0) && std::isfinite(glm::length(origin)) ? glm::dvec4(origin, 1)
                                                                              : affine * glm::dvec4(start, 1);
    if (affine[3] != glm::dvec4(0, 0, 0, 1) && result.volume.grid.given == Geometry::VoxelSize) {
        result.volume.grid.given = Geometry::Whole;
    }
}

std::vector<std::byte> headerOf(const Volume& volume, glm::dvec3 angles, const VolumeStatistics& statistics,
                                const Provenance& provenance) {
    // A cell of zero stands for an unknown size.
    const double angstroms = metresIn(volume.grid.unit).value_or(0) / 1e-10;
    std::vector<std::byte> header(headerBytes);
    const Grid& grid = volume.grid;
    putField(header, sizesAt, grid.shape * glm::ivec3(1, 1, volume.frames));
    putField(header, modeAt, std::ranges::find(modes, volume.type, &std::pair<int, DataType>::second)->first);
    putField(header, samplingAt, grid.shape);
    putField(header, cellAt, glm::vec3(grid.spacing() * glm::dvec3(grid.shape) * angstroms));
    putField(header, anglesAt, glm::vec3(angles));
    putField(header, axesAt, glm::ivec3(1, 2, 3));
    // Every reader knows the start; only an origin between voxels needs the other field.
    const glm::dvec3 origin = grid.voxelToWorld[3];
    if (const auto start = glm::inverse(cellAxes(angles)) * origin / grid.spacing();
        glm::distance(start, glm::round(start)) < 1e-3) {
        putField(header, startsAt, glm::ivec3(glm::round(start)));
    } else {
        putField(header, originAt, glm::vec3(origin * angstroms));
    }
    putField(header, rangeAt,
             glm::vec3(statistics.min, statistics.max,
                       statistics.sum / static_cast<double>(grid.voxelCount()) / volume.frames));
    // A negative deviation stands for one that was not worked out.
    putField(header, deviationAt, -1.0F);
    putField(header, spaceGroupAt, volume.frames > 1 ? volumeStack : 1);
    putField(header, versionAt, 20141);
    putText(header, magicAt, "MAP DD");
    // Ten labels of 80 ASCII letters hold as much of the provenance as fits, the version and the job first.
    Provenance rest = provenance;
    const auto job = rest.extract("job");
    const auto assumed = grid.hasAssumedSpacing()
                             ? join({" ", assumedSpacingKey, "=", numberText(grid.spacing().z * angstroms, 7)}, "")
                             : "";
    auto labels = provenance.empty() && assumed.empty()
                      ? ""
                      : std::string("Voxloom ") + version + (job ? " job=" + job.mapped() : "") + assumed + " " +
                            provenanceText(rest, "", "=");
    std::ranges::replace_if(labels, [](char letter) { return letter < ' ' || letter > '~'; }, ' ');
    labels = trimmed(labels.substr(0, 800));
    putField(header, labelsAt, static_cast<int>(labels.size() + 79) / 80);
    putText(header, labelsAt + 4, labels);
    return header;
}

} // namespace

VolumeFile readMrc(const Path& path, const Reading& reading, const Progress& progress) {
    InputFile file(path, progress);
    const auto bytes = readHeader(file);
    const BinaryFields header{bytes, isSwapped(bytes)};
    glm::ivec3 sizes = triple<std::int32_t>(header, sizesAt);
    glm::ivec3 axes = triple<std::int32_t>(header, axesAt);
    axes = axes == glm::ivec3(0) ? glm::ivec3(1, 2, 3) : axes;
    const auto type = typeOf(header, file);
    if (!std::ranges::is_permutation(std::array{axes.x, axes.y, axes.z}, std::array{1, 2, 3})) {
        file.fail("has a damaged header: its axes are not X, Y and Z in some order.");
    }
    const int sections = header.get<std::int32_t>(samplingAt, 2);
    const bool isStack =
        header.get<std::int32_t>(spaceGroupAt) >= volumeStack && sections > 0 && sizes.z > 0 && sizes.z % sections == 0;
    const int frames = isStack ? sizes.z / sections : 1;
    sizes.z /= frames;

    glm::dvec3 shape(0);
    glm::dvec3 start(0);
    Axes storedAxes(4, {'t', static_cast<std::size_t>(frames)});
    for (int stored = 0; stored < 3; ++stored) {
        shape[axes[stored] - 1] = sizes[stored];
        start[axes[stored] - 1] = header.get<std::int32_t>(startsAt, stored);
        storedAxes.at(3 - stored) = {"xyz"[axes[stored] - 1], static_cast<std::size_t>(sizes[stored])};
    }
    VolumeFile result{describeVolume(path, {shape.x, shape.y, shape.z, 1.0 * frames}, type, reading)};
    result.axes = storedAxes;
    place(result, path, header, start);
    const auto words = join(split(header.text(labelsAt + 4, 800), " "), "\n");
    takeNoteOnSpacing(result, path, parseProvenance(words, "", "=")[assumedSpacingKey]);

    Volume& volume = result.volume;
    const std::size_t offset = headerBytes + checkedSize(path, {1.0 * header.get<std::int32_t>(extendedAt)});
    if (reading.part) {
        volume.bytes = readBarePart(path, offset, narrow(result, path, reading.part), sizeOf(type), progress);
    } else {
        file.skipTo(offset);
        volume.bytes = file.readLast(volume.grid.voxelCount() * frames * sizeOf(type), "its voxels");
    }
    if (header.swapped) {
        swapByteOrder(volume.bytes, sizeOf(type));
    }
    takeArray(result, std::exchange(volume.bytes, {}));
    if (header.get<std::int32_t>(modeAt) == halfFloatMode) {
        widenHalves(volume);
    }
    return result;
}

std::shared_ptr<const Stack> openMrcStack(const Path& path) {
    InputFile file(path);
    const auto bytes = readHeader(file);
    const BinaryFields header{bytes, isSwapped(bytes)};
    const glm::ivec3 axes = triple<std::int32_t>(header, axesAt);
    if (header.get<std::int32_t>(modeAt) == halfFloatMode || (axes != glm::ivec3(1, 2, 3) && axes != glm::ivec3(0)) ||
        lowerCase(path.extension().string()) == ".gz") {
        auto whole = readMrc(path, {}, ignoreProgress).volume;
        whole.grid.shape.z *= std::exchange(whole.frames, 1);
        return stackOf(std::move(whole));
    }
    const glm::dvec3 sizes = triple<std::int32_t>(header, sizesAt);
    VolumeFile layout{describeVolume(path, {sizes.x, sizes.y}, typeOf(header, file))};
    layout.volume.grid.shape.z = static_cast<int>(sizes.z);
    place(layout, path, header, glm::dvec3(0));
    const auto offset = headerBytes + checkedSize(path, {1.0 * header.get<std::int32_t>(extendedAt)});
    if (sizes.z < 1 ||
        static_cast<double>(offset) + sizes.x * sizes.y * sizes.z * static_cast<double>(sizeOf(layout.volume.type)) >
            static_cast<double>(std::filesystem::file_size(path))) {
        file.fail("is truncated: it is shorter than the " + numberText(sizes.z) + " images that its header gives.");
    }
    return openBareStack(path, layout.volume, offset, header.swapped);
}

std::string mrcLabelsOf(const Path& path) {
    const auto bytes = InputFile(path).read(headerBytes, "its header");
    return std::string(BinaryFields{bytes}.text(labelsAt + 4, 800));
}

std::vector<std::byte> mrcHeaderOf(const Volume& layout, const VolumeStatistics& statistics,
                                   const Provenance& provenance) {
    return headerOf(layout, glm::dvec3(90), statistics, provenance);
}

std::string writeMrc(const Path& path, const Written& written) {
    const Volume& volume = written.volume;
    const Provenance& provenance = written.provenance;
    using enum DataType;
    const auto exact = exactTypeAmong(volume, {UInt16, Int16, Int8, Float32});
    if (!exact && volume.type != Float64) {
        throw InputError(path, "cannot hold these whole numbers exactly, as some are above 16,777,216. Save them as "
                               ".nii.gz, .nrrd or .tif.");
    }
    if (const auto type = exact.value_or(Float32); type != volume.type) {
        const auto loss = writeMrc(path, {converted(volume, type), written.channels, provenance, written.legend});
        return exact ? loss : path.filename().string() + " rounds the values to 32-bit floats. " + loss;
    }
    const auto axes = volume.grid.axes();
    const auto angles = glm::degrees(
        glm::acos(glm::dvec3(glm::dot(axes[1], axes[2]), glm::dot(axes[0], axes[2]), glm::dot(axes[0], axes[1]))));
    const auto header = headerOf(volume, angles, statisticsOf(volume), provenance);
    writeHeaderAndVoxels(path, header, volume);
    const auto turn = axes * glm::inverse(cellAxes(angles));
    return turn[0][0] + turn[1][1] + turn[2][2] > 3 - 1e-8
               ? ""
               : path.filename().string() +
                     " cannot hold the image's orientation. Save it as .nii.gz or .nrrd to keep that.";
}

} // namespace voxloom::io
