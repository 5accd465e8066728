# Builds the examples against an installed railyard:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples

# An ns-3 source tree takes this folder for the module's examples, which ns3-contrib.cmake adds.
if(COMMAND build_lib)
  return()
endif()

cmake_minimum_required(VERSION 3.25)
project(railyard-examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(railyard REQUIRED COMPONENTS astra)
endif()

add_library(aimd MODULE plugin/aimd.cc)
target_link_libraries(aimd PRIVATE railyard::gpu_fabric)
set_target_properties(aimd PROPERTIES PREFIX "")

add_executable(time-iteration library/time-iteration.cc)
target_link_libraries(time-iteration PRIVATE railyard::astra_simulation)
