#pragma once

#include "core/reconstruct/maths/Views.h"

// Rays from a point, after Feldkamp, Davis and Kress (J. Opt. Soc. Am. A 1, 1984).

namespace voxloom::reconstruct {

/// Where a column of voxels falls on the detector.
struct Shadow {
    float column;
    float magnification;
};

struct ConeBackprojection {
    /// Its rows are all `rowCount` of a slab's, whatever the block.
    Backprojection base;
    int rowCount;
    /// The middle row is counted from the slab's first.
    Beam beam;
    /// Of the first slice, above the source.
    float firstHeight;
    /// It is the transpose of projecting, so rows beyond the detector's are zero. Otherwise the outermost repeat.
    bool isAdjoint = false;
    /// For rows that were rectified for another tilt: the difference, and what that turns about.
    glm::vec2 turn{1, 0};
    glm::vec2 pivot{0};
    /// For the planes of a slider's preview, `sum` takes only one in so many views.
    int viewStep = 1;

    /// Of a voxel's x and y in the grid. Next to the source, the magnification goes no higher.
    [[nodiscard]] VOXLOOM_HOST_DEVICE Shadow shadowOf(const View& view, glm::ivec2 voxel) const {
        const glm::vec2 place = glm::vec2(voxel - base.middle) + beam.offset;
        const float magnification =
            1 / glm::max(1 + beam.nearness * (view.way.x * place.y - view.way.y * place.x), 0.2F);
        return {view.middle - glm::dot(view.way, beam.offset) + magnification * glm::dot(view.way, place),
                magnification};
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float rowOf(const Shadow& shadow, int slice) const {
        return beam.middleRow + shadow.magnification * (firstHeight + static_cast<float>(slice));
    }
    /// A single row's rays spread only sideways.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float weightOf(const Shadow& shadow) const {
        return shadow.magnification * (isAdjoint && rowCount == 1 ? 1 : shadow.magnification);
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE float pixelAt(int view, int column, int row) const {
        const int nearest = glm::clamp(row, 0, rowCount - 1);
        return static_cast<unsigned>(column) < static_cast<unsigned>(base.length) && (row == nearest || !isAdjoint)
                   ? base.rowOf(nearest, view)[column]
                   : 0;
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float valueAt(int view, glm::vec2 place) const {
        const glm::vec2 low = glm::floor(place);
        const glm::vec2 share = place - low;
        const glm::ivec2 at = low;
        glm::vec4 four;
        if (at.x >= 0 && at.y >= 0 && at.x < base.length - 1 && at.y < rowCount - 1) {
            const float* first = base.rowOf(at.y, view) + at.x;
            const float* second = first + static_cast<std::size_t>(base.length) * base.viewCount;
            four = {first[0], first[1], second[0], second[1]};
        } else {
            four = {pixelAt(view, at.x, at.y), pixelAt(view, at.x + 1, at.y), pixelAt(view, at.x, at.y + 1),
                    pixelAt(view, at.x + 1, at.y + 1)};
        }
        const float lower = four.x + share.x * (four.y - four.x);
        return lower + share.y * (four.z + share.x * (four.w - four.z) - lower);
    }

    /// The definition, for a voxel counted from the block's corner. Each processor has a faster way for thick blocks.
    VOXLOOM_HOST_DEVICE void sum(glm::ivec3 voxel) const {
        voxel += base.block.corner;
        float total = 0;
        for (int view = 0; view < base.viewCount; view += viewStep) {
            const Shadow shadow = shadowOf(base.views[view], voxel);
            const glm::vec2 place(shadow.column, rowOf(shadow, voxel.z));
            total += weightOf(shadow) * valueAt(view, turn.y == 0 ? place : pivot + turned(place - pivot, turn));
        }
        base.target.set(voxel, total * static_cast<float>(viewStep));
    }
    [[nodiscard]] bool isThin() const {
        return turn.y != 0 || glm::min(base.block.shape.x, base.block.shape.y) < 3 || base.block.shape.z < 2;
    }
};

/// What a pixel is multiplied by before it is filtered.
struct ConeWeights {
    /// The middle row is counted from the slab's first.
    Beam beam;
    float axis = 0;
    /// For less than a full turn: how far it goes, and how far each projection has come. Otherwise null.
    float span = 0;
    const float* progresses = nullptr;

    /// It falls smoothly to nothing at both ends of the scan.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float trustAt(float progress) const {
        const float share = glm::clamp(glm::min(progress, span - progress) / glm::min(0.5F, span / 4), 0.0F, 1.0F);
        return share * share * (3 - 2 * share);
    }

    /// A ray that is seen twice is shared between the two, after Noo et al. (Phys. Med. Biol. 47, 2002).
    [[nodiscard]] VOXLOOM_HOST_DEVICE float at(int column, int view, int row) const {
        const glm::vec2 pixel(static_cast<float>(column) - axis, static_cast<float>(row) - beam.middleRow);
        float weight = 1 / beam.slantAt(pixel);
        if (progresses != nullptr) {
            const float facing = progresses[view] + 2 * std::atan(beam.nearness * pixel.x);
            const float own = trustAt(progresses[view]) + 1e-12F;
            weight *= own / (own + trustAt(facing + pi) + trustAt(facing - pi));
        }
        return weight;
    }
};

} // namespace voxloom::reconstruct
