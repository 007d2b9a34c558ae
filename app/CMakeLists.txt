find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(voxloom ${sources})
target_link_libraries(voxloom PRIVATE voxloom_ui CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_options(voxloom PRIVATE -O1)
voxloom_compile_by_folder(voxloom)
