// MetaImage and DICOM, through ITK's readers. Both are in LPS and in millimetres.
#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/image/VolumeFormats.h"

#include <itkGDCMImageIO.h>
#include <itkMetaImageIO.h>

#include <fstream>
#include <numeric>
#include <set>

namespace voxloom::io {
namespace {

DataType typeOf(const itk::ImageIOBase& reader, const Path& path) {
    using enum itk::IOComponentEnum;
    const std::map<itk::IOComponentEnum, DataType> types{
        {UCHAR, DataType::UInt8},    {CHAR, DataType::Int8},     {USHORT, DataType::UInt16},
        {SHORT, DataType::Int16},    {UINT, DataType::UInt32},   {INT, DataType::Int32},
        {ULONG, DataType::UInt64},   {LONG, DataType::Int64},    {ULONGLONG, DataType::UInt64},
        {LONGLONG, DataType::Int64}, {FLOAT, DataType::Float32}, {DOUBLE, DataType::Float64}};
    const auto found = types.find(reader.GetComponentType());
    return found != types.end() ? found->second
                                : throw InputError(path, "holds values of a type that Voxloom does not read.");
}

glm::dmat4 affineOf(const itk::ImageIOBase& reader) {
    const int dimensions = std::min(static_cast<int>(reader.GetNumberOfDimensions()), 3);
    glm::dmat4 affine(1);
    for (int axis = 0; axis < dimensions; ++axis) {
        for (int row = 0; row < dimensions; ++row) {
            affine[axis][row] = reader.GetDirection(axis).at(row) * reader.GetSpacing(axis);
        }
        affine[3][axis] = reader.GetOrigin(axis);
    }
    glm::dmat4 toRas(1);
    toRas[0][0] = toRas[1][1] = -1;
    return toRas * affine;
}

VolumeFile readWith(itk::ImageIOBase& reader, const Path& path, double storedBytes, const std::string& format) try {
    reader.SetFileName(path.string());
    reader.ReadImageInformation();
    std::vector<double> shape;
    itk::ImageIORegion whole(reader.GetNumberOfDimensions());
    for (unsigned axis = 0; axis < reader.GetNumberOfDimensions(); ++axis) {
        shape.push_back(static_cast<double>(reader.GetDimensions(axis)));
        whole.SetSize(axis, reader.GetDimensions(axis));
    }
    shape.resize(std::max<std::size_t>(shape.size(), 3), 1);
    shape.push_back(reader.GetNumberOfComponents());
    VolumeFile file{.volume = describeVolume(path, shape, typeOf(reader, path)),
                    .channels = static_cast<int>(shape.back())};
    Volume& volume = file.volume;
    volume.grid.voxelToWorld = affineOf(reader);
    const std::size_t bytes = volume.grid.voxelCount() * volume.frames * sizeOf(volume.type);
    requireBelievable(path, static_cast<double>(bytes), storedBytes);
    volume.bytes.resize(bytes);
    reader.SetIORegion(whole);
    reader.Read(volume.bytes.data());
    if (file.channels > 1) {
        separateChannels(volume, file.channels);
    }
    return file;
} catch (const itk::ExceptionObject&) {
    throw InputError(path, "is truncated, damaged or not " + format + ".");
}

struct Slice {
    Path file;
    VolumeFile content;
    double instance = 0;
    /// Along the normal of the series.
    double level = 0;

    [[nodiscard]] glm::dvec3 origin() const { return content.volume.grid.voxelToWorld[3]; }
};

/// By series, size and orientation, which keeps a scout apart from the stack that it planned.
std::map<std::string, std::vector<Slice>> readSeries(const std::vector<Path>& files, const Progress& progress) {
    std::map<std::string, std::vector<Slice>> series;
    for (std::size_t number = 0; number < files.size(); ++number) {
        progress("Reading DICOM", static_cast<double>(number) / static_cast<double>(files.size()));
        const auto reader = itk::GDCMImageIO::New();
        Slice slice{files[number],
                    readWith(*reader, files[number], static_cast<double>(std::filesystem::file_size(files[number])),
                             "a DICOM image")};
        const auto tag = [&](const char* key) {
            std::string value;
            reader->GetValueFromTag(key, value);
            return value;
        };
        slice.instance = parseNumber(tag("0020|0013")).value_or(0);
        const Grid& grid = slice.content.volume.grid;
        const glm::dvec3 normal = grid.axes()[2];
        const glm::dvec3 rough = glm::round(normal * 20.0) + 0.0;
        slice.level = glm::dot(slice.origin(), normal);
        series[tag("0020|000e") + numbersText({1.0 * grid.shape.x, 1.0 * grid.shape.y, 1.0 * grid.shape.z,
                                               1.0 * slice.content.channels, rough.x, rough.y, rough.z})]
            .push_back(std::move(slice));
    }
    return series;
}

/// Sorts the slices by place, and those at one place by their instance numbers. Returns how many each place has, or 0
/// if the places differ in that.
std::ptrdiff_t sortSlices(std::vector<Slice>& slices) {
    const double tolerance = slices.front().content.volume.grid.smallestSpacing() / 100;
    std::ranges::stable_sort(slices, {}, &Slice::level);
    std::set<std::ptrdiff_t> counts;
    for (auto place = slices.begin(); place != slices.end();) {
        const double level = place->level;
        const auto end =
            std::find_if(place + 1, slices.end(), [&](const Slice& slice) { return slice.level - level >= tolerance; });
        std::ranges::stable_sort(place, end, {}, &Slice::instance);
        counts.insert(end - place);
        for (; place != end; ++place) {
            place->level = level;
        }
    }
    return counts.size() == 1 ? *counts.begin() : 0;
}

[[noreturn]] void askAboutSlices(const Path& name, const std::string& fault) {
    throw Question(name,
                   fault + ", so some may be missing or be there twice. Set --uneven-slices to interpolate, which "
                           "keeps each slice in its place, or to stack, which spreads them evenly.",
                   "uneven-slices", {"interpolate", "stack"});
}

/// Gives a stack of slices at these levels its z axis, from origin to origin, which keeps the shear of a tilted gantry.
void placeSlices(const Path& name, Volume& volume, const std::vector<double>& levels, glm::dvec3 span,
                 UnevenSlices uneven) {
    std::vector<double> gaps(levels.size());
    std::adjacent_difference(levels.begin(), levels.end(), gaps.begin());
    gaps.erase(gaps.begin());
    const double length = levels.back() - levels.front();
    const auto [least, most] = std::ranges::minmax(gaps);
    // Positions are stored with few digits, so it counts only where a slice would be well out of its place.
    double furthest = 0;
    for (std::size_t place = 0; place < levels.size(); ++place) {
        const double even = length * static_cast<double>(place) / static_cast<double>(gaps.size());
        furthest = std::max(furthest, std::abs(levels[place] - levels.front() - even));
    }
    if (furthest > 0.1 * least && uneven == UnevenSlices::Ask) {
        askAboutSlices(name,
                       "has uneven slices, from " + numberText(least, 5) + " to " + numberText(most, 5) + " mm apart");
    }
    if (furthest > 0.1 * least && uneven == UnevenSlices::Interpolate) {
        volume = evenlySliced(name, volume, levels, length / std::round(length / least));
    }
    volume.grid.voxelToWorld[2] = {span / (volume.grid.shape.z - 1.0), 0};
}

/// Slices at one place are time points, in the order of their instance numbers.
VolumeFile stack(const Path& name, std::vector<Slice> slices, UnevenSlices uneven) {
    auto times = sortSlices(slices);
    if (times == 0) {
        if (uneven == UnevenSlices::Ask) {
            askAboutSlices(name, "has more slices at some places than at others");
        }
        slices.erase(std::ranges::unique(slices, {}, &Slice::level).begin(), slices.end());
        times = 1;
    }
    const auto places = std::ssize(slices) / times;

    // Each slice has a scale of its own, which can give it a type of its own.
    const Volume& first = slices.front().content.volume;
    const bool alike =
        std::ranges::all_of(slices, [&](const Slice& slice) { return slice.content.volume.type == first.type; });
    VolumeFile result{.volume = {.grid = first.grid,
                                 .frames = static_cast<int>(times) * first.frames,
                                 .type = alike ? first.type : DataType::Float32},
                      .channels = first.frames};
    result.volume.grid.shape.z *= static_cast<int>(places);
    for (int frame = 0; frame < result.volume.frames; ++frame) {
        for (std::ptrdiff_t place = 0; place < places; ++place) {
            const Volume& own = slices[place * times + frame / first.frames].content.volume;
            const auto bytes = alike ? own.bytes : converted(own, DataType::Float32).bytes;
            const auto plane = std::span(bytes).subspan(frame % first.frames * bytes.size() / first.frames,
                                                        bytes.size() / first.frames);
            result.volume.bytes.insert(result.volume.bytes.end(), plane.begin(), plane.end());
        }
    }
    if (places > 1 && first.grid.shape.z == 1) {
        std::vector<double> levels;
        for (auto place = slices.begin(); place != slices.end(); place += times) {
            levels.push_back(place->level);
        }
        placeSlices(name, result.volume, levels, slices.back().origin() - slices.front().origin(), uneven);
    }
    return result;
}

} // namespace

VolumeFile readMetaImage(const Path& path, const Progress& progress) {
    progress("Reading " + path.filename().string(), 0);
    return readWith(*itk::MetaImageIO::New(), path, storedBytesOf(path, {"elementdatafile"}),
                    "a MetaImage; or the data file that it names is missing or short");
}

bool isDicom(const Path& file) {
    std::array<char, 132> start{};
    std::ifstream(file, std::ios::binary).read(start.data(), start.size());
    return (std::string_view(start.data() + 128, 4) == "DICM" || formatOf(file) == ".dcm") &&
           file.filename() != "DICOMDIR";
}

VolumeFile readDicom(const Path& name, const std::vector<Path>& files, UnevenSlices uneven, const Progress& progress) {
    auto series = readSeries(files, progress);
    auto& largest = std::ranges::max_element(series, {}, [](const auto& entry) { return entry.second.size(); })->second;
    const auto example = largest.front().file.filename().string();
    auto result = stack(name, std::move(largest), uneven);
    if (series.size() > 1) {
        result.notes.push_back({name.string() + " holds " + std::to_string(series.size()) +
                                    " series, and only the largest is read: that of " + example + ".",
                                true});
    }
    if (files.front() == name && result.volume.grid.shape.z == 1) {
        result.notes.push_back({name.string() + " is one slice. Open its folder for the whole series."});
    }
    return result;
}

} // namespace voxloom::io
