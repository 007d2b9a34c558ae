#include "core/image/LargeImage.h"

#include <future>

namespace voxloom {
namespace {

/// Reads a box on a thread of its own, and stops that when it is dropped.
class BoxReading : public NonCopyable {
public:
    BoxReading(const LargeImage& image, std::size_t anyNumber, Block anyBox)
        : number(anyNumber), box(anyBox), voxels_(std::async(std::launch::async, [this, &image] {
              return image.read(box, [this](std::string_view /*stage*/, double /*fraction*/) {
                  if (isDropped_) {
                      throw Cancelled();
                  }
              });
          })) {}
    ~BoxReading() override { isDropped_ = true; }

    [[nodiscard]] Volume take(const std::function<void()>& report) {
        do {
            report();
        } while (voxels_.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready);
        return voxels_.get();
    }

    std::size_t number;
    Block box;

private:
    std::atomic<bool> isDropped_ = false;
    std::future<Volume> voxels_;
};

} // namespace

Volume LargeImage::read(const Block& box, const Progress& progress) const {
    Volume part = header;
    Volume stored = reader(box, progress);
    if (stored.type != header.type || stored.frames != header.frames || stored.grid.shape != box.shape) {
        throw InputError(source ? source->file : "The image", "has changed since it was opened.");
    }
    part.grid = gridOf(box, header.grid);
    part.bytes = std::move(stored.bytes);
    return part;
}

LargeImage largeImageOf(const VolumePtr& volume, int frame) {
    return {{volume->grid, 1, volume->type, volume->slope, volume->intercept},
            [volume, frame](const Block& box, const Progress& /*progress*/) {
                return volume->frames == 1 ? cutOut(*volume, box) : cutOut(*volume, box).single(frame);
            }};
}

LargeImage stacked(std::vector<LargeImage> images) {
    LargeImage all = images.front();
    all.header.frames = static_cast<int>(images.size());
    all.reader = [images = std::move(images)](const Block& box, const Progress& progress) {
        Volume part = images.front().read(box, progress);
        for (const LargeImage& image : std::span(images).subspan(1)) {
            const Volume next = image.read(box, progress);
            part.bytes.insert(part.bytes.end(), next.bytes.begin(), next.bytes.end());
            ++part.frames;
        }
        return part;
    };
    return all;
}

void forEachBox(const LargeImage& image, std::size_t count,
                const std::function<std::optional<Block>(std::size_t)>& boxOf,
                const std::function<void(std::size_t, const Block&, Volume)>& work, const std::string& stage,
                const Progress& progress) {
    const auto startFrom = [&](std::size_t number) -> std::unique_ptr<BoxReading> {
        for (; number < count; ++number) {
            if (const auto box = boxOf(number)) {
                return std::make_unique<BoxReading>(image, number, *box);
            }
        }
        return nullptr;
    };
    for (auto next = startFrom(0); next;) {
        const auto [number, box] = std::pair(next->number, next->box);
        Volume voxels = next->take([&] { progress(stage, static_cast<double>(number) / static_cast<double>(count)); });
        next = startFrom(number + 1);
        work(number, box, std::move(voxels));
    }
}

} // namespace voxloom
