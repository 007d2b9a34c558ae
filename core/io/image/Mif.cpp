// MRtrix's image format. Voxels come out along the axes of `dim` and `transform`, with `layout` undone.
#include "core/base/Text.h"
#include "core/io/MrtrixHeader.h"
#include "core/io/image/VolumeFormats.h"

#include <utility>

namespace voxloom::io {
namespace {

/// Where the element at the origin is stored, and how far apart neighbours along each axis are.
struct Layout {
    std::int64_t start = 0;
    std::vector<std::int64_t> strides;
};

Layout readLayout(const MrtrixHeader& header, const InputFile& file, const std::vector<double>& shape) {
    const auto ranks = header.rows("layout").front();
    Layout layout{.strides = std::vector<std::int64_t>(shape.size())};
    std::int64_t stride = 1;
    for (std::size_t rank = 0; rank < shape.size(); ++rank) {
        const auto found =
            std::ranges::find(ranks, static_cast<double>(rank), [](double value) { return std::abs(value); });
        if (found == ranks.end() || ranks.size() != shape.size()) {
            file.fail("has a damaged header: 'layout' does not order its " + std::to_string(shape.size()) + " axes.");
        }
        const auto axis = found - ranks.begin();
        const auto size = static_cast<std::int64_t>(shape[axis]);
        const bool reversed = std::signbit(*found);
        layout.strides[axis] = reversed ? -stride : stride;
        layout.start += reversed ? (size - 1) * stride : 0;
        stride *= size;
    }
    return layout;
}

glm::dmat4 readAffine(const MrtrixHeader& header, const InputFile& file, glm::dvec3 shape) {
    auto spacing = header.rows("vox").front();
    spacing.resize(3, 1);
    glm::dmat4 affine(1);
    if (header.has("transform")) {
        const auto rows = header.rows("transform");
        for (std::size_t row = 0; row < 3; ++row) {
            if (rows.size() < 3 || rows[row].size() != 4) {
                file.fail("has a damaged header: 'transform' is not three rows of four numbers.");
            }
            for (int column = 0; column < 4; ++column) {
                affine[column][static_cast<int>(row)] = rows[row][column];
            }
        }
    } else {
        affine[3] = {-0.5 * (shape - 1.0) * glm::dvec3(spacing[0], spacing[1], spacing[2]), 1};
    }
    for (int axis = 0; axis < 3; ++axis) {
        affine[axis] *= spacing[axis];
    }
    return affine;
}

Bytes readVoxels(InputFile& data, std::uint64_t offset, std::size_t bytes) {
    data.skipTo(offset);
    auto voxels = data.readLast(bytes, "its voxels");
    return voxels;
}

Bytes readDetached(const Path& header, const MrtrixHeader::Storage& storage, std::size_t bytes,
                   const Progress& progress) try {
    InputFile data(header.parent_path() / storage.file, progress);
    return readVoxels(data, storage.offset, bytes);
} catch (const InputError& error) {
    throw InputError(header, std::string("keeps its voxels in another file, but ") + error.what());
}

} // namespace

VolumeFile readMif(const Path& path, const Reading& /*reading*/, const Progress& progress) {
    InputFile file(path, progress);
    const MrtrixHeader header(file, "mrtrix image");
    const auto storage = header.storage();
    const auto shape = header.rows("dim").front();
    auto volume = describeVolume(path, shape, storage.type.value_or(DataType::UInt8));
    volume.grid.voxelToWorld = readAffine(header, file, volume.grid.shape);
    if (header.has("scaling")) {
        auto scaling = header.rows("scaling").front();
        scaling.resize(2, 1);
        volume.intercept = scaling[0];
        volume.slope = scaling[1];
    }
    const auto layout = readLayout(header, file, shape);

    const auto count = volume.grid.voxelCount() * volume.frames;
    const auto size = sizeOf(volume.type);
    const auto bytes = storage.type ? count * size : (count + 7) / 8;
    const auto stored =
        storage.file.empty() ? readVoxels(file, storage.offset, bytes) : readDetached(path, storage, bytes, progress);

    volume.bytes.resize(count * size);
    std::vector<std::int64_t> position(shape.size());
    std::int64_t source = layout.start;
    for (std::size_t target = 0; target < count; ++target) {
        if (storage.type) {
            std::copy_n(&stored[source * size], size, &volume.bytes[target * size]);
        } else {
            volume.bytes[target] = stored[source / 8] >> (7 - source % 8) & std::byte{1};
        }
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            source += layout.strides[axis];
            if (++position[axis] < static_cast<std::int64_t>(shape[axis])) {
                break;
            }
            source -= layout.strides[axis] * std::exchange(position[axis], 0);
        }
    }
    if (storage.bigEndian) {
        swapByteOrder(volume.bytes, size);
    }
    return {std::move(volume),
            header.has("dw_scheme") ? gradientsFromRows(header.rows("dw_scheme"), path) : Gradients{}};
}

} // namespace voxloom::io
