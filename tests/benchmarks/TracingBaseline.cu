// A thread costs one candidate, by the engine's own cost. Launches and read-backs bound the speed.

#include "cuda/Runner.cuh"
#include "tests/benchmarks/Baselines.h"

namespace voxloom::test {

using namespace trace;

/// Of `count` candidates, which `candidate(number)` makes on either processor.
template <class Candidate>
Pose cheapestOf(DeviceArray<float>& room, const Field& field, int count, bool ahead, Candidate candidate) {
    float* costs = room.resize(count);
    cuda::Runner::each(
        count, VOXLOOM_KERNEL(std::uint32_t number) { costs[number] = matchOf(field, candidate(number), ahead).cost; });
    const auto read = room.toHost();
    return candidate(static_cast<int>(std::min_element(read.begin(), read.end()) - read.begin()));
}

Pose stepByReadingBack(Device& device, const Field& field, Pose pose, int steps) {
    DeviceArray<float> room(device);
    const float turn = field.turn;
    for (int step = 0; step < steps; ++step) {
        pose = cheapestOf(room, field, directionCandidates, true, [=] __host__ __device__(int number) {
            return Pose{pose.position, turned(pose.direction, turn * spiralPoint(number, directionCandidates)),
                        pose.radius};
        });
        pose.position += strideOf(pose.radius) * pose.direction;
        pose = cheapestOf(room, field, positionCandidates, false, [=] __host__ __device__(int number) {
            const glm::vec2 point = spiralPoint(number, positionCandidates) * (0.5F * pose.radius + 0.4F);
            const Perpendiculars across = acrossOf(pose.direction);
            return Pose{pose.position + point.x * across.first + point.y * across.second, pose.direction, pose.radius};
        });
        pose = cheapestOf(room, field, sizeCandidates, false, [=] __host__ __device__(int number) {
            return Pose{pose.position, pose.direction,
                        pose.radius * std::pow(1.3F, 2.0F * number / (sizeCandidates - 1) - 1)};
        });
    }
    return pose;
}

} // namespace voxloom::test
