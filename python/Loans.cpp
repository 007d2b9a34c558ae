// Python's data as Voxloom's readers take it.

#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/compute/Forest.h"
#include "core/io/MemoryFiles.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/network/Swc.h"
#include "cuda/Cuda.h"
#include "python/Bindings.h"
#include "python/Types.h"
#include <utility>

namespace voxloom::python {
namespace {

using AnyArray = nb::ndarray<nb::ro>;
using Rows = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
template <class Number>
using Column = nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using NumberRows = nb::ndarray<const double, nb::shape<-1, 4>, nb::device::cpu>;

DataType typeOf(nb::dlpack::dtype element, const std::string& name) {
    if (element == nb::dtype<bool>()) {
        return DataType::UInt8;
    }
    for (std::size_t type = 0; type < dataTypeNames.size(); ++type) {
        if (elementTypeOf(static_cast<DataType>(type)) == element) {
            return static_cast<DataType>(type);
        }
    }
    throw nb::type_error((name + " must hold whole numbers, or floats of 32 or 64 bits.").c_str());
}

/// CuPy divides a negative stride in bytes as an unsigned number, and so gives a huge positive one.
std::int64_t strideOf(const AnyArray& array, std::size_t axis) {
    const std::uint64_t bytes = static_cast<std::uint64_t>(array.stride(axis)) * array.itemsize();
    return static_cast<std::int64_t>(bytes) / static_cast<std::int64_t>(array.itemsize());
}

std::string unitOf(nb::handle given) {
    const auto unit = nb::cast<std::string>(given.attr("unit"));
    if (unit != "voxel" && lengthUnitNamed(unit).empty()) {
        throw InputError("'" + unit + "' is no unit of length, and not 'voxel'.");
    }
    return unit == "voxel" ? unit : lengthUnitNamed(unit);
}

Grid gridOf(nb::handle given) {
    const auto shape = nb::cast<std::vector<int>>(given.attr("shape"));
    Grid grid{.shape = {shape.at(2), shape.at(1), shape.at(0)},
              .unit = unitOf(given),
              .space = nb::cast<std::int16_t>(given.attr("space"))};
    const auto affine = nb::cast<NumberRows>(given.attr("affine"));
    for (int element = 0; element < 12; ++element) {
        grid.voxelToWorld[element % 4][element / 4] = affine(element / 4, element % 4);
    }
    const auto name = nb::cast<std::string>(given.attr("known"));
    const auto known = std::ranges::find(geometryNames, name);
    grid.given =
        known != geometryNames.end()
            ? static_cast<Geometry>(known - geometryNames.begin())
            : throw InputError("A grid's `known` is one of " +
                               join({geometryNames.begin(), geometryNames.end()}, ", ") + ", and not '" + name + "'.");
    return grid;
}

std::shared_ptr<Device> gpuOf(const AnyArray& array, const Path& path) {
    if (array.device_type() == nb::device::cpu::value) {
        return nullptr;
    }
    if (array.device_type() != nb::device::cuda::value || array.device_id() != 0) {
        throw InputError(path, "is neither on the host nor on the first CUDA device, which is the one that computes. "
                               "CUDA_VISIBLE_DEVICES chooses that one.");
    }
    return cuda::backend().device;
}

Attributes attributesOf(nb::handle given, std::size_t rows) {
    Attributes attributes;
    for (const auto& [name, values] : nb::cast<std::map<std::string, Rows>>(given)) {
        if (values.shape(0) != rows || values.shape(1) == 0) {
            throw InputError("The lines' data '" + name + "' must have " + std::to_string(rows) + " rows.");
        }
        const auto* bytes = static_cast<const std::byte*>(values.data());
        attributes[name] = {
            typeOf(values.dtype(), name), static_cast<int>(values.shape(1)), {bytes, bytes + values.nbytes()}};
    }
    return attributes;
}

/// Data under a path, for as long as this lives.
class Loan : public NonCopyable {
public:
    /// `image` is an Image whose voxels the array has. They are not copied.
    Path lendImage(const Path& name, const AnyArray& array, nb::handle image) {
        const Path path = folder_.path() / name;
        const auto letters = nb::cast<std::string>(image.attr("axes"));
        io::LentArray lent{{static_cast<const std::byte*>(array.data()), typeOf(array.dtype(), name.stem())}};
        lent.gpu = gpuOf(array, path);
        const std::map<char, std::int64_t*> strides{{'x', &lent.frame.strides.x},
                                                    {'y', &lent.frame.strides.y},
                                                    {'z', &lent.frame.strides.z},
                                                    {'c', &lent.channelStride},
                                                    {'t', &lent.timeStride}};
        io::Axes axes;
        for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
            axes.push_back({letters.at(axis), array.shape(axis)});
            *strides.at(letters[axis]) = strideOf(array, axis);
        }
        io::VolumeFile file = io::describeArray(path, axes, lent.frame.type);
        const glm::ivec3 shape = std::exchange(file.volume.grid, gridOf(image.attr("grid"))).shape;
        if (shape != file.volume.grid.shape) {
            throw InputError(path, "has another shape than its grid.");
        }
        describe(image, path, file);
        array_ = array;
        io::writeToMemory(path, {std::move(file), lent});
        return path;
    }

    /// `given` is a Streamlines, which is copied.
    Path lendLines(const Path& name, nb::handle given) {
        const auto points = nb::cast<nb::ndarray<const float, nb::shape<-1, 3>, nb::c_contig>>(given.attr("points"));
        const auto offsets = nb::cast<Column<std::int64_t>>(given.attr("offsets"));
        auto lines = std::make_shared<Streamlines>();
        const auto* first = reinterpret_cast<const glm::vec3*>(points.data());
        lines->points.assign(first, first + points.shape(0));
        lines->offsets.assign(offsets.data(), offsets.data() + offsets.size());
        if (lines->offsets.empty() || lines->offsets.front() != 0 || lines->offsets.back() != lines->points.size() ||
            !std::ranges::is_sorted(lines->offsets)) {
            throw InputError("The lines' offsets must rise from 0 to the number of points.");
        }
        lines->perLine = attributesOf(given.attr("per_line"), lines->count());
        lines->perPoint = attributesOf(given.attr("per_point"), lines->points.size());
        for (const auto& [group, members] :
             nb::cast<std::map<std::string, Column<std::int64_t>>>(given.attr("groups"))) {
            auto& own = lines->groups[group].lines;
            own.assign(members.data(), members.data() + members.size());
            if (std::ranges::any_of(own, [&](std::uint64_t line) { return line >= lines->count(); })) {
                throw InputError("The group '" + group + "' names a line that is not there.");
            }
        }
        if (!given.attr("grid").is_none()) {
            lines->reference = gridOf(given.attr("grid"));
        }
        io::writeToMemory(folder_.path() / name, {.lines = lines});
        return folder_.path() / name;
    }

    /// `given` is a Network, which has checked its arrays. It is copied.
    Path lendNetwork(const Path& name, nb::handle given) {
        const auto positions = nb::cast<nb::ndarray<const double, nb::shape<-1, 3>>>(given.attr("positions"));
        const auto radii = nb::cast<Column<double>>(given.attr("radii"));
        const auto types = nb::cast<Column<std::int64_t>>(given.attr("types"));
        const auto links = nb::cast<nb::ndarray<const std::int64_t, nb::shape<-1, 2>>>(given.attr("links"));
        auto file = std::make_shared<io::SwcFile>(io::SwcFile{.coordinates = "ras", .unit = unitOf(given)});
        Network& network = file->network;
        for (std::size_t node = 0; node < positions.shape(0); ++node) {
            network.nodes.push_back({.position = {positions(node, 0), positions(node, 1), positions(node, 2)},
                                     .radius = radii(node),
                                     .type = static_cast<int>(types(node))});
        }
        auto parents = countingTo(network.nodes.size());
        const Forest forest{parents.data()};
        for (std::size_t link = 0; link < links.shape(0); ++link) {
            const glm::ivec2 ends(links(link, 0), links(link, 1));
            network.link(ends.x, ends.y);
            // A link that closes a loop is marked as the tracer's are, so that a tree is cut there.
            if (forest.rootOf(ends.x) == forest.rootOf(ends.y)) {
                network.nodes[ends.x].stop = network.nodes[ends.y].stop = EndReason::Joined;
            }
            forest.join(ends.x, ends.y);
        }
        network.roots = nb::cast<std::vector<int>>(given.attr("roots").attr("tolist")());
        io::writeToMemory(folder_.path() / name, {.network = file});
        return folder_.path() / name;
    }

    [[nodiscard]] Path folder() const { return folder_.path(); }

    /// What has been written to the folder, by name: texts, and the fields of images.
    nb::dict takeFiles(const std::string& order) {
        nb::dict files;
        for (auto& [name, file] : folder_.takeFiles()) {
            files[textOf(name)] = file.text
                                      ? nb::object(textOf(*file.text))
                                      : fieldsOf(std::make_shared<const io::VolumeFile>(std::move(file.image)), order);
        }
        return files;
    }

private:
    static void describe(nb::handle image, const Path& path, io::VolumeFile& file) {
        if (!file.volume.grid.isValid()) {
            throw InputError(path, "has an affine that is singular or not finite.");
        }
        file.volume.seconds = nb::cast<double>(image.attr("seconds"));
        file.legend.isLabels = nb::cast<bool>(image.attr("is_labels"));
        for (const auto& name : nb::cast<std::vector<std::string>>(image.attr("channels"))) {
            file.legend.channels.push_back({name});
        }
        if (!image.attr("gradients").is_none()) {
            const auto given = nb::cast<NumberRows>(image.attr("gradients"));
            io::NumberTable rows(given.shape(0));
            for (std::size_t row = 0; row < rows.size(); ++row) {
                rows[row] = {given(row, 0), given(row, 1), given(row, 2), given(row, 3)};
            }
            file.gradients = io::gradientsFromRows(rows, path);
        }
    }

    AnyArray array_;
    /// It goes first, and waits for the array's readers.
    io::MemoryFolder folder_;
};

} // namespace

void bindLoans(nb::module_& module) {
    module.def("layout_of", [](const AnyArray& array) {
        const std::vector<std::int64_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
        return std::pair(shape, std::string(voxloom::nameOf(typeOf(array.dtype(), "An array"))));
    });
    module.def("usual_axes", [](const io::Sizes& sizes) {
        std::string letters;
        std::ranges::transform(io::usualAxes("An array", sizes), std::back_inserter(letters), &io::Axis::letter);
        return letters;
    });
    nb::class_<Loan>(module, "Loan")
        .def(nb::init())
        .def("lend_image", &Loan::lendImage)
        .def("lend_lines", &Loan::lendLines)
        .def("lend_network", &Loan::lendNetwork)
        .def("folder", &Loan::folder)
        .def("take_files", &Loan::takeFiles);
}

} // namespace voxloom::python
