find_package(Qt6 REQUIRED COMPONENTS Test)

add_library(voxloom_test_engine STATIC support/Definitions.cpp support/Engine.cpp support/Segmenting.cpp support/Tubes.cpp)
target_link_libraries(voxloom_test_engine PUBLIC voxloom_cuda)

add_executable(voxloom_benchmark benchmarks/main.cpp benchmarks/Segmenting.cpp benchmarks/Tracking.cpp)
target_link_libraries(voxloom_benchmark PRIVATE voxloom_test_engine voxloom_render)

# One program holds every suite, as linking is slow.
file(GLOB sources CONFIGURE_DEPENDS core/*.cpp cuda/*.cpp app/*.cpp ui/*.cpp)
add_executable(voxloom_tests ${sources} support/main.cpp support/Program.cpp support/Suite.cpp support/Synthetic.cpp)
set_target_properties(voxloom_tests PROPERTIES AUTOMOC ON)
target_compile_options(voxloom_tests PRIVATE -O1)
target_compile_definitions(voxloom_tests PRIVATE
  VOXLOOM_SOURCE="${PROJECT_SOURCE_DIR}" VOXLOOM_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
target_link_libraries(voxloom_tests PRIVATE voxloom_test_engine voxloom_ui Qt6::Test)
add_dependencies(voxloom_tests voxloom)

# A suite with a dash in its name needs a GPU.
foreach(suite base formats samples volumes fit tracking brain bundles watershed merging maps tubes commands segmenting window viewer
              fit-cuda tracking-cuda brain-cuda parity-cuda watershed-cuda merging-cuda maps-cuda tubes-cuda commands-cuda segmenting-cuda
              window-interop window-copies viewer-interop viewer-copies)
  add_test(NAME ${suite} COMMAND voxloom_tests ${suite})
  set_tests_properties(${suite} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
