#include "core/pipeline/Job.h"

#include "core/compute/Texels.h"
#include "core/pipeline/ImageTask.h"

namespace voxloom {
namespace {

/// What crosses between the host and a device, or into a texture, in a few milliseconds.
constexpr std::size_t pieceBytes = std::size_t{16} << 20U;

/// Calls `visit` for runs of a block's slices that each make such a piece.
void inSlabs(const Block& block, const std::function<void(const Block&)>& visit) {
    const auto slices =
        static_cast<int>(std::max<std::size_t>(pieceBytes / sizeof(float) / block.shape.x / block.shape.y, 1));
    for (int first = 0; first < block.shape.z; first += slices) {
        visit({block.corner + glm::ivec3(0, 0, first),
               {block.shape.x, block.shape.y, std::min(slices, block.shape.z - first)}});
    }
}

struct Uploaded {
    std::shared_ptr<Image> image;
};

/// Too much ever to be kept as a spare, for a device has little room and an upload is soon done again.
std::size_t footprint(const Uploaded& /*uploaded*/) {
    return std::numeric_limits<std::size_t>::max();
}

} // namespace

void Task::write(Job& job, Export& output) {
    HostData data;
    job.timed("copy", [&] { data = fetch(job, output.needs()); });
    job.timed("write", [&] { writeData(data, output, job.progress); });
}

Job::Job(const Backend& anyBackend, Storage& storage, const Cache& anyCache, Worker& worker, Hooks hooks)
    : backend(anyBackend.another()), cache(std::bind_front(&Worker::report, &worker), anyCache),
      progress(std::bind_front(&Worker::report, &worker)), storage_(&storage), worker_(&worker),
      hooks_(std::move(hooks)), ownImages_(imagesOn(*backend.device)), staging_(*backend.device) {}

void Job::timed(const std::string& stage, const std::function<void()>& work) {
    const Stopwatch stopwatch;
    work();
    seconds[stage] += stopwatch.seconds();
}

void Job::onWindowThread(const std::function<void()>& work) {
    // Each thread launches into a stream of its own.
    backend.device->finish();
    worker_->call(
        [&] {
            work();
            backend.device->finish();
        },
        sharesMemory() ? longestStepMilliseconds : 0.05);
}

std::unique_ptr<Buffer> Job::makeBuffer() {
    auto buffer = storage_->makeBuffer();
    buffers_.push_back(buffer.get());
    return buffer;
}

void Job::forgetTask() {
    buffers_.clear();
    textured_.reset();
    texture_.reset();
}

void Job::drop(std::unique_ptr<Task>& task) {
    static_cast<ResultData&>(result) = {};
    onWindowThread([&] {
        hooks_.publish(false);
        task.reset();
        forgetTask();
    });
}

void Job::loadInput() {
    if (!input || !input->large) {
        return;
    }
    if (const auto& source = input->large->source) {
        input = Images(cache).frame(source->file, source->parameters);
        return;
    }
    input = cache.get("load", "whole " + input->key, [frame = input](const Progress& own) {
        const auto volume =
            std::make_shared<const Volume>(frame->large->read({.shape = frame->volume->grid.shape}, own));
        return Frame{volume, summaryOf(*volume), frame->key};
    });
}

void Job::show(SharedLabels& labels, const Block& block, std::span<const std::uint32_t> voxels) {
    inSlabs(block, [&](const Block& slab) {
        onWindowThread([&] { labels.show(slab, voxels.subspan(offsetOf(slab.corner - block.corner, block.shape))); });
    });
}

std::shared_ptr<SharedLabels> Job::makeLabels(const Grid& grid) {
    std::shared_ptr<SharedLabels> labels;
    onWindowThread([&] { hooks_.keep(labels = storage_->makeLabels(grid)); });
    return labels;
}

std::shared_ptr<SharedCanvas> Job::makeCanvas(const Grid& grid) {
    std::shared_ptr<SharedCanvas> canvas;
    onWindowThread([&] { hooks_.keep(canvas = storage_->makeCanvas(grid)); });
    return canvas;
}

VolumePtr Job::volumeOn(SharedCanvas& canvas, const Grid& grid) {
    VolumePtr volume;
    onWindowThread([&] { volume = canvas.volumeOn(grid); });
    return volume;
}

std::shared_ptr<Image> Job::imageOf(const Frame& frame) {
    if (frame.resident) {
        return frame.resident;
    }
    if (!sharesMemory()) {
        const auto upload = [device = backend.device, volume = frame.volume](const Progress& /*progress*/) {
            return Uploaded{device->makeImage(*volume)};
        };
        return cache.get("upload", frame.key, upload)->image;
    }
    if (textured_.lock() != frame.volume) {
        onWindowThread([&] {
            // A count of its own, so that the evaluator can tell when this job is done with it.
            const auto holder = std::make_shared<std::shared_ptr<Image>>(storage_->images().of(frame.volume));
            hooks_.keep(holder);
            texture_ = {holder, holder->get()};
        });
        textured_ = frame.volume;
    }
    return texture_;
}

std::shared_ptr<Image> Job::copyOf(const Frame& frame) {
    const auto image = imageOf(frame);
    const std::shared_ptr<Canvas> copy = backend.device->makeCanvas(frame.volume->grid, texelScaleOf(*frame.volume));
    access([&] {
        Access mapped;
        backend.images->copy(mapped.to(*image), {0, 0, 0}, copy->target());
    });
    return copy;
}

std::shared_ptr<Image> Job::privateImageOf(const Frame& frame) {
    return sharesMemory() ? copyOf(frame) : imageOf(frame);
}

std::shared_ptr<Image> Job::blendedImageOf(const Frame& frame) {
    const bool differs = frame.resident && backend.device->isCuda() && texelScaleOf(*frame.volume).steps > 0;
    return differs ? copyOf(frame) : imageOf(frame);
}

void Job::access(const std::function<void()>& work) {
    if (sharesMemory()) {
        onWindowThread(work);
    } else {
        work();
    }
}

bool Job::step(const std::function<bool()>& work) {
    bool hasMore = false;
    if (sharesMemory()) {
        // In one call, so that no frame shows new buffers with old counts.
        onWindowThread([&] { hooks_.publish(hasMore = work()); });
    } else {
        hasMore = work();
        publish(hasMore);
    }
    return hasMore;
}

double Job::stepMilliseconds() const {
    if (!isShown()) {
        return 250;
    }
    return backend.device->isCuda() ? std::min(frameMilliseconds.load(), longestStepMilliseconds)
                                    : std::max(frameMilliseconds.load(), 60.0);
}

void Job::fillAhead(const VolumePtr& volume) {
    for (bool isLeft = true; isLeft;) {
        onWindowThread([&] { isLeft = storage_->fillAhead(volume); });
    }
}

void Job::publish(bool isPartial) {
    for (bool isLeft = isShown(); isLeft;) {
        onWindowThread([&] {
            isLeft = std::ranges::count_if(buffers_, &SharedBuffer::show) > 0;
            if (!isLeft) {
                hooks_.publish(isPartial);
            }
        });
    }
}

void Job::show(SharedCanvas& canvas, const Block& block) {
    if (!canvas.needsCopies()) {
        return;
    }
    inSlabs(block, [&](const Block& slab) {
        const auto values = backend.images->copyToHost(canvas.engineSide().view(), slab);
        onWindowThread([&] { canvas.show(slab, values); });
    });
}

void Job::show(SharedLabels& labels, const Block& slices) {
    if (labels.needsCopies()) {
        inSlabs(slices, [&](const Block& slab) { onWindowThread([&] { labels.show(slab); }); });
    }
}

void Job::upload(std::span<const std::uint32_t> voxels, glm::ivec3 shape, const Block& block, SharedLabels& labels) {
    std::vector<std::uint32_t> packed;
    inSlabs(block, [&](const Block& slab) {
        packed.clear();
        for (int row = 0; row < slab.shape.y * slab.shape.z; ++row) {
            const auto own = voxels.subspan(
                offsetOf(slab.corner + glm::ivec3(0, row % slab.shape.y, row / slab.shape.y), shape), slab.shape.x);
            packed.insert(packed.end(), own.begin(), own.end());
        }
        staging_.assign(packed);
        backend.device->finish();
        access([&] {
            Access mapped;
            backend.images->placeLabels(staging_.data(), slab, mapped.to(labels.engineSide()));
            backend.device->finish();
        });
    });
    show(labels, {{0, 0, block.corner.z}, {shape.x, shape.y, block.shape.z}});
}

VolumePtr Job::hostVolumeOf(const Frame& frame) {
    if (!frame.resident) {
        return frame.volume;
    }
    auto volume = std::make_shared<Volume>(Volume::zeros(frame.volume->grid));
    inSlabs({.shape = volume->grid.shape}, [&](const Block& slab) {
        progress("Copying", static_cast<double>(slab.corner.z) / volume->grid.shape.z);
        access([&] {
            Access mapped;
            std::ranges::copy(backend.images->copyToHost(mapped.to(*frame.resident), slab),
                              &volume->stored<float>()[volume->grid.indexOf(slab.corner)]);
        });
    });
    return frame.volume->type == DataType::Float32 ? volume
                                                   : std::make_shared<Volume>(storedLike(*frame.volume, *volume));
}

DeviceVolume Job::makeDeviceVolume(const Volume& header) const {
    DeviceVolume volume{header, backend.device->makeBuffer()};
    volume.voxels->reserve(header.grid.voxelCount() * sizeOf(header.type), 0);
    return volume;
}

std::optional<DeviceVolume> Job::deviceVolumeOf(const Frame& frame) {
    const Volume& header = *frame.volume;
    if (!frame.resident || header.slope != 1 || header.intercept != 0) {
        return std::nullopt;
    }
    DeviceVolume volume = makeDeviceVolume(header);
    access([&] {
        Access mapped;
        backend.images->pack(mapped.to(*frame.resident), volume.voxels->data(), header.type);
        backend.device->finish();
    });
    return volume;
}

void Job::download(Buffer& buffer, void* host, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes; done += pieceBytes) {
        progress("Copying", static_cast<double>(done) / static_cast<double>(bytes));
        access([&] {
            Access mapped;
            backend.device->download(static_cast<std::byte*>(host) + done, mapped.to<std::byte>(buffer) + done,
                                     std::min(pieceBytes, bytes - done));
        });
    }
}

} // namespace voxloom
