# Compiles the files of each folder as one, as they share most of their headers and templates. So names that are private
# to a file must differ within its folder. Each file must still include what it uses: ./run lint reads it alone.
# A folder that lies deeper than `depth` is compiled with its parent.
function(voxloom_compile_by_folder target depth)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE whole)
    cmake_path(GET whole PARENT_PATH folder)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${folder}" is_generated)
    if(NOT is_generated)
      file(RELATIVE_PATH group "${PROJECT_SOURCE_DIR}" "${folder}")
      string(REPLACE "/" ";" group "${group}")
      list(SUBLIST group 0 ${depth} group)
      string(MAKE_C_IDENTIFIER "${group}" group)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
    endif()
  endforeach()
  # GCC takes a type that is private to an included file for one in a header.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>")
endfunction()
