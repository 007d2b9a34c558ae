if(NOT VOXLOOM_CUDA)
  add_library(voxloom_cuda STATIC Absent.cpp)
  target_link_libraries(voxloom_cuda PUBLIC voxloom_core)
  return()
endif()

# Turing to Blackwell, and PTX for what follows. Code for one card also runs on later ones of its generation.
set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;86-real;90-real;100-real;120" CACHE STRING "The GPUs to build for")
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(approximate track/CudaKernels.cu track/CudaBatch.cu register/CudaKernels.cu trace/CudaKernels.cu reconstruct/CudaChain.cu)
set_source_files_properties(${approximate} PROPERTIES COMPILE_OPTIONS "--prec-div=false;--prec-sqrt=false;--ftz=true")
# These round as the CPU does, so that both give the same labels.
set(exact classify/CudaKernels.cu filter/CudaKernels.cu segment/CudaKernels.cu track/CudaLineKernels.cu)
set_source_files_properties(${exact} PROPERTIES COMPILE_OPTIONS "--fmad=false")
add_library(voxloom_cuda STATIC Runtime.cpp MemoryPool.cpp Staging.cpp Interop.cpp Primitives.cu CudaImageKernels.cu ${approximate} ${exact})
set_target_properties(voxloom_cuda PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None)
# Diagnostic 20012 is about annotations on GLM's defaulted constructors.
target_compile_options(voxloom_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda;-lineinfo;--diag-suppress=20012;-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>")
target_link_libraries(voxloom_cuda PUBLIC voxloom_core PRIVATE CUDA::cudart_static CUDA::cufft)
