# As build/plugin.flags would make it: linked to nothing.
add_library(unlinked-plugin MODULE ${PROJECT_SOURCE_DIR}/examples/plugin/aimd.cc)
target_include_directories(unlinked-plugin SYSTEM PRIVATE
                           $<TARGET_PROPERTY:gpu_fabric,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(unlinked-plugin PRIVATE -O0)
set_target_properties(unlinked-plugin PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file ${files})
  cmake_path(GET file STEM name)
  add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Python.${name} PROPERTIES TIMEOUT 1200 LABELS python
                       ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
