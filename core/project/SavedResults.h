#pragma once

#include "core/scene/Workspace.h"

// Takes what a project holds of its layers' results from a workspace.

namespace voxloom {

/// Whether a project holds its result.
[[nodiscard]] bool isEditedByHand(const Layer& layer);
/// The workspace's scene, and if that is settled, the values that its data decided.
[[nodiscard]] Scene sceneToSave(const Workspace& workspace);
/// Calls `then` once the scene as it is now has its results. What `then` is given makes that scene with the results
/// that were edited by hand, which takes a while, and any thread may call it.
void gatherResults(Workspace& workspace, const std::function<void(std::function<Scene()>)>& then);

} // namespace voxloom
