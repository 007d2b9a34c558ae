#include "core/image/ImageReading.h"

#include "core/Demos.h"
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/io/InputFile.h"
#include "core/io/Remote.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"

#include <utility>

namespace voxloom {
namespace {

io::Reading readingOf(const Parameters& recipe) {
    return {recipe.choice<io::UnevenSlices>("uneven-slices"), recipe.text("axes"),
            recipe.isSet("series") ? std::optional(recipe.integer("series")) : std::nullopt, recipe.integer("level")};
}

io::VolumeFile readWhole(const Path& path, const Parameters& recipe, const Progress& progress) {
    if (const Demo* demo = demoAt(path)) {
        return demo->make != nullptr ? demo->make() : throw InputError(path, "is a scan. Reconstruct it first.");
    }
    if (!recipe.isSet("raw-shape")) {
        return io::readVolume(path, progress, readingOf(recipe));
    }
    return io::readRaw(path,
                       {recipe.numbers("raw-shape"), recipe.choice<DataType>("raw-type"),
                        static_cast<std::uint64_t>(recipe.number("raw-offset")), recipe.flag("raw-big-endian")},
                       progress);
}

/// Of all of the recipe's level, with the finest as its whole.
std::optional<io::VolumeFile> storedLayoutOf(const Path& path, const Parameters& recipe, const Progress& progress) {
    io::Reading reading = readingOf(recipe);
    auto layout =
        demoAt(path) == nullptr && !recipe.isSet("raw-shape") ? io::readLayout(path, reading, progress) : std::nullopt;
    if (layout && std::exchange(reading.level, 0) > 0) {
        layout->whole = io::readLayout(path, reading, progress).value_or(*layout).volume.grid;
    }
    return layout;
}

std::string unitNamed(const std::string& choice) {
    return choice == "voxel" ? choice : lengthUnitNamed(choice);
}

/// Only the file's geometry is used.
io::VoxelBox boxOf(const io::VolumeFile& file, const Parameters& recipe) {
    const glm::ivec3 shape = file.volume.grid.shape;
    if (!recipe.isSet("around")) {
        try {
            return voxelBoxIn(recipe.text("within"), shape);
        } catch (const InputError& error) {
            throw InputError(replaced(error.what(), "--box", "--within"));
        }
    }
    const Grid grid = corrected({.volume = {file.volume.grid}, .whole = file.whole}, recipe).volume.grid;
    const glm::dvec3 middle = grid.worldToVoxel() * glm::dvec4(pointOf(recipe.numbers("around")), 1);
    const glm::ivec3 sides = glm::min(shape, recipe.integer("side"));
    // The corner lies on a coarse lattice, so that nearby points give the same box, of whole chunks.
    const double step = std::max(recipe.integer("side") / 8, 1);
    const glm::ivec3 low = glm::clamp(step * glm::round((middle - glm::dvec3(sides) / 2.0) / step), glm::dvec3(0),
                                      glm::dvec3(shape - sides));
    return {low, low + sides};
}

/// That of the recipe's part, from that of its whole level.
io::VolumeFile layoutOfPart(io::VolumeFile layout, const Path& path, const Parameters& recipe) {
    if (readsPart(recipe)) {
        layout.axes.clear();
        io::narrow(layout, path, boxOf(layout, recipe));
    }
    return corrected(std::move(layout), recipe);
}

LargeImage largeImageBy(const io::VolumeFile& stored, const Path& path, const Parameters& recipe) {
    const glm::ivec3 corner = readsPart(recipe) ? boxOf(stored, recipe)[0] : glm::ivec3(0);
    io::Reading reading = readingOf(recipe);
    LargeImage image{layoutOfPart(stored, path, recipe).volume};
    if (recipe.has("channel")) {
        reading.frame = {recipe.integer("channel"), recipe.integer("time")};
        image.header.frames = 1;
        image.source = {path, recipe};
    }
    image.cost =
        io::isAddress(path) ? LargeImage::Remote : (io::isTiffName(path) ? LargeImage::WholeSlices : LargeImage::Plain);
    image.reader = [path, reading, corner](const Block& box, const Progress& own) {
        io::Reading part = reading;
        part.part = {corner + box.corner, corner + box.end()};
        io::VolumeFile file = io::readVolume(path, own, part);
        return part.frame && file.volume.frames > 1 ? file.volume.single(part.frame->x + file.channels * part.frame->y)
                                                    : std::move(file.volume);
    };
    return image;
}

} // namespace

bool isCorrected(const Parameters& recipe) {
    return recipe.isSet("spacing") || recipe.isSet("unit") || recipe.isSet("affine");
}

io::VolumeFile corrected(io::VolumeFile file, const Parameters& recipe) {
    // The corrections are of the whole at its finest, in which a part or a coarser level keeps its place.
    const glm::dmat4 withinWhole = file.whole.value_or(file.volume.grid).worldToVoxel() * file.volume.grid.voxelToWorld;
    Grid& grid = file.whole ? *file.whole : file.volume.grid;
    grid = correctedGrid(grid, recipe);
    if (const auto rows = recipe.numbers("affine"); !rows.empty()) {
        for (int element = 0; element < 12; ++element) {
            grid.voxelToWorld[element % 4][element / 4] = rows[element];
        }
        if (rows.size() != 12 || !grid.isValid()) {
            throw InputError("--affine must be the 12 numbers of a matrix that can be inverted.");
        }
        grid.unit = recipe.isSet("affine-unit") ? unitNamed(recipe.text("affine-unit")) : grid.unit;
        grid.given = grid.unit == "voxel" ? Geometry::Unknown : Geometry::Whole;
    }
    if (file.whole && isCorrected(recipe)) {
        file.volume.grid = {file.volume.grid.shape, grid.voxelToWorld * withinWhole, grid.unit,
                            std::max(grid.given, file.volume.grid.given)};
    }
    std::erase_if(file.notes,
                  [&](const Note& note) { return note.setting == "spacing" && grid.given >= Geometry::VoxelSize; });
    return file;
}

io::VolumeFile readAsStored(const Path& path, const Parameters& recipe, const Progress& progress) try {
    const auto layout =
        readsPart(recipe) || recipe.integer("level") > 0 ? storedLayoutOf(path, recipe, progress) : std::nullopt;
    if (layout) {
        io::Reading reading = readingOf(recipe);
        reading.part = boxOf(*layout, recipe);
        io::VolumeFile file = io::readVolume(path, progress, reading);
        file.whole = layout->whole.value_or(layout->volume.grid);
        return file;
    }
    io::VolumeFile file = readWhole(path, recipe, progress);
    return readsPart(recipe) ? io::partOf(file, boxOf(file, recipe)) : std::move(file);
} catch (const io::TooLarge&) {
    const auto large = layoutOfImage(path, recipe);
    if (!large) {
        throw;
    }
    throw InputError(path, "has " + numberText(bytesOfLayout(*large) / 1e9, 3) + " GB to read, more than the " +
                               numberText(io::memoryForFiles() / 1e9, 3) +
                               " GB of memory that may be used here. Only filter, classify, segment, trace and convert "
                               "work by blocks. Read less of it by --within or --around" +
                               (large->levels > 1 ? ", or a coarser --level." : "."));
}

Grid correctedGrid(Grid stored, const Parameters& recipe) {
    Grid grid = std::move(stored);
    auto sizes = recipe.numbers("spacing");
    if (recipe.isSet("unit")) {
        grid.unit = unitNamed(recipe.text("unit"));
    } else if (!sizes.empty() && grid.unit == "voxel") {
        grid.unit = "µm";
    }
    if (sizes.empty()) {
        return grid;
    }
    if ((sizes.size() != 1 && sizes.size() != 3) || std::ranges::min(sizes) <= 0) {
        throw InputError("--spacing must be one size above 0, or three, not '" + numbersText(sizes) + "'.");
    }
    sizes.resize(3, sizes.front());
    // The world's origin stays on the voxel where it was.
    const glm::dvec3 origin = grid.worldToVoxel()[3];
    const auto axes = grid.axes();
    for (int axis = 0; axis < 3; ++axis) {
        grid.voxelToWorld[axis] = glm::dvec4(axes[axis] * sizes[axis], 0);
    }
    grid.voxelToWorld[3] = glm::dvec4(0.0 - glm::dmat3(grid.voxelToWorld) * origin, 1);
    grid.given = std::max(grid.given, Geometry::VoxelSize);
    return grid.isValid()
               ? grid
               : throw InputError("--spacing " + numbersText(sizes) + " is too small or too large to place voxels by.");
}

void setAffine(Parameters& recipe, const std::optional<Grid>& grid) {
    Numbers rows;
    for (int element = 0; grid && element < 12; ++element) {
        rows.push_back(grid->voxelToWorld[element % 4][element / 4] + 0.0);
    }
    const bool hasLength = grid && metresIn(grid->unit);
    recipe.set("affine", rows).set("affine-unit", hasLength ? asciiUnit(grid->unit) : (grid ? "voxel" : ""));
}

io::VolumeFile readImage(const Path& path, const Parameters& recipe, const Progress& progress) {
    return corrected(readAsStored(path, recipe, progress), recipe);
}

std::optional<io::VolumeFile> layoutOfImage(const Path& path, const Parameters& recipe, const Progress& progress) {
    const auto stored = storedLayoutOf(path, recipe, progress);
    return stored ? std::optional(layoutOfPart(*stored, path, recipe)) : std::nullopt;
}

LargeImage largeImageOf(const Path& path, const Parameters& recipe, const Progress& progress) {
    return largeImageBy(storedLayoutOf(path, recipe, progress).value(), path, recipe);
}

Frame largeFrameOf(const Path& path, const Parameters& recipe, const std::string& key, const Progress& progress) {
    const auto stored = storedLayoutOf(path, recipe, progress);
    if (!stored) {
        return {std::make_shared<const Volume>()};
    }
    const auto large = std::make_shared<const LargeImage>(largeImageBy(*stored, path, recipe));
    return {.volume = {large, &large->header},
            .key = key,
            .storedPixel = stored->volume.grid.spacing(),
            .file = std::make_shared<const io::VolumeFile>(layoutOfPart(*stored, path, recipe)),
            .channel = recipe.integer("channel"),
            .time = recipe.integer("time"),
            .large = large};
}

std::string convertByBoxes(const Path& path, const Parameters& recipe, const Path& output, double memory,
                           const io::Provenance& provenance, const Progress& progress) {
    Parameters ofFile(fileParameters());
    for (const auto& row : ofFile.table()) {
        ofFile.set(row.name, recipe.isSet(row.name) ? recipe.get(row.name) : Value());
    }
    const io::VolumeFile stored = storedLayoutOf(path, ofFile, progress).value();
    const io::VolumeFile layout = layoutOfPart(stored, path, ofFile);
    const LargeImage image = largeImageBy(stored, path, ofFile);
    const auto read = [&](const io::VoxelBox& box) { return image.read({box[0], box[1] - box[0]}); };
    // A file of whole slices is read only once if memory holds a few times 64 of them.
    const double slabs = 4 * 64 * 2 * bytesOfLayout(layout) / layout.volume.grid.shape.z;
    return io::writeByBoxes(output, layout,
                            {read, std::min(memory, image.cost == LargeImage::WholeSlices ? slabs : 0x1p31), progress},
                            provenance);
}

double bytesOfLayout(const io::VolumeFile& layout) {
    return static_cast<double>(layout.volume.grid.voxelCount() * sizeOf(layout.volume.type)) * layout.volume.frames;
}

} // namespace voxloom
