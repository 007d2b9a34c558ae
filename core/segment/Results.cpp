#include "core/segment/Results.h"

#include "core/base/Text.h"
#include "core/io/image/VolumeFormats.h"
#include "core/io/text/NumberTable.h"

#include <glm/matrix.hpp>

namespace voxloom::segment {

LabelRow rowOf(const RegionSums& sums, double valueScale, const Grid& grid) {
    const auto voxels = static_cast<double>(sums.voxels);
    return {.voxels = sums.voxels,
            .volume = voxels * std::abs(glm::determinant(glm::dmat3(grid.voxelToWorld))),
            .centroid = grid.toWorld(glm::dvec3(sums.position[0], sums.position[1], sums.position[2]) / voxels),
            .low = {sums.low[0], sums.low[1], sums.low[2]},
            .high = {sums.high[0], sums.high[1], sums.high[2]},
            .mean = static_cast<double>(static_cast<std::int64_t>(sums.value)) / valueScale / voxels,
            .min = floatOfOrder(sums.min),
            .max = floatOfOrder(sums.max)};
}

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
                               [&](Index region) { return static_cast<T>(labelOf[region]); });
    });
    return volume;
}

Volume Segmentation::masked(const Volume& image, std::span<const Index> regions) const {
    std::vector<bool> kept(table.rows.size() + 1);
    for (const Index region : regions) {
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

std::vector<NamedPoint> namesIn(const std::string& text) {
    std::vector<NamedPoint> names;
    for (const auto& entry : split(text, ";")) {
        const auto sign = entry.find('=');
        const auto point = sign != std::string::npos ? parseNumbers(entry.substr(0, sign)) : std::nullopt;
        if (!point || point->size() != 3) {
            throw InputError("--names must be entries X,Y,Z=NAME with semicolons between them, not '" + entry + "'.");
        }
        names.push_back({{point->at(0), point->at(1), point->at(2)}, std::string(trimmed(entry.substr(sign + 1)))});
    }
    return names;
}

std::string namesText(std::span<const NamedPoint> names) {
    std::vector<std::string> entries;
    for (const auto& [point, name] : names) {
        entries.push_back(numbersText({point.x, point.y, point.z}) + '=' + join(split(name, ";"), ", "));
    }
    return join(entries, ";");
}

} // namespace voxloom::segment
