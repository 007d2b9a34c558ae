#pragma once

#include "core/data/Bundles.h"
#include "core/scene/History.h"
#include "core/scene/LayerState.h"

#include <atomic>
#include <set>
#include <utility>

namespace voxloom {

/// A scene with its results. One thread uses it, with the storage's GL context current if there is one.
class Workspace : public NonCopyable {
public:
    /// `wake` is called, from any thread, when `advance` has something to do.
    Workspace(Backend backend, Storage& storage, std::function<void()> wake = {});

    [[nodiscard]] const Scene& scene() const { return scene_; }
    /// The one way to change the scene. If `change` throws, nothing changes.
    void edit(const std::function<void(Scene&)>& change);
    void undo();
    void redo();
    [[nodiscard]] History& history() { return history_; }
    /// Counts the user's changes of the work.
    [[nodiscard]] std::uint64_t changeCount() const { return changes_; }
    /// Opening a file changes a project, but is no work to lose while there is none.
    bool countsOpenings = false;
    /// Shows a scene with no step in the history, as for a movie's frame.
    void stage(Scene scene);
    /// Starts afresh with a scene whose layers have ids that no earlier one had. Those whose files fail stay in it.
    void replace(Scene scene);

    /// Drops every result, to be computed again by another back end.
    void restart(Backend backend);

    /// Adds layers for the files once they are read. Gradient tables among them go with the scan.
    void open(const std::vector<Path>& files);
    /// As the recipe has it read, which is of imageParameters() or of reconstructParameters().
    void openVolume(const Path& file, const Parameters& recipe);
    /// Stops loading and fitting.
    void cancel();

    /// Computes for about this long, and returns whether to call again at once.
    bool advance(double budgetMilliseconds);
    /// Waits until every layer has its exact result, or has failed.
    void settle();
    [[nodiscard]] bool isSettled() const { return settled_; }
    [[nodiscard]] std::optional<Cache::Activity> activity() const { return cache_.activity(); }

    /// Changes whenever the picture or a status may have.
    [[nodiscard]] std::uint64_t revision() const { return revision_; }
    [[nodiscard]] DrawList drawList() const;
    /// The first layer's.
    [[nodiscard]] std::optional<Grid> grid() const;
    [[nodiscard]] const LayerStatus& status(LayerId layer) const;
    [[nodiscard]] const Backend& backend() const { return stages_.backend(); }

    struct Message {
        LayerId layer = 0;
        Note note;
        /// A file or a layer has come to nothing.
        bool isFailure = false;
        /// The CPU may succeed where this failed.
        bool isGpuFault = false;
    };
    /// Whether a layer's message still holds.
    [[nodiscard]] bool holds(const Message& message) const;
    /// The layer, or the nearest one that it is in, whose recipe has a parameter; or zero.
    [[nodiscard]] LayerId layerWith(LayerId layer, const std::string& parameter) const;
    /// The warnings and failures since the last call.
    [[nodiscard]] std::vector<Message> takeMessages() { return std::exchange(messages_, {}); }

    /// A layer's selected lines.
    [[nodiscard]] Streamlines lines(LayerId layer) const { return states_.at(layer)->lines(); }
    /// A reconstruction, copied to the host. The workspace must be settled.
    [[nodiscard]] Volume madeVolume(LayerId layer) const { return states_.at(layer)->madeVolume(); }
    /// Null unless the workspace is settled, and the layer has segments.
    [[nodiscard]] Segments* segments(LayerId layer) const;
    /// The scene's settings of the views, with the values that its layers decide.
    [[nodiscard]] Parameters view() const;
    /// The scalar maps that lines can be measured on: those of the scans, and the other images.
    [[nodiscard]] std::vector<NamedMap> maps();

private:
    struct Opening {
        Path file;
        Parameters recipe;
    };

    void openReadFiles();
    void addImage(const Opening& opening);
    void addReconstruction(const Opening& opening);
    void addScan(const Opening& opening);
    void addVolume(const Path& file, const Parameters& recipe, const io::VolumeFile& image, Lookalike lookalike);
    void addModel(const Path& file);
    void addNetwork(const Path& file);
    void addTractogram(const Path& file, const Streamlines& lines);
    /// A layer whose file needs an answer, which the panel can then take.
    void addUnanswered(LayerKind kind, const Opening& opening);
    void placeCursor(const Grid& grid);
    void place();
    void report(const Layer& layer, const LayerStatus& earlier, bool isGpuFault);
    bool update(const Layer& layer, const Context& context);
    void dropStates();

    Storage* storage_;
    std::function<void()> wake_;
    std::atomic<std::uint64_t> wakeCount_ = 0;
    Cache cache_;
    track::Stages stages_;
    Scene scene_;
    History history_;
    std::uint64_t changes_ = 0;
    std::map<LayerId, std::unique_ptr<LayerState>> states_;
    std::vector<Opening> openings_;
    /// The layers that have had a result at some time.
    std::set<LayerId> established_;
    std::vector<Message> messages_;
    std::uint64_t revision_ = 0;
    /// The first layer had no grid when it was added.
    bool lacksCursor_ = false;
    bool edited_ = false;
    bool settled_ = true;
};

} // namespace voxloom
