find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED PATHS "${Python_SITELIB}/nanobind/cmake")

# The package is put together in the build folder, from where ./run python imports it.
set(package "${PROJECT_BINARY_DIR}/python/voxloom")
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
set_target_properties(nanobind-static PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/../../..")
target_link_libraries(_core PRIVATE voxloom_commands)
# CuPy and PyTorch bring CUDA runtimes of their own, which must not meet this one's names.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
voxloom_compile_by_folder(_core 2)

file(GLOB scripts CONFIGURE_DEPENDS voxloom/*.py voxloom/*.pyi voxloom/py.typed)
add_custom_command(OUTPUT "${package}/_operations.pyi"
  COMMAND "${CMAKE_COMMAND}" -E copy ${scripts} "${package}"
  COMMAND Python::Interpreter -m voxloom._stubs "${package}/_operations.pyi"
  WORKING_DIRECTORY "${package}/.."
  DEPENDS _core ${scripts})
add_custom_target(voxloom_module ALL DEPENDS "${package}/_operations.pyi" voxloom)

# A bundle has no Python of its own.
if(NOT VOXLOOM_BUNDLE)
  set(site "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/voxloom")
  install(TARGETS _core LIBRARY DESTINATION "${site}")
  install(FILES ${scripts} "${package}/_operations.pyi" DESTINATION "${site}")
endif()
