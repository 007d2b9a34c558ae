// Voxloom's data as Python takes it.

#include "core/io/image/VolumeFormats.h"
#include "python/Bindings.h"
#include "python/Types.h"

namespace voxloom::python {
namespace {

using Shape = std::vector<std::size_t>;

nb::capsule holderOf(std::shared_ptr<const void> owner) {
    return {new std::shared_ptr<const void>(std::move(owner)),
            [](void* held) noexcept { delete static_cast<std::shared_ptr<const void>*>(held); }};
}

/// Only its owner may use the data otherwise.
template <class Framework = nb::numpy>
nb::object arrayOf(const void* data, DataType type, const Shape& shape, std::shared_ptr<const void> owner,
                   int device = nb::device::cpu::value) {
    return nb::cast(nb::ndarray<Framework>(const_cast<void*>(data), shape.size(), shape.data(),
                                           holderOf(std::move(owner)), nullptr, elementTypeOf(type), device));
}

template <class Number>
nb::object arrayOf(std::vector<Number> numbers, const Shape& shape) {
    const auto held = std::make_shared<const std::vector<Number>>(std::move(numbers));
    return arrayOf(held->data(), std::is_integral_v<Number> ? DataType::Int64 : DataType::Float64, shape, held);
}

Shape shapeOf(const Volume& volume, int channels) {
    const glm::vec<3, std::size_t> shape = volume.grid.shape;
    return {static_cast<std::size_t>(volume.frames / channels), static_cast<std::size_t>(channels), shape.z, shape.y,
            shape.x};
}

nb::dict arraysOf(const Attributes& attributes, const std::shared_ptr<const Streamlines>& owner) {
    nb::dict arrays;
    for (const auto& [name, values] : attributes) {
        const Shape shape{values.bytes.size() / values.rowBytes(), static_cast<std::size_t>(values.components)};
        arrays[textOf(name)] = arrayOf(values.bytes.data(), values.type, shape, owner);
    }
    return arrays;
}

/// Those but the array, and the shape of that.
nb::dict imageFieldsOf(const Volume& volume, int channels, bool keepsZ, bool isLabels, Shape& shape) {
    nb::dict fields;
    std::string axes = "tczyx";
    shape = shapeOf(volume, channels);
    for (const int axis : {2, 1, 0}) {
        if (shape[axis] == 1 && (axis < 2 || !keepsZ)) {
            shape.erase(shape.begin() + axis);
            axes.erase(axis, 1);
        }
    }
    fields["axes"] = axes;
    fields["grid"] = fieldsOf(volume.grid);
    fields["is_labels"] = isLabels;
    fields["seconds"] = volume.seconds;
    return fields;
}

} // namespace

nb::dict fieldsOf(const Grid& grid) {
    std::vector<double> affine(16);
    for (int element = 0; element < 16; ++element) {
        affine[element] = grid.voxelToWorld[element % 4][element / 4];
    }
    nb::dict fields;
    fields["shape"] = nb::make_tuple(grid.shape.z, grid.shape.y, grid.shape.x);
    fields["affine"] = arrayOf(std::move(affine), {4, 4});
    fields["unit"] = textOf(grid.unit);
    fields["known"] = geometryNames.at(static_cast<std::size_t>(grid.given));
    fields["space"] = grid.space;
    return fields;
}

nb::dict fieldsOf(std::shared_ptr<const io::VolumeFile> image, bool keepsZ, const Gradients& gradients) {
    if (image->volume.slope != 1 || image->volume.intercept != 0) {
        image = std::make_shared<const io::VolumeFile>(
            io::VolumeFile{.volume = io::converted(image->volume, DataType::Float32),
                           .channels = image->channels,
                           .legend = image->legend});
    }
    Shape shape;
    nb::dict fields = imageFieldsOf(image->volume, image->channels, keepsZ, image->legend.isLabels, shape);
    fields["array"] = arrayOf(image->volume.bytes.data(), image->volume.type, shape, image);
    nb::list channels;
    for (const auto& channel : image->legend.channels) {
        channels.append(textOf(channel.name));
    }
    fields["channels"] = channels;
    if (!gradients.empty()) {
        std::vector<double> rows;
        for (const auto& [direction, b] : gradients) {
            rows.insert(rows.end(), {direction.x, direction.y, direction.z, b});
        }
        fields["gradients"] = arrayOf(std::move(rows), {gradients.size(), 4});
    }
    return fields;
}

nb::dict fieldsOf(const DeviceVolume& volume, bool keepsZ, bool isOnGpu, bool isLabels) {
    Shape shape;
    nb::dict fields = imageFieldsOf(volume.header, 1, keepsZ, isLabels, shape);
    fields["array"] = arrayOf<nb::array_api>(volume.voxels->data(), volume.header.type, shape, volume.voxels,
                                             isOnGpu ? nb::device::cuda::value : nb::device::cpu::value);
    return fields;
}

nb::dict fieldsOf(const std::shared_ptr<const Streamlines>& lines, const std::optional<Grid>& grid) {
    nb::dict fields;
    fields["points"] = arrayOf(lines->points.data(), DataType::Float32, {lines->points.size(), 3}, lines);
    fields["offsets"] = arrayOf(lines->offsets.data(), DataType::Int64, {lines->offsets.size()}, lines);
    fields["per_line"] = arraysOf(lines->perLine, lines);
    fields["per_point"] = arraysOf(lines->perPoint, lines);
    nb::dict groups;
    for (const auto& [name, group] : lines->groups) {
        groups[textOf(name)] = arrayOf(group.lines.data(), DataType::Int64, {group.lines.size()}, lines);
    }
    fields["groups"] = groups;
    const auto& reference = lines->reference ? lines->reference : grid;
    fields["grid"] = reference ? nb::object(fieldsOf(*reference)) : nb::none();
    return fields;
}

nb::dict fieldsOf(const Network& network, const Grid& grid) {
    std::vector<double> positions;
    std::vector<double> radii;
    std::vector<std::int64_t> types;
    std::vector<std::int64_t> links;
    for (const Node& node : network.nodes) {
        positions.insert(positions.end(), {node.position.x, node.position.y, node.position.z});
        radii.push_back(node.radius);
        types.push_back(node.type);
    }
    network.forEachLink([&](int first, int second) {
        if (first != second) {
            links.insert(links.end(), {first, second});
        }
    });
    const std::size_t nodes = network.nodes.size();
    const std::size_t linkCount = links.size() / 2;
    nb::dict fields;
    fields["positions"] = arrayOf(std::move(positions), {nodes, 3});
    fields["radii"] = arrayOf(std::move(radii), {nodes});
    fields["types"] = arrayOf(std::move(types), {nodes});
    fields["links"] = arrayOf(std::move(links), {linkCount, 2});
    fields["grid"] = fieldsOf(grid);
    return fields;
}

} // namespace voxloom::python
