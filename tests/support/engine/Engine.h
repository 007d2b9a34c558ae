#pragma once

#include "core/track/Stages.h"

namespace voxloom::test {

/// Values in the form "name=value".
using Settings = std::vector<std::string>;
[[nodiscard]] Parameters parametersOf(ParameterTable table, const Settings& settings);
[[nodiscard]] Settings operator+(Settings first, const Settings& second);

struct Tracts {
    Streamlines lines;
    track::Tally tally;
};

/// The stages on one device, with their results kept from one call to the next.
class Engine {
public:
    explicit Engine(bool onGpu);

    [[nodiscard]] track::Stages& stages() { return stages_; }
    [[nodiscard]] ImageCache& images() { return images_; }
    /// Each setting goes to the scan's table or to tracking's, or is a region such as "include=0,0,0,5".
    [[nodiscard]] static Source source(const Path& file, const Settings& settings = {});
    [[nodiscard]] track::Request request(const Path& file, const Settings& settings);
    [[nodiscard]] Tracts track(const Path& file, const Settings& settings, std::uint64_t seedsAtATime = 1U << 20U);

private:
    Cache cache_{ignoreProgress};
    track::Stages stages_;
    ImageCache images_;
};

} // namespace voxloom::test
