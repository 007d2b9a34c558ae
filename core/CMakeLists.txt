find_package(glm REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_package(libzip REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_path(NRRDIO_INCLUDE_DIR NrrdIO.h PATH_SUFFIXES ITK-5.4 REQUIRED)
find_library(NRRDIO_LIBRARY ITKNrrdIO-5.4 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(voxloom_core STATIC ${sources})
target_include_directories(voxloom_core PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(voxloom_core SYSTEM PRIVATE "${NRRDIO_INCLUDE_DIR}")
target_compile_definitions(voxloom_core PUBLIC VOXLOOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(voxloom_core
  PUBLIC glm::glm-header-only Threads::Threads
  PRIVATE Eigen3::Eigen TBB::tbb ZLIB::ZLIB libzip::zip nlohmann_json::nlohmann_json "${NRRDIO_LIBRARY}")
# The engines' inner loops are written for the vectoriser.
set_source_files_properties(track/HostKernels.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno")
