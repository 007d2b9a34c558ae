// As silx backprojects: a thread sums four pixels, with one interpolated texture fetch for each pixel and angle. The
// texture units bound the speed.

#include "cuda/Runner.cuh"
#include "tests/benchmarks/Baselines.h"

namespace voxloom::test {

using cuda::check;
using reconstruct::View;

__global__ void sumByFetching(cudaTextureObject_t rows, const View* views, int count, int side, float* slice) {
    __shared__ View batch[256];
    const glm::ivec2 pixel(blockIdx.x * 32 + threadIdx.x % 16 * 2, blockIdx.y * 32 + threadIdx.x / 16 * 2);
    const glm::vec2 place = pixel - side / 2;
    glm::vec4 sums(0);
    for (int first = 0; first < count; first += 256) {
        __syncthreads();
        batch[threadIdx.x] = views[min(first + threadIdx.x, count - 1)];
        __syncthreads();
        for (int number = 0; number < min(256, count - first); ++number) {
            const View view = batch[number];
            const float column = view.middle + glm::dot(view.way, place) + 0.5F;
            const float row = first + number + 0.5F;
            sums += glm::vec4(tex2D<float>(rows, column, row), tex2D<float>(rows, column + view.way.x, row),
                              tex2D<float>(rows, column + view.way.y, row),
                              tex2D<float>(rows, column + view.way.x + view.way.y, row));
        }
    }
    for (int part = 0; part < 4; ++part) {
        slice[offsetOf({pixel.x + part % 2, pixel.y + part / 2, 0}, {side, side, 1})] = sums[part];
    }
}

Volume backprojectByFetching(Device& device, std::span<const float> filtered, std::span<const View> views, int side,
                             const std::function<void(const std::function<void()>&)>& timed) {
    const std::size_t width = filtered.size() / views.size();
    const auto format = cudaCreateChannelDesc<float>();
    cudaArray_t allocated = nullptr;
    check(cudaMallocArray(&allocated, &format, width, views.size()), "allocating a sinogram");
    const std::unique_ptr<cudaArray, decltype(&cudaFreeArray)> array(allocated, cudaFreeArray);
    check(cudaMemcpy2DToArray(array.get(), 0, 0, filtered.data(), 4 * width, 4 * width, views.size(),
                              cudaMemcpyHostToDevice),
          "taking a sinogram");
    const cuda::TextureObject texture(array.get(), {}, cudaFilterModeLinear);
    const DeviceArray<View> table(device, views);
    auto slice = Volume::zeros({{side, side, 1}});
    DeviceArray<float> sums(device);
    sums.resize(slice.grid.voxelCount());
    timed([&] {
        sumByFetching<<<dim3(side / 32, side / 32), 256, 0, cuda::stream()>>>(
            texture.handle(), table.data(), static_cast<int>(views.size()), side, sums.data());
        check(cudaGetLastError(), "launching a kernel");
        device.finish();
    });
    sums.copyTo(slice.stored<float>().data());
    return slice;
}

} // namespace voxloom::test
