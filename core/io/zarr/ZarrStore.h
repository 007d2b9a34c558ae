#pragma once

#include "core/io/RandomFile.h"

#include <nlohmann/json_fwd.hpp>

namespace voxloom::io {

/// Values under keys with slashes: the files of a folder, of a zip, or below an address. Any thread may call it.
class ZarrStore : public NonCopyable {
public:
    /// Reads any parts of one value.
    struct Value {
        std::uint64_t size = 0;
        std::function<void(std::uint64_t offset, std::span<std::byte> target)> read;
    };

    explicit ZarrStore(Path path) : path_(std::move(path)) {}
    [[nodiscard]] static std::unique_ptr<ZarrStore> open(const Path& path);

    [[nodiscard]] const Path& path() const { return path_; }
    /// Nothing if there is none.
    [[nodiscard]] virtual std::optional<Value> find(const std::string& key, RemoteFile::Wanted wanted) const = 0;
    /// The prefixes one level below a prefix, which is empty or ends in a slash, as these do.
    [[nodiscard]] virtual std::vector<std::string> below(const std::string& prefix) const = 0;
    /// Null if there is none.
    [[nodiscard]] nlohmann::json json(const std::string& key) const;

    /// A group's, or OME's among them.
    [[nodiscard]] nlohmann::json attributesOf(const std::string& prefix) const;

private:
    Path path_;
};

} // namespace voxloom::io
