#include "core/compute/HostMemory.h"
#include "core/compute/HostRunner.h"
#include "core/reconstruct/ChainOn.h"

#include <unsupported/Eigen/FFT>

#include <immintrin.h>

namespace voxloom::reconstruct {
namespace {

constexpr int tileWidth = 64;
constexpr int tileHeight = 32;
using Tile = std::array<std::array<float, tileWidth>, tileHeight>;

/// Adds one row to a tile whose first voxel falls at `start`, and all of whose voxels fall well within the row.
void addPlainly(Tile& tile, const float* row, float start, glm::vec2 way) {
    for (int y = 0; y < tileHeight; ++y) {
        for (int x = 0; x < tileWidth; ++x) {
            const float place = start + way.y * static_cast<float>(y) + way.x * static_cast<float>(x);
            const int low = static_cast<int>(place);
            tile[y][x] += row[low] + (place - static_cast<float>(low)) * (row[low + 1] - row[low]);
        }
    }
}

/// The same. Eight voxels side by side fall within eight values of a row, which one load and one shuffle fetch.
__attribute__((target("avx2,fma"))) void addByShuffles(Tile& tile, const float* row, float start, glm::vec2 way) {
    // Each lane's place beyond that of the lowest, which rounding must not take to 8.
    const __m256 lanes = _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7);
    const __m256 beyond = (way.x < 0 ? 7 - lanes : lanes) * std::min(std::fabs(way.x), 0.9999995F);
    const float lowest = start + std::min(7 * way.x, 0.0F);
    for (int y = 0; y < tileHeight; ++y) {
        std::array<int, 8> firsts{};
        std::array<float, 8> rests{};
        const __m256 starts = lowest + way.y * static_cast<float>(y) + lanes * (8 * way.x);
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(firsts.data()), _mm256_cvttps_epi32(starts));
        _mm256_storeu_ps(rests.data(), starts - _mm256_floor_ps(starts));
        for (int run = 0; run < tileWidth / 8; ++run) {
            const __m256 places = beyond + rests[run];
            const __m256i lows = _mm256_cvttps_epi32(places);
            const __m256 left = _mm256_permutevar8x32_ps(_mm256_loadu_ps(row + firsts[run]), lows);
            const __m256 right = _mm256_permutevar8x32_ps(_mm256_loadu_ps(row + firsts[run] + 1), lows);
            float* sums = &tile[y][8 * run];
            _mm256_storeu_ps(
                sums, _mm256_fmadd_ps(places - _mm256_cvtepi32_ps(lows), right - left, left + _mm256_loadu_ps(sums)));
        }
    }
}

void backprojectTile(const Backprojection& job, glm::ivec3 corner) {
    static const auto add =
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? addByShuffles : addPlainly;
    Tile tile{};
    const glm::vec2 place = glm::ivec2(job.block.corner + corner) - job.middle;
    for (int number = 0; number < job.viewCount; ++number) {
        const View& view = job.views[number];
        const float* row = job.rowOf(corner.z, number);
        const float start = view.middle + glm::dot(view.way, place);
        const glm::vec2 span = view.way * glm::vec2(tileWidth, tileHeight);
        if (start + std::min(span.x, 0.0F) + std::min(span.y, 0.0F) > 1 &&
            start + std::max(span.x, 0.0F) + std::max(span.y, 0.0F) + 10 < static_cast<float>(job.length)) {
            add(tile, row, start, view.way);
            continue;
        }
        for (int voxel = 0; voxel < tileWidth * tileHeight; ++voxel) {
            tile[voxel / tileWidth][voxel % tileWidth] += job.valueAt(
                row, start + glm::dot(view.way, glm::vec2(glm::ivec2(voxel % tileWidth, voxel / tileWidth))));
        }
    }
    for (int y = 0; y < std::min(tileHeight, job.block.shape.y - corner.y); ++y) {
        for (int x = 0; x < std::min(tileWidth, job.block.shape.x - corner.x); ++x) {
            job.target.set(job.block.corner + corner + glm::ivec3(x, y, 0), tile[y][x]);
        }
    }
}

constexpr glm::ivec3 coneTile(32, 8, 16);

/// For each view, the tile's shadows are found once, and its slices then read a few rows at a time.
void backprojectTile(const ConeBackprojection& job, const Block& tile) {
    constexpr std::size_t area = std::size_t{coneTile.x} * coneTile.y;
    std::array<std::array<float, area>, coneTile.z> sums{};
    std::array<Shadow, area> shadows{};
    const int count = tile.shape.x * tile.shape.y;
    const auto voxelOf = [&](int number, int slice) {
        return tile.corner + glm::ivec3(number % tile.shape.x, number / tile.shape.x, slice);
    };
    for (int view = 0; view < job.base.viewCount; ++view) {
        for (int number = 0; number < count; ++number) {
            shadows[number] = job.shadowOf(job.base.views[view], voxelOf(number, 0));
        }
        for (int slice = 0; slice < tile.shape.z; ++slice) {
            for (int number = 0; number < count; ++number) {
                const Shadow& shadow = shadows[number];
                sums[slice][number] +=
                    job.weightOf(shadow) * job.valueAt(view, {shadow.column, job.rowOf(shadow, tile.corner.z + slice)});
            }
        }
    }
    for (int number = 0; number < count * tile.shape.z; ++number) {
        job.base.target.set(voxelOf(number % count, number / count), sums[number / count][number % count]);
    }
}

/// Lines of `length` numbers that lie `stride` apart; `startOf(line)` gives each one's first.
template <class StartOf>
void transformLines(std::size_t lines, int length, std::size_t stride, bool inverse, const StartOf& startOf) {
    parallelFor(lines, [&](std::size_t begin, std::size_t end) {
        thread_local Eigen::FFT<float> fft({}, Eigen::FFT<float>::Unscaled);
        std::vector<std::complex<float>> given(length);
        std::vector<std::complex<float>> result(length);
        for (std::size_t line = begin; line < end; ++line) {
            Complex* values = startOf(line);
            for (int place = 0; place < length; ++place) {
                given[place] = {values[place * stride].x, values[place * stride].y};
            }
            inverse ? fft.inv(result.data(), given.data(), length) : fft.fwd(result.data(), given.data(), length);
            for (int place = 0; place < length; ++place) {
                values[place * stride] = {result[place].real(), result[place].imag()};
            }
        }
    });
}

struct HostProcessor : HostRunner {
    explicit HostProcessor(Device& /*device*/) {}

    static void transform(Complex* values, glm::ivec2 size, int count, bool inverse) {
        const std::size_t width = size.x;
        transformLines(static_cast<std::size_t>(size.y) * count, size.x, 1, inverse,
                       [&](std::size_t row) { return values + row * width; });
        if (size.y > 1) {
            transformLines(width * count, size.y, width, inverse, [&](std::size_t column) {
                return values + column / width * width * size.y + column % width;
            });
        }
    }

    static void backproject(const Backprojection& job) {
        const glm::ivec3 tile(tileWidth, tileHeight, 1);
        const bool isThin = std::min(job.block.shape.x, job.block.shape.y) < 3;
        const Grid parts{isThin ? job.block.shape : (job.block.shape - 1) / tile + 1};
        parallelFor(parts.voxelCount(), [&](std::size_t begin, std::size_t end) {
            for (std::size_t part = begin; part < end; ++part) {
                isThin ? job.sum(parts.voxelAt(part)) : backprojectTile(job, parts.voxelAt(part) * tile);
            }
        });
    }

    static void backproject(const ConeBackprojection& job) {
        const Block& block = job.base.block;
        const Grid parts{job.turn.y != 0 ? block.shape : (block.shape - 1) / coneTile + 1};
        parallelFor(parts.voxelCount(), [&](std::size_t begin, std::size_t end) {
            for (std::size_t part = begin; part < end; ++part) {
                const glm::ivec3 place = parts.voxelAt(part);
                job.turn.y != 0 ? job.sum(place)
                                : backprojectTile(job, Block{block.corner + place * coneTile, coneTile}.within(block));
            }
        });
    }

    static double memory() { return hostMemory(); }
};

} // namespace

std::unique_ptr<Chain> makeHostChain(const std::shared_ptr<Device>& device) {
    return std::make_unique<ChainOn<HostProcessor>>(device);
}

} // namespace voxloom::reconstruct
