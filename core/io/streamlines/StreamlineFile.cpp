#include "core/io/streamlines/StreamlineFile.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/MemoryFiles.h"

namespace voxloom::io {

bool isStreamlineFile(const Path& path) {
    const auto format = formatOf(path);
    return format == ".tck" || format == ".trk" || format == ".trx";
}

Streamlines readStreamlines(const Path& path, const Progress& progress) {
    const auto lent = memoryFileAt(path);
    if (!lent) {
        requireFile(path);
    }
    if (!isStreamlineFile(path)) {
        throw InputError(path, "is not a tractogram that Voxloom reads: .tck, .trk or .trx.");
    }
    const auto format = formatOf(path);
    const auto read = format == ".tck" ? readTck : (format == ".trk" ? readTrk : readTrx);
    auto lines = withinMemory(path, [&] { return lent ? *lent->lines : read(path, progress); });
    if (!std::ranges::all_of(lines.points,
                             [](glm::vec3 point) { return std::isfinite(point.x + point.y + point.z); })) {
        throw InputError(path, "is damaged: some of its points are not finite numbers.");
    }
    return lines;
}

std::unique_ptr<StreamlineWriter> openStreamlineWriter(const Path& path, const StreamlineHeader& header) {
    const auto format = lowerCase(path.extension().string());
    for (const auto& [extension, open] :
         {std::pair{".tck", &openTck}, {".trk", &openTrk}, {".trx", &openTrx}, {".vtp", &openVtp}}) {
        if (format == extension) {
            return open(path, header);
        }
    }
    throw InputError(path, "is not a name that Voxloom writes streamlines to. End it in .tck, .trk, .trx or .vtp.");
}

void writeStreamlines(const Path& path, const Streamlines& lines, const Provenance& provenance) {
    const auto writer = openStreamlineWriter(path, {lines.grid(), provenance});
    writer->append(lines);
    writer->commit();
}

std::string lossOnWriting(const Path& path, const Streamlines& lines) {
    const auto format = formatOf(path);
    std::vector<std::string> lost;
    if (format == ".tck" && !lines.perPoint.empty()) {
        lost.emplace_back("per-point data");
    }
    if (format == ".tck" && !lines.perLine.empty()) {
        lost.emplace_back("per-line data");
    }
    if (format != ".trx" && !lines.groups.empty()) {
        lost.emplace_back("groups");
    }
    return lost.empty() ? ""
                        : path.filename().string() + " has no room for the " + join(lost, " and ") +
                              ". Save as .trx to keep all.";
}

} // namespace voxloom::io
