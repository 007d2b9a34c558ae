#pragma once

#include "core/base/Progress.h"
#include "core/compute/Canvas.h"
#include "core/segment/maths/Relief.h"

namespace voxloom::segment {

/// Over the finite values.
struct Moments {
    double count = 0;
    double sum = 0;
    double squares = 0;
    float min = infinity;
    float max = -infinity;
};

/// Voxels that follow one another in a row, and that belong to one marker.
struct MarkerRun {
    Place first = 0;
    Index length = 0;
    /// From 1.
    Index marker = 0;

    bool operator==(const MarkerRun&) const = default;
};

/// Two basins that lie side by side, or one and the background.
struct Contact {
    Index first = 0;
    Index second = 0;
};

/// A watershed's basins. The markers' come first, and then the others in the order of their summits.
struct Basins {
    explicit Basins(Device& device)
        : markerRuns(device), levels(device), summits(device), heights(device), contacts(device), flat(device),
          pinned(device), ranks(device), queue(device), cursor(device) {}

    /// In the voxels' order.
    DeviceArray<MarkerRun> markerRuns;
    Index markers = 0;
    /// The last so many markers stand for regions that were found without markers.
    Index kept = 0;
    /// For each basin of an earlier flood, if the relief has been cut off at them so that every way leads to a marker.
    DeviceArray<float> levels;

    Index count = 0;
    /// For each basin, and for the background. A marker has its first voxel, and no height.
    DeviceArray<Place> summits;
    DeviceArray<float> heights;
    /// Most of those that show.
    DeviceArray<Contact> contacts;

    DeviceArray<std::uint32_t> flat;
    DeviceArray<std::uint32_t> pinned;
    DeviceArray<Index> ranks;
    DeviceArray<Index> queue;
    DeviceArray<Index> cursor;
};

/// Two basins that can be merged.
struct Link {
    Index first = 0;
    Index second = 0;
    /// The height of their pass; or what merging them costs.
    float value = 0;
};

/// The highest passes that connect basins, from the highest down: a maximum spanning forest.
struct Passes {
    std::vector<Link> links;
    /// For each, the index of its lower voxel, above that of the other.
    std::vector<std::uint64_t> voxels;
};

/// A voxel with no higher neighbour.
struct FlatVoxel {
    Index voxel = 0;
    /// How many steps it lies from its plateau's nearest exit; noIndex if none is known.
    Index wave = 0;
};

/// A flood of one block of a volume, in the voxels of a relief that reaches beyond it.
struct BlockFlood {
    Block core;
    /// Around the core: the voxels whose neighbours' heights are those of the whole volume.
    Block known;
    /// What other blocks have found of the voxels beside the core, by rising waves.
    std::vector<FlatVoxel> seeds;
    /// Need not exist.
    BitGrid pinned;
};

/// The parts of basins that a block has. A piece is the voxels whose ways end at one voxel: a summit, a marker, or the
/// first at which only another block can tell the way on.
struct Pieces {
    /// For piece 1, 2 and so on.
    std::vector<Index> ends;
    std::vector<float> heights;
    /// Those on either side of the core's faces, in no order.
    std::vector<FlatVoxel> flats;
};

/// What a basin shows as: the number of its region, and red, green and blue above these bits.
struct BasinLook {
    enum : std::uint8_t { Hidden = 1, Selected = 2, Isolated = 4 };
    Index region = 0;
    std::uint32_t style = 0;
};

/// How basins become regions. Edits name basins.
struct Grouping {
    /// The links that merging may use start here; those before are only for small regions to be absorbed by.
    Index firstLink = 0;
    /// The links that are passes, from the highest down, end here.
    Index passes = 0;
    /// A link joins if its key, of its cost and its number, is no more than this.
    std::uint64_t limit = 0;
    Index minimumSize = 0;
    /// A region whose summit is no higher than this is background.
    float floor = -infinity;
    /// The basin that is background, if any.
    Index discarded = 0;
    std::vector<Index> splits;
    /// Pairs of basins whose regions are split until they are apart.
    std::vector<Link> partings;
    std::vector<Link> joins;
    /// Each basin with the bits that its region gets.
    std::vector<BasinLook> marks;
    bool isolating = false;
    /// Whether neighbours get unlike hues, by the basins' contacts.
    bool isShown = false;
};

struct Tint;

struct Regions {
    explicit Regions(Device& device)
        : links(device), basinSizes(device), looks(device), leaders(device), joined(device), parents(device),
          roots(device), sizes(device), dropped(device), best(device), edits(device), marks(device), earlier(device),
          tints(device) {}

    DeviceArray<Link> links;
    /// Needed only for a minimum size.
    DeviceArray<Index> basinSizes;

    Index count = 0;
    /// For each basin, and for the background.
    DeviceArray<BasinLook> looks;
    /// For each region, its highest basin.
    DeviceArray<Index> leaders;
    /// The numbers of the splits that found nothing to split.
    std::vector<std::size_t> idleSplits;

    DeviceArray<std::uint8_t> joined;
    DeviceArray<Index> parents;
    DeviceArray<Index> roots;
    DeviceArray<Index> sizes;
    DeviceArray<std::uint8_t> dropped;
    DeviceArray<std::uint64_t> best;
    DeviceArray<Link> edits;
    DeviceArray<BasinLook> marks;
    DeviceArray<std::uint8_t> earlier;
    DeviceArray<Tint> tints;
};

/// A region's voxels, summed in whole numbers, so that the order does not matter.
struct RegionSums {
    std::uint64_t voxels = 0;
    std::array<std::uint64_t, 3> position{};
    /// Of the values, in units of `1 / valueScale`, as a two's complement.
    std::uint64_t value = 0;
    std::array<int, 3> low{1 << 30, 1 << 30, 1 << 30};
    std::array<int, 3> high{};
    /// As by orderOf.
    std::uint32_t min = ~0U;
    std::uint32_t max = 0;
};

/// A stretch of a ray, in voxel coordinates.
struct VoxelRay {
    glm::vec3 origin{0};
    glm::vec3 step{0};
    int steps = 1;
};

/// A coarse copy of an image, in which a cell stands for `bin` voxels. Along each axis it has so many tiles, evenly
/// spread over the image, each with `core` cells between two margins.
struct Sampling {
    glm::ivec3 bin{1};
    glm::ivec3 core{0};
    glm::ivec3 margin{0};
    glm::ivec3 tiles{1};

    [[nodiscard]] glm::ivec3 shape() const { return tiles * (core + 2 * margin); }
    bool operator==(const Sampling&) const = default;
};

/// What a cell is the mean of: the finite values within a mask, kept within limits, and each times the square of its
/// scaled weight. The mask and the weights need not exist.
struct Averaged {
    ImageView values;
    BitGrid mask;
    float low = -infinity;
    float high = infinity;
    ImageView weights;
    float weightScale = 1;
};

struct CoarseField {
    const float* cells = nullptr;
    glm::ivec3 shape{0};
    glm::ivec3 bin{1};
};

/// The levels of a whole image, which local ones fall back on and are kept near.
struct LevelRule {
    float background = 0;
    float edge = 0;
    /// From the background to the objects; negative for dark ones.
    float contrast = 1;
    /// The weight of `edge` in each cell.
    float prior = 0;
    /// How far edges may lie from the local background, as shares of the contrast.
    float leastShare = 0;
    float mostShare = 1;
    /// An outline is drawn at this share of its edge's height.
    float lowering = 1;
};

/// The segmenter's work on one device. Arrays of voxels are in the device's memory.
class Kernels : public NonCopyable {
public:
    /// Along one axis, with the weights from the centre outwards. The edge's value goes on beyond it.
    virtual void blur(const ImageView& input, int axis, std::span<const float> weights, float* output) = 0;
    virtual void gradient(const ImageView& input, glm::vec3 spacing, float* output) = 0;
    /// From each voxel that is inside to the nearest that is not.
    virtual void distance(BitGrid inside, glm::vec3 spacing, float* output, float* scratch) = 0;

    [[nodiscard]] virtual Moments moments(const ImageView& input, BitGrid mask) = 0;
    /// Bin `n` starts at `low + n / binsPerUnit`. The last takes all that lies beyond.
    [[nodiscard]] virtual std::vector<double> histogram(const ImageView& input, BitGrid mask, double low,
                                                        double binsPerUnit, int bins) = 0;
    /// Keeps the voxels of `mask`, which need not exist, whose values are finite and from `low` to `high`.
    virtual void threshold(const ImageView& input, float low, float high, BitGrid mask, BitGrid inside) = 0;

    /// Keeps the voxels of `mask`, which need not exist, that lie in a block.
    virtual void confine(BitGrid mask, const Block& block, BitGrid inside) = 0;
    /// Lowers the values above a limit to it, and returns whether a block had any.
    [[nodiscard]] virtual bool limit(float* values, glm::ivec3 shape, const Block& block, float most) = 0;

    /// Adds to `inside` the holes of at most so many voxels, within the mask. Each scratch has an element for each
    /// voxel.
    virtual void fillHoles(BitGrid inside, bool bySlices, Index largest, BitGrid mask, Index* scratch,
                           Index* moreScratch) = 0;

    /// A cell with no value is infinite.
    virtual void sample(const Averaged& averaged, const Sampling& sampling, float* output) = 0;
    /// The weighted second differences along x and y, summed; infinite in the margins.
    virtual void curvature(const ImageView& sample, const Sampling& sampling, glm::vec2 weights, float* output) = 0;
    /// The least finite value within a reach along one axis; or with a sign of -1, the greatest.
    virtual void lowest(const ImageView& input, glm::ivec3 reach, float sign, float* output) = 0;
    virtual void subtract(const float* background, std::size_t count, float* values) = 0;
    /// Turns weighted sums of the values at edges into levels, and makes those and the background finite. They stay
    /// clear of the tissue's level, which may be null.
    virtual void settle(std::size_t cells, const LevelRule& rule, const float* weights, const float* tissue,
                        float* edges, float* background) = 0;
    /// The values on a scale that has 0 for the background, and one half for the edges.
    virtual void contrast(const ImageView& input, const CoarseField& background, const CoarseField& edges,
                          float* output) = 0;
    /// To the values that are above zero.
    virtual void add(const CoarseField& field, float factor, glm::ivec3 shape, float* values) = 0;

    /// Each voxel gets the basin that it climbs to. `scratch` has an element for each voxel.
    virtual void flood(const Relief& relief, Index* scratch, LabelView labels, Basins& basins,
                       const Progress& progress) = 0;
    /// Lists the basins that lie side by side, for their colours.
    virtual void contacts(LabelView labels, Basins& basins) = 0;
    /// Each voxel of the core and beside it gets its piece, and the others zero.
    [[nodiscard]] virtual Pieces floodBlock(const Relief& relief, const BlockFlood& block, Index* scratch,
                                            LabelView labels, const Progress& progress) = 0;
    /// Copies a block's labels to an array, and clears all others.
    virtual void keepBlock(LabelView labels, const Block& block, Index* output) = 0;
    [[nodiscard]] virtual Passes passes(const Relief& relief, LabelView labels, Index basins,
                                        const Progress& progress) = 0;
    /// The relief, with each basin cut off at its level. The output may be the relief's own array.
    virtual void cutOff(const Relief& relief, LabelView labels, const float* levels, float* output) = 0;
    /// Moves each voxel index uphill for as long as it can, or until it has left a block.
    virtual void climb(const Relief& relief, const Block& within, Index* places, std::size_t count) = 0;

    virtual void countVoxels(LabelView labels, Index* sizes, Index basins) = 0;
    virtual void group(const Basins& basins, const Grouping& grouping, Regions& regions) = 0;

    /// The first voxel that the ray meets in a region that is shown, or else noIndex.
    [[nodiscard]] virtual Index pick(LabelView labels, const BasinLook* looks, const VoxelRay& ray) = 0;
    /// Replaces each voxel index by its basin.
    virtual void lookUp(LabelView labels, Index* places, std::size_t count) = 0;
    virtual void measure(LabelView labels, const BasinLook* looks, const ImageView& values, double valueScale,
                         RegionSums* sums, Index regions) = 0;
    /// The region of each voxel.
    virtual void relabel(LabelView labels, const BasinLook* looks, Index* output) = 0;
};

[[nodiscard]] std::shared_ptr<Kernels> makeHostKernels();

} // namespace voxloom::segment
