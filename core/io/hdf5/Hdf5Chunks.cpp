// HDF5's filters, which the library would undo on one thread, and mostly only with plug-ins.
#include "core/io/Codecs.h"
#include "core/io/RandomFile.h"
#include "core/io/hdf5/Hdf5File.h"
#include "core/io/image/Arrays.h"

#include <blosc.h>
#include <zstd.h>

#include <numeric>
#include <utility>

namespace voxloom::io {
namespace {

constexpr int lzfFilter = 32000, bloscFilter = 32001, lz4Filter = 32004, bitshuffleFilter = 32008, zstdFilter = 32015;
constexpr std::array addedFilters{lzfFilter, bloscFilter, lz4Filter, bitshuffleFilter, zstdFilter};

struct Filter {
    int id = 0;
    std::vector<unsigned> values;

    [[nodiscard]] std::size_t value(std::size_t place) const { return place < values.size() ? values[place] : 0; }
};

Codec codecOfBlock(const Filter& filter, bool hasFullSize) {
    if (filter.id != bitshuffleFilter) {
        return hasFullSize ? Codec::None : Codec::Lz4;
    }
    return filter.value(4) == 0 ? Codec::None : (filter.value(4) == 3 ? Codec::Zstd : Codec::Lz4);
}

/// After the whole size and that of a block come blocks, each after its own size; all with their highest byte first.
bool unpackBlocks(const Filter& filter, std::span<const std::byte> packed, std::span<std::byte> target) {
    const bool isShuffled = filter.id == bitshuffleFilter;
    const bool isPacked = !isShuffled || filter.value(4) != 0;
    const std::size_t element = isShuffled ? filter.value(2) : 1;
    const std::size_t unit = isShuffled ? 8 * element : 1;
    if (unit == 0 || (isPacked && packed.size() < 12)) {
        return false;
    }
    const std::size_t usual = std::max<std::size_t>(8192 / element / 8 * 8, 128) * element;
    const std::size_t given = isPacked ? BinaryFields{packed, true}.get<std::uint32_t>(8) : filter.value(3) * element;
    const std::size_t blockBytes = given > 0 ? given : usual;
    packed = packed.subspan(isPacked ? 12 : 0);
    Bytes block;
    while (const std::size_t size = std::min(blockBytes, target.size()) / unit * unit) {
        const std::size_t header = isPacked ? 4 : 0;
        const std::size_t stored =
            isPacked && packed.size() >= 4 ? BinaryFields{packed, true}.get<std::uint32_t>(0) : size;
        const Codec codec = codecOfBlock(filter, stored == size);
        block.resize(isShuffled ? size : 0);
        if (header + stored > packed.size() ||
            !unpack(codec, packed.subspan(header, stored), isShuffled ? std::span(block) : target.first(size))) {
            return false;
        }
        unshuffleBits(block, element, target);
        packed = packed.subspan(header + stored);
        target = target.subspan(size);
    }
    return unpack(Codec::None, packed, target);
}

bool undo(const Filter& filter, std::span<const std::byte> packed, std::span<std::byte> target) {
    switch (filter.id) {
    case H5Z_FILTER_DEFLATE: return unpack(Codec::Zlib, packed, target);
    case lzfFilter: return unpack(Codec::Lzf, packed, target);
    case bloscFilter: return unpack(Codec::Blosc, packed, target);
    case zstdFilter: return unpack(Codec::Zstd, packed, target);
    case H5Z_FILTER_SHUFFLE:
        if (packed.size() == target.size()) {
            unshuffleBytes(packed, std::max<std::size_t>(filter.value(0), 1), target);
        }
        return packed.size() == target.size();
    default: return unpackBlocks(filter, packed, target);
    }
}

/// As the packed bytes or the filter's values give it.
std::size_t unpackedSizeOf(const Filter& filter, std::span<const std::byte> packed) {
    std::size_t size = 0;
    switch (filter.id) {
    case lzfFilter: return filter.value(2);
    case bloscFilter: return blosc_cbuffer_validate(packed.data(), packed.size(), &size) == 0 ? size : 0;
    case zstdFilter: return ZSTD_getFrameContentSize(packed.data(), packed.size());
    default: break;
    }
    return filter.id == bitshuffleFilter && filter.value(4) == 0
               ? packed.size()
               : (packed.size() >= 8 ? BinaryFields{packed, true}.get<std::uint64_t>(0) : 0);
}

/// What a filter must give for the dataset that this thread reads. The library does not tell its filters.
std::size_t& leastUnpacked() {
    thread_local std::size_t bytes = 0;
    return bytes;
}

/// Those of a chunk, unless a filter before the last has changed their number.
std::size_t bytesUnderLastFilter(hid_t dataset) {
    const Handle creation(H5Dget_create_plist(dataset));
    int filters = H5Pget_nfilters(creation.id);
    const auto filterAt = [&](int number) {
        return H5Pget_filter2(creation.id, number, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    };
    // A checksum is added to what is packed.
    filters -= filters > 1 && filterAt(filters - 1) == H5Z_FILTER_FLETCHER32 ? 1 : 0;
    for (int number = 0; number + 1 < filters; ++number) {
        const auto id = filterAt(number);
        if (id != H5Z_FILTER_SHUFFLE && id != H5Z_FILTER_FLETCHER32) {
            return 0;
        }
    }
    std::array<hsize_t, H5S_MAX_RANK> chunk{};
    const int rank = filters > 0 ? H5Pget_chunk(creation.id, H5S_MAX_RANK, chunk.data()) : 0;
    return rank > 0 ? productOf({chunk.begin(), chunk.begin() + rank}) * H5Tget_size(Handle(H5Dget_type(dataset)).id)
                    : 0;
}

template <int Id>
std::size_t undoForLibrary(unsigned flags, std::size_t count, const unsigned* values, std::size_t bytes,
                           std::size_t* room, void** buffer) noexcept try {
    const Filter filter{Id, {values, values + count}};
    const std::span packed(static_cast<const std::byte*>(*buffer), bytes);
    const std::size_t size = checkedSize({}, {static_cast<double>(unpackedSizeOf(filter, packed))});
    std::unique_ptr<void, decltype(&H5free_memory)> target(H5allocate_memory(size, false), H5free_memory);
    if ((flags & H5Z_FLAG_REVERSE) == 0 || !target || size < leastUnpacked() ||
        !undo(filter, packed, {static_cast<std::byte*>(target.get()), size})) {
        return 0;
    }
    H5free_memory(std::exchange(*buffer, target.release()));
    return *room = size;
} catch (const std::exception&) {
    return 0;
}

std::vector<Filter> filtersOf(const Path& path, hid_t creation) {
    std::vector<Filter> filters(std::max(H5Pget_nfilters(creation), 0));
    for (unsigned number = 0; number < filters.size(); ++number) {
        Filter& filter = filters[number];
        std::size_t count = 16;
        filter.values.resize(count);
        unsigned flags = 0;
        filter.id = H5Pget_filter2(creation, number, &flags, &count, filter.values.data(), 0, nullptr, nullptr);
        if (H5Zfilter_avail(filter.id) <= 0) {
            throw InputError(
                path, "is compressed by HDF5's filter " + std::to_string(filter.id) +
                          ", which Voxloom does not read. It reads gzip, szip, LZF, LZ4, zstd, Blosc and bitshuffle.");
        }
    }
    return filters;
}

/// Whether every chunk of a part is stored, in the machine's own type, and by filters of which only the last changes
/// its size.
bool suitsThreads(hid_t dataset, DataType type, const std::vector<Filter>& filters, const Sizes& chunk,
                  const ArrayPart& part) {
    const auto isKnown = [&](const Filter& filter) {
        return filter.id == H5Z_FILTER_SHUFFLE ||
               (&filter == &filters.back() &&
                (filter.id == H5Z_FILTER_DEFLATE || std::ranges::count(addedFilters, filter.id) > 0));
    };
    bool suits = !filters.empty() && std::ranges::all_of(filters, isKnown) &&
                 H5Tequal(Handle(H5Dget_type(dataset)).id, nativeTypeOf(type)) > 0;
    for (std::size_t number = 0; suits && number < productOf(part.countsOf(chunk)); ++number) {
        const Sizes first = part.chunkAt(number, chunk);
        hsize_t size = 0;
        suits =
            H5Dget_chunk_storage_size(dataset, std::vector<hsize_t>(first.begin(), first.end()).data(), &size) >= 0 &&
            size > 0;
    }
    return suits;
}

void readChunks(const Path& path, hid_t dataset, const std::vector<Filter>& filters, const Sizes& chunk,
                const ArrayPart& part, std::size_t elementSize, std::span<std::byte> target, const Progress& progress) {
    const auto stridesIn = [&](Sizes sizes) {
        sizes.push_back(elementSize);
        return stridesFor(sizes);
    };
    const std::size_t chunkBytes =
        checkedSize(path, {static_cast<double>(productOf(chunk)), static_cast<double>(elementSize)});
    // The caller holds the library's lock, and these threads take turns under it.
    std::mutex turn;
    readInParallel(path, productOf(part.countsOf(chunk)), progress, [&](std::size_t number) {
        const Sizes first = part.chunkAt(number, chunk);
        const std::vector<hsize_t> corner(first.begin(), first.end());
        Bytes bytes;
        std::uint32_t skipped = 0;
        std::unique_lock lock(turn);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
        hsize_t size = 0;
        bool isWhole = H5Dget_chunk_storage_size(dataset, corner.data(), &size) >= 0 && size <= 2 * chunkBytes + 1024;
        bytes.resize(isWhole ? size : 0);
        isWhole = isWhole && H5Dread_chunk(dataset, H5P_DEFAULT, corner.data(), &skipped, bytes.data()) >= 0;
        lock.unlock();
        for (std::size_t filter = filters.size(); filter-- > 0 && isWhole;) {
            if ((skipped >> filter & 1U) == 0) {
                const Bytes packed = std::exchange(bytes, Bytes(chunkBytes));
                isWhole = undo(filters[filter], packed, bytes);
            }
        }
        if (!isWhole || bytes.size() != chunkBytes) {
            throw InputError(path, "is truncated or damaged: a chunk of its voxels cannot be unpacked.");
        }
        part.take(bytes.data(), first, chunk, stridesIn(chunk), target.data(), stridesIn(part.sizes), elementSize);
    });
}

} // namespace

void registerHdf5Filters() {
    for (const auto& [id, function] : {std::pair<int, H5Z_func_t>{lzfFilter, undoForLibrary<lzfFilter>},
                                       {bloscFilter, undoForLibrary<bloscFilter>},
                                       {lz4Filter, undoForLibrary<lz4Filter>},
                                       {bitshuffleFilter, undoForLibrary<bitshuffleFilter>},
                                       {zstdFilter, undoForLibrary<zstdFilter>}}) {
        const H5Z_class2_t filter{H5Z_CLASS_T_VERS, id, 1, 1, "", nullptr, nullptr, function};
        H5Zregister(&filter);
    }
}

bool readElements(hid_t dataset, hid_t type, hid_t memorySpace, hid_t fileSpace, void* target) {
    leastUnpacked() = bytesUnderLastFilter(dataset);
    const bool isRead = H5Dread(dataset, type, memorySpace, fileSpace, H5P_DEFAULT, target) >= 0;
    leastUnpacked() = 0;
    return isRead;
}

void readDataset(const Path& path, hid_t dataset, DataType type, const ArrayPart& part, std::span<std::byte> target,
                 const Progress& progress) {
    const Handle creation(H5Dget_create_plist(dataset));
    const auto filters = filtersOf(path, creation.id);
    std::vector<hsize_t> count(part.sizes.size());
    const int rank = static_cast<int>(count.size());
    if (H5Pget_chunk(creation.id, rank, count.data()) == rank &&
        suitsThreads(dataset, type, filters, {count.begin(), count.end()}, part)) {
        readChunks(path, dataset, filters, {count.begin(), count.end()}, part, sizeOf(type), target, progress);
        return;
    }
    count.assign(part.sizes.begin(), part.sizes.end());
    const Handle space(H5Dget_space(dataset));
    H5Sselect_hyperslab(space.id, H5S_SELECT_SET, std::vector<hsize_t>(part.corner.begin(), part.corner.end()).data(),
                        nullptr, count.data(), nullptr);
    if (!readElements(dataset, nativeTypeOf(type), Handle(H5Screate_simple(rank, count.data(), nullptr)).id, space.id,
                      target.data())) {
        throw InputError(path, "is truncated or damaged: its voxels cannot be read.");
    }
}

} // namespace voxloom::io
