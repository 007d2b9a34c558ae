#pragma once

#include "core/pipeline/LayerRunner.h"
#include "core/scene/Scene.h"

namespace voxloom {

/// Which of a scene's layers are wanted, and for what.
struct Wanted {
    /// Empty for every layer, on the screen. Otherwise the layers that these read are kept whole.
    std::map<LayerId, Demand> layers;
    /// The files that will be asked of one of them.
    LayerId exported = 0;
    const Export* output = nullptr;
    /// Of the scene's world.
    std::string unit;
    /// A GPU's results then stay on it, and layers that need them on the host wait for the end of the drag.
    bool isDragging = false;
    BlockOptions blocks;
};

/// Computes layers, each on a thread of its own, for the window and the commands alike. One thread owns it, with the
/// storage's GL context current if there is one, and no call but `wait` holds that thread for longer than a frame.
class Evaluator : public NonCopyable {
public:
    /// `wake` is called, from any thread, when `advance` has something to do.
    Evaluator(Backend backend, Storage& storage, std::size_t spareBytes, std::function<void()> wake = {});
    /// With what another cache has read already.
    Evaluator(Backend backend, Storage& storage, const Cache& sharer, std::function<void()> wake = {});
    ~Evaluator() override;

    /// The latest scene wins.
    void update(const Scene& scene, const Wanted& wanted = {});
    /// Starts the tasks that can start, and serves their calls for about this long at most. It returns whether to call
    /// again at once.
    bool advance(double budgetMilliseconds);
    /// Until `advance` has something to do.
    void wait();
    /// Advances until all is done. `progress` is told of long work.
    void settle(const Progress& progress = ignoreProgress);
    /// Each layer has its exact result or has failed, and each query is answered.
    [[nodiscard]] bool isSettled() const;

    /// Whether a layer waits for the end of a drag.
    [[nodiscard]] bool hasPostponed() const;

    [[nodiscard]] const Evaluation& evaluation(LayerId layer) const;
    /// Work on the result that a layer has now, before any later change.
    void ask(LayerId layer, Query query);
    /// Work that belongs to no layer, and so has no task.
    void ask(Query query);
    /// Stops all work. What it has stopped starts again at the next update.
    void cancel();
    /// The next update reads the file afresh if it has changed.
    void reopen(const Path& file);

    /// Of the work that has gone on for the longest, unless that has only just begun.
    [[nodiscard]] std::optional<Activity> activity() const;
    [[nodiscard]] const Backend& backend() const { return backend_; }
    /// While it is settled.
    [[nodiscard]] std::map<std::string, double> secondsByStage() const;

private:
    struct Node {
        std::unique_ptr<LayerRunner> runner;
        LayerId imageInput = 0;
        Path imageName;
        /// As masks and the like; and for its appearance, which can do without them.
        std::vector<LayerId> namedInputs;
        std::vector<LayerId> shownInputs;
        /// Why it cannot have its inputs.
        std::string obstacle;
        bool isWanted = false;
    };
    struct Planning;

    [[nodiscard]] std::unique_ptr<LayerRunner> makeRunner(const Operation* operation);
    void plan(const Layer& layer, Planning& planning);
    void planInputs(const Layer& layer, Recipe& recipe, Viewing& viewing, Planning& planning);
    [[nodiscard]] std::vector<LayerId> inputsOf(const Node& node) const;
    [[nodiscard]] bool isBeingRead(LayerId layer) const;
    /// Returns whether it has started, or failed.
    bool tryToStart(LayerId layer, Node& node);
    bool serveAll(const Stopwatch& frame, double milliseconds);
    void dropUnused();

    Backend backend_;
    Storage* storage_;
    Notifier notifier_;
    std::uint64_t seen_ = 0;
    /// OpenGL's objects, which are destroyed here once nothing else holds them.
    std::vector<std::shared_ptr<void>> made_;
    Cache cache_;
    std::map<Path, int> openings_;
    std::map<LayerId, Node> nodes_;
};

/// The maps of a scene's scans and image files, under names that differ.
[[nodiscard]] std::vector<NamedMap> mapsIn(const Scene& scene, const Evaluator& evaluator);

} // namespace voxloom
