// TrackVis's format. Points are in millimetres along the voxel axes, from the corner of the first voxel.
#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/streamlines/StreamlineFile.h"

#include <glm/ext/matrix_transform.hpp>

#include <bit>
#include <utility>

namespace voxloom::io {
namespace {

constexpr int headerBytes = 1000;
constexpr std::size_t shapeAt = 6, spacingAt = 12, perPointAt = 36, perLineAt = 238, affineAt = 440, reservedAt = 504,
                      orderAt = 948, countAt = 988, versionAt = 992, sizeAt = 996;
constexpr std::size_t nameBytes = 20, nameSlots = 10;
/// Two letters for each world axis: along it, then against it.
constexpr std::string_view axisLetters = "RLAPSI";

glm::dmat4 storedToVoxel(glm::dvec3 spacing) {
    return glm::scale(glm::translate(glm::dmat4(1), glm::dvec3(-0.5)), 1.0 / spacing);
}

/// The attributes named at `offset`, in their stored order. After a name and a zero comes its number of components.
std::vector<Attribute*> readNames(const BinaryFields& header, std::size_t offset, Attributes& attributes,
                                  const std::string& unnamed) {
    std::vector<Attribute*> order;
    int left = header.get<std::int16_t>(offset);
    for (std::size_t slot = 0; left > 0; ++slot) {
        const auto pieces =
            split(slot < nameSlots ? header.text(offset + 2 + slot * nameBytes, nameBytes) : "", {"\0", 1});
        auto name = pieces.empty() ? unnamed : pieces[0];
        while (attributes.contains(name)) {
            name += "_";
        }
        const double components = pieces.empty() ? left : (pieces.size() > 1 ? parseNumber(pieces[1]).value_or(1) : 1);
        order.push_back(&attributes[name]);
        order.back()->components = components >= 1 ? static_cast<int>(std::min<double>(components, left)) : 1;
        left -= order.back()->components;
    }
    return order;
}

/// Returns the matrix from stored points to the world.
glm::dmat4 readGeometry(const BinaryFields& header, const InputFile& file, Grid& grid) {
    glm::dvec3 spacing;
    Orientation stored;
    auto order = std::string(header.text(orderAt, 3));
    order = order[0] == '\0' ? "LPS" : order;
    for (int axis = 0; axis < 3; ++axis) {
        grid.shape[axis] = std::max<int>(1, header.get<std::int16_t>(shapeAt, axis));
        spacing[axis] = header.get<float>(spacingAt, axis);
        const auto letter = axisLetters.find(static_cast<char>(std::toupper(order[axis])));
        stored.worldAxis[axis] = letter == std::string_view::npos ? 3 : static_cast<int>(letter / 2);
        stored.reversed[axis] = letter % 2 == 1;
    }
    if ((1 << stored.worldAxis.x | 1 << stored.worldAxis.y | 1 << stored.worldAxis.z) != 7) {
        file.fail("has a damaged header: its voxel order does not name three axes.");
    }
    if (header.get<std::int32_t>(versionAt) > 1 && header.get<float>(affineAt, 15) != 0) {
        for (int element = 0; element < 12; ++element) {
            grid.voxelToWorld[element % 4][element / 4] = header.get<float>(affineAt, element);
        }
    } else {
        grid.voxelToWorld = glm::scale(glm::dmat4(1), spacing);
    }
    if (!grid.isValid() || std::min({spacing.x, spacing.y, spacing.z}) <= 0) {
        file.fail("has a damaged header: its voxel size or voxel-to-world matrix is not valid.");
    }
    return grid.voxelToWorld * reorientation(stored, grid.shape, orientationOf(grid.voxelToWorld)) *
           storedToVoxel(spacing);
}

class TrkWriter : public StreamlineWriter {
public:
    TrkWriter(const Path& path, const Grid& grid, const Provenance& provenance)
        : path_(path), file_(path), header_(headerBytes),
          toStored_(glm::inverse(grid.voxelToWorld * storedToVoxel(grid.spacing()))) {
        putText(header_, 0, "TRACK");
        putText(header_, reservedAt,
                provenance.contains("job") ? "Voxloom job=" + provenance.at("job").substr(0, 100) : "");
        const auto orientation = orientationOf(grid.voxelToWorld);
        for (int axis = 0; axis < 3; ++axis) {
            putField(header_, shapeAt + axis * sizeof(std::int16_t), static_cast<std::int16_t>(grid.shape[axis]));
            putField(header_, spacingAt + axis * sizeof(float), static_cast<float>(grid.spacing()[axis]));
            putField(header_, orderAt + axis,
                     axisLetters[2 * orientation.worldAxis[axis] + (orientation.reversed[axis] ? 1 : 0)]);
        }
        putField(header_, affineAt, glm::mat4(glm::transpose(grid.voxelToWorld)));
        putField(header_, versionAt, std::int32_t{2});
        putField(header_, sizeAt, std::int32_t{headerBytes});
        file_.write(header_);
    }

    void append(const Streamlines& batch) override {
        putNames(perPointAt, batch.perPoint);
        putNames(perLineAt, batch.perLine);
        std::vector<float> values;
        const auto add = [&](const Attributes& attributes, std::size_t row) {
            for (const auto& [name, attribute] : attributes) {
                for (int component = 0; component < attribute.components; ++component) {
                    values.push_back(static_cast<float>(attribute.at(row, component)));
                }
            }
        };
        for (std::size_t number = 0; number < batch.count(); ++number) {
            values.assign(1, std::bit_cast<float>(static_cast<std::int32_t>(batch.line(number).size())));
            for (auto index = batch.offsets[number]; index < batch.offsets[number + 1]; ++index) {
                const glm::vec3 point = toStored_ * glm::dvec4(batch.points[index], 1);
                values.insert(values.end(), {point.x, point.y, point.z});
                add(batch.perPoint, index);
            }
            add(batch.perLine, number);
            file_.write(std::as_bytes(std::span(values)));
        }
        count_ += batch.count();
    }

    void commit() override {
        // Zero tells readers to count for themselves.
        putField(header_, countAt, static_cast<std::int32_t>(std::in_range<std::int32_t>(count_) ? count_ : 0));
        file_.overwrite(0, header_);
        file_.commit();
    }

private:
    void putNames(std::size_t offset, const Attributes& attributes) {
        int total = 0;
        std::size_t slot = 0;
        for (const auto& [name, attribute] : attributes) {
            const auto text = attribute.components > 1 ? name + '\0' + std::to_string(attribute.components) : name;
            if (slot == nameSlots || text.size() > nameBytes) {
                throw InputError(path_, "has no room for '" + name +
                                            "': TRK holds ten names of 20 letters. Save as .trx instead.");
            }
            putText(header_, offset + 2 + nameBytes * slot++, text);
            total += attribute.components;
        }
        putField(header_, offset, static_cast<std::int16_t>(total));
    }

    Path path_;
    OutputFile file_;
    std::vector<std::byte> header_;
    glm::dmat4 toStored_;
    std::uint64_t count_ = 0;
};

} // namespace

Streamlines readTrk(const Path& path, const Progress& progress) {
    InputFile file(path, progress);
    const auto bytes = file.read(headerBytes, "its header");
    const BinaryFields header{bytes, BinaryFields{bytes}.get<std::int32_t>(sizeAt) != headerBytes};
    if (header.text(0, 5) != "TRACK" || header.get<std::int32_t>(sizeAt) != headerBytes) {
        file.fail("is not a TrackVis file: it does not begin with that format's header.");
    }
    Streamlines lines;
    const auto toWorld = readGeometry(header, file, lines.reference.emplace());
    const auto perPoint = readNames(header, perPointAt, lines.perPoint, "scalars");
    const auto perLine = readNames(header, perLineAt, lines.perLine, "properties");
    const double pointFloats = 3 + std::max<int>(0, header.get<std::int16_t>(perPointAt));
    const std::size_t lineFloats = std::max<int>(0, header.get<std::int16_t>(perLineAt));
    const auto count = header.get<std::int32_t>(countAt);

    std::array<std::byte, 4> prefix{};
    while ((count <= 0 || std::cmp_less(lines.count(), count)) && file.readSome(prefix) == prefix.size()) {
        const auto points = BinaryFields{prefix, header.swapped}.get<std::int32_t>(0);
        auto record = file.read(checkedSize(path, {1.0 * points, pointFloats, 4}) + 4 * lineFloats, "a streamline");
        if (header.swapped) {
            swapByteOrder(record, 4);
        }
        const std::byte* next = record.data();
        const auto take = [&](const std::vector<Attribute*>& attributes) {
            for (auto* attribute : attributes) {
                attribute->bytes.insert(attribute->bytes.end(), next, next + attribute->rowBytes());
                next += attribute->rowBytes();
            }
        };
        for (int index = 0; index < points; ++index) {
            glm::vec3 point;
            std::memcpy(&point.x, next, sizeof(point));
            next += sizeof(point);
            lines.points.emplace_back(toWorld * glm::dvec4(point, 1));
            take(perPoint);
        }
        take(perLine);
        lines.endLine();
    }
    if (std::cmp_less(lines.count(), count)) {
        file.fail("is truncated: it ends after " + countText(lines.count()) + " of " + countText(count) +
                  " streamlines.");
    }
    return lines;
}

std::unique_ptr<StreamlineWriter> openTrk(const Path& path, const StreamlineHeader& header) {
    return std::make_unique<TrkWriter>(path, header.grid, header.provenance);
}

} // namespace voxloom::io
