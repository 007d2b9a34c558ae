#include "core/image/Images.h"

#include "core/Demos.h"
#include "core/base/Text.h"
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

bool isCorrected(const Parameters& recipe) {
    return recipe.isSet("spacing") || recipe.isSet("unit") || recipe.isSet("affine");
}

std::string unitNamed(const std::string& choice) {
    return choice == "voxel" ? choice : io::lengthUnitNamed(choice);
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

std::string extendedKey(std::string key, const Parameters& recipe, std::initializer_list<const char*> names) {
    for (const auto* name : names) {
        key += '\n' + recipe.text(name);
    }
    return key;
}

std::string storedKey(Cache& cache, const Path& path, const Parameters& recipe) {
    const auto key = extendedKey(cache.keyOf(path), recipe,
                                 {"raw-shape", "raw-type", "raw-offset", "raw-big-endian", "uneven-slices", "series",
                                  "axes", "level", "within"});
    return recipe.isSet("around")
               ? extendedKey(key, recipe, {"around", "side", "spacing", "unit", "affine", "affine-unit"})
               : key;
}

std::string frameKey(Cache& cache, const Path& path, const Parameters& recipe) {
    return extendedKey(storedKey(cache, path, recipe), recipe,
                       {"spacing", "unit", "affine", "affine-unit", "channel", "time"});
}

int numberOf(const Path& path, const Parameters& recipe, const std::string& name, const std::string& what, int count) {
    if (recipe.number(name) >= count) {
        throw InputError(path, "has " + std::to_string(count) + " " + what + (count == 1 ? "" : "s") +
                                   ", counted from 0, so --" + name + " cannot be " + recipe.text(name) + ".");
    }
    return recipe.integer(name);
}

} // namespace

std::vector<Parameter> choiceOfImageRows() {
    return {{.name = "series",
             .label = "Series",
             .type = ValueType::Integer,
             .stage = Stage::Load,
             .automatic = "the largest of a DICOM study or an HDF5 file, or else the first",
             .limits = {0, 1e9},
             .isHandEdit = true,
             .isListed = true,
             .help = "Which of several images, positions or scenes, counted from 0."},
            {.name = "axes",
             .label = "Axes",
             .type = ValueType::Text,
             .stage = Stage::Load,
             .automatic = "what the file says",
             .section = "Voxel size",
             .isHandEdit = true,
             .help = "A letter of x, y, z, c and t for each of the file's axes, the slowest first, as in zcyx."},
            {.name = "level",
             .label = "Resolution",
             .type = ValueType::Integer,
             .stage = Stage::Load,
             .fallback = 0.0,
             .limits = {0, 100},
             .isHandEdit = true,
             .isListed = true,
             .help = "Which resolution of an OME-Zarr or IMS file, from 0 for the finest."}};
}

Parameters choiceOfImageIn(const Parameters& recipe) {
    Parameters choice(fileParameters());
    for (const auto& row : choiceOfImageRows()) {
        choice.set(row.name, recipe.isSet(row.name) ? recipe.get(row.name) : Value());
    }
    return choice;
}

ParameterTable fileParameters() {
    static const std::vector<std::string> units{"m", "cm", "mm", "um", "nm", "angstrom", "voxel"};
    static const std::vector<Parameter> table = joined({
        {"", choiceOfImageRows()},
        {"Voxel size",
         {{.name = "spacing",
           .label = "Voxel size",
           .type = ValueType::List,
           .stage = Stage::Load,
           .automatic = "the file's",
           .isHandEdit = true,
           .help = "The size of a voxel along x, y and z, or one size for all three. It is that of the finest level."},
          {.name = "unit",
           .label = "Unit",
           .type = ValueType::Choice,
           .stage = Stage::Load,
           .automatic = "the file's, or um for a size that it lacks",
           .choices = units,
           .isHandEdit = true,
           .help = "The unit that the voxel size is in."},
          {.name = "uneven-slices",
           .label = "Uneven slices",
           .type = ValueType::Choice,
           .stage = Stage::Load,
           .fallback = "ask",
           .choices = {"ask", "interpolate", "stack"},
           .help = "For a folder whose slices are missing, doubled or unevenly apart: stop; blend even slices from "
                   "those that there are; or take them as even."},
          {.name = "affine",
           .type = ValueType::List,
           .stage = Stage::Load,
           .groupSize = 12,
           .isHandEdit = true,
           .help = "The three rows of a matrix from voxels to the world, in place of the file's. The window gives one "
                   "to a layer that it puts with the others."},
          {.name = "affine-unit",
           .type = ValueType::Choice,
           .stage = Stage::Load,
           .automatic = "the image's",
           .choices = units,
           .isHandEdit = true,
           .help = "The unit of that matrix."}}},
        {"Part",
         {{.name = "within",
           .label = "Voxels",
           .type = ValueType::Text,
           .stage = Stage::Load,
           .automatic = "all",
           .exclusiveGroup = "part",
           .isHandEdit = true,
           .help = "Read only the voxels X0:X1,Y0:Y1,Z0:Z1 of the level, counted from 0 and without the upper ends."},
          {.name = "around",
           .label = "Around",
           .type = ValueType::Point,
           .stage = Stage::Load,
           .exclusiveGroup = "part",
           .isHandEdit = true,
           .help = "Read only a cube of voxels around this point of the world."},
          {.name = "side",
           .label = "Side of the cube",
           .type = ValueType::Integer,
           .stage = Stage::Load,
           .unit = "voxels",
           .fallback = 512.0,
           .limits = {1, 1e6},
           .slider = {64, 1024},
           .logarithmic = true,
           .isHandEdit = true,
           .help = "The side of the cube that --around reads."}}},
        {"Raw layout",
         {{.name = "raw-shape",
           .label = "Shape",
           .type = ValueType::List,
           .stage = Stage::Load,
           .help = "Read the file as bare voxels, with this many along x, y and z, and x fastest."},
          {.name = "raw-type",
           .label = "Type",
           .type = ValueType::Choice,
           .stage = Stage::Load,
           .fallback = "uint8",
           .choices = {dataTypeNames.begin(), dataTypeNames.end()},
           .help = "The type of a raw file's voxels."},
          {.name = "raw-offset",
           .label = "Header",
           .type = ValueType::Integer,
           .stage = Stage::Load,
           .unit = "bytes",
           .fallback = 0.0,
           .limits = {0, 1e15},
           .slider = {0, 4096},
           .help = "What comes before a raw file's voxels."},
          {.name = "raw-big-endian",
           .label = "Big-endian",
           .type = ValueType::Flag,
           .stage = Stage::Load,
           .fallback = false,
           .help = "A raw file's voxels have their highest byte first."}}},
    });
    return table;
}

ParameterTable imageParameters() {
    const auto number = [](const char* name, const char* label, const char* help) {
        return Parameter{.name = name,
                         .label = label,
                         .type = ValueType::Integer,
                         .stage = Stage::Load,
                         .fallback = 0.0,
                         .limits = {0},
                         .slider = {0, 0},
                         .help = help};
    };
    static const std::vector<Parameter> table =
        joined({{"",
                 {number("channel", "Channel", "Which channel, counted from 0."),
                  number("time", "Time point", "Which time point, or which volume of a 4D image, counted from 0.")}},
                {"", {fileParameters().begin(), fileParameters().end()}}});
    return table;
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
    const bool hasLength = grid && io::metresIn(grid->unit);
    recipe.set("affine", rows).set("affine-unit", hasLength ? io::asciiUnit(grid->unit) : (grid ? "voxel" : ""));
}

void requireSliceSpacing(const Frame& frame, const Path& name) {
    if (const Grid& grid = frame.volume->grid; grid.given == Geometry::PixelSize && grid.shape.z > 1) {
        const auto pixel = numberText(grid.spacing().x, 6) + "," + numberText(grid.spacing().y, 6) + ",";
        throw Question(
            name,
            "does not say how far apart its slices are, and lengths and volumes depend on that. Set --spacing to " +
                pixel + "Z, with that distance in " + grid.unit + " as Z.",
            "spacing");
    }
}

io::VolumeFile readImage(const Path& path, const Parameters& recipe, const Progress& progress) {
    return corrected(readAsStored(path, recipe, progress), recipe);
}

std::optional<io::VolumeFile> layoutOfImage(const Path& path, const Parameters& recipe, const Progress& progress) {
    auto layout = storedLayoutOf(path, recipe, progress);
    if (layout && readsPart(recipe)) {
        layout->axes.clear();
        io::narrow(*layout, path, boxOf(*layout, recipe));
    }
    return layout ? std::optional(corrected(*layout, recipe)) : std::nullopt;
}

LargeImage largeImageOf(const Path& path, const Parameters& recipe, const Progress& progress) {
    const io::VolumeFile layout = layoutOfImage(path, recipe, progress).value();
    const glm::ivec3 corner =
        readsPart(recipe) ? boxOf(storedLayoutOf(path, recipe, progress).value(), recipe)[0] : glm::ivec3(0);
    io::Reading reading = readingOf(recipe);
    LargeImage image{layout.volume};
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

std::string convertByBoxes(const Path& path, const Parameters& recipe, const Path& output, double memory,
                           const io::Provenance& provenance, const Progress& progress) {
    Parameters ofFile(fileParameters());
    for (const auto& row : ofFile.table()) {
        ofFile.set(row.name, recipe.isSet(row.name) ? recipe.get(row.name) : Value());
    }
    const io::VolumeFile layout = layoutOfImage(path, ofFile).value();
    const LargeImage image = largeImageOf(path, ofFile);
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

std::shared_ptr<const io::VolumeFile> Images::asStored(const Path& path, const Parameters& recipe) const {
    return cache_->get("load", "file " + storedKey(*cache_, path, recipe),
                       [path, recipe](const Progress& progress) { return readAsStored(path, recipe, progress); });
}

std::shared_ptr<const io::VolumeFile> Images::file(const Path& path, const Parameters& recipe) const {
    auto stored = asStored(path, recipe);
    if (!isCorrected(recipe)) {
        return stored;
    }
    return cache_->get("load",
                       "corrected " + extendedKey(storedKey(*cache_, path, recipe), recipe,
                                                  {"spacing", "unit", "affine", "affine-unit"}),
                       [stored, recipe](const Progress& /*progress*/) { return corrected(*stored, recipe); });
}

void Images::keep(const Note& note) const {
    if (notes_ != nullptr && std::ranges::count(*notes_, note) == 0) {
        notes_->push_back(note);
    }
}

VolumePtr Images::volume(const Path& path) const {
    if (const auto layer = cache_->provided.find(path.string()); layer != cache_->provided.end()) {
        return layer->second->volume;
    }
    const auto whole = file(path);
    for (const auto& note : whole->notes) {
        // A voxel size that it lacks is settled when it is laid over its image.
        if (note.setting != "spacing") {
            keep(note);
        }
    }
    return {whole, &whole->volume};
}

VolumePtr Images::allFrames(const Path& path) const {
    const auto layer = cache_->provided.find(path.string());
    const auto whole = layer != cache_->provided.end() ? layer->second->file : nullptr;
    return whole ? VolumePtr(whole, &whole->volume) : volume(path);
}

VolumePtr Images::overlay(const Path& path, const VolumePtr& volume, const Grid& target, const std::string& targetKey,
                          OverlayRule rule) const {
    const auto key = join({"overlay", cache_->keyOf(path), targetKey, std::to_string(static_cast<int>(rule))}, "\n");
    const auto placed = cache_->get("load", key, [path, volume, target, rule](const Progress& /*progress*/) {
        return overlayOf(path, volume, target, rule);
    });
    if (placed->note) {
        keep(*placed->note);
    }
    return placed->volume;
}

OverlayParts Images::overlayParts(const Path& path, const Frame& target, OverlayRule rule) const {
    const Parameters recipe(fileParameters());
    const auto layout =
        target.large && !cache_->provided.contains(path.string()) ? layoutOfImage(path, recipe) : std::nullopt;
    if (!layout || layout->volume.frames > 1) {
        return partsOf(overlay(path, single(path), target.volume->grid, target.key, rule));
    }
    LargeImage image = largeImageOf(path, recipe);
    const Overlay placed = overlayOf(path, std::make_shared<const Volume>(image.header), target.volume->grid, rule);
    if (placed.note) {
        keep(*placed.note);
    }
    image.header.grid = placed.volume->grid;
    return [image](const Grid& part) {
        const Grid& own = image.header.grid;
        glm::ivec3 low = own.shape - 1;
        glm::ivec3 high(0);
        for (int corner = 0; corner < 8; ++corner) {
            const glm::ivec3 far(corner & 1, corner >> 1 & 1, corner >> 2);
            const glm::ivec3 voxel =
                glm::clamp(own.voxelNear(part.toWorld(far * (part.shape - 1))), glm::ivec3(0), own.shape - 1);
            low = glm::min(low, voxel);
            high = glm::max(high, voxel);
        }
        return std::make_shared<const Volume>(image.read({low, high - low + 1}));
    };
}

VolumePtr Images::single(const Path& path) const {
    auto result = volume(path);
    if (result->frames != 1) {
        throw InputError(path,
                         "has " + std::to_string(result->frames) + " volumes, where a single 3D image is needed.");
    }
    return result;
}

int Images::frameNumberIn(const io::VolumeFile& whole, const Path& path, const Parameters& recipe) const {
    const int times = whole.volume.frames / whole.channels;
    const int number = numberOf(path, recipe, "channel", "channel", whole.channels) +
                       whole.channels * numberOf(path, recipe, "time", "time point", times);
    for (const auto& [name, what, count] :
         {std::tuple{"channel", "channel", whole.channels}, {"time", "time point", times}}) {
        if (count > 1 && !recipe.isSet(name)) {
            keep({join({path.string(), " has ", countText(count, what), ", and the first is taken. Set --", name,
                        " for another, counted from 0."},
                       "")});
        }
    }
    return number;
}

std::shared_ptr<const Frame> Images::largeFrame(const Path& path, const Parameters& recipe) const {
    const auto key = frameKey(*cache_, path, recipe);
    auto frame = cache_->get("load", "large " + key, [path, recipe, key](const Progress& progress) {
        auto layout = layoutOfImage(path, recipe, progress);
        if (!layout) {
            return Frame{std::make_shared<const Volume>()};
        }
        const auto large = std::make_shared<const LargeImage>(largeImageOf(path, recipe, progress));
        return Frame{.volume = {large, &large->header},
                     .key = key,
                     .storedPixel = storedLayoutOf(path, recipe, progress).value().volume.grid.spacing(),
                     .file = std::make_shared<const io::VolumeFile>(std::move(*layout)),
                     .channel = recipe.integer("channel"),
                     .time = recipe.integer("time"),
                     .large = large};
    });
    if (frame->large) {
        std::ignore = frameNumberIn(*frame->file, path, recipe);
    }
    return frame->large ? frame : nullptr;
}

std::shared_ptr<const Frame> Images::frame(const Path& path, const Parameters& recipe) const {
    const auto whole = file(path, recipe);
    const int number = frameNumberIn(*whole, path, recipe);
    const Grid stored = asStored(path, recipe)->volume.grid;
    const auto key = frameKey(*cache_, path, recipe);
    return cache_->get("load", "frame " + key, [whole, number, key, stored](const Progress& /*progress*/) {
        const auto volume = whole->volume.frames == 1 ? VolumePtr(whole, &whole->volume)
                                                      : std::make_shared<const Volume>(whole->volume.single(number));
        return Frame{volume,
                     summaryOf(*volume),
                     key,
                     nullptr,
                     stored.spacing(),
                     whole,
                     number % whole->channels,
                     number / whole->channels};
    });
}

} // namespace voxloom
