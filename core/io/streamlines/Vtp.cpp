// VTK's XML poly data, with raw appended arrays. Written here, as core does without VTK and the lines arrive in
// batches.
#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/Provenance.h"
#include "core/io/streamlines/ArraySpool.h"
#include "core/io/streamlines/StreamlineFile.h"

#include <fstream>
#include <numeric>
#include <sstream>

namespace voxloom::io {
namespace {

/// VTK's names, in the order of DataType.
constexpr std::array typeNames{"UInt8", "Int8",   "UInt16", "Int16",   "UInt32",
                               "Int32", "UInt64", "Int64",  "Float32", "Float64"};

std::string escaped(const std::string& text) {
    std::string result;
    for (const char letter : text) {
        result += std::string_view("<>&\"").find(letter) == std::string_view::npos
                      ? std::string(1, letter)
                      : "&#" + std::to_string(letter) + ";";
    }
    return result;
}

/// As VTK spells out a string.
std::string codesOf(const std::string& text) {
    std::string codes;
    for (const char letter : text) {
        codes += std::to_string(letter) + ' ';
    }
    return codes;
}

class VtpWriter : public StreamlineWriter {
public:
    VtpWriter(const Path& path, const Provenance& provenance)
        : file_(path), spool_(path), provenance_(provenanceText(provenance, "", ": ")) {
        spool_.add(cells_, "connectivity", DataType::Int64, 1, {});
        spool_.add(cells_, "offsets", DataType::Int64, 1, {});
    }

    void append(const Streamlines& batch) override {
        std::vector<std::uint64_t> indices(batch.points.size());
        std::iota(indices.begin(), indices.end(), spool_.pointCount);
        spool_.add(cells_, "connectivity", DataType::Int64, 1, std::as_bytes(std::span(indices)));
        indices.resize(batch.count());
        std::transform(batch.offsets.begin() + 1, batch.offsets.end(), indices.begin(),
                       [&](auto end) { return end + spool_.pointCount; });
        spool_.add(cells_, "offsets", DataType::Int64, 1, std::as_bytes(std::span(indices)));
        spool_.append(batch);
    }

    void commit() override {
        spool_.geometry.erase("offsets");
        std::ostringstream xml;
        xml.imbue(std::locale::classic());
        xml << R"(<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" header_type="UInt64">)"
            << "\n<PolyData>\n"
            // 3D Slicer takes models to be LPS unless this field says otherwise.
            << R"(<FieldData><Array type="String" Name="SPACE" NumberOfTuples="1" format="ascii">82 65 83 0</Array>)"
            << R"(<Array type="String" Name="Voxloom" NumberOfTuples="1" format="ascii">)" << codesOf(provenance_)
            << "0</Array></FieldData>"
            << "\n<Piece NumberOfPoints=\"" << spool_.pointCount << "\" NumberOfLines=\"" << spool_.lineCount
            << "\">\n";
        std::vector<const ArraySpool::Array*> order;
        std::uint64_t offset = 0;
        for (const auto& [element, arrays] : {std::pair("PointData", &spool_.perPoint),
                                              {"CellData", &spool_.perLine},
                                              {"Points", &spool_.geometry},
                                              {"Lines", &cells_}}) {
            xml << '<' << element << ">\n";
            for (const auto& [name, array] : *arrays) {
                xml << "<DataArray type=\"" << typeNames.at(static_cast<std::size_t>(array.type)) << "\" Name=\""
                    << escaped(name) << "\" NumberOfComponents=\"" << array.components
                    << R"(" format="appended" offset=")" << offset << "\"/>\n";
                offset += sizeof(array.bytes) + array.bytes;
                order.push_back(&array);
            }
            xml << "</" << element << ">\n";
        }
        file_.write(xml.str() + "</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_");
        std::string chunk(4 << 20, '\0');
        for (const auto* array : order) {
            file_.write(std::as_bytes(std::span(&array->bytes, 1)));
            std::ifstream source(array->file->flushedPath(), std::ios::binary);
            source.exceptions(std::ios::failbit | std::ios::badbit);
            for (auto left = array->bytes; left > 0;) {
                const auto size = std::min(left, chunk.size());
                source.read(chunk.data(), static_cast<std::streamsize>(size));
                file_.write(std::string_view(chunk).substr(0, size));
                left -= size;
            }
        }
        file_.write("\n</AppendedData>\n</VTKFile>\n");
        file_.commit();
    }

private:
    OutputFile file_;
    ArraySpool spool_;
    std::string provenance_;
    ArraySpool::Arrays cells_;
};

} // namespace

Provenance vtpProvenance(std::string_view start) {
    start.remove_prefix(std::min(start.find("Name=\"Voxloom\""), start.size()));
    std::string text;
    for (const auto& code : split(start.substr(0, start.find('<')), "> ")) {
        if (const double letter = parseNumber(code).value_or(0); letter != 0 && std::abs(letter) < 256) {
            text += static_cast<char>(static_cast<int>(letter));
        }
    }
    return parseProvenance(text, "", ": ");
}

std::unique_ptr<StreamlineWriter> openVtp(const Path& path, const StreamlineHeader& header) {
    return std::make_unique<VtpWriter>(path, header.provenance);
}

} // namespace voxloom::io
