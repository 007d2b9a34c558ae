#include "core/io/projections/Stack.h"

#include "core/io/InputFile.h"

namespace voxloom::io {
namespace {

class BareStack : public Stack {
public:
    BareStack(Path path, const Volume& layout, std::uint64_t offset, bool swapped)
        : path_(std::move(path)), offset_(offset), swapped_(swapped) {
        type = layout.type;
        grid = layout.grid;
    }

    void read(Run pages, Run rows, std::span<float> values) const override {
        InputFile file(path_);
        const std::size_t count = static_cast<std::size_t>(rows.count) * grid.shape.x;
        for (int page = 0; page < pages.count; ++page) {
            file.skipTo(offset_ + grid.indexOf({0, rows.first, pages.first + page}) * sizeOf(type));
            auto bytes = file.read(count * sizeOf(type), "its pages");
            if (swapped_) {
                swapByteOrder(bytes, sizeOf(type));
            }
            convertToFloats(bytes, type, values.subspan(page * count, count));
        }
    }

private:
    Path path_;

    std::uint64_t offset_;
    bool swapped_;
};

class HeldStack : public Stack {
public:
    explicit HeldStack(Volume volume) : volume_(std::move(volume)) {
        grid = volume_.grid;
        type = volume_.type;
    }

    void read(Run pages, Run rows, std::span<float> values) const override {
        const std::size_t count = static_cast<std::size_t>(rows.count) * grid.shape.x;
        for (int page = 0; page < pages.count; ++page) {
            const auto first = grid.indexOf({0, rows.first, pages.first + page}) * sizeOf(volume_.type);
            convertToFloats(std::span(volume_.bytes).subspan(first), volume_.type, values.subspan(page * count, count));
        }
    }

private:
    Volume volume_;
};

class TransposedStack : public Stack {
public:
    explicit TransposedStack(std::shared_ptr<const Stack> stack) : stack_(std::move(stack)) {
        type = stack_->type;
        grid = stack_->grid;
        std::swap(grid.shape.x, grid.shape.y);
    }

    void read(Run pages, Run rows, std::span<float> values) const override {
        std::vector<float> stored(static_cast<std::size_t>(grid.shape.x) * grid.shape.y);
        for (auto value = values.begin(); pages.count-- > 0; ++pages.first) {
            stack_->read({pages.first, 1}, {0, grid.shape.x}, stored);
            for (int row = rows.first; row < rows.first + rows.count; ++row) {
                for (int column = 0; column < grid.shape.x; ++column) {
                    *value++ = stored[stack_->grid.indexOf({row, column, 0})];
                }
            }
        }
    }

private:
    std::shared_ptr<const Stack> stack_;
};

} // namespace

std::shared_ptr<const Stack> transposedStack(std::shared_ptr<const Stack> stack) {
    return std::make_shared<TransposedStack>(std::move(stack));
}

void convertToFloats(std::span<const std::byte> bytes, DataType type, std::span<float> values) {
    withType(type, [&](auto stored) {
        for (std::size_t index = 0; index < values.size(); ++index) {
            std::memcpy(&stored, &bytes[index * sizeof(stored)], sizeof(stored));
            values[index] = static_cast<float>(stored);
        }
    });
}

std::shared_ptr<const Stack> openBareStack(const Path& path, const Volume& layout, std::uint64_t offset, bool swapped) {
    return std::make_shared<BareStack>(path, layout, offset, swapped);
}

std::shared_ptr<const Stack> stackOf(Volume volume) {
    return std::make_shared<HeldStack>(std::move(volume));
}

} // namespace voxloom::io
