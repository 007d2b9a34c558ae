// TRX: a zip of raw little-endian arrays named NAME[.COMPONENTS].TYPE, with a JSON header.
#include "core/base/Text.h"
#include "core/base/Version.h"
#include "core/io/InputFile.h"
#include "core/io/Provenance.h"
#include "core/io/streamlines/ArraySpool.h"
#include "core/io/streamlines/StreamlineFile.h"

#include <glm/gtc/packing.hpp>
#include <nlohmann/json.hpp>
#include <zip.h>

namespace voxloom::io {
namespace {

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

std::vector<std::byte> readEntry(zip_t* archive, const zip_stat_t& entry, const Path& path, const Progress& progress) {
    requireBelievable(path, static_cast<double>(entry.size), static_cast<double>(std::filesystem::file_size(path)));
    const auto size = checkedSize(path, {static_cast<double>(entry.size)});
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive, entry.index, 0), zip_fclose);
    std::vector<std::byte> bytes;
    bytes.reserve(size);
    bool whole = file != nullptr;
    while (whole && bytes.size() < size) {
        const auto done = bytes.size();
        progress("Reading " + path.filename().string(), static_cast<double>(done) / static_cast<double>(size));
        bytes.resize(std::min<std::size_t>(size, done + (16 << 20)));
        whole = std::cmp_equal(zip_fread(file.get(), &bytes[done], bytes.size() - done), bytes.size() - done);
    }
    // Reading past the end makes libzip compare the checksum.
    if (std::byte extra{}; !whole || zip_fread(file.get(), &extra, 1) != 0) {
        throw InputError(path, "is damaged: " + std::string(entry.name) + " cannot be unpacked.");
    }
    return bytes;
}

/// Takes the type and the number of components off the end of `name`. Half floats become floats.
Attribute decode(std::string& name, std::vector<std::byte> bytes, const Path& path) {
    const auto lastPiece = [&] { return name.substr(name.rfind('.') + 1); };
    const auto typeName = lastPiece();
    const auto type = typeName == "bit" || typeName == "bool"
                          ? DataType::UInt8
                          : dataTypeNamed(typeName == "float16" ? "float32" : typeName);
    if (!type || typeName == name) {
        throw InputError(path, "holds " + name + ", whose data type is not one of TRX's.");
    }
    name.resize(name.rfind('.'));
    Attribute attribute{.type = *type};
    if (const auto components = parseNumber(lastPiece());
        components && lastPiece() != name && *components >= 1 && *components < 1e6) {
        attribute.components = static_cast<int>(*components);
        name.resize(name.rfind('.'));
    }
    if (typeName == "float16") {
        attribute.bytes.resize(bytes.size() * 2);
        for (std::size_t index = 0; index < bytes.size() / 2; ++index) {
            putField(attribute.bytes, 4 * index, glm::unpackHalf1x16(BinaryFields{bytes}.get<std::uint16_t>(0, index)));
        }
    } else {
        attribute.bytes = std::move(bytes);
    }
    return attribute;
}

std::size_t rowsOf(const Attribute& attribute) {
    return attribute.bytes.size() / attribute.rowBytes();
}

std::vector<std::uint64_t> indicesOf(const Attribute& attribute) {
    std::vector<std::uint64_t> indices(rowsOf(attribute));
    for (std::size_t row = 0; row < indices.size(); ++row) {
        const double value = attribute.at(row);
        indices[row] = value >= 0 && value < 1e18 ? static_cast<std::uint64_t>(value) : ~std::uint64_t{0};
    }
    return indices;
}

void store(Streamlines& lines, const std::vector<std::string>& folders, const std::string& name, Attribute attribute) {
    const auto folder = folders.empty() ? "" : folders.front();
    if (folder.empty() && name == "positions" && attribute.components == 3) {
        lines.points.resize(rowsOf(attribute));
        for (std::size_t row = 0; row < lines.points.size(); ++row) {
            lines.points[row] = {attribute.at(row, 0), attribute.at(row, 1), attribute.at(row, 2)};
        }
    } else if (folder.empty() && name == "offsets") {
        lines.offsets = indicesOf(attribute);
    } else if (folder == "dpv") {
        lines.perPoint[name] = std::move(attribute);
    } else if (folder == "dps") {
        lines.perLine[name] = std::move(attribute);
    } else if (folder == "groups") {
        lines.groups[name].lines = indicesOf(attribute);
    } else if (folder == "dpg" && folders.size() == 2) {
        lines.groups[folders[1]].data[name] = std::move(attribute);
    }
}

void applyHeader(Streamlines& lines, const std::string& text, const Path& path) {
    std::uint64_t count = 0;
    std::uint64_t points = 0;
    auto& grid = lines.reference.emplace();
    try {
        const auto header = nlohmann::json::parse(text);
        count = header.at("NB_STREAMLINES");
        points = header.at("NB_VERTICES");
        for (int row = 0; row < 3; ++row) {
            grid.shape[row] = std::max(1, header.at("DIMENSIONS").at(row).get<int>());
            for (int column = 0; column < 4; ++column) {
                grid.voxelToWorld[column][row] = header.at("VOXEL_TO_RASMM").at(row).at(column);
            }
        }
    } catch (const nlohmann::json::exception& error) {
        throw InputError(path, std::string("has no valid header.json: ") + error.what());
    }
    if (!grid.isValid()) {
        lines.reference.reset();
    }
    // Early files leave out the offset of the end.
    if (lines.offsets.size() == count) {
        lines.offsets.push_back(points);
    }
    if (lines.points.size() != points || lines.offsets.empty() || lines.count() != count ||
        lines.offsets.front() != 0 || lines.offsets.back() != points || !std::ranges::is_sorted(lines.offsets)) {
        throw InputError(path, "is damaged: its positions and offsets do not make the " + countText(count) +
                                   " streamlines that its header gives.");
    }
}

void checkAttachments(const Streamlines& lines, const Path& path) {
    for (const auto& [attributes, rows] :
         {std::pair(&lines.perPoint, lines.points.size()), {&lines.perLine, lines.count()}}) {
        for (const auto& [name, attribute] : *attributes) {
            if (attribute.bytes.size() != rows * attribute.rowBytes()) {
                throw InputError(path, "is damaged: '" + name + "' has " + countText(rowsOf(attribute)) +
                                           " values, not " + countText(rows) + ".");
            }
        }
    }
    for (const auto& [name, group] : lines.groups) {
        if (std::ranges::any_of(group.lines, [&](auto line) { return line >= lines.count(); })) {
            throw InputError(path, "is damaged: the group '" + name + "' lists a streamline that is not there.");
        }
    }
}

class TrxWriter : public StreamlineWriter {
public:
    TrxWriter(const Path& path, StreamlineHeader header) : path_(path), header_(std::move(header)), spool_(path) {}

    void append(const Streamlines& batch) override {
        for (const auto& [name, group] : batch.groups) {
            if (!groups_.contains("groups/" + name)) {
                for (const auto& [key, data] : group.data) {
                    spool_.add(groups_, std::string("dpg/").append(name).append("/").append(key), data.type,
                               data.components, data.bytes);
                }
            }
            std::vector<std::uint32_t> members(group.lines.size());
            std::ranges::transform(group.lines, members.begin(), [&](auto line) { return line + spool_.lineCount; });
            spool_.add(groups_, "groups/" + name, DataType::UInt32, 1, std::as_bytes(std::span(members)));
        }
        spool_.append(batch);
    }

    void commit() override {
        // libzip makes a temporary file of its own, beside the one that it is given.
        const TemporaryPath folder(path_, std::filesystem::file_type::directory);
        const Path finished = folder.path() / "lines.trx";
        Archive archive(zip_open(finished.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
        const auto check = [&](bool succeeded) {
            if (!succeeded) {
                throw std::runtime_error(path_.string() + " could not be written" +
                                         (archive ? std::string(": ") + zip_strerror(archive.get()) : "") + ".");
            }
        };
        check(archive != nullptr);
        const auto add = [&](const std::string& name, zip_source_t* source) {
            const auto index = zip_file_add(archive.get(), name.c_str(), source, ZIP_FL_ENC_UTF_8);
            // Stored plain, so that readers can map the arrays.
            check(index >= 0 && zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0);
        };
        const auto header = headerText();
        add("header.json", zip_source_buffer(archive.get(), header.data(), header.size(), 0));
        for (const auto& [prefix, arrays] :
             {std::pair("", &spool_.geometry), {"dpv/", &spool_.perPoint}, {"dps/", &spool_.perLine}, {"", &groups_}}) {
            for (const auto& [name, array] : *arrays) {
                const auto components = array.components > 1 ? "." + std::to_string(array.components) : "";
                if (spool_.lineCount > 0) {
                    add(std::string(prefix).append(name).append(components).append(".").append(nameOf(array.type)),
                        zip_source_file(archive.get(), array.file->flushedPath().c_str(), 0, ZIP_LENGTH_TO_END));
                }
            }
        }
        check(zip_close(archive.get()) == 0);
        std::ignore = archive.release();
        moveIntoPlace(finished, path_);
    }

private:
    [[nodiscard]] std::string headerText() const {
        const auto& grid = header_.grid;
        nlohmann::json header{{"DIMENSIONS", {grid.shape.x, grid.shape.y, grid.shape.z}},
                              {"NB_VERTICES", spool_.pointCount},
                              {"NB_STREAMLINES", spool_.lineCount},
                              {"VOXLOOM", {{"version", version}, {"parameters", header_.provenance}}}};
        for (int element = 0; element < 16; ++element) {
            header["VOXEL_TO_RASMM"][element / 4][element % 4] = grid.voxelToWorld[element % 4][element / 4];
        }
        return header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }

    Path path_;
    StreamlineHeader header_;
    ArraySpool spool_;
    ArraySpool::Arrays groups_;
};

} // namespace

Streamlines readTrx(const Path& path, const Progress& progress) {
    const Archive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
    if (!archive) {
        throw InputError(path, "is truncated or not a TRX file: it is not a whole zip archive.");
    }
    Streamlines lines;
    std::string header;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
        zip_stat_t entry;
        if (zip_stat_index(archive.get(), index, 0, &entry) != 0) {
            throw InputError(path, "is damaged: its list of files cannot be read.");
        }
        auto folders = split(entry.name, "/\\");
        if (folders.empty() || std::string_view(entry.name).ends_with('/') || folders.back().starts_with('.')) {
            continue;
        }
        auto name = folders.back();
        folders.pop_back();
        auto bytes = readEntry(archive.get(), entry, path, progress);
        if (name == "header.json") {
            header = BinaryFields{bytes}.text(0, bytes.size());
        } else if (!name.ends_with(".json")) {
            auto attribute = decode(name, std::move(bytes), path);
            store(lines, folders, name, std::move(attribute));
        }
    }
    applyHeader(lines, header, path);
    checkAttachments(lines, path);
    return lines;
}

Provenance trxProvenance(const Path& path) {
    const Archive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
    zip_stat_t entry;
    if (!archive || zip_stat(archive.get(), "header.json", 0, &entry) != 0) {
        return {};
    }
    const auto bytes = readEntry(archive.get(), entry, path, ignoreProgress);
    try {
        return nlohmann::json::parse(BinaryFields{bytes}.text(0, bytes.size())).at("VOXLOOM").at("parameters");
    } catch (const nlohmann::json::exception&) {
        return {};
    }
}

std::unique_ptr<StreamlineWriter> openTrx(const Path& path, const StreamlineHeader& header) {
    return std::make_unique<TrxWriter>(path, header);
}

} // namespace voxloom::io
