#include "core/io/TemporaryPath.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

namespace voxloom::io {
namespace {

namespace fs = std::filesystem;

struct Registry {
    std::mutex mutex;
    std::set<Path> paths;
    int serial = 0;
};

/// Never destroyed, as an interrupt may come while the process exits.
Registry& registry() {
    static auto* const one = new Registry;
    return *one;
}

sem_t interrupted;
std::atomic<int> interruption;

void noteInterrupt(int number) {
    interruption = number;
    sem_post(&interrupted);
}

[[noreturn]] void failToWrite(const Path& output) {
    throw std::runtime_error(output.string() + " could not be written: " + std::generic_category().message(errno) +
                             ".");
}

/// For a file with several names, or a pipe or a device, none of which a rename would reach.
void copyInto(const Path& finished, const Path& output) {
    const auto size = fs::file_size(finished);
    // The room is claimed first, so that a full disk leaves the earlier contents whole.
    if (const int file = fs::is_regular_file(output) ? open(output.c_str(), O_WRONLY | O_CLOEXEC) : -1; file >= 0) {
        const bool isFull = fallocate(file, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size)) != 0 && errno == ENOSPC;
        close(file);
        if (isFull) {
            failToWrite(output);
        }
    }
    std::ofstream stream(output, fs::is_regular_file(output) ? std::ios::binary | std::ios::in : std::ios::binary);
    if ((size > 0 && !(stream << std::ifstream(finished, std::ios::binary).rdbuf())) || !stream.flush()) {
        failToWrite(output);
    }
    if (fs::is_regular_file(output)) {
        fs::resize_file(output, size);
    }
}

} // namespace

TemporaryPath::TemporaryPath(const Path& output, fs::file_type type) {
    std::error_code error;
    const auto earlier = fs::status(output, error);
    if (fs::is_directory(earlier) && type != fs::file_type::directory) {
        throw InputError(output, "is a folder, not a file.");
    }
    const auto refuse = [&] {
        return InputError(
            output, "cannot be written: " +
                        (errno == ENOENT ? "its folder does not exist" : std::generic_category().message(errno)) + ".");
    };
    if (fs::exists(earlier) && access(output.c_str(), W_OK) != 0) {
        throw refuse();
    }
    const Path folder = fs::is_other(earlier) ? fs::temp_directory_path() : targetOf(output).parent_path();
    const std::scoped_lock lock(registry().mutex);
    // What replaces a private file is private from the start.
    const mode_t mode = fs::exists(earlier) ? 0700 : 0777;
    int made = -1;
    // Machines that share a disk may have processes of one number.
    do {
        path_ = folder / (".voxloom-" + std::to_string(getpid()) + "-" + std::to_string(registry().serial++) + ".part");
        made = type == fs::file_type::directory
                   ? mkdir(path_.c_str(), mode)
                   : open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0666U);
    } while (made < 0 && errno == EEXIST);
    if (made < 0) {
        throw refuse();
    }
    if (type != fs::file_type::directory) {
        close(made);
    }
    registry().paths.insert(path_);
}

TemporaryPath::~TemporaryPath() {
    const std::scoped_lock lock(registry().mutex);
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    registry().paths.erase(path_);
}

Path targetOf(Path path) {
    constexpr int mostLinks = 40;
    std::error_code error;
    for (int link = 0; link < mostLinks && fs::is_symlink(path, error); ++link) {
        path = path.parent_path() / fs::read_symlink(path, error);
    }
    return path;
}

void moveIntoPlace(const Path& finished, const Path& output) {
    if (struct stat earlier{}; stat(output.c_str(), &earlier) == 0) {
        if (!S_ISREG(earlier.st_mode) || earlier.st_nlink > 1) {
            // An interrupt waits until a file is whole again, but not for the reader of a pipe.
            const auto lock =
                S_ISREG(earlier.st_mode) ? std::unique_lock(registry().mutex) : std::unique_lock<std::mutex>();
            copyInto(finished, output);
            return;
        }
        // Only the superuser can give a file away, but anyone can keep its group.
        if (chown(finished.c_str(), earlier.st_uid, earlier.st_gid) != 0) {
            std::ignore = chown(finished.c_str(), getuid(), earlier.st_gid);
        }
        chmod(finished.c_str(), earlier.st_mode & 0777U);
    }
    if (std::rename(finished.c_str(), targetOf(output).c_str()) != 0) {
        failToWrite(output);
    }
}

void removeTemporaryPathsOnInterrupt() {
    sem_init(&interrupted, 0, 0);
    // A signal handler may not take a lock or walk a folder, so it wakes a thread that does.
    std::thread([] {
        while (sem_wait(&interrupted) != 0) {
        }
        const std::scoped_lock lock(registry().mutex);
        for (const auto& path : registry().paths) {
            std::error_code ignored;
            fs::remove_all(path, ignored);
        }
        std::ignore = std::signal(interruption, SIG_DFL);
        std::ignore = std::raise(interruption);
    }).detach();
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        // One that is ignored, as under nohup, stays so.
        if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
            action.sa_handler = noteInterrupt;
            action.sa_flags = SA_RESTART;
            sigaction(number, &action, nullptr);
        }
    }
}

} // namespace voxloom::io
