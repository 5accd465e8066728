include(sources.cmake)

# A shared library, as every ns-3 module is: its TypeIds register themselves when it loads.
add_library(gpu_fabric SHARED ${GPU_FABRIC_SOURCES})
set_target_properties(gpu_fabric PROPERTIES OUTPUT_NAME ns3-gpu-fabric)
target_link_libraries(gpu_fabric PUBLIC ${RAILYARD_NS3_LIBRARIES} PRIVATE common)
if(RAILYARD_SANITIZERS)
  target_compile_options(gpu_fabric PRIVATE -O1) # or the tests would take too long
endif()

# The hop path is spread over the files of model/core/. In one unit, it inlines across them.
set(core_sources ${GPU_FABRIC_SOURCES})
list(FILTER core_sources INCLUDE REGEX "/model/core/")
set(helper_sources ${GPU_FABRIC_SOURCES})
list(FILTER helper_sources INCLUDE REGEX "/ns3-module/helper/")
set_source_files_properties(${GPU_FABRIC_SOURCES} PROPERTIES UNITY_GROUP model)
set_source_files_properties(${core_sources} PROPERTIES UNITY_GROUP core)
set_source_files_properties(${helper_sources} PROPERTIES UNITY_GROUP helper)
set_target_properties(gpu_fabric PROPERTIES UNITY_BUILD_MODE GROUP)

# Public headers appear as ns3/NAME.h, where an ns-3 source tree puts them.
set(include_root ${PROJECT_BINARY_DIR}/include/gpu_fabric)
foreach(header ${GPU_FABRIC_HEADERS})
  cmake_path(GET header FILENAME name)
  file(CONFIGURE OUTPUT ${include_root}/ns3/${name} CONTENT "#include \"${header}\"\n")
endforeach()
target_include_directories(gpu_fabric PUBLIC $<BUILD_INTERFACE:${include_root}>)
install(FILES ${GPU_FABRIC_HEADERS} DESTINATION include/railyard/ns3)

# What compiles a plugin: c++ @build/plugin.flags my-scheme.cc -o my-scheme.so
set(plugin_includes $<REMOVE_DUPLICATES:$<TARGET_PROPERTY:gpu_fabric,INTERFACE_INCLUDE_DIRECTORIES>>)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/plugin.flags CONTENT
     "-std=c++${CMAKE_CXX_STANDARD} -O2 -shared -fPIC\n\"-I$<JOIN:${plugin_includes},\"\n\"-I>\"\n")

# What a simulator on top of the module may include besides ns3/NAME.h, as "ns3-module/api/NAME.h".
# No target shows the rest of this folder to the product.
add_library(gpu_fabric_api INTERFACE)
target_link_libraries(gpu_fabric_api INTERFACE gpu_fabric common)
railyard_include_root(gpu_fabric_api INTERFACE ns3-module/api)

file(GLOB examples CONFIGURE_DEPENDS examples/*.cc)
foreach(example ${examples})
  cmake_path(GET example STEM name)
  add_executable(${name} ${example})
  target_link_libraries(${name} PRIVATE gpu_fabric)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()
