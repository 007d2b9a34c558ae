#pragma once

#include "core/io/projections/ProjectionFile.h"

// What laboratory scanners write beside their projections.

namespace voxloom::io {

/// Nikon's .xtekct, Waygate's .pca, or the log of a Bruker SkyScan.
[[nodiscard]] bool describesConeBeam(const Path& file);
/// The one that is in a folder; or that lies beside a file or a folder whose images' names begin with its own. Empty if
/// there is none.
[[nodiscard]] Path coneHeaderOf(const Path& path);
/// What the names of its projections begin with, in lower case; empty if it does not say.
[[nodiscard]] std::string prefixOfProjections(const Path& header);
/// Gives a scan, which has its pages, what the header says. Throws InputError for one that is not a plain circle.
void takeConeHeader(ProjectionFile& scan, const Path& header);

} // namespace voxloom::io
