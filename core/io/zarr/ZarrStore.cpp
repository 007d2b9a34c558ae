#include "core/io/zarr/ZarrStore.h"

#include "core/base/Text.h"
#include "core/io/image/VolumeFormats.h"

#include <nlohmann/json.hpp>
#include <zip.h>

#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace voxloom::io {
namespace {

Path keyWithin(const Path& store, const std::string& key) {
    Path own = Path(key).lexically_normal();
    if (own.is_absolute() || *own.begin() == "..") {
        throw InputError(store, "names an array outside itself: " + key + ".");
    }
    return own;
}

class RemoteStore : public ZarrStore {
public:
    using ZarrStore::ZarrStore;

    [[nodiscard]] std::optional<Value> find(const std::string& key, RemoteFile::Wanted wanted) const override {
        const auto file = RemoteFile::open(urlOf(urlOf(path()) / keyWithin(path(), key)), wanted, origin_);
        return file ? std::optional(Value{file->size(), std::bind_front(&RemoteFile::read, *file)}) : std::nullopt;
    }

    /// A server lists nothing, so these are the groups that OME-Zarr's metadata names.
    [[nodiscard]] std::vector<std::string> below(const std::string& prefix) const override {
        const auto attributes = attributesOf(prefix);
        std::vector<std::string> found;
        for (const auto* pointer : {"/labels", "/plate/wells", "/well/images"}) {
            const nlohmann::json::json_pointer list(pointer);
            for (const auto& entry : attributes.contains(list) ? attributes.at(list) : nlohmann::json()) {
                found.push_back(prefix + (entry.is_string() ? entry : entry.at("path")).get<std::string>() + "/");
            }
        }
        for (std::string next; attributes.contains("bioformats2raw.layout") && found.size() < 10000;
             found.push_back(next)) {
            if (next = prefix + std::to_string(found.size()) + "/"; attributesOf(next).is_null()) {
                break;
            }
        }
        return found;
    }

private:
    std::shared_ptr<RemoteOrigin> origin_ = remoteOrigin();
};

class FolderStore : public ZarrStore {
public:
    using ZarrStore::ZarrStore;

    [[nodiscard]] std::optional<Value> find(const std::string& key, RemoteFile::Wanted /*wanted*/) const override {
        const Path own = keyWithin(path(), key);
        std::error_code error;
        if (const auto status = std::filesystem::symlink_status(path() / own, error);
            status.type() == std::filesystem::file_type::not_found || is_directory(status)) {
            return std::nullopt;
        }
        const auto file = std::make_shared<RandomFile>(path() / own);
        return Value{file->size(),
                     [file](std::uint64_t offset, std::span<std::byte> target) { file->read(offset, target); }};
    }

    [[nodiscard]] std::vector<std::string> below(const std::string& prefix) const override {
        std::set<std::string> found;
        std::error_code error;
        for (const auto& entry : std::filesystem::directory_iterator(path() / prefix, error)) {
            if (entry.is_directory(error)) {
                found.insert(prefix + entry.path().filename().string() + "/");
            }
        }
        return {found.begin(), found.end()};
    }
};

class ZipStore : public ZarrStore {
public:
    explicit ZipStore(const Path& path)
        : ZarrStore(path), archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
        if (!archive_) {
            throw InputError(path, "is truncated, damaged or not a zip file.");
        }
        for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
            if (zip_stat_t entry; zip_stat_index(archive_.get(), index, 0, &entry) == 0) {
                entries_[entry.name] = entry;
            }
        }
    }

    [[nodiscard]] std::optional<Value> find(const std::string& key, RemoteFile::Wanted /*wanted*/) const override {
        const auto found = entries_.find(key);
        if (found == entries_.end()) {
            return std::nullopt;
        }
        const zip_stat_t& entry = found->second;
        requireBelievable(path(), static_cast<double>(entry.size), static_cast<double>(entry.comp_size));
        const auto bytes = std::make_shared<Bytes>(checkedSize(path(), {static_cast<double>(entry.size)}) + 1);
        const std::scoped_lock lock(mutex_);
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive_.get(), entry.index, 0),
                                                                      zip_fclose);
        // Reading past its end has the checksum tested.
        if (!file || std::cmp_not_equal(zip_fread(file.get(), bytes->data(), bytes->size()), entry.size) ||
            zip_fread(file.get(), &bytes->back(), 1) != 0) {
            throw InputError(path(), "is damaged or encrypted: " + key + " cannot be unpacked.");
        }
        return Value{entry.size, [bytes](std::uint64_t offset, std::span<std::byte> target) {
                         std::ranges::copy(std::span(*bytes).subspan(offset, target.size()), target.begin());
                     }};
    }

    [[nodiscard]] std::vector<std::string> below(const std::string& prefix) const override {
        std::set<std::string> found;
        for (auto entry = entries_.lower_bound(prefix); entry != entries_.end() && entry->first.starts_with(prefix);
             ++entry) {
            if (const auto slash = entry->first.find('/', prefix.size()); slash != std::string::npos) {
                found.insert(entry->first.substr(0, slash + 1));
            }
        }
        return {found.begin(), found.end()};
    }

private:
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive_;
    std::map<std::string, zip_stat_t> entries_;
    mutable std::mutex mutex_;
};

} // namespace

bool isZarrFolder(const Path& path) {
    std::error_code error;
    return std::ranges::any_of(std::array{"zarr.json", ".zgroup", ".zarray"},
                               [&](const char* name) { return std::filesystem::is_regular_file(path / name, error); });
}

std::unique_ptr<ZarrStore> ZarrStore::open(const Path& path) {
    if (remoteOrigin()) {
        return std::make_unique<RemoteStore>(path);
    }
    if (std::filesystem::is_directory(path)) {
        return std::make_unique<FolderStore>(path);
    }
    return std::make_unique<ZipStore>(path);
}

nlohmann::json ZarrStore::attributesOf(const std::string& prefix) const {
    const auto node = json(prefix + "zarr.json");
    const auto attributes = node.is_null() ? json(prefix + ".zattrs") : node.value("attributes", nlohmann::json());
    return attributes.contains("ome") ? attributes["ome"] : attributes;
}

nlohmann::json ZarrStore::json(const std::string& key) const {
    const auto value = find(key, RemoteFile::Wanted::Metadata);
    if (!value) {
        return nullptr;
    }
    Bytes bytes(checkedSize(path_, {static_cast<double>(value->size)}));
    value->read(0, bytes);
    const auto isShallow = [&](int depth, auto /*event*/, auto& /*value*/) {
        return depth < 32 ? true : throw InputError(path_, "is damaged: " + key + " is nested too deeply.");
    };
    // Python writes NaN, which JSON does not have.
    auto parsed = nlohmann::json::parse(replaced(textOf(bytes), ": NaN", ": \"NaN\""), isShallow, false);
    return parsed.is_object() ? parsed : throw InputError(path_, "is truncated or damaged: " + key + " is not JSON.");
}

} // namespace voxloom::io
