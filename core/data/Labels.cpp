#include "core/data/Labels.h"

#include "core/base/Text.h"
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

Volume Segmentation::labels() const {
    std::vector<std::uint64_t> labelOf{0};
    for (const auto& row : table.rows) {
        labelOf.push_back(row.label);
    }
    const auto largest = std::ranges::max(labelOf);
    auto volume = Volume::zeros(table.grid, 1,
                                largest <= 0xFFFF ? DataType::UInt16
                                                  : (largest <= 0xFFFFFFFF ? DataType::UInt32 : DataType::UInt64));
    withType(volume.type, [&]<class T>(T) {
        std::ranges::transform(voxels, volume.stored<T>().begin(),
                               [&](std::uint32_t region) { return static_cast<T>(labelOf[region]); });
    });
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
