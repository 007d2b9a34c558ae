#include "tests/support/Suite.h"

#include "cuda/Cuda.h"

#include <fstream>

namespace voxloom::test {

std::string Suite::obstacle() const {
    if (onGpu() && !cuda::status().usable()) {
        return "it needs an NVIDIA GPU, and " + cuda::status().obstacle;
    }
    if (!dataFolder.empty() && !std::filesystem::exists(dataFile(dataFolder))) {
        return "the test data is not at " + dataFile(dataFolder).lexically_normal().string() +
               "; set VOXLOOM_TEST_DATA";
    }
    return "";
}

Engine& Suite::engine() {
    if (!engine_) {
        engine_ = std::make_unique<Engine>(onGpu());
    }
    return *engine_;
}

std::map<std::string, std::unique_ptr<Suite> (*)()>& registry() noexcept {
    static std::map<std::string, std::unique_ptr<Suite> (*)()> suites;
    return suites;
}

Path dataFile(const std::string& name) {
    return Path(qEnvironmentVariable("VOXLOOM_TEST_DATA", VOXLOOM_DEFAULT_DATA).toStdString()) /
           Path("diffusion/" + name).lexically_normal();
}

std::string contentsOf(const Path& file) {
    std::ostringstream text;
    text << std::ifstream(file, std::ios::binary).rdbuf();
    return text.str();
}

QString refusalOf(const std::function<void()>& work) {
    try {
        work();
    } catch (const InputError& error) {
        return error.what();
    }
    return {};
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values.at(values.size() / 2);
}

double angleBetween(glm::dvec3 first, glm::dvec3 second) {
    const double cosine = std::abs(glm::dot(first, second));
    return cosine > 0 ? std::atan2(glm::length(glm::cross(first, second)), cosine) * 180 / std::numbers::pi : 90;
}

glm::dvec3 vectorAt(const Volume& volume, std::size_t voxel, int firstFrame) {
    return {volume.at(voxel, firstFrame), volume.at(voxel, firstFrame + 1), volume.at(voxel, firstFrame + 2)};
}

double shareInCommon(const Streamlines& first, const Streamlines& second, float tolerance) {
    double shared = 0;
    for (std::size_t one = 0; one < first.count(); ++one) {
        const auto line = first.line(one);
        for (std::size_t other = 0; other < second.count(); ++other) {
            const auto match = second.line(other);
            const auto endsAt = [&](glm::vec3 front, glm::vec3 back) {
                return std::max(glm::distance(line.front(), front), glm::distance(line.back(), back)) <= tolerance;
            };
            if (match.size() == line.size() &&
                (endsAt(match.front(), match.back()) || endsAt(match.back(), match.front()))) {
                ++shared;
                break;
            }
        }
    }
    return shared / static_cast<double>(first.count());
}

} // namespace voxloom::test
