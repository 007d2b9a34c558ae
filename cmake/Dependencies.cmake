# The libraries that core needs, for this build and for those that link the installed one.
find_package(glm REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_package(libzip REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF REQUIRED)
find_package(pugixml REQUIRED)

if(NOT TARGET Voxloom::libraries)
  add_library(Voxloom::libraries INTERFACE IMPORTED)
  target_link_libraries(Voxloom::libraries INTERFACE TBB::tbb ZLIB::ZLIB libzip::zip TIFF::TIFF pugixml::pugixml)
  # ITK's own package would set flags and include paths for the whole folder, so its few libraries are named here.
  foreach(name blosc curl deflate lz4 z-ng zstd gemmi_cpp hdf5 ITKNrrdIO ITKIOBMP ITKIOGDCM ITKIOJPEG ITKIOMeta ITKIOPNG ITKIOImageBase
               ITKIOTransformInsightLegacy ITKIOTransformMatlab ITKIOTransformBase ITKTransform itkvnl
               ITKCommon itksys itkgdcmMSFF itkgdcmDSED itkgdcmCommon)
    find_library(${name}_LIBRARY NAMES ${name}-5.4 lib${name}-5.4.so.1 ${name} REQUIRED)
    target_link_libraries(Voxloom::libraries INTERFACE "${${name}_LIBRARY}")
  endforeach()
endif()
