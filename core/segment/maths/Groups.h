#pragma once

#include "core/segment/maths/Hues.h"

// From basins to regions. Nothing here touches a voxel, so it is all that a merge slider reruns.

namespace voxloom::segment {

struct GroupView {
    /// The basins and the background.
    std::size_t size;
    std::size_t linkCount;
    const Link* links;
    std::uint8_t* joined;
    Index* parents;
    /// For each basin, the lowest in its region.
    Index* roots;
    /// One for each root, and one more.
    Index* sizes;
    std::uint64_t* best;
    std::uint8_t* dropped;
};

template <class Runner>
void findRoots(Runner& run, GroupView view) {
    run.each(view.size, VOXLOOM_KERNEL(Index basin) { view.roots[basin] = Forest{view.parents}.rootOf(basin); });
}

template <class Runner>
void followLinks(Runner& run, GroupView view) {
    run.each(view.size, VOXLOOM_KERNEL(Index basin) { view.parents[basin] = basin; });
    run.each(
        view.linkCount, VOXLOOM_KERNEL(Index link) {
            if (view.joined[link] != 0) {
                Forest{view.parents}.join(view.links[link].first, view.links[link].second);
            }
        });
    findRoots(run, view);
}

/// Leaves in `best`, for each root, the key of its highest basin's height and inverted number.
template <class Runner>
void findLeaders(Runner& run, GroupView view, const float* heights) {
    run.fill(view.best, view.size, std::uint64_t{0});
    run.each(
        view.size,
        VOXLOOM_KERNEL(Index basin) { shared::raise(view.best[view.roots[basin]], keyOf(heights[basin], ~basin)); });
}

/// Each small region joins the one across its highest pass, until those that are left have no neighbour.
template <class Runner>
void absorbSmall(Runner& run, GroupView view, const Grouping& grouping, Regions& regions) {
    const Index least = grouping.minimumSize;
    const Index* basinSizes = regions.basinSizes.data();
    do {
        run.fill(view.sizes, view.size + 1, 0U);
        run.each(
            view.size, VOXLOOM_KERNEL(Index basin) {
                shared::add(view.sizes[view.roots[basin]], basinSizes[basin]);
                view.best[basin] = noIndex;
            });
        run.each(
            grouping.passes, VOXLOOM_KERNEL(Index link) {
                const std::array ends{view.roots[view.links[link].first], view.roots[view.links[link].second]};
                for (const Index root : ends) {
                    if (ends[0] != ends[1] && view.sizes[root] < least) {
                        shared::lower(view.best[root], std::uint64_t{link});
                    }
                }
            });
        run.each(
            view.size, VOXLOOM_KERNEL(Index root) {
                if (const std::uint64_t link = view.best[root]; link != noIndex) {
                    shared::store(view.joined[link], std::uint8_t{1});
                    shared::store(view.sizes[view.size], 1U);
                    Forest{view.parents}.join(view.links[link].first, view.links[link].second);
                }
            });
        findRoots(run, view);
    } while (regions.sizes.toHost(view.size) != 0);
    run.each(
        view.size,
        VOXLOOM_KERNEL(Index basin) { view.dropped[basin] |= view.sizes[view.roots[basin]] < least ? 1 : 0; });
}

/// Undoes the costliest merge within a basin's region, and returns whether there was one.
template <class Runner>
bool splitRegion(Runner& run, GroupView view, Index firstLink, Index basin, Regions& regions) {
    run.fill(view.best, 1, std::uint64_t{0});
    for (const bool cutting : {false, true}) {
        run.each(
            view.linkCount - firstLink, VOXLOOM_KERNEL(Index number) {
                const Link link = view.links[firstLink + number];
                std::uint8_t& joined = view.joined[firstLink + number];
                if (joined == 0 || view.roots[link.first] != view.roots[basin]) {
                    return;
                }
                if (cutting) {
                    joined = keyOf(link.value, 0) == view.best[0] ? 0 : 1;
                } else {
                    shared::raise(view.best[0], keyOf(link.value, 0));
                }
            });
    }
    followLinks(run, view);
    return regions.best.toHost(0) != 0;
}

/// Undoes the one merge at which two basins came into one region, if they are in one. The merges that came after it
/// stay.
template <class Runner>
void partBasins(Runner& run, GroupView view, Index firstLink, Link pair, Regions& regions) {
    const auto areTogether = [&] { return regions.roots.toHost(pair.first) == regions.roots.toHost(pair.second); };
    if (pair.first == pair.second || !areTogether()) {
        return;
    }
    // Bit 0 is set for a link that was joined at first, and bit 1 for one that was before the latest split.
    std::uint8_t* earlier = regions.earlier.resize(view.linkCount);
    run.each(view.linkCount, VOXLOOM_KERNEL(Index link) { earlier[link] = view.joined[link]; });
    do {
        run.each(
            view.linkCount,
            VOXLOOM_KERNEL(Index link) { earlier[link] = (earlier[link] & 1U) + 2 * view.joined[link]; });
    } while (splitRegion(run, view, firstLink, pair.first, regions) && areTogether());
    run.each(view.linkCount, VOXLOOM_KERNEL(Index link) { view.joined[link] |= earlier[link] == 1 ? 1 : 0; });
    followLinks(run, view);
}

template <class Runner>
void numberRegions(Runner& run, GroupView view, const Basins& basins, const Grouping& grouping, Regions& regions) {
    Index* numbers = view.sizes;
    Index* flags = view.parents;
    run.each(
        view.size + 1, VOXLOOM_KERNEL(Index basin) {
            numbers[basin] = basin < view.size && view.roots[basin] == basin && view.dropped[basin] == 0 ? 1 : 0;
            if (basin < view.size) {
                flags[basin] = 0;
            }
        });
    run.exclusiveScan(numbers, view.size + 1);
    findLeaders(run, view, basins.heights.data());
    const BasinLook* marks = regions.marks.assign(grouping.marks);
    run.each(
        grouping.marks.size(),
        VOXLOOM_KERNEL(Index mark) { shared::setBits(flags[view.roots[marks[mark].region]], marks[mark].style); });

    BasinLook* looks = regions.looks.resize(view.size);
    Index* leaders = regions.leaders.resize(view.size);
    const Place* summits = basins.summits.data();
    const Index markers = basins.markers - basins.kept;
    Tint* tints = regions.tints.resize(view.size);
    run.each(
        view.size, VOXLOOM_KERNEL(Index basin) {
            const Index leader = view.roots[basin] == basin ? ~numberInKey(view.best[basin]) : 0;
            tints[basin] = Tint::of(leader <= markers ? leader : static_cast<Index>(summits[leader]));
        });
    spreadHues(run, tints, view.size, view.roots,
               {basins.contacts.data(), grouping.isShown ? basins.contacts.size() : 0});
    const bool isolating = grouping.isolating;
    run.each(
        view.size, VOXLOOM_KERNEL(Index basin) {
            const Index root = view.roots[basin];
            const Index region = view.dropped[root] != 0 ? 0 : numbers[root] + 1;
            const Index leader = ~numberInKey(view.best[root]);
            const bool hidden = region == 0 || (isolating && (flags[root] & BasinLook::Isolated) == 0);
            looks[basin] = {region, tints[root].colour() | flags[root] | (hidden ? BasinLook::Hidden : 0)};
            if (basin == root && (region != 0 || basin == 0)) {
                leaders[region] = leader;
            }
        });
    regions.count = regions.sizes.toHost(view.size);
    regions.leaders.resize(regions.count + 1);
}

template <class Runner>
void groupBasins(Runner& run, const Basins& basins, const Grouping& grouping, Regions& regions) {
    const std::size_t size = std::size_t{basins.count} + 1;
    const GroupView view{size,
                         regions.links.size(),
                         regions.links.data(),
                         regions.joined.resize(regions.links.size()),
                         regions.parents.resize(size),
                         regions.roots.resize(size),
                         regions.sizes.resize(size + 1),
                         regions.best.resize(size),
                         regions.dropped.resize(size)};
    const Index firstLink = grouping.firstLink;
    const std::uint64_t limit = grouping.limit;
    const Index discarded = grouping.discarded;
    run.each(
        view.linkCount, VOXLOOM_KERNEL(Index link) {
            view.joined[link] = link >= firstLink && keyOf(view.links[link].value, link) <= limit ? 1 : 0;
        });
    run.each(size, VOXLOOM_KERNEL(Index basin) { view.dropped[basin] = basin == 0 || basin == discarded ? 1 : 0; });
    followLinks(run, view);
    if (const float floor = grouping.floor; floor > -infinity) {
        findLeaders(run, view, basins.heights.data());
        run.each(
            size, VOXLOOM_KERNEL(Index basin) {
                view.dropped[basin] |= valueInKey(view.best[view.roots[basin]]) <= floor ? 1 : 0;
            });
    }
    if (grouping.minimumSize > 0) {
        absorbSmall(run, view, grouping, regions);
    }
    regions.idleSplits.clear();
    for (std::size_t split = 0; split < grouping.splits.size(); ++split) {
        if (!splitRegion(run, view, firstLink, grouping.splits[split], regions)) {
            regions.idleSplits.push_back(split);
        }
    }
    for (const Link pair : grouping.partings) {
        partBasins(run, view, firstLink, pair, regions);
    }
    if (!grouping.joins.empty()) {
        const Link* joins = regions.edits.assign(grouping.joins);
        run.each(
            grouping.joins.size(), VOXLOOM_KERNEL(Index number) {
                if (const Link join = joins[number]; view.dropped[join.first] == 0 && view.dropped[join.second] == 0) {
                    Forest{view.parents}.join(join.first, join.second);
                }
            });
        findRoots(run, view);
    }
    numberRegions(run, view, basins, grouping, regions);
}

} // namespace voxloom::segment
