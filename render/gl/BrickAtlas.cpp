#include "render/gl/BrickAtlas.h"

#include "render/gl/VolumeTexture.h"

#include <set>

namespace voxloom::render {
namespace {

// As in Bricks.glsl.
constexpr std::size_t entryCount = 1U << 14U;
constexpr std::size_t pageCount = 2 * entryCount;
constexpr std::size_t missCount = 1U << 11U;
constexpr std::size_t feedbackOfView = entryCount + missCount;

struct Page {
    std::uint32_t key = 0;
    std::uint32_t entry = 0;
    float sample = 0;
    /// Ten bits for each axis.
    std::uint32_t slot = 0;
};
constexpr std::uint32_t noSlot = ~0U;

/// No side is over 2,048 texels, which every card allows.
glm::ivec3 slotsFor(GLenum format, glm::ivec3 brick, double bytes) {
    const double slots =
        std::clamp(bytes / static_cast<double>(Grid{brick}.voxelCount() * bytesOfTexel(format)), 8.0, entryCount / 2.0);
    const int across = std::clamp(static_cast<int>(std::cbrt(slots)), 1, 2048 / brick.x);
    return {across, across, std::min(static_cast<int>(slots) / (across * across), 2048 / brick.z)};
}

} // namespace

BrickAtlas::BrickAtlas(DataType type, glm::ivec3 brickShape, double bytes)
    : format_(formatOfTexels(type)), brickShape_(brickShape), slots_(slotsFor(format_, brickShape, bytes)),
      texture_(format_, slots_ * brickShape), table_(pageCount * sizeof(Page)),
      feedback_(viewCount * feedbackOfView * sizeof(std::uint32_t)), entries_(entryCount) {
    checkGl("making room for bricks");
    uploadTable();
    for (int view = 0; view < viewCount; ++view) {
        forget(view);
    }
}

void BrickAtlas::bind(Program& program, int view) const {
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 6, table_.name());
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 7, feedback_.name());
    program.set("atlas", texture_)
        .set("brickShape", glm::vec3(brickShape_))
        .set("firstFeedback", view * static_cast<int>(feedbackOfView));
}

void BrickAtlas::forget(int view) const {
    constexpr GLsizeiptr bytes = feedbackOfView * sizeof(std::uint32_t);
    glClearNamedBufferSubData(feedback_.name(), GL_R32UI, view * bytes, bytes, GL_RED_INTEGER, GL_UNSIGNED_INT,
                              nullptr);
}

BrickAtlas::Misses BrickAtlas::readMisses() {
    std::vector<std::uint32_t> feedback(viewCount * feedbackOfView);
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glGetNamedBufferSubData(feedback_.name(), 0, static_cast<GLsizeiptr>(feedback_.bytes()), feedback.data());
    ++frame_;
    for (Entry& entry : entries_) {
        entry.use = Use::None;
    }
    Misses misses;
    std::set<std::uint32_t> known{0};
    for (int view = 0; view < viewCount; ++view) {
        const bool isSlice = view + 1 < viewCount;
        const auto own = std::span(feedback).subspan(view * feedbackOfView, feedbackOfView);
        for (std::size_t number = 0; number < entryCount; ++number) {
            if (Entry& entry = entries_[number]; own[number] != 0) {
                entry.use = std::max(entry.use, isSlice ? Use::BySlices : Use::ByRays);
                entry.lastUsed = frame_;
            }
        }
        std::ranges::copy_if(own.subspan(entryCount), std::back_inserter(misses.at(isSlice ? 0 : 1)),
                             [&](std::uint32_t key) { return known.insert(key).second; });
    }
    return misses;
}

std::span<const BrickAtlas::Entry> BrickAtlas::entriesFor(bool needsSlot) const {
    return needsSlot ? std::span(entries_).first(slotCount()) : std::span(entries_).subspan(slotCount());
}

std::size_t BrickAtlas::room(bool needsSlot, bool isForSlice) const {
    return std::ranges::count_if(entriesFor(needsSlot), [&](const Entry& entry) {
        return entry.use < (isForSlice ? Use::BySlices : Use::ByRays);
    });
}

void BrickAtlas::place(std::uint32_t key, const Brick& brick, bool isForSlice) {
    const auto oldest = std::ranges::min_element(
        entriesFor(!brick.texels.empty()), {}, [](const Entry& entry) { return std::pair(entry.use, entry.lastUsed); });
    const std::size_t number = &*oldest - entries_.data();
    entries_[number] = {key, brick.sample, isForSlice ? Use::BySlices : Use::ByRays, frame_};
    if (!brick.texels.empty()) {
        fillTexture(texture_, format_, {Grid{slots_}.voxelAt(number) * brickShape_, brick.shape}, brick.texels.data());
    }
}

void BrickAtlas::uploadTable() const {
    std::vector<Page> pages(pageCount);
    for (std::uint32_t number = 0; number < entryCount; ++number) {
        if (const Entry& entry = entries_[number]; entry.key != 0) {
            std::size_t page = entry.key * 0x9E3779B1U >> 17U;
            while (pages[page].key != 0) {
                page = (page + 1) % pageCount;
            }
            const glm::uvec3 slot = Grid{slots_}.voxelAt(number);
            pages[page] = {entry.key, number, entry.sample,
                           number < slotCount() ? slot.x | slot.y << 10U | slot.z << 20U : noSlot};
        }
    }
    glNamedBufferSubData(table_.name(), 0, static_cast<GLsizeiptr>(table_.bytes()), pages.data());
}

} // namespace voxloom::render
