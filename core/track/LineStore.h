#pragma once

#include "core/Backend.h"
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
    /// Takes the lines that a batch has just kept.
    void append(Batch& batch, const Tally& tally);

    /// Applies a selection to the lines that came since the last call; to all lines after unselect.
    void select(const Selection& selection);
    void unselect();
    [[nodiscard]] bool hasUnselected() const { return examined_ < count_; }

    [[nodiscard]] std::uint64_t count() const { return count_; }
    [[nodiscard]] SelectedCounts selected() const { return selected_; }
    /// Changes whenever the selected lines do.
    [[nodiscard]] std::uint64_t version() const { return version_; }

    /// Copies all lines to the host, reusing the memory of `lines`.
    void download(Streamlines& lines) const;
    [[nodiscard]] std::vector<std::uint64_t> selectedLines() const;

    /// Three floats for each point.
    [[nodiscard]] const Buffer& points() const { return *points_; }
    /// As in Streamlines.
    [[nodiscard]] const Buffer& offsets() const { return *offsets_; }
    /// For each line, the number of its seed among its points; zero for lines from a file.
    [[nodiscard]] const Buffer& seeds() const { return *seeds_; }
    /// A float for each line.
    [[nodiscard]] const Buffer& lengths() const { return *lengths_; }
    /// A DrawCommand for each selected line.
    [[nodiscard]] const Buffer& commands() const { return *commands_; }

private:
    [[nodiscard]] LinesView view(Access& access) const;
    /// Makes room, lets `write` fill it, and counts the new lines in.
    void grow(std::uint64_t lines, std::uint64_t points, const std::function<void(const LinesView&)>& write);
    void touch();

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
    std::uint64_t version_ = 0;
};

} // namespace voxloom::track
