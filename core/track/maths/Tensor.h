#pragma once

#include "core/track/maths/Cholesky.h"

namespace voxloom::track {

/// A diffusion tensor in world axes, in µm²/ms.
struct alignas(16) Tensor {
    static constexpr int stride = 8;

    /// xx, yy, zz, xy, xz, yz, and padding.
    std::array<float, stride> terms;

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 diagonal() const { return {terms[0], terms[1], terms[2]}; }
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 offDiagonal() const { return {terms[3], terms[4], terms[5]}; }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float meanDiffusivity() const { return (terms[0] + terms[1] + terms[2]) / 3; }

    [[nodiscard]] VOXLOOM_HOST_DEVICE float fractionalAnisotropy() const {
        const float norm = squaredNorm(diagonal());
        return norm > 0 ? std::sqrt(1.5F * squaredNorm(diagonal() - meanDiffusivity()) / norm) : 0;
    }

    /// The diffusivity along a unit vector.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float along(glm::vec3 axis) const {
        return glm::dot(diagonal(), axis * axis) +
               2 * glm::dot(offDiagonal(), glm::vec3(axis.x * axis.y, axis.x * axis.z, axis.y * axis.z));
    }

    /// The eigenvector of the largest eigenvalue (Smith, CACM 1961), or zero where there is no single one.
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 principalDirection() const {
        const float spread = std::sqrt(squaredNorm(diagonal() - meanDiffusivity()) / 6);
        if (spread <= 0) {
            return glm::vec3(0);
        }
        const glm::vec3 on = (diagonal() - meanDiffusivity()) / spread;
        const glm::vec3 off = offDiagonal() / spread;
        const float determinant = glm::dot(glm::vec3(on.x, off.x, off.y),
                                           glm::cross(glm::vec3(off.x, on.y, off.z), glm::vec3(off.y, off.z, on.z)));
        const float largest = 2 * unitCircle(std::acos(glm::clamp(0.5F * determinant, -1.0F, 1.0F)) / 3).x;
        const glm::vec3 first(on.x - largest, off.x, off.y);
        const glm::vec3 second(off.x, on.y - largest, off.z);
        const glm::vec3 third(off.y, off.z, on.z - largest);
        const auto longer = [](glm::vec3 a, glm::vec3 b) { return glm::dot(a, a) >= glm::dot(b, b) ? a : b; };
        const glm::vec3 normal =
            longer(longer(glm::cross(first, second), glm::cross(first, third)), glm::cross(second, third));
        return glm::dot(normal, normal) > 1e-12F ? glm::normalize(normal) : glm::vec3(0);
    }

private:
    [[nodiscard]] VOXLOOM_HOST_DEVICE float squaredNorm(glm::vec3 onDiagonal) const {
        return glm::dot(onDiagonal, onDiagonal) + 2 * glm::dot(offDiagonal(), offDiagonal());
    }
};

/// The factors of the six tensor terms and of log S0 in one volume's log signal.
using TensorDesignRow = std::array<float, 7>;

struct TensorFit {
    const TensorDesignRow* design = nullptr;
    int volumes = 0;
};

/// Weighted least squares on the log signal, weighted first by the signal and then twice by the prediction
/// (Veraart et al., NeuroImage 2013). A voxel with no signal gives zero.
template <class Team>
VOXLOOM_HOST_DEVICE Tensor fitTensor(const Team& solo, const TensorFit& fit, const float* signal) {
    float largest = 0;
    for (int volume = 0; volume < fit.volumes; ++volume) {
        largest = glm::max(largest, signal[volume]);
    }
    Tensor tensor{};
    TensorDesignRow solution{};
    for (int pass = 0; largest > 0 && pass < 3; ++pass) {
        std::array<float, triangleSize<7>> normal{};
        TensorDesignRow next{};
        for (int volume = 0; volume < fit.volumes; ++volume) {
            const TensorDesignRow row = fit.design[volume];
            const float measured = glm::max(signal[volume] / largest, 1e-6F);
            float predicted = 0;
            VOXLOOM_UNROLL
            for (int term = 0; term < 7; ++term) {
                predicted += row[term] * solution[term];
            }
            const float weight = pass == 0 ? measured * measured : std::exp(2 * predicted);
            // Solving for the change to the solution keeps the rounding of the normal equations out of it.
            const float residual = std::log(measured) - predicted;
            VOXLOOM_UNROLL
            for (int column = 0; column < 7; ++column) {
                next[column] += weight * row[column] * residual;
                VOXLOOM_UNROLL
                for (int other = column; other < 7; ++other) {
                    normal[columnStart<7>(column) + other] += weight * row[column] * row[other];
                }
            }
        }
        solveSymmetric<7>(solo, normal.data(), next.data());
        float size = 0;
        for (int term = 0; term < 7; ++term) {
            solution[term] += next[term];
            size += std::abs(solution[term]);
        }
        if (!std::isfinite(size) || size > 1e6F) {
            break;
        }
        for (int term = 0; term < 6; ++term) {
            tensor.terms[term] = solution[term];
        }
    }
    return tensor;
}

} // namespace voxloom::track
