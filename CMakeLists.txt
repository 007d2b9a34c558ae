cmake_minimum_required(VERSION 3.28)
# VTK's package needs C enabled.
project(Voxloom VERSION 0.1.0 LANGUAGES C CXX)

option(VOXLOOM_CUDA "Build the CUDA back end" ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The module flags that CMake adds break clang-tidy and ccache.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")

enable_testing()
add_subdirectory(core)
add_subdirectory(cuda)
add_subdirectory(render)
add_subdirectory(ui)
add_subdirectory(app)
add_subdirectory(tests)
