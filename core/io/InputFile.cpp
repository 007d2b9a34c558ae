#include "core/io/InputFile.h"

#include "core/base/Text.h"
#include "core/compute/HostMemory.h"
#include "core/compute/Parallel.h"
#include "core/io/ParallelGzip.h"

#include <unistd.h>
#include <zlib-ng.h>

namespace voxloom::io {
namespace {

constexpr std::size_t chunkBytes = 4 << 20;
constexpr std::size_t longestLine = 16 << 20;
/// Claims up to this size cost too little to be doubted.
constexpr double harmlessBytes = 256 << 20;
constexpr double mostDeflation = 1032;

Path withoutGz(const Path& path) {
    return lowerCase(path.extension().string()) == ".gz" ? path.stem() : path;
}

} // namespace

std::string formatOf(const Path& path) {
    return lowerCase(withoutGz(path).extension().string());
}

std::string stemOf(const Path& path) {
    return withoutGz(path).stem().string();
}

void requireFile(const Path& path) {
    std::error_code error;
    if (!std::filesystem::exists(path, error)) {
        throw InputError(path, error ? "cannot be read: " + error.message() + "." : "does not exist.");
    }
    if (std::filesystem::is_directory(path)) {
        throw InputError(path, "is a folder, not a file.");
    }
    if (access(path.c_str(), R_OK) != 0) {
        throw InputError(path, "cannot be read: " + std::generic_category().message(errno) + ".");
    }
    if (std::filesystem::file_size(path, error) == 0) {
        throw InputError(path, "is empty.");
    }
}

double memoryForFiles() {
    static const double most = [] {
        const char* limit = std::getenv("VOXLOOM_FILE_LIMIT"); // NOLINT(concurrency-mt-unsafe)
        return std::min(hostMemory(), parseBytes(limit != nullptr ? limit : "").value_or(hostMemory()));
    }();
    return most;
}

std::size_t checkedSize(const Path& path, std::initializer_list<double> sizes) {
    double bytes = 1;
    for (const double size : sizes) {
        if (std::isnan(size) || size < 0) {
            throw InputError(path, "has a damaged header: it gives a size of " + numberText(size) + ".");
        }
        bytes *= size;
    }
    if (const double most = memoryForFiles(); std::isnan(bytes) || bytes > most) {
        throw TooLarge(path, "claims to hold " + numberText(bytes / 1e9, 3) + " GB, more than the " +
                                 numberText(most / 1e9, 3) +
                                 " GB of memory that may be used here. Its header may be damaged.");
    }
    return static_cast<std::size_t>(bytes);
}

void requireBelievable(const Path& path, double unpackedBytes, double storedBytes) {
    constexpr double mostSwelling = 10'000;
    if (unpackedBytes > std::max(harmlessBytes, mostSwelling * storedBytes)) {
        throw InputError(path, "claims to hold " + numberText(unpackedBytes / 1e9, 3) + " GB, but stores only " +
                                   numberText(storedBytes) + " bytes. It is truncated, or its header is damaged.");
    }
}

std::string dataFileNamedIn(const Path& header, std::initializer_list<std::string_view> keys) {
    for (const auto& line : split(InputFile(header).readStart(), "\n")) {
        if (const auto separator = line.find_first_of(":=");
            separator != std::string::npos &&
            std::ranges::count(keys, lowerCase(trimmed(line.substr(0, separator)))) > 0) {
            return std::string(trimmed(std::string_view(line).substr(separator + 1)));
        }
    }
    return "";
}

bool namesManyFiles(const std::string& name) {
    return name.starts_with("LIST") || name.find('%') != std::string::npos;
}

double storedBytesOf(const Path& header, std::initializer_list<std::string_view> keys) {
    const auto sizeOfFile = [](const Path& file) {
        std::error_code error;
        const auto size = std::filesystem::file_size(file, error);
        return error ? 0 : static_cast<double>(size);
    };
    const auto name = dataFileNamedIn(header, keys);
    // Many files may be anywhere.
    return namesManyFiles(name) ? hostMemory() : sizeOfFile(header) + sizeOfFile(header.parent_path() / name);
}

InputFile::InputFile(Path path, Progress progress)
    : path_(std::move(path)), progress_(std::move(progress)), stage_("Reading " + path_.filename().string()) {
    requireFile(path_);
    std::error_code unknownSize;
    fileBytes_ = static_cast<double>(std::filesystem::file_size(path_, unknownSize));
    file_ = zng_gzopen(path_.c_str(), "rb");
    if (file_ == nullptr) {
        fail("cannot be read: " + std::generic_category().message(errno) + ".");
    }
    zng_gzbuffer(file_, 1 << 18);
}

InputFile::~InputFile() {
    zng_gzclose(file_);
}

std::size_t InputFile::readSome(std::span<std::byte> bytes) {
    std::size_t done = 0;
    while (done < bytes.size()) {
        const int got = zng_gzread(file_, bytes.data() + done, std::min(chunkBytes, bytes.size() - done));
        int code = Z_OK;
        zng_gzerror(file_, &code);
        if (code == Z_BUF_ERROR) {
            fail("is truncated: its compressed data ends early.");
        }
        if (got < 0) {
            fail(code == Z_ERRNO ? "cannot be read: " + std::generic_category().message(errno) + "."
                                 : "is damaged: its compressed data is not valid.");
        }
        if (got == 0) {
            break;
        }
        // Asking for the position is a system call, so small reads report once in a while.
        if (const auto end = static_cast<std::size_t>(zng_gztell(file_));
            end / chunkBytes != (end - got) / chunkBytes) {
            progress_(stage_, static_cast<double>(zng_gzoffset(file_)) / fileBytes_);
        }
        done += got;
    }
    return done;
}

Bytes InputFile::read(std::size_t bytes, std::string_view what) {
    const bool isPlain = zng_gzdirect(file_) != 0;
    if (static_cast<double>(bytes) > (isPlain ? 1 : mostDeflation) * fileBytes_) {
        fail("is truncated: its " + numberText(fileBytes_) + " bytes cannot hold the " + countText(bytes) + " of " +
             std::string(what) + ".");
    }
    if (const auto start = static_cast<std::size_t>(zng_gztell(file_));
        isPlain && bytes > 4 * chunkBytes && static_cast<double>(start + bytes) <= fileBytes_) {
        skipTo(start + bytes);
        return RandomFile(path_).readLarge(start, bytes, progress_);
    }
    Bytes result(bytes);
    if (const auto got = readSome(result); got < bytes) {
        fail("is truncated: it has " + countText(got) + " of the " + countText(bytes) + " bytes of " +
             std::string(what) + ".");
    }
    return result;
}

void InputFile::refuseSwollenText() const {
    constexpr z_off64_t mostSwelling = 100;
    if (zng_gztell(file_) > std::max(z_off64_t{chunkBytes}, mostSwelling * zng_gzoffset(file_))) {
        fail("swells to over 100 times its size, which the text that was expected does not.");
    }
}

std::string InputFile::readStart() {
    std::string start(1U << 20U, ' ');
    start.resize(readSome(std::as_writable_bytes(std::span(start))));
    return start;
}

std::string InputFile::readText() {
    std::string text;
    std::string piece(1U << 16U, ' ');
    while (const auto size = readSome(std::as_writable_bytes(std::span(piece)))) {
        refuseSwollenText();
        std::ignore = checkedSize(path_, {static_cast<double>(text.size() + size)});
        text.append(piece, 0, size);
    }
    return text;
}

std::optional<std::string> InputFile::readLine() {
    std::string line;
    for (std::byte next{}; readSome({&next, 1}) == 1;) {
        // The check is a system call.
        if (zng_gztell(file_) % (1 << 16) == 0) {
            refuseSwollenText();
        }
        if (next == std::byte{'\n'}) {
            return std::string(trimmed(line));
        }
        line += static_cast<char>(next);
        requireShortLine(line.size());
    }
    return line.empty() ? std::nullopt : std::optional<std::string>(trimmed(line));
}

void InputFile::requireShortLine(std::size_t bytes) const {
    if (bytes > longestLine) {
        fail("is not the text that was expected: a line runs on for over 16 MB.");
    }
}

void InputFile::skipTo(std::uint64_t offset) {
    // What is skipped must be unpacked too.
    if (zng_gzdirect(file_) == 0 && static_cast<double>(offset) > harmlessBytes) {
        fail("has a damaged header: it puts its compressed data at byte " + countText(offset) + ".");
    }
    if (zng_gzseek(file_, static_cast<z_off64_t>(offset), SEEK_SET) < 0) {
        fail("is truncated: its data should start at byte " + countText(offset) + ".");
    }
}

Bytes InputFile::readLast(std::size_t bytes, std::string_view what) {
    // In parallel, each piece is inflated twice.
    if (threadCount() >= 4 && zng_gzdirect(file_) == 0 && fileBytes_ > 4 * chunkBytes &&
        static_cast<double>(bytes) <= mostDeflation * fileBytes_) {
        if (auto all = inflateInParallel(RandomFile(path_), zng_gztell(file_), bytes, progress_)) {
            return std::move(*all);
        }
    }
    Bytes result = read(bytes, what);
    std::array<std::byte, 4096> rest{};
    readSome(rest);
    return result;
}

} // namespace voxloom::io
