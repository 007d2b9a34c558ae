find_package(Qt6 REQUIRED COMPONENTS Widgets OpenGLWidgets Svg)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(voxloom_ui STATIC ${sources})
set_target_properties(voxloom_ui PROPERTIES AUTOMOC ON)
qt_add_resources(voxloom_ui icon PREFIX / BASE ../resources/desktop FILES ../resources/desktop/voxloom.png)
file(GLOB pictures CONFIGURE_DEPENDS ../resources/welcome/*.png ../resources/icons.svg)
qt_add_resources(voxloom_ui pictures PREFIX / BASE "${PROJECT_SOURCE_DIR}/resources" FILES ${pictures})
target_link_libraries(voxloom_ui PUBLIC voxloom_render Qt6::Widgets Qt6::OpenGLWidgets PRIVATE Qt6::Svg)
# Widgets do no heavy work, and compile sooner so.
target_compile_options(voxloom_ui PRIVATE -O1)
voxloom_compile_by_folder(voxloom_ui 2)
