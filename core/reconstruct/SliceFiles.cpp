#include "core/reconstruct/SliceFiles.h"

#include "core/base/Text.h"
#include "core/io/TemporaryPath.h"

namespace voxloom::reconstruct {
namespace {

bool namesFolder(const Path& path) {
    return !path.empty() && !path.has_filename();
}

struct Storing {
    explicit Storing(const Export& output) {
        const auto name = output.text("type");
        if (!name.empty() && name != "float32" && name != "uint8" && name != "uint16") {
            throw InputError("--type must be float32, uint16 or uint8, not '" + name + "'.");
        }
        type = dataTypeNamed(name).value_or(DataType::Float32);
        range = rangeIn(output.text("range")).value_or(Range{0, 0});
        if (type == DataType::Float32 ? !output.text("range").empty() : range.high <= range.low) {
            throw InputError("A --type of uint8 or uint16 goes with a --range of LOW:HIGH, with HIGH the greater.");
        }
    }

    DataType type;
    Range range;
};

class SliceFolder : public io::SliceWriter {
public:
    SliceFolder(const Path& folder, Volume layout, int firstSlice, io::Provenance provenance)
        : folder_(io::targetOf(folder.parent_path())), layout_(std::move(layout)), next_(firstSlice),
          provenance_(std::move(provenance)) {
        layout_.grid.shape.z = 1;
    }

    void append(std::span<const std::byte> slices) override {
        const std::size_t size = layout_.grid.voxelCount() * sizeOf(layout_.type);
        for (; !slices.empty(); slices = slices.subspan(size)) {
            const auto number = std::to_string(1'000'000 + next_++).substr(2);
            const auto writer = io::openSliceWriter(made_.path() / ("slice_" + number + ".tif"), layout_, provenance_);
            writer->append(slices.first(size));
            writer->commit();
        }
    }

    void commit() override {
        std::error_code error;
        std::filesystem::rename(made_.path(), folder_, error);
        if (error) {
            throw InputError(folder_, "cannot be written: " + error.message() + ".");
        }
    }

private:
    Path folder_;
    io::TemporaryPath made_{folder_, std::filesystem::file_type::directory};
    Volume layout_;
    int next_;
    io::Provenance provenance_;
};

class WholeNumbers : public io::SliceWriter {
public:
    WholeNumbers(std::unique_ptr<io::SliceWriter> writer, Storing storing, DataType stored)
        : writer_(std::move(writer)), storing_(storing), stored_(stored) {}

    void append(std::span<const std::byte> slices) override {
        const std::span values(reinterpret_cast<const float*>(slices.data()), slices.size() / sizeof(float));
        stored_ == DataType::UInt8 ? appendAs<std::uint8_t>(values) : appendAs<std::uint16_t>(values);
    }
    void commit() override { writer_->commit(); }

private:
    template <class T>
    void appendAs(std::span<const float> values) {
        const double most = storing_.type == DataType::UInt8 ? 255 : 65535;
        const auto [low, high] = storing_.range;
        std::vector<T> numbers(values.size());
        std::ranges::transform(values, numbers.begin(), [&](float value) {
            return static_cast<T>(std::lround(most * std::clamp((value - low) / (high - low), 0.0, 1.0)));
        });
        writer_->append(std::as_bytes(std::span(numbers)));
    }

    std::unique_ptr<io::SliceWriter> writer_;
    Storing storing_;
    DataType stored_;
};

} // namespace

void requireSliceFiles(const Export& output) {
    std::ignore = Storing(output);
    for (const auto& [option, file] : output.files) {
        if (option != "output" || !namesFolder(file)) {
            io::requireSliceFormat(file);
        }
    }
}

std::unique_ptr<io::SliceWriter> openSlices(const Grid& grid, int firstSlice, Export& output) {
    const Path path = output.file("output");
    const Storing storing(output);
    const Volume layout{grid, 1, namesFolder(path) ? storing.type : io::sliceTypeFor(path, storing.type)};
    if (storing.type != DataType::Float32) {
        output.provenance["range"] = output.text("range");
    }
    std::unique_ptr<io::SliceWriter> writer =
        namesFolder(path) ? std::make_unique<SliceFolder>(path, layout, firstSlice, output.provenance)
                          : io::openSliceWriter(path, layout, output.provenance);
    return storing.type == DataType::Float32 ? std::move(writer)
                                             : std::make_unique<WholeNumbers>(std::move(writer), storing, layout.type);
}

} // namespace voxloom::reconstruct
