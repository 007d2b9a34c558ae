#pragma once

#include "core/image/BrickCache.h"
#include "render/gl/Gl.h"

namespace voxloom::render {

/// The bricks of one shape and one type that are on the GPU: a texture of slots, and a hash table from a brick's key to
/// its entry. A brick of equal voxels takes an entry and no slot. Bricks.glsl reads both, and tells what it has used
/// and missed.
class BrickAtlas : public NonCopyable {
public:
    static constexpr int viewCount = 4;

    /// `type` is that of the texels.
    BrickAtlas(DataType type, glm::ivec3 brickShape, double bytes);

    /// Sets the uniforms and buffers of Bricks.glsl that do not depend on an image.
    void bind(Program& program, int view) const;
    /// Before a view is drawn anew, or when it is hidden.
    void forget(int view) const;

    /// The bricks that the slices have missed, and those that only the 3D view has.
    using Misses = std::array<std::vector<std::uint32_t>, 2>;
    /// Waits for the views to be drawn, and reads what they tell.
    [[nodiscard]] Misses readMisses();
    /// How many more bricks can be placed, with or without a slot. One for a slice may drive out the 3D view's.
    [[nodiscard]] std::size_t room(bool needsSlot, bool isForSlice) const;
    /// There must be room.
    void place(std::uint32_t key, const Brick& brick, bool isForSlice);
    /// After bricks have been placed.
    void uploadTable() const;

    [[nodiscard]] std::size_t slotCount() const { return Grid{slots_}.voxelCount(); }

private:
    enum class Use : std::uint8_t { None, ByRays, BySlices };
    struct Entry {
        /// Zero for none.
        std::uint32_t key = 0;
        float sample = 0;
        Use use = Use::None;
        std::uint64_t lastUsed = 0;
    };
    [[nodiscard]] std::span<const Entry> entriesFor(bool needsSlot) const;

    GLenum format_;
    glm::ivec3 brickShape_;
    glm::ivec3 slots_;
    GlTexture texture_;
    GlBuffer table_;
    GlBuffer feedback_;
    /// The first have the slots.
    std::vector<Entry> entries_;
    std::uint64_t frame_ = 0;
};

} // namespace voxloom::render
