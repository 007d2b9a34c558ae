// MRtrix's track format: world points, with a NaN point after each line and an infinite one after the last.
#include "core/base/Text.h"
#include "core/base/Version.h"
#include "core/io/MrtrixHeader.h"
#include "core/io/streamlines/StreamlineFile.h"

namespace voxloom::io {
namespace {

std::string padded(std::uint64_t number) {
    const auto digits = std::to_string(number);
    return std::string(12 - digits.size(), '0') + digits;
}

class TckWriter : public StreamlineWriter {
public:
    TckWriter(const Path& path, const Provenance& provenance) : file_(path) {
        std::string header = std::string("mrtrix tracks\ndatatype: Float32LE\nvoxloom_version: ") + version + "\n";
        Provenance others = provenance;
        others.erase("voxloom_version");
        for (auto& [key, value] : others) {
            std::ranges::replace(value, '\n', ' ');
            header.append("voxloom_").append(key).append(": ").append(value).append("\n");
        }
        header += "count: ";
        countOffset_ = header.size();
        header += padded(0) + "\nfile: . ";
        const std::string end = "\nEND\n";
        // Aligned, so that readers can map the points.
        const auto dataOffset = (header.size() + padded(0).size() + end.size() + 3) / 4 * 4;
        header += padded(dataOffset) + end;
        header.resize(dataOffset);
        file_.write(header);
    }

    void append(const Streamlines& batch) override {
        for (std::size_t number = 0; number < batch.count(); ++number) {
            file_.write(std::as_bytes(batch.line(number)));
            mark(std::numeric_limits<float>::quiet_NaN());
        }
        count_ += batch.count();
    }

    void commit() override {
        mark(std::numeric_limits<float>::infinity());
        const auto count = padded(count_);
        file_.overwrite(countOffset_, std::as_bytes(std::span(count)));
        file_.commit();
    }

private:
    void mark(float value) {
        const std::array point{value, value, value};
        file_.write(std::as_bytes(std::span(point)));
    }

    OutputFile file_;
    std::uint64_t countOffset_ = 0;
    std::uint64_t count_ = 0;
};

} // namespace

Streamlines readTck(const Path& path, const Progress& progress) {
    InputFile file(path, progress);
    const MrtrixHeader header(file, "mrtrix tracks");
    const auto storage = header.storage();
    const auto type = storage.type.value_or(DataType::UInt8);
    if (type != DataType::Float32 && type != DataType::Float64) {
        file.fail("has a damaged header: its points must be Float32 or Float64.");
    }
    file.skipTo(storage.offset);
    Streamlines lines;
    const auto pointBytes = 3 * sizeOf(type);
    lines.points.reserve(checkedSize(path, {static_cast<double>(std::filesystem::file_size(path))}) / pointBytes);
    std::vector<std::byte> chunk(pointBytes << 16);
    while (const auto points = file.readSome(chunk) / pointBytes) {
        std::ignore = checkedSize(path, {static_cast<double>(lines.points.size() + lines.count()), sizeof(glm::vec3)});
        if (storage.bigEndian) {
            swapByteOrder(chunk, sizeOf(type));
        }
        for (std::size_t index = 0; index < 3 * points; index += 3) {
            const glm::vec3 point(elementOf(chunk.data(), type, index), elementOf(chunk.data(), type, index + 1),
                                  elementOf(chunk.data(), type, index + 2));
            if (std::isinf(point.x)) {
                if (lines.points.size() > lines.offsets.back()) {
                    lines.endLine();
                }
                return lines;
            }
            if (std::isnan(point.x)) {
                lines.endLine();
            } else {
                lines.points.push_back(point);
            }
        }
    }
    // Some writers leave the last mark out; the count tells whether all is there.
    const double count = header.has("count") ? parseNumber(header.text("count")).value_or(-1) : -1;
    if (count != static_cast<double>(lines.count()) || lines.points.size() > lines.offsets.back()) {
        file.fail("is truncated: it ends after " + countText(lines.count()) +
                  (count >= 0 ? " of " + numberText(count) : "") + " streamlines.");
    }
    return lines;
}

std::unique_ptr<StreamlineWriter> openTck(const Path& path, const StreamlineHeader& header) {
    return std::make_unique<TckWriter>(path, header.provenance);
}

} // namespace voxloom::io
