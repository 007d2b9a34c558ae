// A Deflate block may copy from the 32 KiB before it, which a thread that starts in the middle of a stream does not
// know. So it inflates its piece twice, after two different made-up windows. Where the two results differ, they name
// the place in the window that the byte comes from, and it is filled in once the pieces before are known. The search
// for a block's start follows Kerbiriou and Chikhi (IPDPSW 2019), and Knespel and Brunst (HPDC 2023).
#include "core/io/ParallelGzip.h"

#include "core/compute/Parallel.h"

#include <zlib-ng.h>

#include <utility>

namespace voxloom::io {
namespace {

constexpr std::size_t windowBytes = 1U << 15U;
using Window = std::array<std::uint8_t, windowBytes>;

/// The first has the low byte of each place; the second differs from it by one more than the high byte.
const std::array<Window, 2>& madeUpWindows() {
    static const auto windows = [] {
        std::array<Window, 2> both{};
        for (std::size_t place = 0; place < windowBytes; ++place) {
            both[0].at(place) = place % 256;
            both[1].at(place) = (place + 1 + place / 256) % 256;
        }
        return both;
    }();
    return windows;
}

/// Whole Deflate blocks, between two bits of the file.
struct Piece {
    std::uint64_t firstBit = 0;
    std::uint64_t endBit = 0;
    bool isLast = false;
    std::size_t size = 0;
    /// What each made-up window gave; or the true bytes alone, if `isExact`.
    std::array<Bytes, 2> versions;
    bool isExact = false;
    /// The true window before it, and its place among all inflated bytes.
    Window window{};
    std::uint64_t offset = 0;
    std::uint32_t crc = 0;

    /// Writes the true bytes from a place on.
    void resolve(std::size_t first, std::span<std::uint8_t> target) const {
        const auto* low = reinterpret_cast<const std::uint8_t*>(versions[0].data()) + first;
        const auto* other = reinterpret_cast<const std::uint8_t*>(versions.at(isExact ? 0 : 1).data()) + first;
        constexpr std::size_t run = 256;
        for (std::size_t begin = 0; begin < target.size(); begin += run) {
            const std::size_t count = std::min(run, target.size() - begin);
            if (std::memcmp(low + begin, other + begin, count) == 0) {
                std::memmove(&target[begin], low + begin, count);
                continue;
            }
            for (std::size_t at = begin; at < begin + count; ++at) {
                const auto high = static_cast<std::uint8_t>(other[at] - low[at] - 1);
                const std::uint8_t copied = *(window.data() + (256U * high + low[at]) % windowBytes);
                target[at] = low[at] == other[at] ? low[at] : copied;
            }
        }
    }
};

/// From the piece's first bit, to the first end of a block that is at `stopBit` or has filled half of `output`. At bit
/// zero it reads only the gzip header. It returns whether the blocks are valid, and fit.
bool inflateBlocks(const RandomFile& file, Piece& piece, std::uint64_t stopBit, const Window& window, Bytes& output) {
    zng_stream stream{};
    if (zng_inflateInit2(&stream, piece.firstBit == 0 ? 16 + MAX_WBITS : -MAX_WBITS) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<zng_stream, decltype(&zng_inflateEnd)> ending(&stream, zng_inflateEnd);
    std::uint64_t next = (piece.firstBit + 7) / 8;
    if (const auto used = static_cast<int>(piece.firstBit % 8); used > 0) {
        zng_inflatePrime(&stream, 8 - used, file.get<std::uint8_t>(next - 1) >> used);
    }
    if (piece.firstBit > 0) {
        zng_inflateSetDictionary(&stream, window.data(), window.size());
    }
    stream.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    stream.avail_out = output.size();
    thread_local Bytes input(1U << 16U);
    while (true) {
        if (stream.avail_in == 0) {
            stream.avail_in = std::min<std::uint64_t>(input.size(), file.size() - next);
            stream.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
            file.read(std::exchange(next, next + stream.avail_in), std::span(input).first(stream.avail_in));
        }
        if (zng_inflate(&stream, Z_BLOCK) != Z_OK) {
            return false;
        }
        // It holds the unused bits, 64 for the last block, and 128 at a block's end.
        if (const auto state = static_cast<unsigned>(stream.data_type); (state & 128U) != 0) {
            piece.endBit = 8 * (next - stream.avail_in) - state % 64;
            piece.isLast = (state & 64U) != 0;
            piece.size = output.size() - stream.avail_out;
            if (piece.isLast || piece.endBit >= stopBit || 2 * piece.size >= output.size()) {
                return true;
            }
        }
    }
}

/// Whether these bits could open a block that has Huffman codes of its own (RFC 1951, 3.2.7), and is not the last.
bool looksLikeBlock(std::span<const std::byte> bytes, std::size_t bit) {
    const auto bitsAt = [&](std::size_t first) {
        return BinaryFields{bytes}.get<std::uint64_t>(first / 8) >> first % 8;
    };
    const std::uint64_t header = bitsAt(bit);
    if (header % 8 != 4 || header / 8 % 32 > 29 || header / 256 % 32 > 29) {
        return false;
    }
    std::uint64_t lengths = bitsAt(bit + 17);
    unsigned codeSpace = 0;
    for (std::uint64_t left = header / 8192 % 16 + 4; left > 0; --left, lengths /= 8) {
        codeSpace += (128U >> lengths % 8) % 128;
    }
    return codeSpace == 128;
}

/// From the first block that it finds between two bytes. If there is none, the piece's first bit is zero.
void guessPiece(const RandomFile& file, std::uint64_t begin, std::uint64_t end, Piece& piece) {
    constexpr std::uint64_t mostSearched = 1U << 18U;
    constexpr std::size_t headerBytes = 16;
    const Bytes bytes = file.read(begin, std::min(mostSearched, end - begin));
    const auto& [first, second] = madeUpWindows();
    piece.isExact = false;
    for (std::size_t bit = 0; bit / 8 + headerBytes < bytes.size(); ++bit) {
        piece.firstBit = 8 * begin + bit;
        if (looksLikeBlock(bytes, bit) && inflateBlocks(file, piece, 8 * end, first, piece.versions[0]) &&
            inflateBlocks(file, piece, 8 * end, second, piece.versions[1])) {
            return;
        }
    }
    piece.firstBit = 0;
}

class Inflater {
public:
    Inflater(const RandomFile& file, std::uint64_t start, std::size_t bytes, std::size_t pieceBytes)
        : file_(&file), start_(start), result_(bytes), guesses_(std::min<std::size_t>(2 * threadCount(), 64)),
          step_(
              std::max<std::uint64_t>(std::llround(static_cast<double>(pieceBytes) * static_cast<double>(file.size()) /
                                                   static_cast<double>(start + bytes + 1)),
                                      pieceBytes / 64)) {
        // Half of it holds zlib's longest block, or all that is wanted. Only the pages that are written take memory.
        const auto room = std::min<std::size_t>(std::size_t{33} << 20U, 2 * (start + bytes) + (1U << 17U));
        for (Piece& piece : guesses_) {
            piece.versions = {Bytes(room), Bytes(room)};
        }
        gap_.versions[0] = Bytes(room);
        gap_.isExact = true;
    }

    std::optional<Bytes> run(const Progress& progress) {
        const auto stage = "Reading " + file_->path().filename().string();
        bool isValid = inflateUpTo(1);
        while (isValid && !isOver_) {
            progress(stage, static_cast<double>(bit_) / 8 / static_cast<double>(file_->size()));
            isValid = inflateRound();
        }
        const std::uint64_t trailer = (bit_ + 7) / 8;
        return isValid && offset_ >= start_ + result_.size() && trailer + 8 <= file_->size() &&
                       file_->get<std::uint32_t>(trailer) == crc_
                   ? std::optional(std::move(result_))
                   : std::nullopt;
    }

private:
    /// A guess counts only if the true blocks before it end just where it starts.
    bool inflateRound() {
        const auto byteOf = [this, first = bit_ / 8](std::size_t piece) {
            return std::min(first + piece * step_, file_->size());
        };
        parallelFor(guesses_.size(), [&](std::size_t begin, std::size_t end) {
            for (std::size_t piece = begin; piece < end; ++piece) {
                guessPiece(*file_, byteOf(piece), byteOf(piece + 1), guesses_[piece]);
            }
        });
        std::vector<Piece*> taken;
        for (Piece& piece : guesses_) {
            if (!inflateUpTo(piece.firstBit)) {
                return false;
            }
            if (piece.firstBit == bit_ && !isOver_) {
                follow(*taken.emplace_back(&piece));
            }
        }
        parallelFor(taken.size(), [&](std::size_t begin, std::size_t end) {
            std::ranges::for_each(std::span(taken).subspan(begin, end - begin), [&](Piece* piece) { store(*piece); });
        });
        std::ranges::for_each(taken, [&](const Piece* piece) { count(*piece); });
        return inflateUpTo(taken.empty() ? 8 * byteOf(guesses_.size()) + 1 : 0);
    }

    /// On this thread, with the true window.
    bool inflateUpTo(std::uint64_t stopBit) {
        while (bit_ < stopBit && !isOver_ && !isTooLong()) {
            gap_.firstBit = bit_;
            if (!inflateBlocks(*file_, gap_, stopBit, window_, gap_.versions[0])) {
                return false;
            }
            follow(gap_);
            store(gap_);
            count(gap_);
        }
        return !isTooLong();
    }

    [[nodiscard]] bool isTooLong() const { return offset_ > start_ + result_.size() + (1U << 20U); }

    void follow(Piece& piece) {
        piece.window = window_;
        piece.offset = std::exchange(offset_, offset_ + piece.size);
        const std::size_t added = std::min(piece.size, windowBytes);
        std::ranges::copy(std::span(piece.window).subspan(added), window_.begin());
        piece.resolve(piece.size - added, std::span(window_).last(added));
        bit_ = piece.endBit;
        isOver_ = piece.isLast;
    }

    void store(Piece& piece) {
        const std::span bytes(reinterpret_cast<std::uint8_t*>(piece.versions[0].data()), piece.size);
        piece.resolve(0, bytes);
        piece.crc = zng_crc32_z(0, bytes.data(), bytes.size());
        const std::uint64_t first = std::max(piece.offset, start_);
        if (const auto end = std::min(piece.offset + piece.size, start_ + result_.size()); first < end) {
            std::memcpy(&result_[first - start_], &bytes[first - piece.offset], end - first);
        }
    }

    /// A checksum is linear, so pieces add to it in any order, each moved on by the bytes that follow it.
    void count(const Piece& piece) {
        const std::uint64_t end = piece.offset + piece.size;
        if (end >= counted_) {
            crc_ = zng_crc32_combine(crc_, piece.crc, static_cast<z_off64_t>(end - std::exchange(counted_, end)));
        } else {
            crc_ = zng_crc32_combine(piece.crc, crc_, static_cast<z_off64_t>(counted_ - end));
        }
    }

    const RandomFile* file_;
    std::uint64_t start_;
    Bytes result_;
    std::vector<Piece> guesses_;
    /// The file's bytes for each guess.
    std::uint64_t step_;
    Piece gap_;
    /// How far the true stream has been followed.
    std::uint64_t bit_ = 0;
    std::uint64_t offset_ = 0;
    Window window_{};
    bool isOver_ = false;
    std::uint32_t crc_ = 0;
    std::uint64_t counted_ = 0;
};

} // namespace

std::optional<Bytes> inflateInParallel(const RandomFile& file, std::uint64_t start, std::size_t bytes,
                                       const Progress& progress, std::size_t pieceBytes) {
    return Inflater(file, start, bytes, pieceBytes).run(progress);
}

} // namespace voxloom::io
