// A dataset as an image, and Imaris's files, which are HDF5 too.
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/Companions.h"
#include "core/io/InputFile.h"
#include "core/io/RandomFile.h"
#include "core/io/hdf5/Hdf5File.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"

#include <nlohmann/json.hpp>

namespace voxloom::io {
namespace {

Sizes slowestFirst(const Path& path, hid_t dataset) {
    Sizes sizes;
    for (const double size : sizesOf(dataset)) {
        sizes.insert(sizes.begin(), checkedSize(path, {size}));
    }
    return sizes;
}

/// By their names, with those in other files.
std::vector<std::string> imagesIn(hid_t file) {
    auto names = linksIn(file);
    std::erase_if(names, [&](const std::string& name) {
        H5L_info2_t link{};
        H5Lget_info2(file, name.c_str(), &link, H5P_DEFAULT);
        return link.type == H5L_TYPE_SOFT || !imageTypeOf(Handle(H5Dopen2(file, name.c_str(), H5P_DEFAULT)).id);
    });
    return names;
}

/// The largest, and among equals one that is not named as labels are.
int usualImageOf(hid_t file, const std::vector<std::string>& names) {
    const auto rank = [&](const std::string& name) {
        const Handle space(H5Dget_space(Handle(H5Dopen2(file, name.c_str(), H5P_DEFAULT)).id));
        const auto derived = std::ranges::any_of(std::array{"label", "mask", "seg"}, [&](const char* word) {
            return lowerCase(name).find(word) != std::string::npos;
        });
        return std::pair(-H5Sget_simple_extent_npoints(space.id), derived);
    };
    return static_cast<int>(std::ranges::min_element(names, {}, rank) - names.begin());
}

/// The attribute that ilastik and Fiji use, which lists z first; zero where it gives nothing.
glm::dvec3 spacingOf(hid_t dataset) {
    const Handle attribute(H5Aopen(dataset, "element_size_um", H5P_DEFAULT));
    std::vector<double> sizes(
        std::clamp<hssize_t>(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id)).id), 0, 6));
    if (sizes.size() < 2 || sizes.size() > 3 || H5Aread(attribute.id, H5T_NATIVE_DOUBLE, sizes.data()) < 0) {
        return glm::dvec3(0);
    }
    std::ranges::reverse(sizes);
    return {sizes[0], sizes[1], sizes.size() > 2 ? sizes[2] : 0};
}

/// As ilastik names them.
std::string axisTagsOf(hid_t dataset) {
    const auto json = nlohmann::json::parse(
        textAttribute(dataset, "axistags"), [](int depth, auto /*event*/, auto& /*value*/) { return depth < 8; },
        false);
    std::string letters;
    for (const auto& axis : json.is_object() ? json.value("axes", nlohmann::json()) : nlohmann::json()) {
        letters +=
            axis.is_object() && axis.contains("key") && axis["key"].is_string() ? axis["key"].get<std::string>() : "?";
    }
    return letters;
}

/// Imaris stores each letter of a text as a string of its own.
std::string imarisText(hid_t file, const std::string& group, const std::string& name) {
    const Handle attribute(H5Aopen_by_name(file, group.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
    const Handle type(H5Aget_type(attribute.id));
    const auto count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id)).id);
    if (H5Tget_class(type.id) != H5T_STRING || H5Tis_variable_str(type.id) != 0 || count > 4096 || count < 1 ||
        H5Tget_size(type.id) > 4096) {
        return "";
    }
    std::vector<char> text(count * H5Tget_size(type.id) + 1);
    H5Aread(attribute.id, type.id, text.data());
    return text.data();
}

/// Of the groups whose names have a number after this.
std::size_t countNumbered(hid_t file, const std::string& start) {
    std::size_t count = 0;
    while (H5Lexists(file, (start + std::to_string(count)).c_str(), H5P_DEFAULT) > 0) {
        ++count;
    }
    return count;
}

void describeImaris(VolumeFile& result, const Path& path, hid_t file, const std::string& info) {
    glm::dvec3 low(0);
    glm::dvec3 high(0);
    for (int axis = 0; axis < 3; ++axis) {
        low[axis] = parseNumber(imarisText(file, info + "/Image", "ExtMin" + std::to_string(axis))).value_or(0);
        high[axis] = parseNumber(imarisText(file, info + "/Image", "ExtMax" + std::to_string(axis))).value_or(0);
    }
    Grid& grid = result.volume.grid;
    const auto unit = imarisText(file, info + "/Image", "Unit");
    setSpacing(result, path, glm::abs(high - low) / glm::dvec3(grid.shape),
               unit.empty() ? "µm" : lengthUnitNamed(unit));
    if (grid.given == Geometry::VoxelSize) {
        grid.voxelToWorld[3] = {glm::min(low, high) + grid.spacing() / 2.0, 1};
    }
    for (int channel = 0; channel < result.channels; ++channel) {
        const auto group = info + "/Channel " + std::to_string(channel);
        const auto name = imarisText(file, group, "Name");
        const auto colour = parseNumbers(imarisText(file, group, "Color")).value_or(std::vector<double>());
        result.legend.channels.push_back(
            {name == "(name not specified)" ? "" : name,
             colour.size() == 3
                 ? std::optional(glm::vec3(glm::clamp(glm::dvec3(colour[0], colour[1], colour[2]), 0.0, 1.0)))
                 : std::nullopt});
    }
}

} // namespace

VolumeFile readHdf5(const Path& path, const Reading& reading, const Progress& progress) {
    const Path own = fileOf(path);
    progress("Reading " + own.filename().string(), 0);
    const auto lock = lockHdf5();
    const Handle file(openHdf5(own));
    const auto images = imagesIn(file.id);
    for (const auto& linked : images.empty() ? filesLinkedFromHdf5(own) : std::vector<Path>()) {
        if (!std::filesystem::exists(own.parent_path() / linked)) {
            throw InputError(own, "links to " + linked.string() + ", which is missing.");
        }
    }
    VolumeFile choice;
    const auto name =
        own != path
            ? path.string().substr(own.string().size() + 1)
            : (images.empty() ? ""
                              : images.at(chooseSeries(choice, own, images, reading, usualImageOf(file.id, images))));
    const Handle data(H5Dopen2(file.id, name.c_str(), H5P_DEFAULT));
    const auto type = data.id >= 0 ? imageTypeOf(data.id) : std::nullopt;
    if (!type) {
        throw InputError(own, images.empty() ? "has no dataset of numbers with two to five dimensions."
                                             : "has no image named " + name + ". It has: " + join(images, ", ") + ".");
    }
    requireStored(own, data.id, reading.part.has_value());
    const Sizes sizes = slowestFirst(own, data.id);
    VolumeFile result = describeArray(own, namedAxes(own, sizes, axisTagsOf(data.id)), *type, reading);
    std::tie(result.series, result.seriesNumber) = std::tie(choice.series, choice.seriesNumber);
    if (!choice.notes.empty()) {
        result.notes.push_back({own.string() + " is read at " + name +
                                    ". Add a colon and a name to the path for another of: " + join(images, ", ") + ".",
                                false, "series"});
    }
    setSpacing(result, own, spacingOf(data.id), "µm");
    const ArrayPart part = narrow(result, own, reading.part, reading.frame);
    Bytes stored(productOf(part.sizes) * sizeOf(*type));
    readDataset(own, data.id, *type, part, stored, progress);
    takeArray(result, std::move(stored));
    return result;
}

VolumeFile readIms(const Path& path, const Reading& reading, const Progress& progress) {
    if (const RandomFile start(path); start.size() < 4 || textOf(start.read(0, 4)) != "\x89HDF") {
        throw InputError(path, "is not in the format of Imaris 5.5 and later, which is the one that Voxloom reads.");
    }
    const auto lock = lockHdf5();
    const Handle file(openHdf5(path));
    std::vector<std::string> names{"image 1"};
    while (H5Lexists(file.id, ("/DataSet" + std::to_string(names.size())).c_str(), H5P_DEFAULT) > 0) {
        names.push_back("image " + std::to_string(names.size() + 1));
    }
    VolumeFile choice;
    const int series = chooseSeries(choice, path, names, reading);
    const auto suffix = series > 0 ? std::to_string(series) : "";
    const auto levels = static_cast<int>(countNumbered(file.id, "/DataSet" + suffix + "/ResolutionLevel "));
    if (levels == 0) {
        throw InputError(path, "holds no Imaris image.");
    }
    requireLevel(path, reading, levels);
    const auto start = "/DataSet" + suffix + "/ResolutionLevel " + std::to_string(reading.level) + "/TimePoint ";
    const auto groupOf = [&](std::size_t time, std::size_t channel) {
        return start + std::to_string(time) + "/Channel " + std::to_string(channel);
    };
    const std::size_t channels = countNumbered(file.id, start + "0/Channel ");
    // The datasets are padded to whole chunks.
    Sizes sizes;
    for (const auto* name : {"ImageSizeZ", "ImageSizeY", "ImageSizeX"}) {
        sizes.push_back(checkedSize(path, {parseNumber(imarisText(file.id, groupOf(0, 0), name)).value_or(0)}));
    }
    const auto type = imageTypeOf(Handle(H5Dopen2(file.id, (groupOf(0, 0) + "/Data").c_str(), H5P_DEFAULT)).id);
    VolumeFile result = describeArray(
        path,
        {{'t', countNumbered(file.id, start)}, {'c', channels}, {'z', sizes[0]}, {'y', sizes[1]}, {'x', sizes[2]}},
        type.value_or(DataType::UInt8), reading);
    std::tie(result.series, result.seriesNumber, result.notes, result.levels) =
        std::tie(choice.series, choice.seriesNumber, choice.notes, levels);
    describeImaris(result, path, file.id, "/DataSetInfo" + suffix);
    const ArrayPart all = narrow(result, path, reading.part, reading.frame);
    const ArrayPart part{{all.corner.begin() + 2, all.corner.end()}, {all.sizes.begin() + 2, all.sizes.end()}, sizes};
    const auto bytes = allocate(result);
    const std::size_t frames = result.volume.frames;
    for (std::size_t frame = 0; frame < frames; ++frame) {
        const auto group = groupOf(all.corner[0] + frame / channels, all.corner[1] + frame % channels);
        const Handle data(H5Dopen2(file.id, (group + "/Data").c_str(), H5P_DEFAULT));
        if (const Sizes stored = slowestFirst(path, data.id);
            stored.size() != 3 || !std::ranges::equal(sizes, stored, std::less_equal())) {
            throw InputError(path, "is truncated or damaged: " + group + " lacks its voxels.");
        }
        requireStored(path, data.id, reading.part.has_value());
        readDataset(path, data.id, result.volume.type, part, bytes.subspan(frame * bytes.size() / frames),
                    [&](std::string_view stage, double share) {
                        progress(stage, (static_cast<double>(frame) + share) / static_cast<double>(frames));
                    });
    }
    return result;
}

} // namespace voxloom::io
