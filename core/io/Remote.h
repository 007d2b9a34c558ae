#pragma once

#include "core/base/Bytes.h"
#include "core/base/Error.h"
#include "core/base/Progress.h"

#include <memory>
#include <optional>
#include <span>

// Files at addresses: http, https, s3 and gs. They are read as anybody may read them, with no credentials.

namespace voxloom::io {

[[nodiscard]] bool isAddress(const Path& path);
/// Throws InputError for one with a password or a query, which projects and results would record.
[[nodiscard]] std::string urlOf(const Path& address);

/// Runs `read`, whose RemoteFiles must be opened on this thread, or from an Origin that is. While those wait, they
/// report to the progress, which may cancel them. A transfer that has failed is thrown, whatever `read` made of it.
void whileReading(const Path& path, const Progress& progress, const std::function<void(const Progress&)>& read);

/// The reading that transfers belong to.
struct RemoteOrigin;
/// This thread's; null unless it reads an address. So no file can make its reader contact one that it names.
[[nodiscard]] std::shared_ptr<RemoteOrigin> remoteOrigin();

/// Any threads may read it. What may pass is tried again, and every other failure is an InputError that names the
/// address. Small replies are kept for half a minute.
class RemoteFile {
public:
    /// What is fetched first, with its size.
    enum class Wanted : std::uint8_t { /** Its end, where an index is. */ End,
                                       Whole,
                                       /** Whole, and only if it is there. */ Metadata };

    /// Nothing if the server has no such file.
    [[nodiscard]] static std::optional<RemoteFile> open(const std::string& url, Wanted wanted,
                                                        std::shared_ptr<RemoteOrigin> origin);

    [[nodiscard]] std::uint64_t size() const;
    /// The bytes must lie within it.
    void read(std::uint64_t offset, std::span<std::byte> target) const;

    struct Reply;

private:
    std::string url_;
    std::shared_ptr<const Reply> first_;
    std::shared_ptr<RemoteOrigin> origin_;
};

/// So that the next reading sees what the servers have now.
void forgetReplies();

} // namespace voxloom::io
