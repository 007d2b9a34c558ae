#pragma once

#include "core/compute/Team.h"

// MP-PCA (Veraart et al., NeuroImage 2016), with the noise estimate of Cordero-Grande et al. (NeuroImage 2019). The
// covariance of a window's signals is made tridiagonal by reflections, and its eigenvalues are found by bisection. Only
// the middle voxel is projected on the leading eigenvectors, so those are never formed but by inverse iteration from
// it.

namespace voxloom::track {

struct Denoising {
    /// Some slices of the scan, with each voxel's volumes together.
    const float* signal = nullptr;
    glm::ivec3 shape{0};
    int volumes = 0;
    /// It has at least as many voxels as there are volumes, and is moved to lie within the slices.
    glm::ivec3 window{1};

    /// What a team needs, which is too much for a kernel's shared memory.
    [[nodiscard]] VOXLOOM_HOST_DEVICE std::size_t workFloats() const {
        return static_cast<std::size_t>(volumes) * (volumes + 10);
    }
};

template <class Team>
class VoxelDenoiser {
public:
    VOXLOOM_HOST_DEVICE VoxelDenoiser(const Team& team, const Denoising& job, float* work)
        : team_(team), job_(job), size_(job.volumes), work_(work) {}

    /// Writes the voxel's volumes, and then the deviation of its noise.
    VOXLOOM_HOST_DEVICE void denoise(glm::ivec3 voxel, float* result) const {
        const float* own = signalAt(voxel);
        const float scale = fillCovariance(voxel);
        each(0, [&](int index) { vector(Rest)[index] = own[index] / scale; });
        tridiagonalise();
        findEigenvalues();
        const auto [noisy, variance] = noiseInEigenvalues();
        for (int component = size_ - 1; component >= noisy; --component) {
            removeComponent(vector(Low)[component]);
        }
        for (int row = size_ - 3; row >= 0; --row) {
            reflect(row, vector(Rest));
        }
        each(0, [&](int index) { result[index] = own[index] - vector(Rest)[index] * scale; });
        if (team_.rank() == 0) {
            result[size_] = std::sqrt(variance) * scale;
        }
    }

private:
    /// The vectors that follow the matrix. `Rest` is the voxel's signal less the components that have been taken.
    enum Vector : std::uint8_t { Diagonal, Beside, Rest, Product, Low, High, Pivots, Counts, Trial };

    struct Noise {
        int components;
        float variance;
    };

    [[nodiscard]] VOXLOOM_HOST_DEVICE float* rowOf(int row) const {
        return work_ + static_cast<std::size_t>(row) * size_;
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float* vector(Vector name) const { return rowOf(size_ + name); }
    [[nodiscard]] VOXLOOM_HOST_DEVICE const float* signalAt(glm::ivec3 voxel) const {
        return job_.signal + offsetOf(voxel, job_.shape) * size_;
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE int windowVoxels() const { return job_.window.x * job_.window.y * job_.window.z; }

    /// Shares the indices from `first` on among the lanes, and waits for all.
    template <class Body>
    VOXLOOM_HOST_DEVICE void each(int first, const Body& body) const {
        team_.sync();
        const int size = size_;
        for (int index = first + team_.rank(); index < size; index += Team::size) {
            body(index);
        }
        team_.sync();
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE float dot(int first, const float* one, const float* other) const {
        float sum = 0;
        each(first, [&](int index) { sum += one[index] * other[index]; });
        return team_.sum(sum);
    }

    VOXLOOM_HOST_DEVICE void addScaled(int first, float* __restrict target, const float* __restrict source,
                                       float factor) const {
        each(first, [=](int index) { target[index] += factor * source[index]; });
    }

    /// Of the signal over its largest value, which it returns.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float fillCovariance(glm::ivec3 voxel) const {
        const glm::ivec3 window = job_.window;
        const glm::ivec3 corner = glm::clamp(voxel - window / 2, glm::ivec3(0), job_.shape - window);
        const auto neighbour = [&](int near) {
            return signalAt(corner +
                            glm::ivec3(near % window.x, near / window.x % window.y, near / window.x / window.y));
        };
        float scale = 1e-30F;
        for (int near = 0; near < windowVoxels(); ++near) {
            each(0, [&, signal = neighbour(near)](int index) { scale = glm::max(scale, std::abs(signal[index])); });
        }
        scale = team_.max(scale);
        for (int row = 0; row < size_; ++row) {
            each(row, [&](int column) { rowOf(row)[column] = 0; });
        }
        for (int near = 0; near < windowVoxels(); ++near) {
            float* scaled = vector(Product);
            each(0, [&, signal = neighbour(near)](int index) { scaled[index] = signal[index] / scale; });
            for (int row = 0; row < size_; ++row) {
                addScaled(row, rowOf(row), scaled, scaled[row]);
            }
        }
        for (int row = 0; row < size_; ++row) {
            each(row + 1, [&](int column) { rowOf(column)[row] = rowOf(row)[column]; });
        }
        return scale;
    }

    /// By the unit vector that a row holds beyond the diagonal.
    VOXLOOM_HOST_DEVICE void reflect(int row, float* target) const {
        addScaled(row + 1, target, rowOf(row), -2 * dot(row + 1, rowOf(row), target));
    }

    /// Householder's method, which also turns `Rest`.
    VOXLOOM_HOST_DEVICE void tridiagonalise() const {
        float* product = vector(Product);
        for (int row = 0; row + 2 < size_; ++row) {
            float* normal = rowOf(row);
            const int next = row + 1;
            const float length = std::sqrt(dot(next, normal, normal));
            const float beside = normal[next] > 0 ? -length : length;
            const float scale = length > 1e-15F ? 1 / std::sqrt(2 * length * (length + std::abs(normal[next]))) : 0;
            each(next, [&](int index) {
                normal[index] = (normal[index] - (index == next ? beside : 0)) * scale;
                product[index] = 0;
            });
            if (team_.rank() == 0) {
                vector(Beside)[next] = beside;
            }
            for (int other = next; other < size_; ++other) {
                addScaled(next, product, rowOf(other), 2 * normal[other]);
            }
            addScaled(next, product, normal, -dot(next, normal, product));
            for (int other = next; other < size_; ++other) {
                addScaled(next, rowOf(other), product, -normal[other]);
                addScaled(next, rowOf(other), normal, -product[other]);
            }
            reflect(row, vector(Rest));
        }
        each(0, [&](int index) {
            vector(Diagonal)[index] = rowOf(index)[index];
            if (index == 0 || index == size_ - 1) {
                vector(Beside)[index] = index == 0 ? 0 : rowOf(index - 1)[index];
            }
        });
    }

    /// Leaves them in `Low`, rising. All are sought at once, by halving their ratios' range with Sturm's counts.
    VOXLOOM_HOST_DEVICE void findEigenvalues() const {
        float* __restrict low = vector(Low);
        float* __restrict high = vector(High);
        float* __restrict trials = vector(Trial);
        float* __restrict pivots = vector(Pivots);
        float* __restrict counts = vector(Counts);
        float trace = 0;
        each(0, [&](int index) { trace += vector(Diagonal)[index]; });
        trace = glm::max(team_.sum(trace), 1e-6F);
        each(0, [=](int index) {
            low[index] = 1e-10F * trace;
            high[index] = 1.01F * trace;
        });
        for (int round = 0; round < 26; ++round) {
            each(0, [=](int index) {
                trials[index] = std::sqrt(low[index] * high[index]);
                pivots[index] = 1;
                counts[index] = 0;
            });
            for (int row = 0; row < size_; ++row) {
                const float diagonal = vector(Diagonal)[row];
                const float square = vector(Beside)[row] * vector(Beside)[row] + 1e-30F;
                each(0, [=](int index) {
                    pivots[index] = diagonal - trials[index] - square / pivots[index];
                    counts[index] += 0.5F - std::copysign(0.5F, pivots[index]);
                });
            }
            each(0,
                 [=](int index) { (counts[index] > static_cast<float>(index) ? high : low)[index] = trials[index]; });
        }
    }

    /// The most of the least eigenvalues that spread no wider than Marchenko and Pastur's law lets noise of their mean.
    [[nodiscard]] VOXLOOM_HOST_DEVICE Noise noiseInEigenvalues() const {
        const float* values = vector(Low);
        Noise noise{0, 0};
        float sum = 0;
        for (int count = 1; count <= size_; ++count) {
            sum += values[count - 1];
            const float mean = sum / static_cast<float>(count);
            const float ratio = static_cast<float>(count) / static_cast<float>(windowVoxels() - size_ + count);
            if (values[count - 1] - values[0] < 4 * std::sqrt(ratio) * mean) {
                noise = {count, mean / static_cast<float>(windowVoxels())};
            }
        }
        return noise;
    }

    /// Solves (T - shift) x = trial in place, on one lane.
    VOXLOOM_HOST_DEVICE void solveShifted(float shift, float* trial) const {
        const float* beside = vector(Beside);
        float* pivots = vector(Pivots);
        const float least = 1e-7F * shift;
        for (int row = 0; row < size_; ++row) {
            const float factor = row > 0 ? beside[row] / pivots[row - 1] : 0;
            const float pivot = vector(Diagonal)[row] - shift - factor * beside[row];
            pivots[row] = std::abs(pivot) < least ? least : pivot;
            trial[row] -= row > 0 ? factor * trial[row - 1] : 0;
        }
        for (int row = size_ - 1; row >= 0; --row) {
            trial[row] = (trial[row] - (row + 1 < size_ ? beside[row + 1] * trial[row + 1] : 0)) / pivots[row];
        }
    }

    /// Starting from `Rest` itself finds its own share of eigenvectors whose values are too close to tell apart.
    VOXLOOM_HOST_DEVICE void removeComponent(float eigenvalue) const {
        float* trial = vector(Trial);
        each(0, [&](int index) { trial[index] = vector(Rest)[index] * eigenvalue; });
        for (int round = 0; round < 2; ++round) {
            if (team_.rank() == 0) {
                solveShifted(eigenvalue, trial);
            }
            const float length = std::sqrt(dot(0, trial, trial));
            const bool isFound = length > 1e-18F && isFinite(length);
            each(0, [&](int index) {
                trial[index] = isFound ? trial[index] / length * (round == 0 ? eigenvalue : 1) : 0;
            });
        }
        addScaled(0, vector(Rest), trial, -dot(0, trial, vector(Rest)));
    }

    Team team_;
    Denoising job_;
    int size_;
    float* work_;
};

} // namespace voxloom::track
