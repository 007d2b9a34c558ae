#pragma once

#include "core/image/LargeImage.h"

namespace voxloom {

/// A box of a LargeImage, as a texture holds it.
struct Brick {
    glm::ivec3 shape{0};
    /// As Texels has them; none if all are equal.
    Bytes texels;
    /// What a shader then reads of them.
    float sample = 0;
};

/// Reads bricks on threads of its own, and keeps the latest within a budget. No call but `wait` waits for a file.
class BrickCache : public NonCopyable {
public:
    struct Wish {
        /// Tells it from all other bricks.
        std::uint32_t key = 0;
        std::shared_ptr<const LargeImage> image;
        Block box;
    };

    /// `wake` is called, from any thread, when a brick has come or failed.
    BrickCache(double bytes, std::function<void()> wake);
    ~BrickCache() override;

    /// In the place of the earlier ones, with the most urgent first. One that has failed is left out for a while.
    void wish(std::vector<Wish> wishes);
    /// Null unless it is there.
    [[nodiscard]] std::shared_ptr<const Brick> find(std::uint32_t key);
    /// Why it could not be read, if it could not.
    [[nodiscard]] std::optional<std::string> failureOf(std::uint32_t key) const;
    [[nodiscard]] bool isReading() const;
    /// Until a brick has come or failed, or none is on its way.
    void wait() const;

private:
    struct Shared;
    std::unique_ptr<Shared> shared_;
};

} // namespace voxloom
