#include "core/image/Images.h"

#include "core/base/Text.h"
#include "core/image/ImageReading.h"
#include "core/image/SoftMask.h"
#include "core/io/image/VolumeFormats.h"

namespace voxloom {
namespace {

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

struct Softness {
    bool isSoft = false;
};

std::size_t footprint(const Softness& /*softness*/) {
    return 0;
}

} // namespace

void requireSliceSpacing(const Frame& frame, const Path& name) {
    if (const Grid& grid = frame.volume->grid; grid.hasAssumedSpacing()) {
        const auto pixel = numberText(grid.spacing().x, 6) + "," + numberText(grid.spacing().y, 6) + ",";
        throw Question(
            name,
            "does not say how far apart its slices are, and lengths and volumes depend on that. Set --spacing to " +
                pixel + "Z, with that distance in " + grid.unit + " as Z.",
            "spacing");
    }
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
    if (notes_ != nullptr) {
        addOnce(*notes_, note);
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

VolumePtr Images::overlay(const Path& path, const Frame& target, OverlayRule rule) const {
    const VolumePtr image = single(path);
    return overlay(path, image, target.gridUnder(image->grid.shape), target.key, rule);
}

LargeImage Images::largeOverlay(const Path& path, const Frame& target, OverlayRule rule) const {
    const Parameters recipe(fileParameters());
    const auto layout =
        target.large && !cache_->provided.contains(path.string()) ? layoutOfImage(path, recipe) : std::nullopt;
    if (!layout || layout->volume.frames > 1) {
        return largeImageOf(overlay(path, target, rule));
    }
    LargeImage image = largeImageOf(path, recipe);
    const Overlay placed =
        overlayOf(path, std::make_shared<const Volume>(image.header), target.gridUnder(image.header.grid.shape), rule);
    if (placed.note) {
        keep(*placed.note);
    }
    image.header.grid = placed.volume->grid;
    return image;
}

OverlayParts Images::overlayParts(const Path& path, const Frame& target, OverlayRule rule) const {
    return partsOf(largeOverlay(path, target, rule));
}

bool Images::isSoft(const Path& path, const LargeImage& mask) const {
    const auto softness = cache_->get("load", "softness " + cache_->keyOf(path), [mask](const Progress& progress) {
        return Softness{isSoftMask(mask, progress)};
    });
    if (softness->isSoft) {
        keep({path.string() +
              " is a probability or an interpolated mask, whose background is only near zero. The mask is "
              "where it is at least 0.5."});
    }
    return softness->isSoft;
}

VolumePtr Images::asMask(const Path& path, const VolumePtr& placed) const {
    if (!isSoft(path, largeImageOf(placed))) {
        return placed;
    }
    return cache_->get("load", "hardened " + cache_->keyOf(path) + placementKey(placed->grid),
                       [placed](const Progress& /*progress*/) { return hardened(*placed); });
}

OverlayParts Images::maskParts(const Path& path, const Frame& target, OverlayRule rule) const {
    const LargeImage mask = largeOverlay(path, target, rule);
    if (!isSoft(path, mask)) {
        return partsOf(mask);
    }
    return [parts = partsOf(mask)](const Grid& part) { return std::make_shared<const Volume>(hardened(*parts(part))); };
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
                       ""),
                  false, name});
        }
    }
    return number;
}

std::shared_ptr<const Frame> Images::largeFrame(const Path& path, const Parameters& recipe) const {
    const auto key = frameKey(*cache_, path, recipe);
    auto frame = cache_->get("load", "large " + key, [path, recipe, key](const Progress& progress) {
        return largeFrameOf(path, recipe, key, progress);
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
