#pragma once

#include "core/io/network/Swc.h"
#include "core/pipeline/Cache.h"
#include "core/scene/DrawList.h"

// What the window shows of a network.

namespace voxloom {

/// A network after its edits.
struct Proofread {
    Network network;
    std::vector<Branch> branches;
    std::size_t pieces = 0;
    int loops = 0;
};

struct NetworkOutcome {
    std::shared_ptr<const Proofread> whole;
    bool dark = false;
    std::uint64_t steps = 0;
    double steppingSeconds = 0;
    std::vector<std::size_t> missedSeeds;
    std::optional<std::size_t> selectedBranch;
    /// The selected node, or else the first root, with the patches that won there.
    std::optional<Node> inspected;
    std::optional<Patches> patches;
};

struct EndKind {
    EndReason stop;
    const char* words;
    glm::vec3 colour;
};
inline constexpr std::array<EndKind, 4> endKinds{{{EndReason::Cost, "the cost stayed too high", {1, 0.3, 0.25}},
                                                  {EndReason::Edge, "left the volume", {0.35, 0.6, 1}},
                                                  {EndReason::Joined, "met a traced tube", {1, 0.4, 1}},
                                                  {EndReason::Cut, "cut by hand", {1, 0.65, 0.1}}}};

/// By networkAppearance(). Sets the drawing's range and its title.
[[nodiscard]] std::vector<Capsule> capsulesOf(const NetworkOutcome& outcome, const Parameters& appearance,
                                              const std::string& unit, double growth, NetworkDrawing& drawing);
/// For a network in the tracer's space of a grid: in one colour, with no marks.
void addCapsules(const Network& network, const Grid& grid, glm::vec3 colour, std::vector<Capsule>& capsules);

[[nodiscard]] std::shared_ptr<const io::SwcFile> swcIn(Cache& cache, const Path& file);

} // namespace voxloom
