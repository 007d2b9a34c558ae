#pragma once

#include "core/io/Codecs.h"
#include "core/io/image/Arrays.h"
#include "core/io/zarr/ZarrStore.h"

namespace voxloom::io {

/// An array of Zarr's version 2 or 3. Its constructor may throw JSON's own errors.
class ZarrArray {
public:
    ZarrArray(const ZarrStore& store, std::string prefix);

    /// A part, into zeros with these strides in bytes, on all threads.
    void read(const ArrayPart& part, std::span<std::byte> target, const Sizes& strides, const Progress& progress) const;

    Sizes shape;
    NumpyType type;
    /// The first of each axis's name, if it has names.
    std::string letters;

private:
    /// How the bytes of a chunk are stored.
    struct Encoding {
        Codec codec = Codec::None;
        /// Bytes before and after the packed ones: a size, and a CRC-32C.
        std::size_t header = 0;
        bool hasChecksum = false;
    };

    void takeVersion2(const nlohmann::json& json);
    void takeVersion3(const nlohmann::json& json);
    void takeCodecs(const nlohmann::json& codecs, bool isInner);
    void takeCodec(const std::string& name, Encoding& encoding) const;
    void takeFill(const nlohmann::json& fill);
    [[nodiscard]] std::string keyOf(const Sizes& first) const;
    void decode(const Encoding& encoding, const ZarrStore::Value& value, std::uint64_t offset, std::uint64_t size,
                std::span<std::byte> target) const;
    void readShard(const Sizes& first, const ArrayPart& part, std::span<std::byte> target, const Sizes& strides) const;
    [[noreturn]] void refuse(const std::string& what) const;

    const ZarrStore* store_;
    std::string prefix_;
    /// Of a stored value, and of the chunks in it; the same unless there are shards.
    Sizes shard_;
    Sizes chunk_;
    /// The axes as a chunk stores them, the slowest first.
    Sizes order_;
    std::string keyStart_;
    std::string separator_ = ".";
    Encoding encoding_;
    std::optional<Encoding> indexEncoding_;
    bool isIndexFirst_ = false;
    Bytes fill_;
};

} // namespace voxloom::io
