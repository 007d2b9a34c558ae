#include "render/MovieFile.h"

#include "core/base/Text.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

namespace voxloom::render {

class MovieFile::Sink : public NonCopyable {
public:
    virtual void add(const Screenshot& frame) = 0;
    virtual void commit() = 0;
};

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

bool isVideo(const Path& path) {
    const auto format = lowerCase(path.extension().string());
    return format == ".mp4" || format == ".webm" || format == ".gif";
}

/// They gather in a hidden folder, and move out of it together.
class NumberedPictures : public MovieFile::Sink {
public:
    NumberedPictures(const Path& path, io::Provenance provenance)
        : path_(path), provenance_(std::move(provenance)), folder_(path, fs::file_type::directory) {}

    void add(const Screenshot& frame) override {
        writePicture(folder_.path() / fileOfFrame(path_, count_++).filename(), frame, provenance_);
    }
    void commit() override {
        for (int frame = 0; frame < count_; ++frame) {
            io::moveIntoPlace(folder_.path() / fileOfFrame(path_, frame).filename(), fileOfFrame(path_, frame));
        }
    }

private:
    Path path_;
    io::Provenance provenance_;
    io::TemporaryPath folder_;
    int count_ = 0;
};

Words encodingOf(const Path& path, glm::ivec2 size) {
    const auto format = lowerCase(path.extension().string());
    if (format == ".gif") {
        return {"-vf",
                "split[frames][copy];[copy]palettegen=stats_mode=single[colours];[frames][colours]paletteuse=new=1:"
                "dither=bayer",
                "-f", "gif"};
    }
    // H.264 halves the colours' resolution only at even sizes.
    const bool halves = format == ".webm" || (size.x % 2 == 0 && size.y % 2 == 0);
    Words words{"-vf", std::string("scale=out_color_matrix=bt709:out_range=tv,setparams=colorspace=bt709:color_"
                                   "primaries=bt709:color_trc=bt709,format=") +
                           (halves ? "yuv420p" : "yuv444p")};
    // By the codec's name FFmpeg takes x264 if it has that, and else another encoder, which goes by the bit rate.
    const Words codec =
        format == ".mp4"
            ? Words{"-c:v",      "h264",       "-b:v", std::to_string(8L * size.x * size.y),
                    "-preset",   "veryfast",   "-crf", "17",
                    "-movflags", "+faststart", "-f",   "mp4"}
            : Words{"-c:v", "libvpx-vp9", "-crf", "22", "-b:v", "0", "-cpu-used", "4", "-row-mt", "1", "-f", "webm"};
    words.insert(words.end(), codec.begin(), codec.end());
    return words;
}

/// FFmpeg as a process, with one socket for the frames that it reads and the errors that it writes.
class Encoder : public MovieFile::Sink {
public:
    Encoder(const Path& path, glm::ivec2 size, int rate, const io::Provenance& provenance)
        : path_(path), folder_(path, fs::file_type::directory) {
        Words words{"ffmpeg",
                    "-loglevel",
                    "error",
                    "-xerror",
                    "-y",
                    "-f",
                    "rawvideo",
                    "-pixel_format",
                    "rgb24",
                    "-video_size",
                    std::to_string(size.x) + "x" + std::to_string(size.y),
                    "-framerate",
                    std::to_string(rate),
                    "-i",
                    "pipe:0",
                    "-metadata",
                    "comment=" + io::provenanceText(provenance, "", ": ").substr(0, 60'000)};
        std::ranges::copy(encodingOf(path, size), std::back_inserter(words));
        words.push_back("file:" + (folder_.path() / "movie").string());
        start(words);
    }
    ~Encoder() override {
        if (process_ > 0) {
            kill(process_, SIGKILL);
            waitpid(process_, nullptr, 0);
        }
        close(socket_);
    }

    void add(const Screenshot& frame) override {
        for (std::span left(frame.pixels); !left.empty();) {
            const auto sent = send(socket_, left.data(), left.size(), MSG_NOSIGNAL);
            if (sent < 0 && errno != EINTR) {
                finish(false);
            }
            left = left.subspan(std::max<ssize_t>(sent, 0));
        }
    }

    void commit() override {
        finish(true);
        io::moveIntoPlace(folder_.path() / "movie", path_);
    }

private:
    void start(Words& words) {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
            throw std::system_error(errno, std::generic_category(), "FFmpeg could not be started");
        }
        std::vector<char*> arguments(words.size() + 1);
        std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
        // The one that came with the toolchain is known to have the encoders.
        const bool started = std::ranges::any_of(std::array{VOXLOOM_FFMPEG, "ffmpeg"}, [&](const char* program) {
            return posix_spawnp(&process_, program, &actions, nullptr, arguments.data(), environ) == 0;
        });
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
        socket_ = ends[0];
        if (!started) {
            close(socket_);
            throw InputError(path_, "needs FFmpeg, which is not on the PATH. Install it, or write numbered pictures, "
                                    "such as frame_####.png.");
        }
    }

    void finish(bool tookAll) {
        shutdown(socket_, SHUT_WR);
        std::string errors;
        std::array<char, 1024> piece{};
        for (auto got = read(socket_, piece.data(), piece.size()); got > 0;
             got = read(socket_, piece.data(), piece.size())) {
            errors.append(piece.data(), got);
        }
        int status = 0;
        waitpid(std::exchange(process_, 0), &status, 0);
        if (status != 0 || !tookAll) {
            throw std::runtime_error(
                path_.string() + " could not be written. FFmpeg " +
                (errors.empty() ? "was stopped." : "says: " + std::string(trimmed(errors.substr(0, 400)))));
        }
    }

    Path path_;
    /// Once it is gone, an FFmpeg that outlives this process has nowhere to leave a file.
    io::TemporaryPath folder_;
    pid_t process_ = 0;
    int socket_ = -1;
};

} // namespace

bool isMovieName(const Path& path) {
    return isVideo(path) || path.stem().string().ends_with('#');
}

Path fileOfFrame(const Path& path, int frame) {
    const auto stem = path.stem().string();
    const auto kept = stem.find_last_not_of('#') + 1;
    const auto number = std::to_string(frame + 1);
    return isVideo(path)
               ? path
               : path.parent_path() / (stem.substr(0, kept) +
                                       std::string(std::max(stem.size() - kept, number.size()) - number.size(), '0') +
                                       number + path.extension().string());
}

MovieFile::MovieFile(const Path& path, glm::ivec2 size, int rate, bool isTransparent,
                     const io::Provenance& provenance) {
    if (!isMovieName(path)) {
        throw InputError(
            path, "is not a name for a movie. End it in .mp4, .webm or .gif, or for numbered pictures in ####.png.");
    }
    if (!isVideo(path)) {
        requirePictureFormat(path);
        sink_ = std::make_unique<NumberedPictures>(path, provenance);
    } else if (isTransparent) {
        throw InputError(
            path,
            "cannot be transparent. Choose another background, or write numbered pictures, such as frame_####.png.");
    } else {
        sink_ = std::make_unique<Encoder>(path, size, rate, provenance);
    }
}

MovieFile::~MovieFile() = default;

void MovieFile::wait() {
    if (writing_.valid()) {
        writing_.get();
    }
}

void MovieFile::add(Screenshot frame) {
    wait();
    writing_ = std::async(std::launch::async, [this, frame = std::move(frame)] { sink_->add(frame); });
}

void MovieFile::commit() {
    wait();
    sink_->commit();
}

} // namespace voxloom::render
