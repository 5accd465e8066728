# Language level, warnings and sanitizers for every target.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Each batch reads the library headers and instantiates their templates again, so with few cores
# to keep busy, fewer batches are quicker.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
if(cores GREATER 4)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
else()
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 48)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wconversion -Wshadow)
# Records are filled in with designated initialisers, which leave the other members at defaults.
add_compile_options(-Wno-missing-field-initializers)
# Fused multiply-add would make results depend on the processor.
add_compile_options(-ffp-contract=off -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Every source of a unity build is an included file, which GCC takes for a header.
  add_compile_options(-Wno-subobject-linkage)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_compile_options(-Wno-restrict) # GCC bug 105329: a false alarm on "literal" + std::string
  endif()
endif()
if(RAILYARD_WERROR)
  add_compile_options(-Werror)
endif()

if(RAILYARD_SANITIZERS)
  add_compile_options(-fsanitize=${RAILYARD_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${RAILYARD_SANITIZERS})
endif()
