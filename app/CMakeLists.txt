find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The Python module has the commands that need no window.
set(program main.cpp CommandLine.cpp DoctorCommand.cpp Reference.cpp WindowCommand.cpp)
file(GLOB commands CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(REMOVE_ITEM commands ${program})
add_library(voxloom_commands STATIC ${commands})
target_link_libraries(voxloom_commands PUBLIC voxloom_render nlohmann_json::nlohmann_json)
target_compile_options(voxloom_commands PUBLIC -O1)
voxloom_compile_by_folder(voxloom_commands 2)

add_executable(voxloom ${program})
target_link_libraries(voxloom PRIVATE voxloom_commands voxloom_ui CLI11::CLI11)
voxloom_compile_by_folder(voxloom 2)
