#pragma once

#include "core/io/image/VolumeFile.h"

// Arrays whose axes come in any order, as volumes.

namespace voxloom::io {

using Sizes = std::vector<std::size_t>;

/// In elements, for an array whose last axis is the fastest.
[[nodiscard]] Sizes stridesFor(const Sizes& sizes);
/// The place along each axis of an element of such an array.
[[nodiscard]] Sizes placeOf(std::size_t element, const Sizes& sizes);
[[nodiscard]] std::size_t productOf(const Sizes& sizes);
/// Copies a block between two arrays, whose strides are in bytes.
void copyBlock(const std::byte* from, const Sizes& fromStrides, std::byte* to, const Sizes& toStrides, Sizes sizes,
               std::size_t elementSize);

/// With the letters that an array which names none is taken to have: the last of t, c, z, y, x, but with c last if that
/// axis is too short to be x. Throws InputError for more than five that are longer than 1.
[[nodiscard]] Axes usualAxes(const Path& path, const Sizes& sizes);
/// With a letter for each size. The usual ones are taken unless those name each longer axis once.
[[nodiscard]] Axes namedAxes(const Path& path, const Sizes& sizes, const std::string& letters);
/// A file with these axes and no bytes yet. Throws InputError for a shape that cannot be.
[[nodiscard]] VolumeFile describeArray(const Path& path, const Axes& axes, DataType type, const Reading& reading = {});

/// A box within a stored array, by that array's axes.
struct ArrayPart {
    Sizes corner;
    Sizes sizes;
    Sizes wholeSizes;

    /// How many chunks of this size it touches along each axis.
    [[nodiscard]] Sizes countsOf(const Sizes& chunk) const;
    /// The first element of one of those chunks, by its number among them.
    [[nodiscard]] Sizes chunkAt(std::size_t number, const Sizes& chunk) const;
    [[nodiscard]] bool touches(const Sizes& first, const Sizes& chunk) const;
    /// Copies what it has of a chunk that it touches into its own array. Strides are in bytes.
    void take(const std::byte* bytes, const Sizes& first, const Sizes& chunk, const Sizes& chunkStrides,
              std::byte* target, const Sizes& strides, std::size_t elementSize) const;
};
/// Makes a file that has its axes and its geometry, and no bytes yet, that of the part to read; with none, it stays
/// whole. With a channel and a time point, it has only that frame.
ArrayPart narrow(VolumeFile& file, const Path& path, const std::optional<VoxelBox>& box,
                 const std::optional<glm::ivec2>& frame = {});
/// Of an array that is not compressed, and begins at an offset in its file. It comes in the stored order.
[[nodiscard]] Bytes readBarePart(const Path& path, std::uint64_t offset, const ArrayPart& part, std::size_t elementSize,
                                 const Progress& progress);
/// In bytes, within a file's volume, for each of its stored axes.
[[nodiscard]] Sizes stridesOf(const VolumeFile& file);
/// Gives the file's volume zeros, and returns them.
std::span<std::byte> allocate(VolumeFile& file);
/// Gives it its voxels, from the array as it is stored.
void takeArray(VolumeFile& file, Bytes stored);
/// Gives its stored axes other letters. Throws InputError unless there is one for each.
void reassignAxes(VolumeFile& file, const Path& path, const std::string& letters);

/// The number of the series to read, which it notes in the file. Throws InputError for one that is not there.
int chooseSeries(VolumeFile& file, const Path& path, std::vector<std::string> names, const Reading& reading,
                 int usual = 0);
/// Throws InputError for a level that is not there.
void requireLevel(const Path& path, const Reading& reading, int levels);

struct NumpyType {
    DataType type = DataType::UInt8;
    bool isBigEndian = false;
    /// The type is then UInt16, until widenHalves is called.
    bool isHalf = false;
};
/// From a code such as "<u2", or a name such as "uint16". Throws InputError for another.
[[nodiscard]] NumpyType numpyTypeNamed(const Path& path, const std::string& name);
void widenHalves(Volume& volume);

} // namespace voxloom::io
