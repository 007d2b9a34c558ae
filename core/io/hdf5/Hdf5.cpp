#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/InputFile.h"
#include "core/io/Provenance.h"
#include "core/io/Remote.h"
#include "core/io/hdf5/Hdf5File.h"
#include "core/io/image/SliceWriter.h"
#include "core/io/image/VolumeFormats.h"

#include <set>
#include <utility>

namespace voxloom::io {
namespace {

/// In the order of DataType.
std::array<hid_t, 10> nativeTypes() {
    return {H5T_NATIVE_UINT8, H5T_NATIVE_INT8,   H5T_NATIVE_UINT16, H5T_NATIVE_INT16, H5T_NATIVE_UINT32,
            H5T_NATIVE_INT32, H5T_NATIVE_UINT64, H5T_NATIVE_INT64,  H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
}

/// The library would take a part that it cannot open as zeros.
void requireSources(const Path& path, hid_t dataset, hid_t creation) {
    std::array<char, 4096> own{};
    H5Fget_name(dataset, own.data(), own.size());
    std::size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    std::set<std::pair<std::string, std::string>> sources;
    for (std::size_t source = 0; source < count; ++source) {
        std::array<char, 4096> file{};
        std::array<char, 4096> name{};
        H5Pget_virtual_filename(creation, source, file.data(), file.size());
        H5Pget_virtual_dsetname(creation, source, name.data(), name.size());
        // A pattern stands for as many parts as there are, from 0 on.
        sources.emplace(replaced(replaced(file.data(), "%b", "0"), "%%", "%"), replaced(name.data(), "%b", "0"));
    }
    const Path folder = Path(own.data()).parent_path();
    for (const auto& [file, name] : sources) {
        const std::array places{file == "." ? Path(own.data()) : folder / file, folder / Path(file).filename(),
                                Path(file)};
        const auto* found = std::ranges::find_if(places, [](const Path& place) {
            std::error_code error;
            return std::filesystem::is_regular_file(place, error);
        });
        if (found == places.end() || Handle(H5Dopen2(Handle(openHdf5(*found)).id, name.c_str(), H5P_DEFAULT)).id < 0) {
            throw InputError(path, join({"is made of parts, of which", name, "in", file, "is missing."}, " "));
        }
    }
}

/// One dataset, /exchange/data, whose attributes hold the axes, the voxel size and the provenance.
class Hdf5Writer : public SliceWriter {
public:
    Hdf5Writer(const Path& path, const Volume& layout, int channels, Provenance texts)
        : path_(path), shape_(layout.grid.shape), output_(path) {
        const Grid& grid = layout.grid;
        const auto lock = lockHdf5();
        const Handle access(H5Pcreate(H5P_FILE_ACCESS));
        H5Pset_file_locking(access.id, false, true);
        const Handle file(H5Fcreate(output_.flushedPath().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.id));
        const Handle group(H5Gcreate2(file.id, "exchange", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        std::vector<hsize_t> sizes{shape_.z, shape_.y, shape_.x};
        std::string tags = R"({"key": "z", "typeFlags": 2, "resolution": 0, "description": ""})";
        tags = join({tags, replaced(tags, "\"z\"", "\"y\""), replaced(tags, "\"z\"", "\"x\"")}, ", ");
        for (const auto& [size, key] :
             {std::pair{channels, R"("c", "typeFlags": 1)"}, {layout.frames / channels, R"("t", "typeFlags": 8)"}}) {
            if (size > 1) {
                sizes.insert(sizes.begin(), size);
                tags.insert(0, std::string(R"({"key": )") + key + R"(, "resolution": 0, "description": ""}, )");
            }
        }
        if (layout.frames > 1) {
            texts["axistags"] = R"({"axes": [)" + tags + "]}";
        }
        const Handle data(H5Dcreate2(group.id, "data", nativeTypeOf(layout.type),
                                     Handle(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr)).id,
                                     H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        const auto attach = [&](const std::string& name, hid_t type, hid_t space, const void* value) {
            check(H5Awrite(Handle(H5Acreate2(data.id, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT)).id, type,
                           value));
        };
        if (const auto metres = metresIn(grid.unit)) {
            const glm::dvec3 spacing = grid.spacing() * (*metres / 1e-6);
            const std::array zFirst{grid.given != Geometry::PixelSize ? spacing.z : 0, spacing.y, spacing.x};
            const hsize_t three = 3;
            attach("element_size_um", H5T_NATIVE_DOUBLE, Handle(H5Screate_simple(1, &three, nullptr)).id,
                   zFirst.data());
        }
        for (const auto& [key, value] : texts) {
            const Handle text(H5Tcopy(H5T_C_S1));
            H5Tset_size(text.id, value.size() + 1);
            H5Tset_cset(text.id, H5T_CSET_UTF8);
            attach(key, text.id, Handle(H5Screate(H5S_SCALAR)).id, value.c_str());
        }
        // The first value makes the library set aside the dataset's room, which is then filled as a plain file is.
        const Handle space(H5Dget_space(data.id));
        const std::array<hsize_t, 5> corner{};
        H5Sselect_elements(space.id, H5S_SELECT_SET, 1, corner.data());
        const float zero = 0;
        check(H5Dwrite(data.id, H5T_NATIVE_FLOAT, Handle(H5Screate(H5S_SCALAR)).id, space.id, H5P_DEFAULT, &zero));
        check(H5Fflush(file.id, H5F_SCOPE_GLOBAL));
        offset_ = H5Dget_offset(data.id);
    }

    void append(std::span<const std::byte> slices) override {
        output_.overwrite(offset_, slices);
        offset_ += slices.size_bytes();
    }
    void commit() override { output_.commit(); }

private:
    void check(herr_t result) const {
        if (result < 0) {
            throw std::runtime_error(path_.string() + " could not be written. Its disk may be full.");
        }
    }

    Path path_;
    glm::vec<3, hsize_t> shape_;
    OutputFile output_;
    std::uint64_t offset_ = 0;
};

} // namespace

std::unique_lock<std::recursive_mutex> lockHdf5() {
    static std::recursive_mutex mutex;
    std::unique_lock lock(mutex);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    static std::once_flag once;
    std::call_once(once, registerHdf5Filters);
    return lock;
}

hid_t nativeTypeOf(DataType type) {
    return nativeTypes().at(static_cast<std::size_t>(type));
}

std::optional<DataType> imageTypeOf(hid_t dataset) {
    const Handle stored(H5Dget_type(dataset));
    // NumPy's booleans are an enumeration.
    const Handle number(H5Tget_class(stored.id) == H5T_ENUM ? H5Tget_super(stored.id) : H5Tcopy(stored.id));
    const auto dimensions = sizesOf(dataset).size();
    if (dimensions < 2 || dimensions > 5) {
        return std::nullopt;
    }
    if (H5Tget_class(number.id) == H5T_FLOAT) {
        return H5Tget_size(number.id) > 4 ? DataType::Float64 : DataType::Float32;
    }
    const Handle native(H5Tget_native_type(number.id, H5T_DIR_ASCEND));
    const auto types = nativeTypes();
    const auto* found = std::ranges::find_if(types, [&](hid_t type) { return H5Tequal(type, native.id) > 0; });
    return found != types.end() ? std::optional(static_cast<DataType>(found - types.begin())) : std::nullopt;
}

hid_t openHdf5(const Path& path) {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(access.id, false, true);
    if (remoteOrigin()) {
        useRemoteDriver(access.id);
    }
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id);
    return file >= 0 ? file : throw InputError(path, "is truncated, damaged or not an HDF5 file.");
}

void requireStored(const Path& path, hid_t dataset, bool isPartRead) {
    const Handle creation(H5Dget_create_plist(dataset));
    if (H5Pget_layout(creation.id) == H5D_VIRTUAL) {
        requireSources(path, dataset, creation.id);
    } else if (!isPartRead && H5Pget_external_count(creation.id) <= 0) {
        auto bytes = static_cast<double>(H5Tget_size(Handle(H5Dget_type(dataset)).id));
        for (const double size : sizesOf(dataset)) {
            bytes *= size;
        }
        requireBelievable(path, bytes, static_cast<double>(H5Dget_storage_size(dataset)));
    }
}

std::vector<double> sizesOf(hid_t dataset) {
    const Handle space(H5Dget_space(dataset));
    std::vector<hsize_t> sizes(std::max(H5Sget_simple_extent_ndims(space.id), 0));
    H5Sget_simple_extent_dims(space.id, sizes.data(), nullptr);
    return {sizes.rbegin(), sizes.rend()};
}

std::string textAttribute(hid_t object, const char* name) {
    const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
    const Handle type(H5Aget_type(attribute.id));
    if (H5Tget_class(type.id) != H5T_STRING ||
        H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id)).id) != 1) {
        return "";
    }
    if (H5Tis_variable_str(type.id) > 0) {
        char* text = nullptr;
        H5Aread(attribute.id, type.id, static_cast<void*>(&text));
        const std::unique_ptr<char, decltype(&H5free_memory)> owned(text, H5free_memory);
        return text != nullptr ? text : "";
    }
    std::vector<char> text(H5Tget_size(type.id) + 1);
    H5Aread(attribute.id, type.id, text.data());
    return text.data();
}

std::vector<std::string> linksIn(hid_t group) {
    std::vector<std::string> names;
    const auto note = [](hid_t /*root*/, const char* name, const H5L_info2_t* /*link*/, void* found) -> herr_t {
        static_cast<std::vector<std::string>*>(found)->push_back(std::string("/") + name);
        return 0;
    };
    H5Lvisit2(group, H5_INDEX_NAME, H5_ITER_INC, note, &names);
    return names;
}

std::vector<Path> virtualSourcesOf(hid_t dataset) {
    const Handle creation(H5Dget_create_plist(dataset));
    std::size_t count = 0;
    if (H5Pget_layout(creation.id) == H5D_VIRTUAL) {
        H5Pget_virtual_count(creation.id, &count);
    }
    std::vector<Path> files;
    for (std::size_t source = 0; source < count; ++source) {
        std::array<char, 4096> text{};
        H5Pget_virtual_filename(creation.id, source, text.data(), text.size());
        if (std::string_view(text.data()) != ".") {
            files.emplace_back(text.data());
        }
    }
    return files;
}

std::vector<Path> filesLinkedFromHdf5(const Path& path) {
    const auto lock = lockHdf5();
    const Handle file(openHdf5(path));
    std::vector<Path> files;
    for (const auto& name : linksIn(file.id)) {
        H5L_info2_t link{};
        H5Lget_info2(file.id, name.c_str(), &link, H5P_DEFAULT);
        if (link.type == H5L_TYPE_EXTERNAL) {
            std::vector<char> value(link.u.val_size);
            const char* linked = nullptr;
            if (H5Lget_val(file.id, name.c_str(), value.data(), value.size(), H5P_DEFAULT) >= 0 &&
                H5Lunpack_elink_val(value.data(), value.size(), nullptr, &linked, nullptr) >= 0) {
                files.emplace_back(linked);
            }
        } else if (link.type == H5L_TYPE_HARD) {
            std::ranges::copy(virtualSourcesOf(Handle(H5Dopen2(file.id, name.c_str(), H5P_DEFAULT)).id),
                              std::back_inserter(files));
        }
    }
    return files;
}

Provenance hdf5Provenance(const Path& path) {
    const auto lock = lockHdf5();
    const Handle file(openHdf5(path));
    const Handle data(H5Dopen2(file.id, "/exchange/data", H5P_DEFAULT));
    Provenance provenance;
    const auto note = [](hid_t dataset, const char* name, const H5A_info_t* /*info*/, void* found) -> herr_t {
        if (auto text = textAttribute(dataset, name); !text.empty()) {
            static_cast<Provenance*>(found)->emplace(name, std::move(text));
        }
        return 0;
    };
    H5Aiterate2(data.id, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &provenance);
    return provenance;
}

std::unique_ptr<SliceWriter> openHdf5Slices(const Path& path, const Volume& layout, const Provenance& provenance) {
    return std::make_unique<Hdf5Writer>(path, layout, 1, provenance);
}

std::string writeHdf5(const Path& path, const Written& written) {
    Hdf5Writer writer(path, written.volume, written.channels, written.provenance);
    writer.append(written.volume.bytes);
    writer.commit();
    return lossOfPlacement(path, written.volume.grid);
}

} // namespace voxloom::io
