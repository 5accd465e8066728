# The package railyard. It can be imported from python/ in the build folder.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

# Not pybind11_add_module, which would hide the statics of InputFiles from the ns-3 module.
file(GLOB sources CONFIGURE_DEPENDS extension/*.cc)
Python_add_library(python_core MODULE WITH_SOABI ${sources})
# ns-3 also names a folder of Python's headers, which may be another version's.
target_include_directories(python_core SYSTEM BEFORE PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(python_core PRIVATE tools_run tools_study pybind11::headers)
railyard_include_root(python_core PRIVATE python/extension)
# It only converts arguments, and pybind11 is slow to optimise.
target_compile_options(python_core PRIVATE -O0)
# A study's cases are processes of the command.
add_dependencies(python_core railyard)

set(package ${CMAKE_CURRENT_BINARY_DIR}/railyard)
# A wheel has lib/ inside the package, and an installation has the package inside lib/.
set_target_properties(python_core PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/../../..")
file(GLOB files CONFIGURE_DEPENDS railyard/*.py railyard/*.pyi railyard/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file ${files})
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

set(destination lib/python3/dist-packages/railyard)
install(TARGETS python_core DESTINATION ${destination})
install(FILES ${files} DESTINATION ${destination})

# For the Debian package and the tests.
foreach(name EXECUTABLE VERSION_MINOR)
  set(Python_${name} ${Python_${name}} PARENT_SCOPE)
endforeach()
