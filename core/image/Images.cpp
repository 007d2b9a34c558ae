#include "core/image/Images.h"

#include "core/Demos.h"
#include "core/base/Text.h"
#include "core/io/VolumeFormats.h"

namespace voxloom {
namespace {

using enum ValueType;

io::VolumeFile readAsStored(const Path& path, const Parameters& recipe, const Progress& progress) {
    if (const Demo* demo = demoAt(path)) {
        return demo->make != nullptr ? demo->make() : throw InputError(path, "is a scan. Reconstruct it first.");
    }
    if (!recipe.isSet("raw-shape")) {
        return io::readVolume(path, progress);
    }
    return io::readRaw(path,
                       {recipe.numbers("raw-shape"), recipe.choice<DataType>("raw-type"),
                        static_cast<std::uint64_t>(recipe.number("raw-offset")), recipe.flag("raw-big-endian")},
                       progress);
}

bool isCorrected(const Parameters& recipe) {
    return recipe.isSet("spacing") || recipe.isSet("unit");
}

io::VolumeFile corrected(io::VolumeFile file, const Parameters& recipe) {
    Grid& grid = file.volume.grid;
    auto sizes = recipe.numbers("spacing");
    if (recipe.isSet("unit")) {
        grid.unit = recipe.text("unit") == "voxel" ? "voxel" : io::lengthUnitNamed(recipe.text("unit"));
    } else if (!sizes.empty() && grid.unit == "voxel") {
        grid.unit = "µm";
    }
    if (sizes.empty()) {
        return file;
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
    if (!grid.isValid()) {
        throw InputError("--spacing " + numbersText(sizes) + " is too small or too large to place voxels by.");
    }
    std::erase_if(file.notes, [](const Note& note) { return note.isAboutSpacing; });
    return file;
}

std::string keyOf(const Path& path, const Parameters& recipe, std::initializer_list<const char*> names) {
    std::string key = path.string();
    for (const auto* name : names) {
        key += '\n' + recipe.text(name);
    }
    return key;
}

std::string storedKey(const Path& path, const Parameters& recipe) {
    return keyOf(path, recipe, {"raw-shape", "raw-type", "raw-offset", "raw-big-endian"});
}

int numberOf(const Path& path, const Parameters& recipe, const std::string& name, const std::string& what, int count) {
    if (recipe.number(name) >= count) {
        throw InputError(path, "has " + std::to_string(count) + " " + what + (count == 1 ? "" : "s") +
                                   ", counted from 0, so there is no --" + name + " " + recipe.text(name) + ".");
    }
    return recipe.integer(name);
}

} // namespace

ParameterTable fileParameters() {
    static const std::vector<Parameter> table = joined({
        {"Voxel size",
         {{.name = "spacing",
           .label = "Voxel size",
           .type = List,
           .stage = Stage::Load,
           .automatic = "the file's",
           .help = "The size of a voxel along x, y and z, or one size for all three."},
          {.name = "unit",
           .label = "Unit",
           .type = Choice,
           .stage = Stage::Load,
           .automatic = "the file's, or um for a size that it lacks",
           .choices = {"m", "cm", "mm", "um", "nm", "angstrom", "voxel"},
           .help = "The unit that the voxel size is in."}}},
        {"Raw layout",
         {{.name = "raw-shape",
           .label = "Shape",
           .type = List,
           .stage = Stage::Load,
           .help = "Read the file as bare voxels, with this many along x, y and z, and x fastest."},
          {.name = "raw-type",
           .label = "Type",
           .type = Choice,
           .stage = Stage::Load,
           .fallback = "uint8",
           .choices = {dataTypeNames.begin(), dataTypeNames.end()},
           .help = "The type of a raw file's voxels."},
          {.name = "raw-offset",
           .label = "Header",
           .type = Integer,
           .stage = Stage::Load,
           .unit = "bytes",
           .fallback = 0.0,
           .limits = {0, 1e15},
           .slider = {0, 4096},
           .help = "What comes before a raw file's voxels."},
          {.name = "raw-big-endian",
           .label = "Big-endian",
           .type = Flag,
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
                         .type = Integer,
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

io::VolumeFile readImage(const Path& path, const Parameters& recipe, const Progress& progress) {
    return corrected(readAsStored(path, recipe, progress), recipe);
}

std::shared_ptr<const io::VolumeFile> Images::file(const Path& path, const Parameters& recipe) const {
    auto stored = cache_->get("load", "file " + storedKey(path, recipe), [path, recipe](const Progress& progress) {
        return readAsStored(path, recipe, progress);
    });
    if (!isCorrected(recipe)) {
        return stored;
    }
    return cache_->get("load", "corrected " + keyOf(storedKey(path, recipe), recipe, {"spacing", "unit"}),
                       [stored, recipe](const Progress& /*progress*/) { return corrected(*stored, recipe); });
}

VolumePtr Images::volume(const Path& path) const {
    const auto whole = file(path);
    return {whole, &whole->volume};
}

VolumePtr Images::single(const Path& path) const {
    auto result = volume(path);
    if (result->frames != 1) {
        throw InputError(path,
                         "has " + std::to_string(result->frames) + " volumes, where a single 3D image is needed.");
    }
    return result;
}

std::shared_ptr<const Frame> Images::frame(const Path& path, const Parameters& recipe) const {
    const auto whole = file(path, recipe);
    const int number =
        numberOf(path, recipe, "channel", "channel", whole->channels) +
        whole->channels * numberOf(path, recipe, "time", "time point", whole->volume.frames / whole->channels);
    const auto key = keyOf(storedKey(path, recipe), recipe, {"spacing", "unit", "channel", "time"});
    return cache_->get("load", "frame " + key, [whole, number, key](const Progress& /*progress*/) {
        const auto volume = whole->volume.frames == 1 ? VolumePtr(whole, &whole->volume)
                                                      : std::make_shared<const Volume>(whole->volume.single(number));
        return Frame{volume, summaryOf(*volume), key};
    });
}

} // namespace voxloom
