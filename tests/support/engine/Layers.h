#pragma once

#include "core/scene/Workspace.h"
#include "tests/support/engine/Engine.h"

namespace voxloom::test {

LayerId addFile(Scene& scene, const std::string& operation, const Path& file, const Settings& settings = {});
LayerId addChild(Scene& scene, const std::string& operation, LayerId parent, const Settings& settings = {});
/// Waits for it, and throws what the layer has failed by.
[[nodiscard]] HostData resultOf(Workspace& workspace, LayerId layer);
/// The image that a layer amounts to, computed afresh.
[[nodiscard]] Volume imageOf(const Backend& backend, const Scene& scene, LayerId layer);

/// Controls the tasks of `heldOperation`.
struct Gate {
    std::atomic<bool> isOpen = true;
    /// Whether a task that is held can be stopped.
    std::atomic<bool> isHeard = true;
    std::atomic<int> entries = 0;
};
[[nodiscard]] Gate& gate();
/// A layer that copies its parent's image, once the gate is open.
LayerId addHeld(Scene& scene, LayerId parent);

} // namespace voxloom::test
