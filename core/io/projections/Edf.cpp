// The ESRF Data Format: a header of text in braces, and then one image.

#include "core/io/InputFile.h"
#include "core/io/projections/KeyValues.h"
#include "core/io/projections/Stack.h"

namespace voxloom::io {
namespace {

std::shared_ptr<const Stack> openEdfPage(const Path& path) {
    std::string start(1U << 16U, 0);
    start.resize(InputFile(path).readSome(std::as_writable_bytes(std::span(start))));
    const auto end = start.find('\n', start.find('}'));
    if (!trimmed(start).starts_with('{') || end == std::string::npos) {
        throw InputError(path, "is not an EDF file: it does not begin with a header in braces.");
    }
    const KeyValues header(std::string_view(start).substr(0, end), "{};\n");
    using enum DataType;
    static const std::map<std::string, DataType> types{
        {"unsignedbyte", UInt8},     {"signedbyte", Int8},     {"unsignedshort", UInt16}, {"signedshort", Int16},
        {"unsignedinteger", UInt32}, {"signedinteger", Int32}, {"unsignedlong", UInt32},  {"signedlong", Int32},
        {"floatvalue", Float32},     {"float", Float32},       {"doublevalue", Float64}};
    const auto type = types.find(header.text("datatype"));
    const auto compression = header.text("compression");
    if (type == types.end() || (!compression.empty() && !compression.starts_with("no"))) {
        throw InputError(path, "is compressed, or has a type of pixel that Voxloom does not read.");
    }
    const glm::dvec2 size(header.number("dim_1"), header.number("dim_2"));
    const double bytes = size.x * size.y * static_cast<double>(sizeOf(type->second));
    if (std::min(size.x, size.y) < 1 || std::max(size.x, size.y) > 1e6 || glm::floor(size) != size ||
        (header.number("size") > 0 && header.number("size") != bytes) ||
        static_cast<double>(std::filesystem::file_size(path) - end - 1) < bytes) {
        throw InputError(path, "is truncated, or the sizes in its header are damaged.");
    }
    return openBareStack(path, {{{size, 1}, glm::dmat4(1), "voxel"}, 1, type->second}, end + 1,
                         header.text("byteorder") == "highbytefirst");
}

class EdfStack : public Stack {
public:
    explicit EdfStack(std::vector<Path> files) : files_(std::move(files)) {
        const auto first = openEdfPage(files_.front());
        type = first->type;
        grid = first->grid;
        grid.shape.z = static_cast<int>(files_.size());
    }

    void read(Run pages, Run rows, std::span<float> values) const override {
        const std::size_t count = static_cast<std::size_t>(rows.count) * grid.shape.x;
        for (int number = 0; number < pages.count; ++number) {
            const Path& file = files_[pages.first + number];
            const auto page = openEdfPage(file);
            if (glm::ivec2(page->grid.shape) != glm::ivec2(grid.shape)) {
                throw InputError(file, "has another size than " + files_.front().filename().string() + ".");
            }
            page->read({0, 1}, rows, values.subspan(number * count, count));
        }
    }

private:
    std::vector<Path> files_;
};

} // namespace

std::shared_ptr<const Stack> openEdfStack(const std::vector<Path>& files) {
    return std::make_shared<EdfStack>(files);
}

} // namespace voxloom::io
