#include "core/io/OutputFile.h"

#include "core/base/Text.h"
#include "core/compute/Parallel.h"
#include "core/io/MemoryFiles.h"

#include <unistd.h>

#include <fcntl.h>
#include <utility>
#include <zlib-ng.h>

namespace voxloom::io {

OutputFile::OutputFile(Path path)
    : path_(std::move(path)), partial_(path_), file_(std::fopen(partial_.path().c_str(), "r+be")) {
    check(file_ != nullptr);
    std::setvbuf(file_, reinterpret_cast<char*>(buffer_.data()), _IOFBF, buffer_.size());
}

namespace {

thread_local const Progress* writingProgress = nullptr;

/// Passes the bytes on a piece at a time, and reports before each.
void inPieces(std::span<const std::byte> bytes, const std::function<void(std::span<const std::byte>)>& write) {
    constexpr std::size_t pieceBytes = std::size_t{4} << 20U;
    for (std::size_t done = 0; done < bytes.size(); done += pieceBytes) {
        reportWriting(static_cast<double>(done) / static_cast<double>(bytes.size()));
        write(bytes.subspan(done, std::min(pieceBytes, bytes.size() - done)));
    }
}

struct Deflated {
    Bytes bytes;
    std::uint32_t crc = 0;
};

/// It ends on a whole byte, so that such pieces can follow each other in one stream.
Deflated deflated(std::span<const std::byte> piece) {
    zng_stream stream{};
    if (zng_deflateInit2(&stream, 2, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<zng_stream, decltype(&zng_deflateEnd)> ending(&stream, zng_deflateEnd);
    thread_local Bytes packed;
    packed.resize(zng_deflateBound(&stream, piece.size()) + 64);
    const auto* start = stream.next_in = reinterpret_cast<const std::uint8_t*>(piece.data());
    stream.avail_in = piece.size();
    stream.next_out = reinterpret_cast<std::uint8_t*>(packed.data());
    stream.avail_out = packed.size();
    zng_deflate(&stream, Z_SYNC_FLUSH);
    return {{packed.data(), packed.data() + stream.total_out}, zng_crc32_z(0, start, piece.size())};
}

} // namespace

void reportWriting(double fraction) {
    if (writingProgress != nullptr) {
        (*writingProgress)("Writing", fraction);
    }
}

void encodeInOrder(std::size_t count, std::size_t bytesEach, const std::function<Bytes(std::size_t)>& encode,
                   const std::function<void(const Bytes&)>& write) {
    const std::size_t batch =
        std::clamp<std::size_t>((std::size_t{128} << 20U) / std::max<std::size_t>(bytesEach, 1), 4, 1024);
    std::vector<Bytes> earlier;
    for (std::size_t first = 0; first < count || !earlier.empty(); first += batch) {
        reportWriting(std::min(static_cast<double>(first) / static_cast<double>(count), 1.0));
        std::vector<Bytes> encoded(first < count ? std::min(batch, count - first) : 0);
        inParallel({[&] { std::ranges::for_each(earlier, write); },
                    [&] {
                        parallelFor(encoded.size(), [&](std::size_t begin, std::size_t end) {
                            for (std::size_t item = begin; item < end; ++item) {
                                encoded[item] = encode(first + item);
                            }
                        });
                    }});
        earlier = std::move(encoded);
    }
}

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

void OutputFile::put(std::span<const std::byte> bytes) {
    check(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
    if (unstored_ += bytes.size(); unstored_ > 32 * buffer_.size()) {
        startStoring();
    }
}

void OutputFile::startStoring() {
    // A failure shows at commit.
    sync_file_range(fileno(file_), 0, 0, SYNC_FILE_RANGE_WRITE);
    unstored_ = 0;
}

void OutputFile::write(std::span<const std::byte> bytes) {
    inPieces(bytes, [&](auto piece) { put(piece); });
}

void OutputFile::writeCompressed(std::initializer_list<std::span<const std::byte>> pieces) {
    constexpr std::size_t blockBytes = std::size_t{1} << 20U;
    std::vector<std::span<const std::byte>> blocks;
    for (const auto bytes : pieces) {
        for (std::size_t done = 0; done < bytes.size(); done += blockBytes) {
            blocks.push_back(bytes.subspan(done, std::min(blockBytes, bytes.size() - done)));
        }
    }
    using namespace std::string_view_literals;
    write("\x1f\x8b\x08\0\0\0\0\0\x04\x03"sv);
    std::vector<std::uint32_t> crcs(blocks.size());
    encodeInOrder(
        blocks.size(), blockBytes,
        [&](std::size_t block) {
            auto done = deflated(blocks[block]);
            crcs[block] = done.crc;
            return std::move(done.bytes);
        },
        [&](const Bytes& bytes) { put(bytes); });
    // An empty last block, and then the checksum and the size.
    write("\x03\0"sv);
    std::array<std::uint32_t, 2> trailer{};
    for (std::size_t block = 0; block < blocks.size(); ++block) {
        trailer = {zng_crc32_combine(trailer[0], crcs[block], std::ssize(blocks[block])),
                   static_cast<std::uint32_t>(trailer[1] + blocks[block].size())};
    }
    write(std::as_bytes(std::span(trailer)));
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
    reportWriting(1);
    check(std::fflush(file_) == 0 && fsync(fileno(file_)) == 0);
    commitWithoutWaiting();
}

void OutputFile::commitWithoutWaiting() {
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
    if (isInMemory(path)) {
        writeToMemory(path, {.text = std::string(text)});
        return;
    }
    OutputFile file(path);
    file.write(text);
    file.commit();
}

} // namespace voxloom::io
