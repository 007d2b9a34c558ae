#include "core/reconstruct/Scan.h"

#include "core/base/HostRunner.h"
#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/reconstruct/Centre.h"
#include "core/reconstruct/Phantom.h"

namespace voxloom::reconstruct {
namespace {

constexpr double degree = std::numbers::pi / 180;

/// Of each pixel's finite values.
std::vector<float> meanOf(const io::Pages& pages, const Path& path, const std::string& what, glm::ivec2 size) {
    if (!pages.stack) {
        return {};
    }
    const glm::ivec3 shape = pages.shape();
    if (glm::ivec2(shape) != size) {
        throw InputError(path, "has projections of " + std::to_string(size.x) + " x " + std::to_string(size.y) +
                                   " pixels, but " + what + " of " + std::to_string(shape.x) + " x " +
                                   std::to_string(shape.y) + ".");
    }
    std::vector<float> frame(io::checkedSize(path, {1.0 * size.x, 1.0 * size.y, sizeof(float)}) / sizeof(float));
    std::vector<float> means(frame.size());
    std::vector<float> counts(frame.size());
    for (int number = 0; number < shape.z; ++number) {
        pages.read({number, 1}, {0, size.y}, frame);
        for (std::size_t pixel = 0; pixel < frame.size(); ++pixel) {
            means[pixel] += isFinite(frame[pixel]) ? (frame[pixel] - means[pixel]) / ++counts[pixel] : 0;
        }
    }
    return means;
}

/// The means of the finite values in bins of frames that are `width` wide.
void bin(std::span<const float> frames, int width, glm::ivec2 sides, glm::ivec3 shape, float* binned) {
    HostRunner::voxels(shape, [&](glm::ivec3 pixel) {
        float sum = 0;
        float count = 0;
        for (int part = 0; part < sides.x * sides.y; ++part) {
            const float value =
                frames[offsetOf({pixel.x * sides.x + part % sides.x, pixel.y * sides.y + part / sides.x, pixel.z},
                                {width, shape.y * sides.y, 0})];
            sum += isFinite(value) ? value : 0;
            count += isFinite(value) ? 1.0F : 0.0F;
        }
        binned[offsetOf(pixel, shape)] = sum / count;
    });
}

struct Levels {
    float edges = 0;
    float middle = 0;
    float brightest = 0;
    float lowest = 0;
};

Levels levelsOf(const Slab& slab) {
    std::vector<float> edges;
    std::vector<float> inner;
    for (std::size_t index = 0; index < slab.frames.size(); index += slab.frames.size() / 400'000 * 2 + 1) {
        const int column = static_cast<int>(index % slab.shape.x);
        if (isFinite(slab.frames[index])) {
            (std::min(column, slab.shape.x - 1 - column) <= slab.shape.x / 25 ? edges : inner)
                .push_back(slab.frames[index]);
        }
    }
    const double sum = std::accumulate(inner.begin(), inner.end(), 0.0);
    Levels levels{quantileOf(edges, 0.5),
                  static_cast<float>(sum / std::max<double>(static_cast<double>(inner.size()), 1))};
    inner.insert(inner.end(), edges.begin(), edges.end());
    levels.brightest = quantileOf(inner, 0.99);
    levels.lowest = quantileOf(inner, 0.02);
    return levels;
}

} // namespace

Scan::Scan(const Path& path, const Parameters& recipe, const Progress& progress)
    : path_(path),
      file_(path == demoScanPath
                ? makeDemoScan()
                : io::openProjections(path, recipe.isSet("layout") ? std::optional(recipe.text("layout") == "sinograms")
                                                                   : std::nullopt)) {
    const glm::ivec3 size = shape();
    if (size.x < 2 || size.z < 2) {
        throw InputError(path, "has " + std::to_string(size.z) + " projections of " + std::to_string(size.x) +
                                   " columns, where at least two of each are needed.");
    }
    if (!recipe.text("angles").empty() || !file_.angles.empty()) {
        takeAngles(recipe);
    }
    shifts_ = recipe.isSet("shifts") ? io::readNumberList(recipe.text("shifts")) : std::vector<double>(size.z);
    if (std::ssize(shifts_) != size.z) {
        throw InputError(recipe.text("shifts"), "has " + countText(shifts_.size()) + " shifts, but " + path.string() +
                                                    " has " + countText(size.z) + " projections.");
    }
    const auto field = [&](const char* name, const io::Pages& own) {
        return meanOf(recipe.isSet(name) ? io::Pages::allOf(io::openStack(recipe.text(name))) : own, path, name, size);
    };
    flat_ = field("flats", file_.flats);
    dark_ = field("darks", file_.darks);

    if (recipe.number("center-row") >= size.y) {
        throw InputError(path, "has " + countText(size.y) + " rows, counted from 0, so there is no --center-row " +
                                   recipe.text("center-row") + ".");
    }
    const int count = std::min(size.y, 4);
    const io::Stack::Run middle{
        std::clamp((recipe.isSet("center-row") ? recipe.integer("center-row") : size.y / 2) - count / 2, 0,
                   size.y - count),
        count};
    Slab slab = read(middle, 1, progress);
    decideValues(recipe, slab);
    addFields(slab, middle, 1);
    sample_ = std::make_shared<const Slab>(std::move(slab));
    if (angles_.empty()) {
        guessAngles();
    }
}

void Scan::guessAngles() {
    const int count = shape().z;
    const auto steps = stepsOfFullTurn(*this);
    for (int view = 0; view < count; ++view) {
        angles_.push_back(degree * (steps ? 360 : 180) * view / steps.value_or(count));
    }
    const std::string guess = !steps ? "so even steps from 0 up to 180 degrees are assumed"
                                     : std::string("but looks like a full turn, so even steps from 0 ") +
                                           (*steps < count ? "to 360 degrees, both included," : "up to 360 degrees") +
                                           " are assumed";
    notes_.insert(notes_.begin(), {path_.string() + " gives no angles, " + guess +
                                       ". --angles, or Angles under Scan in the window, gives others.",
                                   true});
}

void Scan::takeAngles(const Parameters& recipe) {
    const int count = shape().z;
    const auto text = recipe.text("angles");
    const auto ends = split(text, ":");
    auto unit = recipe.isSet("angle-unit") ? recipe.text("angle-unit") : (text.empty() ? file_.angleUnit : "");
    if (ends.size() == 2 && parseNumber(ends[0]) && parseNumber(ends[1])) {
        for (int view = 0; view < count; ++view) {
            angles_.push_back(std::lerp(*parseNumber(ends[0]), *parseNumber(ends[1]), view / (count - 1.0)));
        }
        unit = "degrees";
    } else {
        angles_ = text.empty() ? file_.angles : io::readNumberList(text);
    }
    const Path source = text.empty() ? path_ : Path(text);
    if (std::ssize(angles_) != count) {
        throw InputError(source, "gives " + countText(angles_.size()) + " angles, but there are " + countText(count) +
                                     " projections. Pass the right ones with --angles.");
    }
    const auto [least, greatest] = std::ranges::minmax(angles_);
    if (!std::ranges::all_of(angles_, [](double angle) { return std::abs(angle) < 1e9; }) || least == greatest) {
        throw InputError(source, "gives angles that are all the same, or not finite. Pass others with --angles.");
    }
    if (unit.empty()) {
        unit = greatest - least <= 2.01 * std::numbers::pi ? "radians" : "degrees";
        notes_.push_back({"The angles have no unit, and are taken as " + unit + "."});
    }
    for (double& angle : angles_) {
        angle *= unit == "degrees" ? degree : 1;
    }
}

void Scan::decideValues(const Parameters& recipe, const Slab& raw) {
    const Levels levels = levelsOf(raw);
    // Tools that have corrected a scan leave flats of one in it, or the old ones.
    const float flat = quantileOf(flat_, 0.5);
    const bool fitsFlats = !flat_.empty() && flat != 1 && levels.brightest > flat / 200;
    if (recipe.isSet("values")) {
        values_ = recipe.choice<Values>("values");
    } else if (!fitsFlats && (levels.lowest < 0 || levels.edges < 0.8F * levels.middle)) {
        values_ = Values::Attenuation;
        notes_.push_back({"The values are taken as attenuation already, so there is no correction and no logarithm."});
    } else if (!fitsFlats && levels.brightest < 2) {
        values_ = Values::Transmission;
        notes_.push_back({"The values are taken as transmission already, so only the logarithm is taken."});
    } else {
        values_ = Values::Counts;
        notes_.push_back({"The values are taken as counts, so they are corrected and their logarithm is taken."});
    }
    if (values_ == Values::Counts && flat_.empty()) {
        beam_ = levels.brightest;
        notes_.push_back(
            {"There are no flats, so the open beam is taken to be " + numberText(beam_, 5) + " everywhere."});
    }
}

void Scan::addFields(Slab& slab, io::Stack::Run rows, int binning) const {
    const glm::ivec2 sides(binning, std::min(binning, this->rows()));
    const auto field = [&](const std::vector<float>& whole, float otherwise) {
        std::vector<float> part(static_cast<std::size_t>(slab.shape.x) * slab.shape.y, otherwise);
        if (values_ == Values::Counts && !whole.empty()) {
            bin(std::span(whole).subspan(offsetOf({0, rows.first * sides.y, 0}, shape())), shape().x, sides,
                {slab.shape.x, slab.shape.y, 1}, part.data());
        }
        return part;
    };
    slab.flat = field(flat_, beam_);
    slab.dark = field(dark_, 0);
    slab.needsLogarithm = values_ != Values::Attenuation;
}

Slab Scan::read(io::Stack::Run rows, int binning, const Progress& progress) const {
    const glm::ivec2 sides(binning, std::min(binning, this->rows()));
    Slab slab{{shape(binning).x, rows.count, shape().z}, rows.first};
    slab.frames.resize(
        io::checkedSize(path_, {1.0 * slab.shape.x, 1.0 * slab.shape.y, 1.0 * slab.shape.z, sizeof(float)}) /
        sizeof(float));
    const std::size_t frameSize = static_cast<std::size_t>(shape().x) * rows.count * sides.y;
    // Enough at once to keep several threads busy, and little beside the slab.
    const int atOnce = std::max(slab.shape.z / (8 * binning * binning), 1);
    std::vector<float> stored;
    for (int first = 0; first < slab.shape.z; first += atOnce) {
        progress("Reading " + path_.filename().string(), static_cast<double>(first) / slab.shape.z);
        const int count = std::min(atOnce, slab.shape.z - first);
        const auto target = std::span(slab.frames).subspan(offsetOf({0, 0, first}, slab.shape));
        stored.resize(binning > 1 ? count * frameSize : 0);
        file_.projections.read({first, count}, {rows.first * sides.y, rows.count * sides.y},
                               binning > 1 ? std::span(stored) : target.first(count * frameSize));
        if (binning > 1) {
            bin(stored, shape().x, sides, {slab.shape.x, slab.shape.y, count}, target.data());
        }
    }
    addFields(slab, rows, binning);
    return slab;
}

} // namespace voxloom::reconstruct
