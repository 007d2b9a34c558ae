#pragma once

#include "core/pipeline/Evaluator.h"

namespace voxloom::app {

/// The evaluator with no window, for commands that write layers to files.
class Batch {
public:
    /// `cache` may hold inputs that were read ahead.
    Batch(const Backend& backend, Progress progress, std::unique_ptr<Cache> cache = nullptr);

    [[nodiscard]] static std::unique_ptr<Cache> makeCache(Progress progress);
    /// With what this one has read and fitted.
    [[nodiscard]] std::unique_ptr<Cache> shareCache(Progress progress) const;

    /// Waits for the layers that are wanted. It throws what `layer` has failed by, after passing on the notes of all
    /// that this is made from. No note is passed on twice.
    void evaluate(const Scene& scene, const Layer& layer, const Wanted& wanted,
                  const std::function<void(const Note&)>& tell);
    /// For a layer that was just evaluated. The export gets its provenance here, beside any that it has.
    void write(const Scene& scene, const Layer& layer, Export& output);

    /// Any work on such a layer's task. It has ended once this returns or throws.
    void ask(const Layer& layer, const std::function<void(Task&, Job&)>& work);

    [[nodiscard]] const Evaluator& evaluator() const { return evaluator_; }

private:
    std::unique_ptr<Cache> cache_;
    PlainStorage storage_;
    Evaluator evaluator_;
    Progress progress_;
    std::vector<Note> told_;
};

} // namespace voxloom::app
