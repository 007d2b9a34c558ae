#pragma once

#include "core/segment/relief/Octave.h"

// How an image's objects look, beside their size. Diameters are in the grid's unit.

namespace voxloom::segment {

/// For an image whose hot or dead pixels lie far beyond all else, and would be most of its fine detail. None for
/// others.
[[nodiscard]] Clipping clippingOf(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid);

/// Whether its blobs are clearly darker than what is around them.
[[nodiscard]] bool hasDarkBlobs(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid);
/// The same for walls. Nothing if most of the image is bright, and yet neither kind of wall stands out.
[[nodiscard]] std::optional<bool> hasDarkWalls(Device& device, Kernels& kernels, const Sampler& sampler,
                                               const Grid& grid);

/// Whether no size stands out, and neither many blobs of this size nor a single one stand out of its noise.
[[nodiscard]] bool showsOnlyNoise(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid,
                                  double diameter, const Progress& progress);

struct Texture {
    /// The energy of the Laplacian of a Gaussian at a fine sigma, over that at a coarse one. Noise and texture raise
    /// it.
    double roughness = 0;
    /// Values above it belong to a few objects that outshine all others, as dividing nuclei do.
    float ceiling = infinity;
};
/// Only bright blobs can have a ceiling.
[[nodiscard]] Texture textureOf(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid,
                                double diameter, bool areWalls, bool areDark);

} // namespace voxloom::segment
