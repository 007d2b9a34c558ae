#pragma once

#include "core/compute/Canvas.h"
#include "core/scene/DrawList.h"
#include "core/scene/Placement.h"
#include "core/segment/Results.h"
#include "core/track/Stages.h"

namespace voxloom {

/// Labels that an engine writes and the views draw.
class SharedLabels : public NonCopyable {
public:
    /// On the CPU it is plain memory, which another thread may write and may keep.
    [[nodiscard]] virtual std::shared_ptr<LabelImage> engineSide() = 0;
    /// Shows what was written there.
    virtual void wrote() = 0;
};

/// A volume that an engine writes and the views draw.
class SharedCanvas : public NonCopyable {
public:
    /// Stands for it in a picture, and has no bytes.
    [[nodiscard]] virtual VolumePtr volume() const = 0;
    /// The texture itself; or null where engines cannot reach that, and what they write must be passed to `show`.
    [[nodiscard]] virtual std::shared_ptr<Canvas> borrowed() = 0;
    virtual void show(const Block& block, std::span<const float> values) = 0;
};

/// The buffers and images that engines and drawing have in common.
class Storage : public NonCopyable {
public:
    [[nodiscard]] virtual std::unique_ptr<Buffer> makeBuffer() = 0;
    [[nodiscard]] virtual ImageCache& images() = 0;
    [[nodiscard]] virtual std::unique_ptr<SharedLabels> makeLabels(const Grid& grid) = 0;
    /// Zero at first.
    [[nodiscard]] virtual std::unique_ptr<SharedCanvas> makeCanvas(const Grid& grid) = 0;
};

struct NetworkOutcome;

/// What a layer has come to.
struct LayerStatus {
    bool working = true;
    /// Why it has no result.
    std::string problem;
    /// The setting that would give it one, if that is known.
    std::optional<Note> question;
    std::vector<Note> notes;
    /// What had to be assumed of its masks and maps.
    std::vector<Note> inputNotes;
    LayerGeometry geometry;
    /// The layer's own, with the values that the data decided.
    Parameters recipe;
    Parameters appearance;
    /// Slider ranges that the data decided.
    std::map<std::string, Range> ranges;
    std::optional<Grid> grid;
    /// Around its content.
    Box focus;
    /// A volume's values, as the shares of equal parts of the range that is shown.
    std::vector<double> histogram;

    std::optional<segment::Outcome> segments;
    std::shared_ptr<const NetworkOutcome> network;
    std::optional<track::Tally> tally;
    std::uint64_t lines = 0;
    std::uint64_t linesBeforeRegions = 0;
    /// The time that the latest change took to compute.
    double milliseconds = 0;
};

class LayerState;

/// What a layer may use while it is brought up to date.
struct Context {
    const Scene& scene;
    track::Stages& stages;
    Storage& storage;
    /// How long a layer should compute before the window draws.
    double budgetMilliseconds;
    /// The first layer's, once it has loaded.
    std::optional<Grid> grid;
    const std::map<LayerId, std::unique_ptr<LayerState>>& states;

    /// What a layer's engine works on: its parent's voxels.
    [[nodiscard]] std::shared_ptr<const Frame> inputOf(const Layer& layer) const;
    /// As the device's kernels read them. On the CPU another thread may use it.
    [[nodiscard]] std::shared_ptr<Image> imageOf(const Frame& frame) const;
    /// The scan that a layer belongs to, or else the scene's first.
    [[nodiscard]] std::optional<track::Source> sourceOf(const Layer& layer) const;
    [[nodiscard]] track::Roi regionOf(const Layer& region) const;
    /// The regions in force on a layer of lines.
    [[nodiscard]] std::vector<track::Roi> regionsOf(const Layer& lines) const;
};

/// The regions of a layer of segments, while the workspace is settled.
class Segments : public NonCopyable {
public:
    /// Zero for the background.
    [[nodiscard]] virtual std::vector<segment::Index> regionsAt(std::span<const glm::dvec3> points) = 0;
    /// As the Segmenter's.
    [[nodiscard]] virtual std::vector<glm::dvec3> summitsAt(std::span<const glm::dvec3> points) = 0;
    [[nodiscard]] virtual std::optional<std::array<glm::dvec3, 2>> lastMergeAt(glm::dvec3 point) = 0;
    /// The first point between two that lies in a region which is shown.
    [[nodiscard]] virtual std::optional<glm::dvec3> pick(glm::dvec3 from, glm::dvec3 to) = 0;
    [[nodiscard]] virtual segment::LabelTable table() = 0;
    /// Copies every voxel's region to the host.
    [[nodiscard]] virtual segment::Segmentation whole() = 0;
    [[nodiscard]] virtual VolumePtr image() const = 0;
};

/// The results of one layer.
class LayerState : public NonCopyable {
public:
    /// Does a part of what the layer now needs, and returns whether more is left for this thread. It may throw
    /// NotReady, and then keeps what it had.
    virtual bool update(const Layer& layer, const Context& context) = 0;
    /// Adds what it has to the picture.
    virtual void draw(const Layer& layer, const Scene& scene, DrawList& drawList) const = 0;
    /// Drops a result that its recipe no longer gives.
    virtual void fail() {}
    /// The selected lines, copied to the host.
    [[nodiscard]] virtual Streamlines lines() const { return {}; }
    /// The volume that an engine has made, and null for other layers. Throws NotReady until all of it is.
    [[nodiscard]] virtual std::shared_ptr<const Frame> madeFrame() const { return nullptr; }
    /// That volume, copied to the host.
    [[nodiscard]] virtual Volume madeVolume() { return {}; }
    /// Null unless it has them.
    [[nodiscard]] virtual Segments* segments() { return nullptr; }

    LayerStatus status;
};

[[nodiscard]] std::unique_ptr<LayerState> makeVolumeState();
[[nodiscard]] std::unique_ptr<LayerState> makeReconstructionState(const Context& context);
[[nodiscard]] std::unique_ptr<LayerState> makeScanState();
[[nodiscard]] std::unique_ptr<LayerState> makeSegmentsState(const Context& context);
[[nodiscard]] std::unique_ptr<LayerState> makeModelState(const Context& context);
[[nodiscard]] std::unique_ptr<LayerState> makeNetworkState(const Context& context);
[[nodiscard]] std::unique_ptr<LayerState> makeRegionState();
[[nodiscard]] std::unique_ptr<LayerState> makeTractsState(const Context& context);
[[nodiscard]] std::unique_ptr<LayerState> makeTractogramState(const Context& context);

/// Decides the level and the window where the layer leaves them open, and gives the image as the slices show it.
[[nodiscard]] ImageDrawing dressImage(const Layer& layer, const VolumePtr& volume, Range shown, LayerStatus& status);
/// The same, and how it shows in 3D. `earlier` is what this gave the last time.
[[nodiscard]] ImageDrawing dressVolume(const Layer& layer, const Scene& scene, const Frame& frame,
                                       const ImageDrawing& earlier, LayerStatus& status);
/// The backbone in a model's file, in Å.
[[nodiscard]] std::shared_ptr<const Streamlines> backboneIn(Cache& cache, const Path& file);

} // namespace voxloom
