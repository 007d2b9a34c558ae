#include "core/io/InputFile.h"

#include "core/base/Text.h"

#include <unistd.h>
#include <zlib.h>

namespace voxloom::io {
namespace {

constexpr std::size_t chunkBytes = 4 << 20;
constexpr std::size_t longestLine = 64 << 20;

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

std::size_t checkedSize(const Path& path, std::initializer_list<double> sizes) {
    double bytes = 1;
    for (const double size : sizes) {
        if (std::isnan(size) || size < 0) {
            throw InputError(path, "has a damaged header: it gives a size of " + numberText(size) + ".");
        }
        bytes *= size;
    }
    const auto memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    if (bytes > memory) {
        throw InputError(path, "claims to hold " + numberText(bytes / 1e9, 3) + " GB, more than this machine's " +
                                   numberText(memory / 1e9, 3) + " GB of memory. Its header may be damaged.");
    }
    return static_cast<std::size_t>(bytes);
}

InputFile::InputFile(Path path, Progress progress)
    : path_(std::move(path)), progress_(std::move(progress)), stage_("Reading " + path_.filename().string()) {
    requireFile(path_);
    std::error_code unknownSize;
    fileBytes_ = static_cast<double>(std::filesystem::file_size(path_, unknownSize));
    file_ = gzopen(path_.c_str(), "rb");
    if (file_ == nullptr) {
        fail("cannot be read: " + std::generic_category().message(errno) + ".");
    }
    gzbuffer(file_, 1 << 18);
}

InputFile::~InputFile() {
    gzclose(file_);
}

std::size_t InputFile::readSome(std::span<std::byte> bytes) {
    std::size_t done = 0;
    while (done < bytes.size()) {
        const int got = gzread(file_, bytes.data() + done, std::min(chunkBytes, bytes.size() - done));
        int code = Z_OK;
        gzerror(file_, &code);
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
        if (const auto end = static_cast<std::size_t>(gztell(file_)); end / chunkBytes != (end - got) / chunkBytes) {
            progress_(stage_, static_cast<double>(gzoffset(file_)) / fileBytes_);
        }
        done += got;
    }
    return done;
}

std::vector<std::byte> InputFile::read(std::size_t bytes, std::string_view what) {
    std::vector<std::byte> result;
    result.reserve(bytes);
    while (result.size() < bytes) {
        const auto done = result.size();
        result.resize(std::min(bytes, done + chunkBytes));
        if (const auto got = done + readSome(std::span(result).subspan(done)); got < result.size()) {
            fail("is truncated: it has " + countText(got) + " of the " + countText(bytes) + " bytes of " +
                 std::string(what) + ".");
        }
    }
    return result;
}

std::optional<std::string> InputFile::readLine() {
    std::string line;
    for (std::byte next{}; readSome({&next, 1}) == 1;) {
        if (next == std::byte{'\n'}) {
            return std::string(trimmed(line));
        }
        line += static_cast<char>(next);
        if (line.size() > longestLine) {
            fail("is not the text that was expected: a line runs on for over 64 MB.");
        }
    }
    return line.empty() ? std::nullopt : std::optional<std::string>(trimmed(line));
}

void InputFile::skipTo(std::uint64_t offset) {
    if (gzseek(file_, static_cast<z_off_t>(offset), SEEK_SET) < 0) {
        fail("is truncated: its data should start at byte " + countText(offset) + ".");
    }
}

void InputFile::verifyChecksum() {
    std::array<std::byte, 4096> rest{};
    readSome(rest);
}

} // namespace voxloom::io
