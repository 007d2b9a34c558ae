#pragma once

#include "core/scene/Picture.h"
#include "core/track/Stages.h"

namespace voxloom {

/// The buffers and images that engines and drawing have in common.
class Storage : public Pinned {
public:
    [[nodiscard]] virtual std::unique_ptr<Buffer> makeBuffer() = 0;
    [[nodiscard]] virtual ImageCache& images() = 0;
};

/// What a layer has come to.
struct LayerStatus {
    bool working = true;
    /// Why it has no result.
    std::string problem;
    std::vector<Note> notes;
    /// The layer's own, with the values that the data decided.
    Parameters recipe;
    Parameters look;
    /// Slider ranges that the data decided.
    std::map<std::string, Range> ranges;
    std::optional<Grid> grid;
    /// Around its content.
    Box focus;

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

    /// The scan that a layer belongs to, or else the scene's first.
    [[nodiscard]] std::optional<track::Source> sourceOf(const Layer& layer) const;
    /// The regions in force on a layer of lines.
    [[nodiscard]] std::vector<track::Region> regionsOf(const Layer& lines) const;
};

/// The results of one layer.
class LayerState : public Pinned {
public:
    /// Does a part of what the layer now needs, and returns whether more is left for this thread. It may throw
    /// NotReady, and then keeps what it had.
    virtual bool update(const Layer& layer, const Context& context) = 0;
    /// Adds what it has to the picture.
    virtual void draw(const Layer& layer, const Scene& scene, Picture& picture) const = 0;
    /// Drops a result that its recipe no longer gives.
    virtual void fail() {}
    /// The selected lines, copied to the host.
    [[nodiscard]] virtual Streamlines lines() const { return {}; }

    LayerStatus status;
};

[[nodiscard]] std::unique_ptr<LayerState> makeImageState();
[[nodiscard]] std::unique_ptr<LayerState> makeRegionState();
[[nodiscard]] std::unique_ptr<LayerState> makeTractsState(const Context& context);
[[nodiscard]] std::unique_ptr<LayerState> makeTractogramState(const Context& context);

/// The range that shows an image well: all but the most extreme of its values.
[[nodiscard]] Range displayRangeOf(const Volume& volume);

} // namespace voxloom
