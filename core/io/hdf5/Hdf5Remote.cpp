// A driver by which the HDF5 library reads a file at an address.

#include "core/io/RandomFile.h"
#include "core/io/hdf5/Hdf5File.h"

#include <H5FDdevelop.h>

namespace voxloom::io {
namespace {

struct DrivenFile : H5FD_t {
    explicit DrivenFile(const char* name) : H5FD_t{}, file(name) {}

    RandomFile file;
    haddr_t allocatedEnd = 0;
};

DrivenFile& drivenOf(H5FD_t* file) {
    return *static_cast<DrivenFile*>(file); // NOLINT(cppcoreguidelines-pro-type-static-cast-downcast)
}
const DrivenFile& drivenOf(const H5FD_t* file) {
    return *static_cast<const DrivenFile*>(file); // NOLINT(cppcoreguidelines-pro-type-static-cast-downcast)
}

// No exception may pass through the library. The reading that they belong to throws a failed transfer's own.

H5FD_t* openDriven(const char* name, unsigned /*flags*/, hid_t /*access*/, haddr_t /*most*/) try {
    return std::make_unique<DrivenFile>(name).release();
} catch (const std::exception&) {
    return nullptr;
}

herr_t readDriven(H5FD_t* driven, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t offset, std::size_t size,
                  void* target) try {
    const RandomFile& file = drivenOf(driven).file;
    // The library reads ahead, beyond the end too.
    const std::span bytes(static_cast<std::byte*>(target), size);
    const std::size_t stored =
        std::min<std::uint64_t>(size, file.size() - std::min<std::uint64_t>(offset, file.size()));
    std::ranges::fill(bytes.subspan(stored), std::byte{0});
    file.read(std::min<std::uint64_t>(offset, file.size()), bytes.first(stored));
    return 0;
} catch (const std::exception&) {
    return -1;
}

hid_t registerDriver() {
    static H5FD_class_t driver{};
    driver.version = H5FD_CLASS_VERSION;
    // From the numbers that are left free for drivers which are not published.
    driver.value = 300;
    driver.name = "voxloom-remote";
    driver.maxaddr = haddr_t{1} << 62U;
    driver.fc_degree = H5F_CLOSE_WEAK;
    driver.open = openDriven;
    driver.close = [](H5FD_t* file) {
        const std::unique_ptr<DrivenFile> owner(&drivenOf(file));
        return 0;
    };
    driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t /*kind*/) { return drivenOf(file).allocatedEnd; };
    driver.set_eoa = [](H5FD_t* file, H5FD_mem_t /*kind*/, haddr_t end) {
        drivenOf(file).allocatedEnd = end;
        return 0;
    };
    driver.get_eof = [](const H5FD_t* file, H5FD_mem_t /*kind*/) -> haddr_t { return drivenOf(file).file.size(); };
    driver.read = readDriven;
    driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, std::size_t, const void*) { return -1; };
    return H5FDregister(&driver);
}

} // namespace

void useRemoteDriver(hid_t access) {
    static const hid_t driver = registerDriver();
    H5Pset_driver(access, driver, nullptr);
}

} // namespace voxloom::io
