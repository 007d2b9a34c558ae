#pragma once

#include "core/data/Streamlines.h"
#include "core/pipeline/Cache.h"
#include "core/track/Tracker.h"

#include <utility>

namespace voxloom::track {

/// A scan or an FOD file, with the scanParameters() that it is read by; or a tractogram with its dissectParameters().
struct Source {
    Path file;
    Parameters parameters;
};

/// Whether a value of the type Image names one of a scan's maps, and not a file.
[[nodiscard]] bool isMapName(const std::string& name);

/// Turns recipes into results, through a cache. The window and the command line both work this way; with a worker
/// behind the cache, any call may throw NotReady.
class Stages {
public:
    Stages(Backend backend, Cache& cache) : backend_(std::move(backend)), cache_(&cache) {}

    [[nodiscard]] const Backend& backend() const { return backend_; }
    [[nodiscard]] Images images() { return Images(*cache_, &notes_); }
    /// What has been assumed of the images that were asked for since the last call.
    [[nodiscard]] std::vector<Note> takeNotes() { return std::exchange(notes_, {}); }

    [[nodiscard]] std::shared_ptr<const DiffusionScan> scan(const Source& source);
    [[nodiscard]] std::shared_ptr<const DiffusionModel> model(const Source& source);
    [[nodiscard]] std::shared_ptr<const Odfs> odfs(const Source& source, OdfKind kind);
    [[nodiscard]] std::shared_ptr<const OdfShapes> shapes(const Source& source, OdfKind kind,
                                                          const PeakRule& rule = {});

    /// The map of `source`, which may be null, that has this name; or else the 3D image in the file that has, as it
    /// lies on
    /// that source.
    [[nodiscard]] VolumePtr image(const std::string& name, const Source* source, OdfKind kindForGfa = OdfKind::Csa);
    /// A tractogram, or only its group of this name.
    [[nodiscard]] std::shared_ptr<const Streamlines> tractogram(const Path& file, const std::string& group);
    /// A region's or a map's image, as it lies on a tractogram.
    [[nodiscard]] VolumePtr imageOnLines(const Path& file, bool isMap, const Source& lines);
    /// From regionParameters(). An image lies on the tractogram `lines`, unless that is null.
    [[nodiscard]] Roi region(const Parameters& parameters, const Source* source, const Source* lines = nullptr);

    /// From trackParameters().
    [[nodiscard]] Request request(const Source& source, const Parameters& parameters, std::vector<Roi> regions);

private:
    [[nodiscard]] VolumePtr onScan(const Path& file, const VolumePtr& volume, const Source& source);
    [[nodiscard]] std::shared_ptr<const Field> field(const Source& source, Algorithm algorithm);
    [[nodiscard]] std::shared_ptr<const Seeds> seeds(const Source& source, const Parameters& parameters);

    Backend backend_;
    Cache* cache_;
    std::vector<Note> notes_;
};

} // namespace voxloom::track
