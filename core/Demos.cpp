#include "core/Demos.h"

#include "core/segment/Nuclei.h"
#include "core/trace/Phantom.h"
#include "core/track/Phantom.h"

namespace voxloom {

std::span<const Demo> demos() {
    static const std::vector<Demo> all{{"track", "tracking", "Phantom", track::makePhantom},
                                       {"segment", "segmentation", "Nuclei", segment::makeNuclei},
                                       {"trace", "tracing", "Vessels", trace::makeVessels},
                                       {"reconstruct", "reconstruction", "Grains", nullptr}};
    return all;
}

const Demo* demoAt(const Path& path) {
    const auto found = std::ranges::find(demos(), path, &Demo::path);
    return found != demos().end() ? &*found : nullptr;
}

} // namespace voxloom
