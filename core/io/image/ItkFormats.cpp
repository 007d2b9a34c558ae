// MetaImage, PNG, JPEG and BMP, through ITK's readers.
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/InputFile.h"
#include "core/io/RandomFile.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/ItkReading.h"
#include "core/io/image/VolumeFormats.h"

#include <itkMetaImageIO.h>

#include <itkBMPImageIO.h>
#include <itkJPEGImageIO.h>
#include <itkPNGImageIO.h>
#include <utility>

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

} // namespace

VolumeFile readWithItk(itk::ImageIOBase& reader, const Path& path, double storedBytes, const std::string& format) try {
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
        const glm::vec<3, std::size_t> size = volume.grid.shape;
        file.axes = {{'t', static_cast<std::size_t>(volume.frames / file.channels)},
                     {'z', size.z},
                     {'y', size.y},
                     {'x', size.x},
                     {'c', static_cast<std::size_t>(file.channels)}};
        takeArray(file, std::exchange(volume.bytes, {}));
    }
    return file;
} catch (const itk::ExceptionObject&) {
    throw InputError(path, "is truncated, damaged or not " + format + ".");
}

VolumeFile readMetaImage(const Path& path, const Reading& /*reading*/, const Progress& progress) {
    progress("Reading " + path.filename().string(), 0);
    auto file = readWithItk(*itk::MetaImageIO::New(), path, storedBytesOf(path, {"elementdatafile"}),
                            "a MetaImage; or the data file that it names is missing or short");
    if (const auto unit = lengthUnitNamed(dataFileNamedIn(path, {"distanceunits"})); !unit.empty()) {
        file.volume.grid.unit = unit;
    }
    return file;
}

VolumeFile readPicture(const Path& path, const Reading& /*reading*/, const Progress& /*progress*/) {
    // By its content, as pictures are often saved under another's ending.
    const RandomFile stored(path);
    const auto start = stored.read(0, std::max<std::uint64_t>(stored.size(), 6));
    // The readers of BMP and JPEG would fill in what is missing. The last scan of a JPEG has a mark after it.
    if (start[0] == std::byte{'B'}
            ? stored.get<std::uint32_t>(2) > stored.size() + 2
            : start[0] == std::byte{0xFF} &&
                  textOf(start).find("\xFF\xD9", textOf(start).rfind("\xFF\xDA")) == std::string_view::npos) {
        throw InputError(path, "is truncated: its picture ends early.");
    }
    using Reader = itk::ImageIOBase::Pointer;
    const Reader reader = start[0] == std::byte{'B'} ? Reader(itk::BMPImageIO::New())
                                                     : (start[1] == std::byte{'P'} ? Reader(itk::PNGImageIO::New())
                                                                                   : Reader(itk::JPEGImageIO::New()));
    // The numbers of a picture with a palette are labels, or grey values.
    reader->SetExpandRGBPalette(false);
    auto file =
        readWithItk(*reader, path, static_cast<double>(std::filesystem::file_size(path)), "a PNG, JPEG or BMP picture");
    // Dots per inch say nothing of the specimen.
    setSpacing(file, path, glm::dvec3(0), "");
    return file;
}

} // namespace voxloom::io
