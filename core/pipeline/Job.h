#pragma once

#include "core/Backend.h"
#include "core/blocks/BlockOptions.h"
#include "core/compute/ImageKernels.h"
#include "core/pipeline/Operation.h"
#include "core/pipeline/Worker.h"

namespace voxloom {

/// How much of a result is wanted.
enum class Demand : std::uint8_t {
    /// Only where it lies.
    Geometry,
    /// Only its files, so that it may be streamed.
    Files,
    /// All of it, in memory.
    Whole,
    /// That, and all that draws it, with the first parts soon.
    Screen,
};

/// All that decides a layer's data.
struct Recipe : Source {
    /// The recipes of the regions that filter it.
    std::vector<Parameters> regions;
    /// For lines and regions: the diffusion scan whose maps they may name.
    std::optional<Source> scan;
    /// For a region: the file of the lines that it filters, if they have one.
    std::optional<Source> tractogram;
    std::shared_ptr<const SavedResult> saved;
    /// The time point of the image that it is made from.
    int time = 0;
    /// Those of the layers that it reads, and how often its files have been opened.
    std::vector<std::string> inputKeys;
    bool operator==(const Recipe&) const = default;
};

/// What is wanted of that data.
struct Viewing {
    Demand demand = Demand::Screen;
    /// Up to Stage::Show.
    Parameters appearance;
    glm::dvec3 cursor{0};
    double growth = 1;
    /// Of the scene's world, for an atomic model.
    std::string unit;
    /// Those of the layers and the files that the appearance names.
    std::vector<std::string> inputKeys;
    bool needsHostFrame = false;
    /// The files that will be asked for, so that a run can refuse them early.
    const Export* output = nullptr;
    BlockOptions blocks;
    /// Its image may be a LargeImage, as all that read it can work by blocks.
    bool mayStayOnDisk = false;
    bool operator==(const Viewing&) const = default;
};

/// A task's surroundings: its request and its inputs, its result, and its way to the window's thread.
class Job : public NonCopyable {
public:
    /// What the evaluator does for it on the window's thread, while the task waits.
    struct Hooks {
        std::function<void(bool isPartial)> publish;
        /// Takes an object of OpenGL's, which must be destroyed on that thread.
        std::function<void(std::shared_ptr<void>)> keep;
    };
    Job(const Backend& anyBackend, Storage& storage, const Cache& anyCache, Worker& worker, Hooks hooks);

    Recipe recipe;
    Viewing viewing;
    /// The parent's voxels, if it has any, and the name by which messages call them.
    std::shared_ptr<const Frame> input;
    Path inputName;
    /// It lasts from one run to the next. The window sees it once it is published, and at the end of a run.
    Result result;
    Backend backend;
    Cache cache;
    /// It throws Cancelled once the run is to stop.
    Progress progress;
    /// For a report, by stage.
    std::map<std::string, double> seconds;
    /// A run that a newer request has replaced is left to go on for a moment until it has shown something, so that a
    /// drag shows results on its way. Set this for one whose first steps show too little.
    std::atomic<bool> wantsToFinish = false;
    std::atomic<double> frameMilliseconds = 12;

    [[nodiscard]] bool isShown() const { return viewing.demand == Demand::Screen; }
    [[nodiscard]] Images images() { return Images(cache, &result.inputNotes); }
    void timed(const std::string& stage, const std::function<void()>& work);

    // Memory that is drawn. Where kernels use it in place, they may do so only within `access` and `step`, which then
    // run on the window's thread and must fit in a frame. Elsewhere those run on the task's own.

    [[nodiscard]] bool sharesMemory() const { return storage_->isSharedWithKernels(); }
    /// It must live as long as the task.
    [[nodiscard]] std::unique_ptr<Buffer> makeBuffer();
    [[nodiscard]] std::shared_ptr<SharedLabels> makeLabels(const Grid& grid);
    [[nodiscard]] std::shared_ptr<SharedCanvas> makeCanvas(const Grid& grid);
    [[nodiscard]] VolumePtr volumeOn(SharedCanvas& canvas, const Grid& grid);
    /// A frame and volumes as kernels read them there.
    [[nodiscard]] std::shared_ptr<Image> imageOf(const Frame& frame);
    [[nodiscard]] ImageCache& deviceImages() { return sharesMemory() ? storage_->images() : ownImages_; }

    void access(const std::function<void()>& work);
    /// The same, and publishes the result. `work` returns whether more steps follow, as this then does; the window
    /// draws before the next.
    bool step(const std::function<bool()>& work);
    /// How long a step should take.
    [[nodiscard]] double stepMilliseconds() const;
    /// Shows what has been written to a block of a canvas, or to labels.
    void show(SharedCanvas& canvas, const Block& block);
    void show(SharedLabels& labels, const Block& slices);
    /// Writes a block of labels from all of them on the host, and shows it.
    void upload(std::span<const std::uint32_t> voxels, glm::ivec3 shape, const Block& block, SharedLabels& labels);
    /// Fills a single frame's texture between the window's frames, so that the first to draw it need not.
    void fillAhead(const VolumePtr& volume);
    /// Shows the result, once all that has been written to buffers is shown.
    void publish(bool isPartial);

    /// A frame as kernels may read it on the task's thread, however long they take.
    [[nodiscard]] std::shared_ptr<Image> privateImageOf(const Frame& frame);
    /// A frame for a GPU's interpolation, which rounds whole numbers otherwise than floats: in the type of its file.
    [[nodiscard]] std::shared_ptr<Image> blendedImageOf(const Frame& frame);
    /// With its bytes.
    [[nodiscard]] VolumePtr hostVolumeOf(const Frame& frame);
    /// Room for a header's voxels.
    [[nodiscard]] DeviceVolume makeDeviceVolume(const Volume& header) const;
    /// For a resident frame whose values are as they are stored; otherwise nothing.
    [[nodiscard]] std::optional<DeviceVolume> deviceVolumeOf(const Frame& frame);
    /// In pieces that each fit in a frame.
    void download(Buffer& buffer, void* host, std::size_t bytes);

    /// Brings an input that was left on a disk into memory.
    void loadInput();
    /// Shows a block of labels that only the host has.
    void show(SharedLabels& labels, const Block& block, std::span<const std::uint32_t> voxels);

    /// For the evaluator, as it drops the task.
    void forgetTask();
    /// The same from the task's thread, with the task's results.
    void drop(std::unique_ptr<Task>& task);

private:
    void onWindowThread(const std::function<void()>& work);
    [[nodiscard]] std::shared_ptr<Image> copyOf(const Frame& frame);

    Storage* storage_;
    Worker* worker_;
    Hooks hooks_;
    ImageCache ownImages_;
    std::vector<SharedBuffer*> buffers_;
    DeviceArray<std::uint32_t> staging_;
    /// The texture of the volume that was last asked for.
    std::weak_ptr<const Volume> textured_;
    std::shared_ptr<Image> texture_;
};

/// Work that takes longer than this on memory that is drawn would make the window stutter.
inline constexpr double longestStepMilliseconds = 40;

} // namespace voxloom
