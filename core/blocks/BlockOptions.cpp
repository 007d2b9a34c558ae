#include "core/blocks/BlockOptions.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/OutputFile.h"

namespace voxloom {
namespace {

/// Only a folder that has this file is ever removed.
constexpr const char* markName = "voxloom-blocks.txt";

constexpr const char* sharedName = "shards.txt";

bool isMarked(const Path& folder) {
    std::error_code error;
    return !folder.empty() && std::filesystem::exists(folder / markName, error);
}

} // namespace

double BlockOptions::hostBytes() const {
    return memory.value_or(0.8 * io::memoryForFiles());
}

bool BlockOptions::isShared() const {
    std::error_code error;
    return shard.count > 1 || (isMarked(folder) && std::filesystem::exists(folder / sharedName, error));
}

Path BlockOptions::folderFor(const std::string& job) const {
    std::error_code error;
    if (!isMarked(folder)) {
        std::filesystem::create_directories(folder, error);
        // Another shard may be writing the mark, under a hidden name.
        for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
            if (!entry.path().filename().string().starts_with('.') && !isMarked(folder)) {
                throw InputError(folder, "is where blocks are kept, but holds other files. Move it away.");
            }
        }
        io::writeText(folder / markName, "Voxloom keeps finished blocks here until their result is written. The same "
                                         "command goes on from them. Remove this folder to start afresh.\n");
    }
    if (shard.count > 1) {
        io::writeText(folder / sharedName, "Once all shards are done, the same command without --shard joins them.\n");
    }
    std::filesystem::create_directories(folder / job, error);
    return folder / job;
}

void BlockOptions::removeFolder() const {
    if (std::error_code error; isMarked(folder)) {
        std::filesystem::remove_all(folder, error);
    }
}

std::optional<double> memoryIn(const std::string& text) {
    const auto bytes = parseBytes(text);
    return bytes || text.empty() ? bytes
                                 : throw InputError("--memory must be a size such as 500M or 4G, not '" + text + "'.");
}

} // namespace voxloom
