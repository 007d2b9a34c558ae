#pragma once

#include "core/scene/Scene.h"

// Keeps the layers in one world, and hand edits on the voxels that they were made on.
namespace voxloom {

/// Gives each volume the affine that brings it into the first image's unit, or voxel for voxel onto an image that knows
/// what its own file leaves out. Wherever a layer then lies elsewhere than it did, its points and lengths follow.
void placeLayers(Scene& scene, const std::map<LayerId, LayerGeometry>& geometries);

/// The same with no results at hand. Files are read only if there is something to place or to follow.
void placeByFiles(Scene& scene);

} // namespace voxloom
