cmake_minimum_required(VERSION 3.28)
project(CountRegions LANGUAGES CXX)

find_package(Voxloom 0.1 REQUIRED)
add_executable(count_regions CountRegions.cpp)
target_link_libraries(count_regions PRIVATE Voxloom::core Voxloom::cuda)
