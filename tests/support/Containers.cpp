#include "tests/support/Containers.h"

#include "core/base/Text.h"
#include "core/io/RandomFile.h"
#include "core/io/hdf5/Hdf5File.h"

#include <numeric>

namespace voxloom::test {
namespace {

using namespace std::string_literals;
using Wide = std::uint64_t;

/// Each with its lowest byte first.
template <class... Values>
std::string packedOf(const Values&... values) {
    return (std::string(io::textOf(std::as_bytes(std::span(&values, 1)))) + ...);
}

std::string paddedTo(std::string bytes, std::size_t size) {
    bytes.resize(std::max(size, bytes.size()));
    return bytes;
}

std::string utf16Of(const std::string& text) {
    std::string wide;
    for (const char letter : text) {
        wide += {letter, '\0'};
    }
    return wide;
}

int sizeIn(const std::string& bytes) {
    return static_cast<int>(bytes.size());
}

std::string countingBytes() {
    return std::string(io::textOf(countingVolume().bytes));
}

std::string planeOf(int channel, int slice) {
    return countingBytes().substr(std::size_t{24} * (5 * channel + slice), 24);
}

std::string cziSample() {
    const auto segment = [](const std::string& name, const std::string& content) {
        return paddedTo(name, 16) + packedOf(Wide{content.size()}, Wide{content.size()}) + content;
    };
    const auto xml =
        R"(<ImageDocument><Metadata><Scaling><Items><Distance Id="X"><Value>5E-07</Value></Distance></Items></Scaling></Metadata></ImageDocument>)"s;
    std::string body = segment("ZISRAWMETADATA", paddedTo(packedOf(sizeIn(xml)), 256) + xml);
    std::string entries;
    for (int plane = 0; plane < 10; ++plane) {
        std::string entry = "DV" + packedOf(1, Wide{128 + body.size()}, 0, 0) + std::string(6, 0) + packedOf(4);
        for (const auto& [name, start, size] :
             {std::tuple{"X", -2, 4}, {"Y", 7, 3}, {"C", plane % 2, 1}, {"Z", plane / 2, 1}}) {
            entry += paddedTo(name, 4) + packedOf(start, size, 0.0F, size);
        }
        entries += entry;
        body +=
            segment("ZISRAWSUBBLOCK", paddedTo(packedOf(0, 0, Wide{24}) + entry, 256) + planeOf(plane % 2, plane / 2));
    }
    return segment("ZISRAWFILE", paddedTo(std::string(52, 0) + packedOf(Wide{128 + body.size()}, Wide{128}), 96)) +
           body + segment("ZISRAWDIRECTORY", paddedTo(packedOf(10), 128) + entries);
}

std::string lifSample() {
    const auto xml = utf16Of(
        R"(<L Version="2"><Element><Children><Element Name="a"><Data><Image><ImageDescription><Channels>)"
        R"(<ChannelDescription Resolution="16" BytesInc="0" LUTName="Red"/><ChannelDescription Resolution="16" BytesInc="120"/></Channels><Dimensions>)"
        R"(<D DimID="1" NumberOfElements="4" Length="1.5e-6" Unit="m" BytesInc="2"/><D DimID="2" NumberOfElements="3" BytesInc="8"/>)"
        R"(<D DimID="3" NumberOfElements="5" BytesInc="24"/><D DimID="10" NumberOfElements="2" BytesInc="240"/>)"
        R"(</Dimensions></ImageDescription></Image></Data><Memory Size="480" MemoryBlockID="B"/></Element></Children></Element></L>)");
    return packedOf(0x70, 0, '*', sizeIn(xml) / 2) + xml + packedOf(0x70, 0, '*', Wide{480}, '*', 1) + utf16Of("B") +
           countingBytes() + std::string(240, 1);
}

std::string nd2Sample() {
    const auto item = [](char kind, const std::string& name) {
        return packedOf(kind, static_cast<char>(name.size() + 1)) + utf16Of(name + '\0');
    };
    const auto whole = [&](const std::string& name, int value) { return item(3, name) + packedOf(value); };
    const auto level = [&](const std::string& name, const std::vector<std::string>& items) {
        const auto start = item(11, name);
        const auto content = join(items, "");
        return start + packedOf(static_cast<int>(items.size()), Wide{start.size() + 12 + content.size()}) + content +
               std::string(8 * items.size(), 0);
    };
    std::string file;
    std::string map;
    const auto add = [&](const std::string& name, const std::string& content) {
        map += name + packedOf(Wide{file.size()}, Wide{content.size()});
        file += packedOf(0x0ABECEDA, sizeIn(name), Wide{content.size()}) + name + content;
    };
    add("ImageAttributesLV!", level("A", {whole("uiWidth", 4), whole("uiHeight", 3), whole("uiComp", 2),
                                          whole("uiBpcInMemory", 16), whole("uiSequenceCount", 5)}));
    add("ImageMetadataLV!",
        level("E", {whole("eType", 4), level("uLoopPars", {whole("uiCount", 5), item(6, "dZStep") + packedOf(2.0)}),
                    item(9, "pItemValid") + packedOf(Wide{1}, '\1')}));
    add("ImageMetadataSeqLV|0!",
        level("P", {item(6, "dCalibration") + packedOf(0.5), item(8, "sName") + utf16Of("a\0"s)}));
    for (int slice = 0; slice < 5; ++slice) {
        std::string frame(8, 0);
        for (std::size_t sample = 0; sample < 24; ++sample) {
            frame += planeOf(static_cast<int>(sample % 2), slice).substr(sample / 2 * 2, 2);
        }
        add("ImageDataSeq|" + std::to_string(slice) + "!", frame);
    }
    const Wide mapAt = file.size();
    add("ND2 FILEMAP SIGNATURE NAME 0001!", map + "ND2 CHUNK MAP SIGNATURE 0000001!" + packedOf(mapAt));
    return file;
}

std::string lsmSample() {
    const auto colours = packedOf(0, 2, 2, 24, 32, 0, 0xFF, 0xFF00, 2) + "a\0"s + packedOf(2) + "b\0"s;
    std::string file =
        "II*\0\0\0\0\0"s +
        paddedTo(paddedTo(packedOf(0x0400494C, 112, 4, 3, 5, 2, 1, 2, 0, 0, 0.5e-6, 0.5e-6, 2e-6), 108) + packedOf(120),
                 112) +
        colours;
    std::size_t link = 4;
    for (int slice = 0; slice < 5; ++slice) {
        const int strips = sizeIn(file);
        file += packedOf(strips + 16, strips + 40, 24, 24) + planeOf(0, slice) + planeOf(1, slice);
        file.replace(link, 4, packedOf(sizeIn(file)));
        const std::vector<glm::ivec4> tags{
            {256, 4, 1, 4},      {257, 4, 1, 3}, {258, 3, 2, 0x100010},   {259, 3, 1, 1}, {262, 3, 1, 2},
            {273, 4, 2, strips}, {277, 3, 1, 2}, {279, 4, 2, strips + 8}, {284, 3, 1, 2}, {34412, 1, 112, 8}};
        file += packedOf(static_cast<std::int16_t>(tags.size()));
        for (const auto& tag : tags) {
            file += packedOf(static_cast<std::uint16_t>(tag.x), static_cast<std::uint16_t>(tag.y), tag.z, tag.w);
        }
        link = file.size();
        file += packedOf(0);
    }
    return file;
}

std::string swappedBy(std::string bytes, std::size_t size) {
    swapByteOrder(std::as_writable_bytes(std::span(bytes)), size);
    return bytes;
}

} // namespace

Volume countingVolume() {
    auto volume = Volume::zeros({{4, 3, 5}}, 2, DataType::Int16);
    std::iota(volume.stored<std::int16_t>().begin(), volume.stored<std::int16_t>().end(), 1);
    return volume;
}

std::map<std::string, std::string> containerSamples() {
    const auto dictionary = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 5, 12, ), }\n"s;
    return {{"a.czi", cziSample()},
            {"a.lif", lifSample()},
            {"a.nd2", nd2Sample()},
            {"a.lsm", lsmSample()},
            {"a.mgh", paddedTo(swappedBy(packedOf(1, 4, 3, 5, 2, 4), 4), 284) + swappedBy(countingBytes(), 2)},
            {"a.npy",
             "\x93NUMPY\1\0"s + packedOf(static_cast<std::int16_t>(dictionary.size())) + dictionary + countingBytes()}};
}

void writeHdf5Chunk(const Path& file, std::string_view bytes) {
    const auto lock = io::lockHdf5();
    const auto choice = static_cast<unsigned char>(bytes.empty() ? 0 : bytes.front());
    const std::array<unsigned, 5> values{0, 0, choice % 4 == 0 ? 128U : 2U, 0, choice / 4U % 4};
    const std::array<hsize_t, 2> sizes{8, 8};
    const io::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_chunk(creation.id, 2, sizes.data());
    H5Pset_filter(creation.id, std::array{32000, 32004, 32008, 32015}.at(choice % 4), H5Z_FLAG_OPTIONAL, values.size(),
                  values.data());
    const io::Handle made(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    // The library itself reads the other byte order.
    const io::Handle data(H5Dcreate2(made.id, "data", choice < 128 ? H5T_STD_U16LE : H5T_STD_U16BE,
                                     io::Handle(H5Screate_simple(2, sizes.data(), nullptr)).id, H5P_DEFAULT,
                                     creation.id, H5P_DEFAULT));
    if (bytes.size() > 1) {
        H5Dwrite_chunk(data.id, H5P_DEFAULT, 0, std::array<hsize_t, 2>{}.data(), bytes.size() - 1, &bytes[1]);
    }
}

} // namespace voxloom::test
