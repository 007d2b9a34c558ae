// A TIFF's pages as a volume, or as a stack that stays in its files.
#include "core/base/Text.h"
#include "core/compute/Parallel.h"
#include "core/io/Provenance.h"
#include "core/io/RandomFile.h"
#include "core/io/image/Arrays.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/projections/Stack.h"
#include "core/io/tiff/TiffLayout.h"

#include <numeric>
#include <utility>

namespace voxloom::io {
namespace {

class PageSource {
public:
    PageSource(const Path& path, const TiffLayout& layout, const std::vector<Page>& ownPages)
        : layout_(&layout), files_(layout.files.empty() ? std::vector{path} : layout.files) {
        for (const auto& file : files_) {
            const bool isUsed = files_.size() == 1 || std::filesystem::exists(file);
            pages_.push_back(file == path || !isUsed ? ownPages : TiffReader(file).pages());
            storedBytes += isUsed ? static_cast<double>(std::filesystem::file_size(file)) : 0;
        }
        const auto [file, page] = layout.places.front();
        TiffReader first(files_.at(file));
        first.turnTo(pages_.at(file).at(page));
        format = first.format();
        type = first.type();
        bareOffset_ = first.bareOffset().value_or(0);
        isSwapped_ = first.isSwapped();
    }

    /// The reader is kept from one call to the next.
    void read(std::size_t number, std::optional<TiffReader>& reader, std::span<std::byte> target) const {
        if (layout_->omitsPages) {
            RandomFile(files_.front()).read(bareOffset_ + number * format.bytes(), target);
            swapByteOrder(isSwapped_ ? target : target.first(0), format.sampleBytes());
            return;
        }
        const auto [file, page] = layout_->places[number];
        if (!reader || reader->path() != files_[file]) {
            reader.emplace(files_[file]);
        }
        reader->turnTo(pages_[file].at(page));
        if (reader->format() != format) {
            throw InputError(files_[file], "has pages that differ in size or type within one image.");
        }
        reader->readRows(target, 0, format.height);
    }

    PageFormat format;
    DataType type = DataType::UInt8;
    double storedBytes = 0;

private:
    const TiffLayout* layout_;
    std::vector<Path> files_;
    std::vector<std::vector<Page>> pages_;
    std::uint64_t bareOffset_ = 0;
    bool isSwapped_ = false;
};

/// Those of the pages, and then a page's own.
Axes withPage(Axes axes, const PageFormat& page, std::size_t samples) {
    const auto channels =
        std::ranges::find_if(axes, [](const Axis& axis) { return axis.letter == 'c' && axis.size > 1; });
    const bool hasChannels = channels != axes.end();
    if (hasChannels) {
        channels->size *= samples;
    }
    axes.insert(axes.end(), {{'y', page.height}, {'x', page.width * page.samples / samples}});
    if (samples > 1 && !hasChannels) {
        std::erase_if(axes, [](const Axis& axis) { return axis.letter == 'c'; });
        axes.insert(axes.end() - (page.planar ? 2 : 0), {'c', samples});
    }
    return axes;
}

/// Each page goes to its place, and its samples are further channels. `describe` gives the file its geometry.
VolumeFile readPages(const Path& path, const PageSource& source, const Axes& pageAxes, bool splitsSamples,
                     const Reading& reading, const std::function<void(VolumeFile&)>& describe,
                     const Progress& progress) {
    const PageFormat& page = source.format;
    const std::size_t samples = splitsSamples ? page.samples : 1;
    VolumeFile file = describeArray(path, withPage(pageAxes, page, samples), source.type, reading);
    requireBelievable(path,
                      static_cast<double>(file.volume.grid.voxelCount() * file.volume.frames * page.sampleBytes()),
                      source.storedBytes);
    describe(file);
    const std::size_t width = file.volume.grid.shape.x;
    narrow(file, path, reading.part);
    const glm::vec<3, std::size_t> corner = reading.part.value_or(VoxelBox{}).front();
    const glm::vec<3, std::size_t> shape = file.volume.grid.shape;
    const auto bytes = allocate(file);
    const std::size_t size = page.sampleBytes();
    const std::size_t channelBytes = file.volume.grid.voxelCount() * size;
    ArrayPart pages;
    Sizes strides;
    for (const auto& [letter, length] : pageAxes) {
        const bool isDepth = letter == 'z' && length > 1;
        pages.wholeSizes.push_back(length);
        pages.sizes.push_back(isDepth ? shape.z : length);
        pages.corner.push_back(isDepth ? corner.z : 0);
        strides.push_back(letter == 'z' ? shape.x * shape.y * size
                                        : channelBytes * (letter == 'c' ? samples : file.channels));
    }
    const Sizes numbers = stridesFor(pages.wholeSizes);
    const std::size_t first =
        std::inner_product(pages.corner.begin(), pages.corner.end(), numbers.begin(), std::size_t{0});
    const ArrayPart inPage{{0, corner.y, corner.x}, {samples, shape.y, shape.x}, {samples, page.height, width}};
    const Sizes pageStrides = page.planar ? Sizes{page.height * width * size, width * size, size}
                                          : Sizes{size, width * samples * size, samples * size};
    const bool isDirect = samples == 1 && inPage.sizes == inPage.wholeSizes;
    const std::size_t pageBytes = checkedSize(path, {static_cast<double>(page.bytes())});
    const std::size_t count = productOf(pages.sizes);
    // Opening a file costs about as much as a small page.
    const std::size_t together = std::clamp<std::size_t>(count / 256, 1, 64);
    readInParallel(path, (count - 1) / together + 1, progress, [&](std::size_t run) {
        std::optional<TiffReader> reader;
        Bytes whole(isDirect ? 0 : pageBytes);
        for (std::size_t number = run * together; number < std::min((run + 1) * together, count); ++number) {
            const Sizes place = placeOf(number, pages.sizes);
            const auto target =
                bytes.subspan(std::inner_product(place.begin(), place.end(), strides.begin(), std::size_t{0}));
            source.read(std::inner_product(place.begin(), place.end(), numbers.begin(), first), reader,
                        isDirect ? target.first(pageBytes) : std::span(whole));
            if (!isDirect) {
                inPage.take(whole.data(), {0, 0, 0}, inPage.wholeSizes, pageStrides, target.data(),
                            {channelBytes, shape.x * size, size}, size);
            }
        }
    });
    return file;
}

class TiffStack : public Stack {
public:
    TiffStack(std::vector<Path> files, const Volume& layout, std::vector<Page> pages)
        : files_(std::move(files)), pages_(std::move(pages)) {
        grid = layout.grid;
        type = layout.type;
    }

    void read(Run pages, Run rows, std::span<float> values) const override {
        const std::size_t count = static_cast<std::size_t>(rows.count) * grid.shape.x;
        parallelFor(pages.count, [&](std::size_t begin, std::size_t end) {
            std::optional<TiffReader> reader;
            for (std::size_t page = begin; page < end; ++page) {
                if (files_.size() > 1) {
                    reader.emplace(files_[pages.first + page]);
                } else {
                    (reader ? *reader : reader.emplace(files_.front())).turnTo(pages_[pages.first + page]);
                }
                readRows(reader.value(), rows, values.subspan(page * count, count));
            }
        });
    }

    /// With no bytes. Throws InputError for a page in colour.
    static Volume describePage(const TiffReader& reader) {
        const PageFormat page = reader.format();
        if (page.samples != 1) {
            throw InputError(reader.path(), "is in colour, where grey values are needed.");
        }
        auto layout = describeVolume(reader.path(), {static_cast<double>(page.width), static_cast<double>(page.height)},
                                     reader.type());
        requireBelievable(reader.path(), static_cast<double>(page.bytes()), reader.fileBytes());
        return layout;
    }

private:
    void readRows(TiffReader& reader, Run rows, std::span<float> values) const {
        Volume page = describePage(reader);
        if (glm::ivec2(page.grid.shape) != glm::ivec2(grid.shape)) {
            throw InputError(reader.path(), "has a page that differs in size from the first of its stack.");
        }
        page.bytes.resize(values.size() * sizeOf(page.type));
        reader.readRows(page.bytes, rows.first, rows.count);
        if (reader.format().isHalf()) {
            widenHalves(page);
        }
        convertToFloats(page.bytes, page.type, values);
    }

    std::vector<Path> files_;
    std::vector<Page> pages_;
};

VolumeFile readLaidOut(const Path& path, const TiffLayout& layout, const std::vector<Page>& pages,
                       const Reading& reading, const Progress& progress) {
    const PageSource source(path, layout, pages);
    const auto describe = [&](VolumeFile& file) {
        const VolumeFile& facts = layout.facts;
        std::tie(file.notes, file.legend, file.series, file.seriesNumber) =
            std::tie(facts.notes, facts.legend, facts.series, facts.seriesNumber);
        setSpacing(file, path, layout.spacing, layout.unit);
    };
    // Pages that are no planes of the image are read whole.
    const bool arePlanes = layout.arrayAxes.empty();
    VolumeFile file =
        readPages(path, source, layout.axes, arePlanes, arePlanes ? reading : Reading{}, describe, progress);
    if (!arePlanes) {
        Bytes stored = std::move(file.volume.bytes);
        file = describeArray(path, layout.arrayAxes, source.type);
        takeArray(file, std::move(stored));
        describe(file);
    }
    Volume& volume = file.volume;
    if (source.format.isHalf()) {
        widenHalves(volume);
    }
    std::tie(volume.slope, volume.intercept, volume.seconds) = std::tie(layout.slope, layout.intercept, layout.seconds);
    return file;
}

} // namespace

Provenance tiffProvenance(const Path& path) {
    const Tiff tiff(path, "rm");
    const auto* description = tiff.get() != nullptr ? tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION) : nullptr;
    return parseProvenance(commentIn(description != nullptr ? description : ""), "voxloom.", "=");
}

VolumeFile readTiff(const Path& path, const Reading& reading, const Progress& progress) {
    TiffReader reader(path);
    const auto pages = reader.pages();
    return readLaidOut(path, layoutOf(reader, pages, reading), pages, reading, progress);
}

std::shared_ptr<const Stack> openTiffStack(const std::vector<Path>& files) {
    TiffReader first(files.front());
    auto pages = first.pages();
    const auto layout = layoutOf(first, pages, {});
    VolumeFile described{TiffStack::describePage(first)};
    Grid& grid = described.volume.grid;
    setSpacing(described, files.front(), layout.spacing, layout.unit);
    if (files.size() > 1 && pages.size() > 1) {
        throw InputError(files.front(),
                         "is a stack in a folder of several files. Name one stack, or a folder of single images.");
    }
    if (files.size() == 1 && layout.omitsPages && !first.format().isHalf()) {
        const std::uint64_t start = first.bareOffset().value();
        RandomFile(files.front()).require(start, layout.places.size() * first.format().bytes());
        grid.shape.z = static_cast<int>(layout.places.size());
        return openBareStack(files.front(), described.volume, start, first.isSwapped());
    }
    grid.shape.z = static_cast<int>(std::max(files.size(), pages.size()));
    described.volume.type = first.format().isHalf() ? DataType::Float32 : described.volume.type;
    return std::make_shared<TiffStack>(files, described.volume, std::move(pages));
}

} // namespace voxloom::io
