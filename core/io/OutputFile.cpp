#include "core/io/OutputFile.h"

#include "core/base/Text.h"

#include <unistd.h>
#include <zlib.h>

#include <atomic>
#include <utility>

namespace voxloom::io {

OutputFile::OutputFile(Path path) : path_(std::move(path)) {
    static std::atomic<int> serial;
    if (std::filesystem::is_directory(path_)) {
        throw InputError(path_, "is a folder, not a file.");
    }
    partial_ =
        path_.parent_path() / (".voxloom-" + std::to_string(getpid()) + "-" + std::to_string(serial++) + ".part");
    file_ = std::fopen(partial_.c_str(), "wb");
    if (file_ == nullptr) {
        throw InputError(
            path_, "cannot be written: " +
                       (errno == ENOENT ? "its folder does not exist" : std::generic_category().message(errno)) + ".");
    }
}

OutputFile::~OutputFile() {
    if (file_ != nullptr) {
        std::fclose(file_);
    }
    std::error_code ignored;
    std::filesystem::remove(partial_, ignored);
}

void OutputFile::check(bool succeeded) const {
    if (!succeeded) {
        throw std::runtime_error(path_.string() + " could not be written: " + std::generic_category().message(errno) +
                                 ".");
    }
}

void OutputFile::write(std::span<const std::byte> bytes) {
    check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void OutputFile::writeCompressed(std::initializer_list<std::span<const std::byte>> pieces) {
    check(std::fflush(file_) == 0);
    std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzdopen(dup(fileno(file_)), "wb1"), gzclose);
    check(stream != nullptr);
    for (const auto piece : pieces) {
        check(gzfwrite(piece.data(), 1, piece.size(), stream.get()) == piece.size());
    }
    check(gzclose(stream.release()) == Z_OK);
}

void OutputFile::overwrite(std::uint64_t offset, std::span<const std::byte> bytes) {
    check(fseeko(file_, static_cast<off_t>(offset), SEEK_SET) == 0);
    write(bytes);
    check(fseeko(file_, 0, SEEK_END) == 0);
}

const Path& OutputFile::flushedPath() {
    check(std::fflush(file_) == 0);
    return partial_;
}

void OutputFile::commit() {
    check(std::fflush(file_) == 0 && fsync(fileno(file_)) == 0);
    check(std::fclose(std::exchange(file_, nullptr)) == 0);
    check(std::rename(partial_.c_str(), path_.c_str()) == 0);
}

std::string provenanceText(const Provenance& provenance, const std::string& prefix, const std::string& between) {
    std::string text;
    for (const auto& [key, value] : provenance) {
        text += join({prefix, key, between, join(split(value, "\r\n"), " "), "\n"}, "");
    }
    return text;
}

void writeText(const Path& path, std::string_view text) {
    OutputFile file(path);
    file.write(text);
    file.commit();
}

} // namespace voxloom::io
