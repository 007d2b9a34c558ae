#include "cuda/Cuda.h"
#include "cuda/Runtime.h"

#include <cuda_gl_interop.h>

namespace voxloom::cuda {
namespace {

/// A GL object's registration, mapped for as long as anyone has acquired it.
class Registration : public NonCopyable {
public:
    template <class Register>
    explicit Registration(const Register& registerObject) {
        check(registerObject(&resource_), "sharing memory with OpenGL");
    }
    ~Registration() override { disregard(cudaGraphicsUnregisterResource(resource_)); }

    cudaGraphicsResource_t map() {
        if (users_ == 0) {
            check(cudaGraphicsMapResources(1, &resource_, stream()), "mapping an OpenGL object");
        }
        ++users_;
        return resource_;
    }
    /// The array may change from one mapping to the next.
    cudaArray_t mapArray() {
        cudaArray_t array = nullptr;
        check(cudaGraphicsSubResourceGetMappedArray(&array, map(), 0, 0), "mapping an OpenGL texture");
        return array;
    }
    void unmap() noexcept {
        if (--users_ == 0) {
            disregard(cudaGraphicsUnmapResources(1, &resource_, stream()));
        }
    }

private:
    cudaGraphicsResource_t resource_ = nullptr;
    int users_ = 0;
};

class BorrowedBuffer : public Buffer {
public:
    explicit BorrowedBuffer(unsigned name)
        : registration_([&](auto* resource) {
              return cudaGraphicsGLRegisterBuffer(resource, name, cudaGraphicsRegisterFlagsNone);
          }) {}

    void acquire() override {
        std::size_t bytes = 0;
        check(cudaGraphicsResourceGetMappedPointer(&data_, &bytes, registration_.map()), "mapping an OpenGL buffer");
    }
    void release() noexcept override { registration_.unmap(); }
    void reserve(std::size_t /*bytes*/, std::size_t /*kept*/) override {}
    [[nodiscard]] std::byte* data() const override { return static_cast<std::byte*>(data_); }

private:
    Registration registration_;
    void* data_ = nullptr;
};

class BorrowedTexture : public Image {
public:
    BorrowedTexture(unsigned name, const Grid& grid, TexelScale scale)
        : registration_([&](auto* resource) {
              return cudaGraphicsGLRegisterImage(resource, name, GL_TEXTURE_3D, cudaGraphicsRegisterFlagsReadOnly);
          }),
          view_(imageViewOf(grid, scale)) {}

    void acquire() override {
        if (cudaArray_t array = registration_.mapArray(); array != array_) {
            samplers_ = std::make_unique<Samplers>(array, view_);
            array_ = array;
        }
    }
    void release() noexcept override { registration_.unmap(); }
    [[nodiscard]] ImageView view() const override { return view_; }

private:
    Registration registration_;
    cudaArray_t array_ = nullptr;
    std::unique_ptr<Samplers> samplers_;
    ImageView view_;
};

struct WritableTexture {
    explicit WritableTexture(unsigned name)
        : registration([&](auto* resource) {
              return cudaGraphicsGLRegisterImage(resource, name, GL_TEXTURE_3D,
                                                 cudaGraphicsRegisterFlagsSurfaceLoadStore);
          }) {}

    /// Returns whether the array is a new one.
    bool map() {
        cudaArray_t earlier = array;
        array = registration.mapArray();
        const bool isNew = array != earlier;
        if (isNew) {
            surface = std::make_unique<SurfaceObject>(array);
        }
        return isNew;
    }

    Registration registration;
    cudaArray_t array = nullptr;
    std::unique_ptr<SurfaceObject> surface;
};

class BorrowedLabels : public LabelImage {
public:
    BorrowedLabels(unsigned name, const Grid& grid) : texture_(name), shape_(grid.shape) {}

    void acquire() override { texture_.map(); }
    void release() noexcept override { texture_.registration.unmap(); }
    [[nodiscard]] LabelView view() const override { return {.surface = texture_.surface->handle(), .shape = shape_}; }

private:
    WritableTexture texture_;
    glm::ivec3 shape_;
};

class BorrowedCanvas : public Canvas {
public:
    BorrowedCanvas(unsigned name, const Grid& grid) : texture_(name), view_(imageViewOf(grid)) {}

    void acquire() override {
        if (texture_.map()) {
            samplers_ = std::make_unique<Samplers>(texture_.array, view_);
        }
    }
    void release() noexcept override { texture_.registration.unmap(); }
    [[nodiscard]] ImageView view() const override { return view_; }
    [[nodiscard]] CanvasView target() const override {
        return {.surface = texture_.surface->handle(), .shape = view_.shape};
    }

private:
    WritableTexture texture_;
    std::unique_ptr<Samplers> samplers_;
    ImageView view_;
};

} // namespace

std::unique_ptr<LabelImage> borrowLabels(unsigned glTexture, const Grid& grid) {
    return std::make_unique<BorrowedLabels>(glTexture, grid);
}

std::unique_ptr<Canvas> borrowCanvas(unsigned glTexture, const Grid& grid) {
    return std::make_unique<BorrowedCanvas>(glTexture, grid);
}

std::unique_ptr<Buffer> borrowBuffer(unsigned glBuffer) {
    return std::make_unique<BorrowedBuffer>(glBuffer);
}

std::unique_ptr<Image> borrowTexture(unsigned glTexture, const Grid& grid, TexelScale scale) {
    return std::make_unique<BorrowedTexture>(glTexture, grid, scale);
}

} // namespace voxloom::cuda
