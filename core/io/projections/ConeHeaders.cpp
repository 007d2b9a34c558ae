#include "core/io/projections/ConeHeaders.h"

#include "core/io/Folders.h"
#include "core/io/InputFile.h"
#include "core/io/projections/KeyValues.h"

#include <numeric>

namespace voxloom::io {
namespace {

/// The second number of each of Nikon's rows "NUMBER ANGLE", which are those whose numbers count up from 1.
std::vector<double> nikonAnglesBeside(const Path& header) {
    for (const auto& name : {stemOf(header) + ".ang", stemOf(header) + "_ctdata.txt", std::string("_ctdata.txt")}) {
        std::vector<double> angles;
        const Path file = header.parent_path() / name;
        for (const auto& line :
             split(std::filesystem::is_regular_file(file) ? InputFile(file).readText() : "", "\r\n")) {
            if (const auto numbers = parseNumbers(replaced(replaced(replaced(line, ",", "."), ":", " "), "\t", " "));
                numbers && numbers->size() > 1 && numbers->front() == static_cast<double>(angles.size() + 1)) {
                angles.push_back(numbers->at(1));
            }
        }
        if (angles.size() > 1) {
            return angles;
        }
    }
    return {};
}

/// Unless the folder lacks some, or has far more than the header says.
void takeEvenAngles(ProjectionFile& scan, double first, double step, double stated) {
    const auto count = static_cast<double>(scan.projections.numbers.size());
    if (step == 0 || !scan.numberingFault.empty() || (stated > 0 && std::abs(count - stated) > 1)) {
        return;
    }
    scan.angles.resize(scan.projections.numbers.size());
    std::iota(scan.angles.begin(), scan.angles.end(), 0);
    std::ranges::for_each(scan.angles, [&](double& angle) { angle = first + step * angle; });
}

void takeNikon(ProjectionFile& scan, const KeyValues& keys, const Path& header) {
    ConeGeometry& cone = scan.cone;
    cone.sourceObject = keys.number("srctoobject");
    cone.sourceDetector = keys.number("srctodetector");
    cone.detectorPixel = 1000 * keys.number("detectorpixelsizex");
    cone.whiteLevel = keys.number("whitelevel");
    if (const double aspect = 1000 * keys.number("detectorpixelsizey") / cone.detectorPixel;
        aspect > 0.1 && aspect < 10) {
        scan.pixelAspect = aspect;
    }
    // The scanner ends on one more projection than it lists, or lists one more than it has kept.
    auto listed = nikonAnglesBeside(header);
    if (const std::size_t count = scan.projections.numbers.size();
        scan.numberingFault.empty() && (listed.size() == count || listed.size() == count + 1)) {
        listed.resize(count);
        scan.angles = listed;
    } else {
        takeEvenAngles(scan, keys.number("initialangle"), keys.number("angularstep"), keys.number("projections"));
    }
}

void takeBruker(ProjectionFile& scan, const KeyValues& keys) {
    ConeGeometry& cone = scan.cone;
    cone.sourceObject = keys.number("object to source (mm)");
    cone.sourceDetector = keys.number("camera to source (mm)");
    cone.detectorPixel =
        cone.sourceObject > 0 ? keys.number("image pixel size (um)") * cone.sourceDetector / cone.sourceObject : 0;
    cone.whiteLevel = keys.number("reference intensity");
    // Its lines are counted from the bottom of the image.
    if (const double line = keys.number("optical axis (line)"); line > 0 && line < scan.projections.shape().y) {
        cone.middleRow = scan.projections.shape().y - 1 - line;
    }
    takeEvenAngles(scan, 0, keys.number("rotation step (deg)"), keys.number("number of files"));
}

} // namespace

bool describesConeBeam(const Path& file) {
    const auto format = formatOf(file);
    if (std::error_code error; format != ".log" || std::filesystem::is_empty(file, error) || error) {
        return format == ".xtekct" || format == ".xtekhelixct" || format == ".pca";
    }
    const auto text = lowerCase(InputFile(file).readStart());
    return text.find("skyscan") != std::string::npos || text.find("object to source") != std::string::npos;
}

Path coneHeaderOf(const Path& path) {
    namespace fs = std::filesystem;
    const bool isFolder = fs::is_directory(path);
    auto files = isFolder ? filesIn(path) : std::vector<Path>();
    const auto images = isFolder ? tiffFilesIn(path) : std::vector{path};
    const auto namesImages = [&](const Path& file) {
        return !images.empty() && images[images.size() / 2].filename().string().starts_with(file.stem().string());
    };
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(fs::weakly_canonical(fs::absolute(path)).parent_path(), error)) {
        if (namesImages(entry.path()) && entry.is_regular_file(error)) {
            files.push_back(entry.path());
        }
    }
    std::ranges::stable_partition(files, namesImages);
    const auto found = std::ranges::find_if(files, describesConeBeam);
    return found != files.end() ? *found : Path();
}

std::string prefixOfProjections(const Path& header) {
    return KeyValues(InputFile(header).readStart(), "\r\n").text("filename prefix");
}

void takeConeHeader(ProjectionFile& scan, const Path& header) {
    const std::string text = InputFile(header).readStart();
    const KeyValues keys(text, "\r\n");
    const auto format = formatOf(header);
    if (!describesConeBeam(header) || (format == ".xtekct" && lowerCase(text).find("[xtekct]") == std::string::npos)) {
        throw InputError(header, "is not a scanner's description of a scan.");
    }
    const auto trajectory = keys.text("scanning trajectory");
    if (format == ".xtekhelixct" || (!trajectory.empty() && trajectory != "round") ||
        keys.number("number of horizontal offset positions") > 1) {
        throw InputError(
            header,
            "describes a helical scan, or one in several positions of the camera. Voxloom reconstructs one circle.");
    }
    scan.cone.description = header.filename();
    scan.isPlainStack = false;
    if (format == ".xtekct") {
        takeNikon(scan, keys, header);
    } else if (format == ".log") {
        takeBruker(scan, keys);
    }
    // Images that were binned or cut since have other pixels.
    if (const double columns = keys.number("detectorpixelsx") + keys.number("number of columns");
        columns > 0 && columns != scan.projections.shape().x) {
        scan.cone.detectorPixel = 0;
        scan.cone.middleRow.reset();
    }
    scan.angleUnit = "degrees";
    scan.values =
        scan.cone.whiteLevel > 0 && scan.projections.stack->type != DataType::Float32 ? "counts" : scan.values;
    scan.notes.push_back({"The cone beam's geometry is that of " + scan.cone.description + "."});
}

} // namespace voxloom::io
