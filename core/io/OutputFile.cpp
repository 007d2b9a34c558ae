#include "core/io/OutputFile.h"

#include "core/base/Text.h"

#include <unistd.h>
#include <zlib.h>

#include <utility>

namespace voxloom::io {

OutputFile::OutputFile(Path path)
    : path_(std::move(path)), partial_(path_), file_(std::fopen(partial_.path().c_str(), "r+be")) {
    check(file_ != nullptr);
}

namespace {

thread_local const Progress* writingProgress = nullptr;

/// Passes the bytes on a piece at a time, and reports before each.
void inPieces(std::span<const std::byte> bytes, const std::function<void(std::span<const std::byte>)>& write) {
    constexpr std::size_t pieceBytes = std::size_t{4} << 20U;
    for (std::size_t done = 0; done < bytes.size(); done += pieceBytes) {
        if (writingProgress != nullptr) {
            (*writingProgress)("Writing", static_cast<double>(done) / static_cast<double>(bytes.size()));
        }
        write(bytes.subspan(done, std::min(pieceBytes, bytes.size() - done)));
    }
}

} // namespace

WritingProgress::WritingProgress(const Progress& progress) {
    writingProgress = &progress;
}

WritingProgress::~WritingProgress() {
    writingProgress = nullptr;
}

OutputFile::~OutputFile() {
    if (file_ != nullptr) {
        std::fclose(file_);
    }
}

void OutputFile::check(bool succeeded) const {
    if (!succeeded) {
        throw std::runtime_error(path_.string() + " could not be written: " + std::generic_category().message(errno) +
                                 ".");
    }
}

void OutputFile::write(std::span<const std::byte> bytes) {
    inPieces(bytes, [&](auto piece) { check(std::fwrite(piece.data(), 1, piece.size(), file_) == piece.size()); });
}

void OutputFile::writeCompressed(std::initializer_list<std::span<const std::byte>> pieces) {
    check(std::fflush(file_) == 0);
    std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzdopen(dup(fileno(file_)), "wb1"), gzclose);
    check(stream != nullptr);
    for (const auto bytes : pieces) {
        inPieces(bytes,
                 [&](auto piece) { check(gzfwrite(piece.data(), 1, piece.size(), stream.get()) == piece.size()); });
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
    return partial_.path();
}

void OutputFile::commit() {
    if (writingProgress != nullptr) {
        (*writingProgress)("Writing", 1);
    }
    check(std::fflush(file_) == 0 && fsync(fileno(file_)) == 0);
    check(std::fclose(std::exchange(file_, nullptr)) == 0);
    moveIntoPlace(partial_.path(), path_);
}

std::string provenanceText(const Provenance& provenance, const std::string& prefix, const std::string& between) {
    std::string text;
    for (const auto& [key, value] : provenance) {
        text += join({prefix, key, between, join(split(value, "\r\n"), " "), "\n"}, "");
    }
    return text;
}

Provenance parseProvenance(std::string_view text, const std::string& prefix, const std::string& between) {
    Provenance provenance;
    for (const auto& line : split(text, {"\n\0", 2})) {
        if (const auto end = line.find(between, prefix.size()); line.starts_with(prefix) && end != std::string::npos) {
            provenance[line.substr(prefix.size(), end - prefix.size())] = line.substr(end + between.size());
        }
    }
    return provenance;
}

void writeText(const Path& path, std::string_view text) {
    OutputFile file(path);
    file.write(text);
    file.commit();
}

} // namespace voxloom::io
