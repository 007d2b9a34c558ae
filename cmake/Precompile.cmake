# Precompiles the headers that nearly every file needs, and those named after the target.
# Each file must still include what it uses: clang-tidy reads it without them.
function(voxloom_precompile target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional> <span> <string>
    <variant> <vector> <glm/geometric.hpp> <glm/matrix.hpp> ${ARGN})
  # libstdc++ silences these false alarms in std::string by pragmas, which GCC 14 forgets in a precompiled header.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overflow;-Wno-stringop-overread>")
  # Clang would refuse one that ccache restores, for the dates of its headers.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()
