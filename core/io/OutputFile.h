#pragma once

#include "core/base/Bytes.h"
#include "core/base/Error.h"
#include "core/base/Progress.h"
#include "core/compute/Device.h"
#include "core/io/TemporaryPath.h"

#include <cstdio>
#include <map>

namespace voxloom::io {

/// What made a file: kept where its format has room.
using Provenance = std::map<std::string, std::string>;

/// While it lives, the files that its thread writes report to a progress, which may cancel them.
class WritingProgress : public NonCopyable {
public:
    explicit WritingProgress(const Progress& progress);
    ~WritingProgress() override;
};

/// To this thread's WritingProgress, if it has one.
void reportWriting(double fraction);
/// Encodes items of about a size on all threads, while the earlier ones are written in their order by any one of them.
void encodeInOrder(std::size_t count, std::size_t bytesEach, const std::function<Bytes(std::size_t)>& encode,
                   const std::function<void(const Bytes&)>& write);

/// A file that appears whole or not at all. It is written under another name beside its target, and renamed by commit.
class OutputFile : public NonCopyable {
public:
    explicit OutputFile(Path path);
    ~OutputFile() override;

    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
    /// Writes the pieces as one gzip stream.
    void writeCompressed(std::initializer_list<std::span<const std::byte>> pieces);
    /// Replaces earlier bytes, such as a count in a header.
    void overwrite(std::uint64_t offset, std::span<const std::byte> bytes);
    /// Where the bytes are until commit, for a library that reads them or writes the file itself.
    [[nodiscard]] const Path& flushedPath();
    /// Has the disk begin on what has been written, so that commit has less to wait for.
    void startStoring();
    void commit();
    /// For a file that tells by itself if a crash of the machine has damaged it.
    void commitWithoutWaiting();

private:
    void check(bool succeeded) const;
    void put(std::span<const std::byte> bytes);

    Path path_;
    TemporaryPath partial_;
    Bytes buffer_ = Bytes(std::size_t{1} << 20U);
    std::FILE* file_ = nullptr;
    std::size_t unstored_ = 0;
};

/// A line for each entry, as the prefix, its key, `between` and its value.
[[nodiscard]] std::string provenanceText(const Provenance& provenance, const std::string& prefix,
                                         const std::string& between);
/// The inverse: the entries on the lines that begin with the prefix.
[[nodiscard]] Provenance parseProvenance(std::string_view text, const std::string& prefix, const std::string& between);

void writeText(const Path& path, std::string_view text);

template <class T>
void putField(std::span<std::byte> header, std::size_t offset, const T& value) {
    std::memcpy(header.subspan(offset, sizeof(T)).data(), &value, sizeof(T));
}

inline void putText(std::span<std::byte> header, std::size_t offset, std::string_view text) {
    std::ranges::copy(std::as_bytes(std::span(text)), header.subspan(offset).begin());
}

} // namespace voxloom::io
