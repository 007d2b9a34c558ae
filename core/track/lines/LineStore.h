#pragma once

#include "core/Backend.h"
#include "core/data/DeviceData.h"
#include "core/data/Streamlines.h"
#include "core/track/Kernels.h"

namespace voxloom::track {

/// Makes buffers that a device's kernels can write: plain ones, or those that the window draws.
using BufferMaker = std::function<std::unique_ptr<Buffer>()>;

/// Packed lines in a device's buffers, and the part of them that passes a selection.
class LineStore {
public:
    LineStore(Backend backend, const BufferMaker& make);
    /// In the device's plain memory.
    explicit LineStore(const Backend& backend);

    void clear();
    void assign(const Streamlines& lines);
    /// Takes the next of these lines, of which it has the first so far, up to about so many points.
    void extend(const Streamlines& lines, std::uint64_t points);
    /// Takes the lines that a batch has just kept.
    void append(Batch& batch, const Tally& tally);

    /// Applies a selection to the lines that came since the last call; to all lines after unselect.
    void select(const Selection& selection, const Narrowing& narrowing = {});
    void unselect();
    [[nodiscard]] bool hasUnselected() const { return examined_ < count_; }

    [[nodiscard]] LinesView view(Access& access) const;
    [[nodiscard]] std::uint64_t count() const { return count_; }
    [[nodiscard]] SelectedCounts selected() const { return selected_; }

    /// Copies all lines to the host, reusing the memory of `lines`.
    void download(Streamlines& lines) const;
    void download(Streamlines& lines, const std::function<void(Buffer&, void* host, std::size_t bytes)>& copy) const;
    [[nodiscard]] std::vector<std::uint64_t> selectedLines() const;

    [[nodiscard]] LineBuffers buffers() const {
        return {points_.get(), offsets_.get(), seeds_.get(), lengths_.get(), commands_.get(), selected_};
    }

private:
    /// Makes room, lets `write` fill it, and counts the new lines in.
    void grow(std::uint64_t lines, std::uint64_t points, const std::function<void(const LinesView&)>& write);
    void reserve(std::uint64_t lines, std::uint64_t points);

    Backend backend_;
    std::unique_ptr<Buffer> points_;
    std::unique_ptr<Buffer> offsets_;
    std::unique_ptr<Buffer> seeds_;
    std::unique_ptr<Buffer> lengths_;
    std::unique_ptr<Buffer> commands_;
    std::uint64_t count_ = 0;
    std::uint64_t pointCount_ = 0;
    std::uint64_t examined_ = 0;
    SelectedCounts selected_;
};

} // namespace voxloom::track
