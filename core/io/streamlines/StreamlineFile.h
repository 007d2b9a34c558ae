#pragma once

#include "core/base/Progress.h"
#include "core/data/Streamlines.h"
#include "core/io/OutputFile.h"

namespace voxloom::io {

[[nodiscard]] bool isStreamlineFile(const Path& path);
/// Reads TCK, TRK or TRX, by the file's extension.
[[nodiscard]] Streamlines readStreamlines(const Path& path, const Progress& progress = ignoreProgress);

/// What every batch in a file has in common.
struct StreamlineHeader {
    Grid grid;
    Provenance provenance;
};

/// Takes lines a batch at a time, so that memory does not grow with the file. All batches carry the same attributes.
class StreamlineWriter : public NonCopyable {
public:
    virtual void append(const Streamlines& batch) = 0;
    /// The file appears only now.
    virtual void commit() = 0;
};

/// Writes TCK, TRK, TRX or VTP, by the file's extension.
[[nodiscard]] std::unique_ptr<StreamlineWriter> openStreamlineWriter(const Path& path, const StreamlineHeader& header);
void writeStreamlines(const Path& path, const Streamlines& lines, const Provenance& provenance = {});
/// A sentence on the data that the path's format has no room for, or nothing.
[[nodiscard]] std::string lossOnWriting(const Path& path, const Streamlines& lines);

[[nodiscard]] Streamlines readTck(const Path& path, const Progress& progress);
[[nodiscard]] Streamlines readTrk(const Path& path, const Progress& progress);
[[nodiscard]] Streamlines readTrx(const Path& path, const Progress& progress);
[[nodiscard]] std::unique_ptr<StreamlineWriter> openTck(const Path& path, const StreamlineHeader& header);
[[nodiscard]] std::unique_ptr<StreamlineWriter> openTrk(const Path& path, const StreamlineHeader& header);
[[nodiscard]] std::unique_ptr<StreamlineWriter> openTrx(const Path& path, const StreamlineHeader& header);
[[nodiscard]] std::unique_ptr<StreamlineWriter> openVtp(const Path& path, const StreamlineHeader& header);

} // namespace voxloom::io
