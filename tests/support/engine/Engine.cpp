#include "tests/support/engine/Engine.h"

#include "core/track/Tables.h"
#include "cuda/Cuda.h"

namespace voxloom::test {
namespace {

std::string nameOf(const std::string& setting) {
    return setting.substr(0, setting.find('='));
}
std::string valueOf(const std::string& setting) {
    return setting.substr(setting.find('=') + 1);
}
bool isForScan(const std::string& setting) {
    return std::ranges::count(track::scanParameters(), nameOf(setting), &Parameter::name) > 0;
}

} // namespace

Parameters parametersOf(ParameterTable table, const Settings& settings) {
    Parameters parameters(table);
    for (const auto& setting : settings) {
        parameters.set(nameOf(setting), parseValue(parameters.describe(nameOf(setting)), valueOf(setting)));
    }
    return parameters;
}

Settings operator+(Settings first, const Settings& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Engine::Engine(bool onGpu)
    : stages_(onGpu ? cuda::backend() : hostBackend(), cache_), images_(imagesOn(*stages_.backend().device)) {}

Source Engine::source(const Path& file, const Settings& settings) {
    Settings own;
    std::ranges::copy_if(settings, std::back_inserter(own), isForScan);
    return {file, parametersOf(track::scanParameters(), own)};
}

track::Request Engine::request(const Path& file, const Settings& settings) {
    Settings tracking;
    std::vector<track::Roi> regions;
    for (const auto& setting : settings) {
        if (const auto name = nameOf(setting); name == "include" || name == "exclude" || name == "end") {
            regions.push_back(stages_.region(parseRegion(name, valueOf(setting)), nullptr));
        } else if (!isForScan(setting)) {
            tracking.push_back(setting);
        }
    }
    return stages_.request(source(file, settings), parametersOf(track::trackParameters(), tracking), regions);
}

Tracts Engine::track(const Path& file, const Settings& settings, std::uint64_t seedsAtATime) {
    track::Tracker tracker(stages_.backend(), images_);
    track::LineStore store(stages_.backend());
    tracker.restart(request(file, settings));
    while (!tracker.isDone()) {
        tracker.advance(seedsAtATime, store);
    }
    Tracts tracts{.tally = tracker.tally()};
    store.download(tracts.lines);
    return tracts;
}

} // namespace voxloom::test
