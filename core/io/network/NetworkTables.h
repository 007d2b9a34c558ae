#pragma once

#include "core/data/network/Morphometry.h"
#include "core/io/OutputFile.h"

// A network's measures and its graph, as the text of files.

namespace voxloom::io {

/// A row for each branch, and one of totals.
[[nodiscard]] std::string branchesCsv(const Network& network, const std::string& unit);
[[nodiscard]] std::string summaryCsv(std::span<const NetworkMeasure> measures, const std::string& unit);
/// For each piece, with one step for all.
[[nodiscard]] std::string shollCsv(const Network& network, double step, const std::string& unit);
[[nodiscard]] std::string radiiCsv(const Network& network, const std::string& unit);
[[nodiscard]] std::string radiusProfileCsv(const RadiusProfile& profile, const std::string& unit);

// The graph's nodes are the ends, junctions, somata and roots, and its edges are the branches.
[[nodiscard]] std::string nodesCsv(const Network& network, const std::string& unit);
[[nodiscard]] std::string edgesCsv(const Network& network, const std::string& unit);
[[nodiscard]] std::string graphMlOf(const Network& network, const Provenance& provenance);

} // namespace voxloom::io
