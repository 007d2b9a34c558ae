#pragma once

#include "render/Screenshot.h"

#include <future>

namespace voxloom::render {

/// Whether it ends in .mp4, .webm or .gif, or is that of a picture that ends in # signs, where a frame's number goes.
[[nodiscard]] bool isMovieName(const Path& path);
/// The file that a frame goes to, which for a video is the path itself.
[[nodiscard]] Path fileOfFrame(const Path& path, int frame);

/// Writes each frame while the next is drawn. A movie that is not committed leaves nothing behind.
class MovieFile : public NonCopyable {
public:
    /// Throws InputError for a name or a transparency that no format has, or if FFmpeg is needed and is not there.
    MovieFile(const Path& path, glm::ivec2 size, int rate, bool isTransparent, const io::Provenance& provenance);
    ~MovieFile() override;

    void add(Screenshot frame);
    void commit();

    class Sink;

private:
    void wait();

    std::unique_ptr<Sink> sink_;
    std::future<void> writing_;
};

} // namespace voxloom::render
