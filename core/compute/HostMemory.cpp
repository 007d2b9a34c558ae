#include "core/compute/HostMemory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace voxloom {
namespace {

double memoryOfMachineOrGroup() {
    double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        // Version 2 has one line, with no controller's name.
        const auto named = line.find(":memory:");
        if (named == std::string::npos && !line.starts_with("0::")) {
            continue;
        }
        const bool isVersion1 = named != std::string::npos;
        const std::string root = isVersion1 ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
        const std::string limit = isVersion1 ? "/memory.limit_in_bytes" : "/memory.max";
        // A group's limit binds all that lie within it.
        for (std::filesystem::path group = line.substr(isVersion1 ? named + 8 : 3);; group = group.parent_path()) {
            if (double most = 0; std::ifstream(std::string(root).append(group.string()).append(limit)) >> most) {
                bytes = std::min(bytes, most);
            }
            if (!group.has_relative_path()) {
                break;
            }
        }
    }
    return bytes;
}

} // namespace

double hostMemory() {
    static const double bytes = [] {
        rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
        getrlimit(RLIMIT_AS, &addresses);
        return std::min(memoryOfMachineOrGroup(), static_cast<double>(addresses.rlim_cur));
    }();
    return bytes;
}

std::uint64_t peakHostBytes() {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    std::uint64_t kibibytes = 0;
    status >> kibibytes;
    return 1024 * kibibytes;
}

} // namespace voxloom
