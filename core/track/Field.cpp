#include "core/track/Field.h"

#include "core/track/Kernels.h"

namespace voxloom::track {

OdfKind odfKindOf(Algorithm algorithm) {
    switch (algorithm) {
    case Algorithm::CsaBoot: return OdfKind::Csa;
    case Algorithm::OpdtBoot: return OdfKind::Opdt;
    default: return OdfKind::Csd;
    }
}

template <class T>
T* Field::allocate(std::size_t count) {
    buffers_.push_back(device_->makeBuffer());
    buffers_.back()->reserve(count * sizeof(T), 0);
    bytes_ += count * sizeof(T);
    return reinterpret_cast<T*>(buffers_.back()->data());
}

template <class T>
const T* Field::keep(std::span<const T> values) {
    T* copy = allocate<T>(values.size());
    device_->upload(copy, values.data(), values.size_bytes());
    return copy;
}

Field::Field(const Backend& backend, const Support& support, int stride)
    : device_(backend.device), records_(allocate<float>((support.size() + 1) * stride)) {
    device_->upload(records_, std::vector<float>(stride).data(), stride * sizeof(float));
    job_.field = support.geometry();
    job_.field.index = keep(support.index());
    job_.field.records = records_;
    job_.field.stride = stride;
    job_.hemisphere = keep(std::span(&hemisphere(), 1));
}

void Field::setRecords(std::size_t firstItem, std::span<const std::byte> records) {
    device_->upload(records_ + (firstItem + 1) * job_.field.stride, records.data(), records.size());
}

Field Field::ofTensors(const Backend& backend, const DiffusionModel& model, const Progress& progress) {
    if (model.tensors.empty()) {
        throw InputError(model.scan->path,
                         "is an FOD image, which has no tensors. Track it with det, prob, ifod2 or ptt.");
    }
    auto volumes = model.tensorShells.allVolumes();
    const int used = static_cast<int>(volumes.size());
    // The padding repeats a volume, which nothing reads.
    volumes.resize((volumes.size() + 3) / 4 * 4);
    Field field(backend, model.support, static_cast<int>(volumes.size()));
    inPieces(backend, model.support.size(), "Preparing to track", progress, [&](std::size_t begin, std::size_t count) {
        const auto records = gather(*model.scan->volume, model.support.voxels().subspan(begin, count), volumes);
        field.setRecords(begin, std::as_bytes(std::span(records)));
    });
    field.job_.logToTensor = field.keep<Tensor>(leastSquaresTensorFactors(model));
    field.job_.tensorVolumes = used;
    backend.device->finish();
    return field;
}

void Field::tabulate(Kernels& kernels, const Support& support, std::span<const Fod> fods) {
    const auto index = support.index();
    std::vector<std::uint32_t> cells(index.size());
    std::vector<AmplitudeTable::Corners> corners(1);
    std::vector<AmplitudeTable::Scales> scales(1);
    for (std::size_t lowest = 0; lowest + job_.field.offsetOf(7) < index.size(); ++lowest) {
        AmplitudeTable::Corners records{};
        AmplitudeTable::Scales largest{};
        for (int corner = 0; corner < 8; ++corner) {
            const auto record = records.at(corner) = index[lowest + job_.field.offsetOf(corner)];
            largest.values.at(corner) = record > 0 ? fods[record - 1].largest() : 0;
        }
        if (records != AmplitudeTable::Corners{}) {
            cells[lowest] = static_cast<std::uint32_t>(corners.size());
            corners.push_back(records);
            scales.push_back(largest);
        }
    }
    DeviceArray<std::uint8_t> bytes(*device_);
    kernels.tabulate(reinterpret_cast<const Fod*>(records_), fods.size() + 1,
                     bytes.resize((fods.size() + 1) * AmplitudeTable::directions));
    const DeviceArray<AmplitudeTable::Corners> cornersOnDevice(*device_, corners);
    auto* words = allocate<std::uint64_t>(corners.size() * AmplitudeTable::directions);
    kernels.interleave(cornersOnDevice.data(), corners.size(), bytes.data(), words);
    job_.transport.amplitudes = {keep<std::uint32_t>(cells), keep<AmplitudeTable::Scales>(scales), words};
    device_->finish();
}

Field Field::ofFods(const Backend& backend, const DiffusionModel& model, std::span<const Fod> fods, bool tabulated) {
    Field field(backend, model.support, Fod::stride);
    field.setRecords(0, std::as_bytes(fods));
    if (tabulated) {
        field.tabulate(*backend.track, model.support, fods);
    }
    backend.device->finish();
    return field;
}

Field Field::ofPeaks(const Backend& backend, const DiffusionModel& model) {
    Field field(backend, model.support, model.peaksInVoxel * static_cast<int>(sizeof(Peak) / sizeof(float)));
    field.setRecords(0, std::as_bytes(std::span(model.peaks)));
    backend.device->finish();
    return field;
}

TissueField::TissueField(Device& device, const Volume& tissues) : words_(device) {
    std::vector<std::uint64_t> words(tissues.grid.voxelCount());
    parallelFor(words.size(), [&](std::size_t begin, std::size_t end) {
        for (int tissue = 0; tissue < tissueCount; ++tissue) {
            for (auto voxel = begin; voxel < end; ++voxel) {
                const double share = tissues.at(voxel, tissue);
                words[voxel] |= static_cast<std::uint64_t>(share > 0 ? std::lround(255 * std::min(share, 1.0)) : 0)
                                << 8 * tissue;
            }
        }
    });
    view_ = {words_.assign(words), tissues.grid.shape, glm::dmat4x3(tissues.grid.worldToVoxel()),
             static_cast<float>(tissues.grid.smallestSpacing())};
    device.finish();
}

Field Field::ofSignal(const Backend& backend, const DiffusionModel& model, const QballFit& fit,
                      const Progress& progress) {
    const int stride = fit.qball.volumes / 4 * 4 + 4;
    Field field(backend, model.support, stride);
    inPieces(backend, model.support.size(), "Preparing the bootstrap", progress,
             [&](std::size_t begin, std::size_t count) {
                 const auto records = qballRecords(model, begin, count, stride);
                 field.setRecords(begin, std::as_bytes(std::span(records)));
             });
    field.job_.bootstrap = {fit.qball, field.keep<float>(fit.hat), field.keep<float>(fit.residualScales),
                            field.keep<float>(fit.toOdf)};
    backend.device->finish();
    return field;
}

} // namespace voxloom::track
