#pragma once

#include "core/scene/Scene.h"

#include <deque>

namespace voxloom {

/// The scenes that undo and redo go back to.
class History {
public:
    /// Before a change of the work.
    void record(const Scene& before);
    /// All that is recorded from the one call to the other is one step.
    void beginGesture();
    void endGesture() { isInGesture_ = false; }

    [[nodiscard]] bool canUndo() const { return !past_.empty(); }
    [[nodiscard]] bool canRedo() const { return !future_.empty(); }
    /// These take the scene as it is, and give the one to go to.
    [[nodiscard]] Scene undo(const Scene& now) { return move(now, past_, future_); }
    [[nodiscard]] Scene redo(const Scene& now) { return move(now, future_, past_); }

private:
    Scene move(const Scene& now, std::deque<Scene>& from, std::deque<Scene>& to);

    std::deque<Scene> past_;
    std::deque<Scene> future_;
    bool isInGesture_ = false;
    bool gestureHasStep_ = false;
};

} // namespace voxloom
