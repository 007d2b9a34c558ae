#pragma once

#include "core/track/fit/Odfs.h"
#include "core/track/maths/TrackingJob.h"

namespace voxloom::track {

/// The model of the orientations that an algorithm follows, if it follows ODFs.
[[nodiscard]] OdfKind odfKindOf(Algorithm algorithm);

/// What one algorithm reads of a model, in a device's memory.
class Field {
public:
    [[nodiscard]] static Field ofTensors(const Backend& backend, const DiffusionModel& model, const Progress& progress);
    [[nodiscard]] static Field ofFods(const Backend& backend, const DiffusionModel& model, std::span<const Fod> fods,
                                      bool tabulated);
    [[nodiscard]] static Field ofPeaks(const Backend& backend, const DiffusionModel& model);
    [[nodiscard]] static Field ofSignal(const Backend& backend, const DiffusionModel& model, const QballFit& fit,
                                        const Progress& progress);

    /// A job with the pointers into this field, which must outlive it.
    [[nodiscard]] const TrackingJob& job() const { return job_; }
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

private:
    Field(const Backend& backend, const Support& support, int stride);
    template <class T>
    T* allocate(std::size_t count);
    template <class T>
    const T* keep(std::span<const T> values);
    void tabulate(Kernels& kernels, const Support& support, std::span<const Fod> fods);
    void setRecords(std::size_t firstItem, std::span<const std::byte> records);

    std::shared_ptr<Device> device_;
    std::vector<std::unique_ptr<Buffer>> buffers_;
    std::size_t bytes_ = 0;
    float* records_ = nullptr;
    TrackingJob job_;
};

[[nodiscard]] inline std::size_t footprint(const Field& field) {
    return field.bytes();
}

/// A five-tissue image in a device's memory.
class TissueField {
public:
    TissueField(Device& device, const Volume& tissues);
    [[nodiscard]] const TissueView& view() const { return view_; }

private:
    DeviceArray<std::uint64_t> words_;
    TissueView view_;
};

[[nodiscard]] inline std::size_t footprint(const TissueField& field) {
    return Grid{field.view().shape}.voxelCount() * sizeof(std::uint64_t);
}

} // namespace voxloom::track
