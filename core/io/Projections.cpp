#include "core/io/Projections.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/NumberTable.h"

#include <numeric>

namespace voxloom::io {
namespace {

bool isHdf5(const Path& path) {
    const auto format = formatOf(path);
    return std::ranges::count(std::array{".h5", ".hdf5", ".hdf", ".nxs", ".nx"}, format) > 0;
}

/// Empty if there is none.
Path tiltFileOf(const Path& path) {
    const auto format = formatOf(path);
    if (std::ranges::count(std::array{".mrc", ".mrcs", ".st", ".ali"}, format) == 0) {
        return {};
    }
    for (const auto* extension : {".tlt", ".rawtlt"}) {
        std::error_code error;
        if (auto beside = path.parent_path() / (stemOf(path) + extension); std::filesystem::exists(beside, error)) {
            return beside;
        }
    }
    return {};
}

/// Takes out of `files` those with one of the words in their names.
Pages takeNamed(std::vector<Path>& files, std::initializer_list<std::string_view> words) {
    const auto rest = std::ranges::stable_partition(files, [&](const Path& file) {
        const auto own = split(lowerCase(file.stem().string()), "0123456789_-. ");
        return std::ranges::find_first_of(own, words) == own.end();
    });
    // A word that every file has is the scan's name.
    if (rest.empty() || rest.size() == files.size()) {
        return {};
    }
    const std::vector<Path> taken(rest.begin(), rest.end());
    files.erase(rest.begin(), rest.end());
    return Pages::allOf(openTiffStack(taken));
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
        done += run.count;
    }
}

std::vector<double> readNumberList(const Path& path) {
    const auto table = readNumberTable(path);
    if (table.size() > 1 && table.front().size() > 2) {
        throw InputError(path, "has " + std::to_string(table.front().size()) +
                                   " columns, where one number for each projection is needed.");
    }
    auto numbers = table.size() == 1 ? table.front() : transposed(table).back();
    if (!std::ranges::all_of(numbers, [](double number) { return std::abs(number) < 1e9; })) {
        throw InputError(path, "has a value that is not a finite number.");
    }
    return numbers;
}

bool isProjectionFile(const Path& path) {
    return isHdf5(path) ? formatOf(path).starts_with(".nx") || isHdf5Scan(path) : !tiltFileOf(path).empty();
}

ProjectionFile openProjections(const Path& path, std::optional<bool> sinograms) {
    if (isHdf5(path)) {
        requireFile(path);
        return openHdf5Scan(path);
    }
    ProjectionFile file;
    std::error_code error;
    auto files = std::filesystem::is_directory(path, error) ? tiffFilesIn(path) : std::vector<Path>{};
    file.darks = takeNamed(files, {"dark", "darks", "darkfield", "dc", "df", "dk"});
    file.flats = takeNamed(files, {"flat", "flats", "flatfield", "white", "ob", "ff", "ref", "openbeam"});
    const auto stack = files.empty() ? openStack(path) : openTiffStack(files);
    const bool namedSo =
        lowerCase((files.empty() ? path : files.front()).filename().string()).find("sino") != std::string::npos;
    file.projections = Pages::allOf(stack, sinograms.value_or(namedSo || stack->grid.shape.z == 1));
    if (stack->grid.unit != "voxel") {
        file.pixelSize = stack->grid.spacing().x;
        file.unit = stack->grid.unit;
    }
    if (const auto tilts = tiltFileOf(path); !tilts.empty()) {
        file.angles = readNumberList(tilts);
        file.angleUnit = "degrees";
    }
    return file;
}

} // namespace voxloom::io
