find_package(Qt6 REQUIRED COMPONENTS Widgets OpenGLWidgets)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(voxloom_ui STATIC ${sources})
set_target_properties(voxloom_ui PROPERTIES AUTOMOC ON)
qt_add_resources(voxloom_ui icon PREFIX / BASE ../resources/desktop FILES ../resources/desktop/voxloom.png)
target_link_libraries(voxloom_ui PUBLIC voxloom_render Qt6::Widgets Qt6::OpenGLWidgets)
# Widgets do no heavy work, and compile sooner so.
target_compile_options(voxloom_ui PRIVATE -O1)
voxloom_compile_by_folder(voxloom_ui)
