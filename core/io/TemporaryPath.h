#pragma once

#include "core/base/Error.h"
#include "core/compute/Device.h"

namespace voxloom::io {

/// A hidden file or folder beside an output, in which that is made. It is removed with this object, or on an interrupt.
class TemporaryPath : public NonCopyable {
public:
    /// Throws InputError, naming the output, if nothing can be written there.
    explicit TemporaryPath(const Path& output, std::filesystem::file_type type = std::filesystem::file_type::regular);
    ~TemporaryPath() override;

    [[nodiscard]] const Path& path() const { return path_; }

private:
    Path path_;
};

/// Where a symbolic link leads, even if nothing is there yet; any other path as it is.
[[nodiscard]] Path targetOf(Path path);
/// Puts a finished file in an output's place. Links to an earlier file there hold, and so do its permissions.
void moveIntoPlace(const Path& finished, const Path& output);
/// From now on, Ctrl+C, SIGTERM and SIGHUP remove every TemporaryPath before they end the process.
void removeTemporaryPathsOnInterrupt();

} // namespace voxloom::io
