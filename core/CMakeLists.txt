find_package(glm REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_package(libzip REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF REQUIRED)
find_package(EXPAT REQUIRED)
find_library(GEMMI_LIBRARY gemmi_cpp REQUIRED)
find_library(HDF5_LIBRARY hdf5 REQUIRED)
# ITK's own package would set flags and include paths for the whole folder, so its few libraries are named here.
find_path(ITK_INCLUDE_DIR NrrdIO.h PATH_SUFFIXES ITK-5.4 REQUIRED)
foreach(name ITKNrrdIO ITKIOGDCM ITKIOMeta ITKIOImageBase ITKCommon itksys)
  find_library(${name}_LIBRARY ${name}-5.4 REQUIRED)
  list(APPEND itk_libraries "${${name}_LIBRARY}")
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(voxloom_core STATIC ${sources})
target_include_directories(voxloom_core PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(voxloom_core SYSTEM PRIVATE "${ITK_INCLUDE_DIR}")
target_compile_definitions(voxloom_core PUBLIC VOXLOOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(voxloom_core
  PUBLIC glm::glm-header-only Threads::Threads
  PRIVATE Eigen3::Eigen TBB::tbb ZLIB::ZLIB libzip::zip nlohmann_json::nlohmann_json
          TIFF::TIFF EXPAT::EXPAT "${GEMMI_LIBRARY}" "${HDF5_LIBRARY}" ${itk_libraries})
# One rounding moves a basin, so no processor may fuse a product with a sum.
target_compile_options(voxloom_core PRIVATE -ffp-contract=off)
# The engines' inner loops are written for the vectoriser.
set_source_files_properties(track/HostKernels.cpp segment/HostKernels.cpp trace/HostKernels.cpp reconstruct/HostChain.cpp
  PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fcx-limited-range")
