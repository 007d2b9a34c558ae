#pragma once

#include "core/io/OutputFile.h"
#include "core/trace/Network.h"

namespace voxloom::io {

/// Every parent comes before its children. SWC holds only trees, so loops are cut; it returns how many.
int writeSwc(const Path& path, trace::Network network, const Provenance& provenance);

} // namespace voxloom::io
