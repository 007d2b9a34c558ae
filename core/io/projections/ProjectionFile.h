#pragma once

#include "core/base/Note.h"
#include "core/io/projections/Stack.h"

#include <map>

namespace voxloom::io {

/// Some of a stack's pages, in rising order.
struct Pages {
    std::shared_ptr<const Stack> stack;
    std::vector<int> numbers;
    /// Each page is one detector row at all angles; the numbers are then those of its rows.
    bool areSinograms = false;
    /// The detector stored its columns, or its rows, from the other end.
    glm::bvec2 isFlipped{false};

    [[nodiscard]] static Pages allOf(std::shared_ptr<const Stack> stack, bool areSinograms = false);
    /// Columns, detector rows and frames.
    [[nodiscard]] glm::ivec3 shape() const;
    /// As Stack::read does.
    void read(Stack::Run frames, Stack::Run rows, std::span<float> values) const;
};

/// As a scanner's header gives it; zero for what that lacks.
struct ConeGeometry {
    /// The header's name; empty if there is none.
    std::string description;
    /// In mm.
    double sourceObject = 0;
    double sourceDetector = 0;
    /// In µm.
    double detectorPixel = 0;
    std::optional<double> middleRow;
    /// The value of the open beam.
    double whiteLevel = 0;
};

/// Where the parts of a scan are in an HDF5 file; empty for those that are to be found.
struct ScanPlaces {
    std::string entry;
    std::string frames;
    std::string keys;
    std::string angles;
};

/// A scan as its files have it.
struct ProjectionFile {
    Pages projections;
    /// With no stack where there are none.
    Pages flats;
    Pages darks;
    /// A folder's other series of images, by their first files' names. Only their content can tell what they are.
    std::map<std::string, Pages> others;
    /// The pages have no keys: they may be sinograms, and flats and darks may be among them.
    bool isPlainStack = false;
    /// For a folder whose numbering has gaps or repeats: each projection's place in it, and the first such fault.
    std::vector<double> places;
    std::string numberingFault;
    /// The stack or its angles are in a format of electron microscopy.
    bool isTiltSeries = false;
    /// A microscope's header shows that nothing has aligned it yet.
    bool isUnaligned = false;
    /// One of the choices of "values", where metadata names it.
    std::string values;
    /// Empty where the file has none. The unit is "degrees", "radians", or empty where it is not said.
    std::vector<double> angles;
    std::string angleUnit;
    /// Zero where they are not known.
    double pixelSize = 0;
    std::string unit = "µm";
    double energyKev = 0;
    double distanceMm = 0;
    /// A pixel's height over its width.
    double pixelAspect = 1;
    ConeGeometry cone;
    std::vector<Note> notes;

    /// Takes the rows of all its images as columns.
    void transpose();
};

/// Whether the file says that it is a scan: Data Exchange with angles or flats, NeXus, MRC with its angles beside
/// it, or a scanner's header.
[[nodiscard]] bool isProjectionFile(const Path& path);
/// Those, TIFF or EDF. The pages of a plain stack are taken as its name and its shape suggest.
[[nodiscard]] ProjectionFile openProjections(const Path& path, const ScanPlaces& places = {});

[[nodiscard]] bool isHdf5Name(const Path& path);

[[nodiscard]] bool isHdf5Scan(const Path& path);
[[nodiscard]] ProjectionFile openHdf5Scan(const Path& path, const ScanPlaces& places);

} // namespace voxloom::io
