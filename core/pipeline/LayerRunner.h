#pragma once

#include "core/pipeline/Evaluation.h"
#include "core/pipeline/Job.h"

#include <deque>

namespace voxloom {

/// Work on a layer's thread, between its runs, and what then follows on the window's with its failure or null.
struct Query {
    std::function<void(Task* task, Job& job)> work;
    std::function<void(std::exception_ptr)> then;
};

/// One layer's task, with its thread. The window's thread makes every call.
class LayerRunner : public NonCopyable {
public:
    /// Without an operation it only takes queries.
    LayerRunner(const Operation* operation, const Backend& backend, Storage& storage, const Cache& cache,
                Notifier& notifier, std::function<void(std::shared_ptr<void>)> keep);
    ~LayerRunner() override;

    [[nodiscard]] const Operation* operation() const { return operation_; }
    [[nodiscard]] const Evaluation& evaluation() const { return evaluation_; }
    /// Those that were last asked for, whose result may not be there yet.
    [[nodiscard]] const Recipe& recipe() const { return recipe_; }
    [[nodiscard]] const std::string& key() const { return key_; }
    /// While it is not busy.
    [[nodiscard]] const std::map<std::string, double>& seconds() const { return job_.seconds; }

    /// The latest wins: a run for an earlier request is stopped.
    void request(Recipe recipe, Viewing viewing);
    void ask(Query query) { queries_.push_back(std::move(query)); }
    /// For when what it failed by may be gone.
    void retry();
    void cancel();

    [[nodiscard]] bool isDue() const { return isDue_; }
    /// Whether the run that is due may write other voxels than the last did.
    [[nodiscard]] bool willChangeData() const { return key_ != startedKey_; }
    [[nodiscard]] bool isBusy() const { return worker_.isBusy() || !queries_.empty(); }
    [[nodiscard]] const Worker& worker() const { return worker_; }

    struct Inputs {
        std::shared_ptr<const Frame> image;
        Path imageName;
        std::map<std::string, std::shared_ptr<const Frame>> layers;
    };
    // These need it to be due, and not busy.
    void start(Inputs inputs);
    void fail(const std::exception_ptr& failure);
    /// It keeps its result for now, and stays due.
    void postpone();

    void beginFrame(double milliseconds);
    /// Takes the end of its work, answers its call or starts a query; and returns whether there was any.
    bool serve();
    /// How long it is worth waiting for its next call within this frame.
    [[nodiscard]] double millisecondsToWait() const;

private:
    /// On the layer's thread.
    void compute();
    void chooseTask();
    void keepToSavedValues();
    void publish();
    void finishRun(const std::exception_ptr& failure);
    void setWorking(bool working);
    void dropTask();

    const Operation* operation_;
    Worker worker_;
    Job job_;
    std::unique_ptr<Task> task_;
    /// That of the input which the task was chosen for.
    glm::ivec3 chosenFor_{0};
    Evaluation evaluation_;
    Recipe recipe_;
    Viewing viewing_;
    std::string key_;
    std::string startedKey_;
    /// The saved values that this release would decide otherwise, for the key that was started.
    std::map<std::string, Value> savedValues_;
    std::deque<Query> queries_;
    std::function<void(std::exception_ptr)> afterQuery_;
    Stopwatch sinceServed_;
    bool isDue_ = false;
    bool hasPublished_ = false;
    /// It has shown a part of its result in this frame.
    bool hadTurn_ = false;
};

} // namespace voxloom
