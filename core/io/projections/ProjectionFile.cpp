#include "core/io/projections/ProjectionFile.h"

#include "core/base/Text.h"
#include "core/io/Folders.h"
#include "core/io/InputFile.h"
#include "core/io/MemoryFiles.h"
#include "core/io/Provenance.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/projections/ConeHeaders.h"
#include "core/io/projections/TiltAngles.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace voxloom::io {
namespace {

namespace fs = std::filesystem;
using Words = std::initializer_list<std::string_view>;

bool hasWord(const std::string& text, Words words) {
    const auto own = split(lowerCase(text), {"0123456789_-+.,:;()[] \0", 23});
    return std::ranges::find_first_of(own, words) != own.end();
}

std::shared_ptr<const Stack> openSeries(const std::vector<Path>& files) {
    return formatOf(files.front()) == ".edf" ? openEdfStack(files) : openTiffStack(files);
}

/// Its TIFFs, or its EDFs if those are more.
std::vector<Path> imagesIn(const Path& folder) {
    auto edfs = filesIn(folder);
    std::erase_if(edfs, [](const Path& file) { return formatOf(file) != ".edf"; });
    // ESRF's darkend is the sum of the darks of which the others are the mean.
    if (std::ranges::any_of(edfs, [](const Path& file) { return hasWord(file.stem(), {"dark", "darkhst"}); })) {
        std::erase_if(edfs, [](const Path& file) { return hasWord(file.stem(), {"darkend"}); });
    }
    auto tiffs = tiffFilesIn(folder);
    return edfs.size() > tiffs.size() ? edfs : tiffs;
}

/// Whether the name of a series says, beyond what the projections' says, that it is of this kind.
bool isNamedAs(const std::string& series, const std::string& projections, Words words) {
    auto own = split(series.starts_with(projections) ? series.substr(projections.size()) : series, " ");
    std::erase_if(own, [&](const std::string& word) { return hasWord(projections, {word}); });
    return std::ranges::find_first_of(own, words) != own.end();
}

void takeProjections(ProjectionFile& scan, const std::vector<Path>& projections, const std::vector<Path>& all) {
    const Numbering numbering = numberingOf(projections, "projection");
    // Flats of another name may take their turn in the same count.
    const bool isEven = numbering.fault.empty() || numberingOf(all, "image").fault.empty();
    const bool isWhole = numbering.files.size() == projections.size();
    scan.projections = Pages::allOf(openSeries(isWhole ? numbering.files : projections));
    if (!isEven) {
        scan.numberingFault = numbering.fault;
        scan.places = isWhole ? numbering.places : std::vector<double>();
    }
}

/// The names of a scanner's connected scans differ only in a number, which runs on into that of the projection.
void dropOtherParts(std::vector<Path>& files, const Path& header, ProjectionFile& scan) {
    const auto prefix = prefixOfProjections(header);
    const auto isOwn = [&](const Path& file) { return lowerCase(file.filename().string()).starts_with(prefix); };
    const auto own = std::ranges::find_if(files, isOwn);
    if (own == files.end()) {
        return;
    }
    const auto isOfOtherPart = [&, series = seriesNameOf(*own)](const Path& file) {
        return !isOwn(file) && seriesNameOf(file) == series;
    };
    if (std::erase_if(files, isOfOtherPart) > 0) {
        scan.notes.push_back({"Of the connected scans in its folder, only " + prefix + " is taken, which " +
                                  header.filename().string() + " describes. For another, give that one's log.",
                              true});
    }
}

/// The longest series of files is the projections. Returns the name of one. The header may be empty.
Path takeFolder(ProjectionFile& scan, const Path& folder, const Path& header) {
    auto files = imagesIn(folder);
    if (!header.empty()) {
        dropOtherParts(files, header, scan);
    }
    std::map<std::string, std::vector<Path>> series;
    for (const auto& file : files) {
        series[seriesNameOf(file)].push_back(file);
    }
    if (series.empty()) {
        throw InputError(folder, "is a folder with no TIFF or EDF files in it.");
    }
    const Words darkWords{"dark", "darks", "darkfield", "dc", "df", "di", "dk", "drk", "darkhst", "darkend"};
    const Words flatWords{"flat", "flats", "flatfield", "white", "ob", "ff", "ref", "openbeam", "bak", "refhst"};
    // One stack of projections may lie beside many flats.
    const auto [name, projections] = *std::ranges::max_element(series, {}, [&](const auto& one) {
        const bool isField = one.first.find(' ') == std::string::npos &&
                             (hasWord(one.first, darkWords) || hasWord(one.first, flatWords));
        return std::pair(!isField, one.second.size());
    });
    series.erase(name);
    takeProjections(scan, projections, files);
    std::vector<Path> darks;
    std::vector<Path> flats;
    for (const auto& [other, own] : series) {
        if (const bool isDark = isNamedAs(other, name, darkWords); isDark || isNamedAs(other, name, flatWords)) {
            std::ranges::copy(own, std::back_inserter(isDark ? darks : flats));
        } else {
            try {
                scan.others[own.front().filename()] = Pages::allOf(openSeries(own));
            } catch (const InputError& error) {
                scan.notes.push_back({std::string(error.what()) + " It is left out."});
            }
        }
    }
    scan.darks = darks.empty() ? Pages{} : Pages::allOf(openSeries(darks));
    scan.flats = flats.empty() ? Pages{} : Pages::allOf(openSeries(flats));
    return projections.front();
}

void takeMetadata(ProjectionFile& scan, const Path& file) {
    if (formatOf(file) == ".edf") {
        return;
    }
    const auto labels = isTiffName(file) ? "" : mrcLabelsOf(file);
    // SerialEM and Tomo5 record the tilt axis, and IMOD's newstack adds a label when it has transformed the images.
    scan.isUnaligned =
        labels.find("ilt axis angle") != std::string::npos && !hasWord(labels, {"transformed", "aligned", "aretomo"});
    if (hasWord(labels + " " + file.stem().string(), {"haadf", "adf"})) {
        scan.values = "dark-field";
    }
    if (const auto provenance = readProvenance(file);
        provenance.contains("content") && provenance.at("content") == "corrected sinograms") {
        scan.values = "attenuation";
        scan.projections = Pages::allOf(scan.projections.stack, true);
        scan.isPlainStack = false;
    }
}

void flip(std::span<float> frames, std::size_t width, int rows, glm::bvec2 isFlipped) {
    for (std::size_t first = 0; first < frames.size(); first += width * rows) {
        const auto frame = frames.subspan(first, width * rows);
        if (isFlipped.y) {
            std::ranges::reverse(frame);
        }
        for (int row = 0; isFlipped.x != isFlipped.y && row < rows; ++row) {
            std::ranges::reverse(frame.subspan(row * width, width));
        }
    }
}

} // namespace

Pages Pages::allOf(std::shared_ptr<const Stack> stack, bool areSinograms) {
    std::vector<int> numbers(stack->grid.shape[areSinograms ? 1 : 2]);
    std::iota(numbers.begin(), numbers.end(), 0);
    return {std::move(stack), std::move(numbers), areSinograms};
}

glm::ivec3 Pages::shape() const {
    return {stack->grid.shape.x, stack->grid.shape[areSinograms ? 2 : 1], numbers.size()};
}

void Pages::read(Stack::Run frames, Stack::Run rows, std::span<float> values) const {
    const std::size_t width = stack->grid.shape.x;
    const std::size_t frameSize = width * rows.count;
    rows.first = isFlipped.y ? shape().y - rows.first - rows.count : rows.first;
    for (int done = 0; done < frames.count;) {
        Stack::Run run{numbers[frames.first + done], 1};
        while (done + run.count < frames.count && numbers[frames.first + done + run.count] == run.first + run.count) {
            ++run.count;
        }
        const auto part = values.subspan(done * frameSize, run.count * frameSize);
        if (areSinograms) {
            std::vector<float> stored(part.size());
            stack->read(rows, run, stored);
            for (std::size_t line = 0; line < part.size() / width; ++line) {
                std::copy_n(&stored[line * width], width,
                            &part[line % run.count * frameSize + line / run.count * width]);
            }
        } else {
            stack->read(run, rows, part);
        }
        flip(part, width, rows.count, isFlipped);
        done += run.count;
    }
}

void ProjectionFile::transpose() {
    const auto turn = [](Pages& pages) {
        pages.stack = pages.stack ? transposedStack(pages.stack) : nullptr;
        pages.isFlipped = {pages.isFlipped.y, pages.isFlipped.x};
    };
    std::ranges::for_each(std::array{&projections, &flats, &darks}, [&](Pages* pages) { turn(*pages); });
    std::ranges::for_each(others, [&](auto& other) { turn(other.second); });
    pixelSize *= pixelAspect;
    cone.detectorPixel *= pixelAspect;
    cone.middleRow.reset();
    pixelAspect = 1 / pixelAspect;
}

bool isHdf5Name(const Path& path) {
    return std::ranges::count(std::array{".h5", ".hdf5", ".hdf", ".nxs", ".nx"}, formatOf(path)) > 0;
}

bool isProjectionFile(const Path& path) {
    if (isHdf5Name(path)) {
        return formatOf(path).starts_with(".nx") || isHdf5Scan(path);
    }
    if (describesConeBeam(path)) {
        return true;
    }
    // Any MRC file that SerialEM saves may have an .mdoc.
    const Path tilts = tiltFileOf(path);
    return !tilts.empty() &&
           (formatOf(tilts) != ".mdoc" || InputFile(tilts).readStart().find("[ZValue") != std::string::npos);
}

ProjectionFile openProjections(const Path& path, const ScanPlaces& places) {
    std::error_code error;
    const bool isFolder = fs::is_directory(path, error);
    const bool isArray = isInMemory(path);
    if (!isFolder && !isArray) {
        requireFile(path);
    }
    if (isHdf5Name(path) && !isFolder) {
        return openHdf5Scan(path, places);
    }
    const bool isHeader = !isFolder && describesConeBeam(path);
    const Path header = isHeader ? path : (isArray ? Path() : coneHeaderOf(path));
    ProjectionFile scan{.isPlainStack = true};
    const Path example =
        isFolder || isHeader ? takeFolder(scan, isHeader ? fs::absolute(path).parent_path() : path, header) : path;
    const auto stack = scan.projections.stack ? scan.projections.stack
                                              : (formatOf(path) == ".edf" ? openEdfStack({path}) : openStack(path));
    const Grid& grid = stack->grid;
    scan.projections =
        Pages::allOf(stack, grid.shape.z == 1 || hasWord(example.stem(), {"sino", "sinos", "sinogram", "sinograms"}));
    if (grid.unit != "voxel") {
        scan.pixelSize = grid.spacing().x;
        scan.unit = grid.unit;
    }
    if (isArray) {
        return scan;
    }
    const Path tilts = tiltFileOf(path);
    if (!tilts.empty()) {
        scan.angles = readAngles(tilts);
        scan.angleUnit = "degrees";
        scan.notes.push_back({"The angles are those of " + tilts.filename().string() + "."});
    }
    scan.isTiltSeries = !tilts.empty() || (!isTiffName(example) && formatOf(example) != ".edf");
    takeMetadata(scan, example);
    if (!header.empty()) {
        takeConeHeader(scan, header);
    }
    return scan;
}

} // namespace voxloom::io
