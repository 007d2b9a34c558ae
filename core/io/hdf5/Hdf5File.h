#pragma once

#include "core/base/Error.h"
#include "core/compute/Device.h"
#include "core/io/image/Arrays.h"

#include <hdf5.h>

#include <mutex>

namespace voxloom::io {

/// Owns any kind of HDF5 identifier, or the negative one of a failure.
class Handle : public NonCopyable {
public:
    explicit Handle(hid_t identifier) : id(identifier) {}
    ~Handle() override {
        if (id >= 0) {
            H5Idec_ref(id);
        }
    }
    hid_t id;
};

/// The library is not built for several threads, so this is held for every call to it. It also silences the library.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lockHdf5();
/// For reading. Throws InputError if it cannot be.
[[nodiscard]] hid_t openHdf5(const Path& path);
/// Throws InputError for a dataset that is far larger than what its file stores of it, or that lacks a part. The first
/// takes a look at every chunk, and is left out where only a part is read.
void requireStored(const Path& path, hid_t dataset, bool isPartRead = false);
/// Has the library read a file at an address.
void useRemoteDriver(hid_t access);
/// Empty if there is none.
[[nodiscard]] std::string textAttribute(hid_t object, const char* name);
/// The name of every link below a group, each with a slash before it.
[[nodiscard]] std::vector<std::string> linksIn(hid_t group);
/// The files that a virtual dataset is made from, as it names them.
[[nodiscard]] std::vector<Path> virtualSourcesOf(hid_t dataset);
/// Fastest first.
[[nodiscard]] std::vector<double> sizesOf(hid_t dataset);

[[nodiscard]] hid_t nativeTypeOf(DataType type);
/// Nothing unless the dataset is an image: numbers, in two to five dimensions.
[[nodiscard]] std::optional<DataType> imageTypeOf(hid_t dataset);

/// Teaches the library LZF, LZ4, zstd, Blosc and bitshuffle, for reading.
void registerHdf5Filters();
/// H5Dread, which also fails where one of those filters gives less than a chunk. The library would read beyond that.
[[nodiscard]] bool readElements(hid_t dataset, hid_t type, hid_t memorySpace, hid_t fileSpace, void* target);
/// Reads a part of a dataset, on all threads where its filters allow.
void readDataset(const Path& path, hid_t dataset, DataType type, const ArrayPart& part, std::span<std::byte> target,
                 const Progress& progress);

} // namespace voxloom::io
