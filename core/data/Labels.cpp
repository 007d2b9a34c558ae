#include "core/data/Labels.h"

#include "core/base/Text.h"
#include "core/compute/Parallel.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/text/NumberTable.h"

namespace voxloom {

std::string LabelTable::csv() const {
    std::string text =
        "label,name,voxels,volume,centroid_x,centroid_y,centroid_z,first_i,first_j,first_k,last_i,last_j,"
        "last_k,mean_intensity,min_intensity,max_intensity,unit\n";
    for (const auto& row : rows) {
        text += std::to_string(row.label) + ',' + io::csvText(row.name) + ',' + std::to_string(row.voxels) + ',';
        for (const double number : {row.volume, row.centroid.x, row.centroid.y, row.centroid.z}) {
            text += numberText(number, 9) + ',';
        }
        for (const int number : {row.low.x, row.low.y, row.low.z, row.high.x, row.high.y, row.high.z}) {
            text += std::to_string(number) + ',';
        }
        for (const double number : {row.mean, row.min, row.max}) {
            text += numberText(number, 9) + ',';
        }
        text += io::asciiUnit(grid.unit) + '\n';
    }
    return text;
}

DataType Segmentation::labelType() const {
    const auto largest = table.rows.empty() ? 0 : std::ranges::max_element(table.rows, {}, &LabelRow::label)->label;
    return largest <= 0xFFFF ? DataType::UInt16 : (largest <= 0xFFFFFFFF ? DataType::UInt32 : DataType::UInt64);
}

void Segmentation::toLabels(std::span<const std::uint32_t> regions, std::span<std::byte> labels) const {
    withType(labelType(), [&]<class T>(T) {
        std::vector<T> labelOf{0};
        std::ranges::transform(table.rows, std::back_inserter(labelOf),
                               [](const LabelRow& row) { return static_cast<T>(row.label); });
        parallelFor(regions.size(), [&](std::size_t begin, std::size_t end) {
            std::ranges::transform(regions.subspan(begin, end - begin), reinterpret_cast<T*>(labels.data()) + begin,
                                   [&](std::uint32_t region) { return labelOf[region]; });
        });
    });
}

Volume Segmentation::labels() const {
    auto volume = Volume::zeros(table.grid, 1, labelType());
    toLabels(voxels, volume.bytes);
    return volume;
}

Volume Segmentation::masked(const Volume& image, std::span<const std::uint32_t> regions) const {
    std::vector<bool> kept(table.rows.size() + 1);
    for (const std::uint32_t region : regions) {
        kept.at(region) = true;
    }
    // Stored zeros would not read as zero after an intercept.
    Volume result = image.intercept == 0 ? image : io::converted(image, DataType::Float32);
    const auto size = sizeOf(result.type);
    for (std::size_t voxel = 0; voxel < voxels.size(); ++voxel) {
        if (!kept[voxels[voxel]]) {
            std::fill_n(&result.bytes[voxel * size], size, std::byte{0});
        }
    }
    return result;
}

} // namespace voxloom
