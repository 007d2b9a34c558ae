#include "core/scene/History.h"

namespace voxloom {

void History::record(const Scene& before) {
    constexpr std::size_t mostSteps = 1000;
    future_.clear();
    if (!isInGesture_ || !gestureHasStep_) {
        past_.push_back(before);
    }
    gestureHasStep_ = true;
    if (past_.size() > mostSteps) {
        past_.pop_front();
    }
}

void History::beginGesture() {
    isInGesture_ = true;
    gestureHasStep_ = false;
}

Scene History::move(const Scene& now, std::deque<Scene>& from, std::deque<Scene>& to) {
    gestureHasStep_ = false;
    if (from.empty()) {
        return now;
    }
    to.push_back(now);
    Scene scene = std::move(from.back());
    from.pop_back();
    // The tool stays in the hand.
    scene.tool = now.tool;
    return scene;
}

} // namespace voxloom
