// Voxloom's data as Python takes it.

#include "core/base/Text.h"
#include "core/io/image/Arrays.h"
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
                   const std::int64_t* strides = nullptr, int device = nb::device::cpu::value) {
    return nb::cast(nb::ndarray<Framework>(const_cast<void*>(data), shape.size(), shape.data(),
                                           holderOf(std::move(owner)), strides, elementTypeOf(type), device));
}

template <class Number>
nb::object arrayOf(std::vector<Number> numbers, const Shape& shape) {
    const auto held = std::make_shared<const std::vector<Number>>(std::move(numbers));
    return arrayOf(held->data(), std::is_integral_v<Number> ? DataType::Int64 : DataType::Float64, shape, held);
}

struct ArrayLayout {
    std::string axes;
    Shape shape;
    std::vector<std::int64_t> strides;
};

ArrayLayout layoutOf(const Volume& volume, int channels, const std::string& order) {
    const glm::vec<3, std::size_t> size = volume.grid.shape;
    const Shape sizes{static_cast<std::size_t>(volume.frames / channels), static_cast<std::size_t>(channels), size.z,
                      size.y, size.x};
    const Shape strides = io::stridesFor(sizes);
    const std::string letters = lowerCase(order);
    ArrayLayout layout;
    for (std::size_t place = 0; place < order.size(); ++place) {
        const std::size_t axis = std::string_view("tczyx").find(letters[place]);
        if (sizes.at(axis) > 1 || axis > 2 || letters[place] != order[place]) {
            layout.axes += letters[place];
            layout.shape.push_back(sizes[axis]);
            layout.strides.push_back(static_cast<std::int64_t>(strides[axis]));
        }
    }
    return layout;
}

nb::dict arraysOf(const Attributes& attributes, const std::shared_ptr<const Streamlines>& owner) {
    nb::dict arrays;
    for (const auto& [name, values] : attributes) {
        const Shape shape{values.bytes.size() / values.rowBytes(), static_cast<std::size_t>(values.components)};
        arrays[textOf(name)] = arrayOf(values.bytes.data(), values.type, shape, owner);
    }
    return arrays;
}

/// Those but the array.
nb::dict imageFieldsOf(const Volume& volume, const std::string& axes, bool isLabels) {
    nb::dict fields;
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

nb::dict fieldsOf(std::shared_ptr<const io::VolumeFile> image, const std::string& order, const Gradients& gradients) {
    if (image->volume.slope != 1 || image->volume.intercept != 0) {
        image = std::make_shared<const io::VolumeFile>(
            io::VolumeFile{.volume = io::converted(image->volume, DataType::Float32),
                           .channels = image->channels,
                           .legend = image->legend});
    }
    const auto [axes, shape, strides] = layoutOf(image->volume, image->channels, order);
    nb::dict fields = imageFieldsOf(image->volume, axes, image->legend.isLabels);
    fields["array"] = arrayOf(image->volume.bytes.data(), image->volume.type, shape, image, strides.data());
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

nb::dict fieldsOf(const DeviceVolume& volume, const std::string& order, bool isOnGpu, bool isLabels) {
    const auto [axes, shape, strides] = layoutOf(volume.header, 1, order);
    nb::dict fields = imageFieldsOf(volume.header, axes, isLabels);
    fields["array"] =
        arrayOf<nb::array_api>(volume.voxels->data(), volume.header.type, shape, volume.voxels, strides.data(),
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

nb::dict fieldsOf(const Network& network, const std::string& unit) {
    std::vector<double> positions;
    std::vector<double> radii;
    std::vector<std::int64_t> types;
    std::vector<std::int64_t> links;
    for (const Node& node : network.nodes) {
        positions.insert(positions.end(), {node.position.x, node.position.y, node.position.z});
        radii.push_back(node.radius);
        types.push_back(node.type);
    }
    Network tree = network;
    tree.cutLoops();
    for (const bool isKept : {true, false}) {
        network.forEachLink([&](int first, int second) {
            if (first != second && (std::ranges::count(tree.nodes[first].neighbours, second) > 0) == isKept) {
                links.insert(links.end(), {first, second});
            }
        });
    }
    const std::size_t nodes = network.nodes.size();
    const std::size_t linkCount = links.size() / 2;
    nb::dict fields;
    fields["positions"] = arrayOf(std::move(positions), {nodes, 3});
    fields["radii"] = arrayOf(std::move(radii), {nodes});
    fields["types"] = arrayOf(std::move(types), {nodes});
    fields["links"] = arrayOf(std::move(links), {linkCount, 2});
    fields["roots"] =
        arrayOf(std::vector<std::int64_t>(network.roots.begin(), network.roots.end()), {network.roots.size()});
    fields["unit"] = textOf(unit);
    return fields;
}

} // namespace voxloom::python
