#include "core/base/Error.h"
#include "cuda/Cuda.h"

namespace voxloom::cuda {

const Status& status() {
    static const Status absent{.obstacle = "this build has no CUDA back end"};
    return absent;
}

Backend backend() {
    throw DeviceError(status().obstacle);
}
std::unique_ptr<Buffer> borrowBuffer(unsigned /*glBuffer*/) {
    throw DeviceError(status().obstacle);
}
std::unique_ptr<Image> borrowTexture(unsigned /*glTexture*/, const Grid& /*grid*/, TexelScale /*scale*/) {
    throw DeviceError(status().obstacle);
}
std::unique_ptr<Canvas> borrowCanvas(unsigned /*glTexture*/, const Grid& /*grid*/) {
    throw DeviceError(status().obstacle);
}
void keepFreedMemory() {}
std::size_t usedBytes() {
    throw DeviceError(status().obstacle);
}
std::unique_ptr<LabelImage> borrowLabels(unsigned /*glTexture*/, const Grid& /*grid*/) {
    throw DeviceError(status().obstacle);
}

} // namespace voxloom::cuda
