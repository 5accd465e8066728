# Each layer has an include root of its own that holds nothing but a link to its folder. A source
# therefore sees only the layers it USES, and a forbidden include fails to compile.

function(railyard_include_root target scope folder)
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${root}>)
endfunction()

# railyard_layer(a/b USES ... HIDES ...) makes the library a_b of the sources in and below a/b.
# Its users also see what it USES, but not what it HIDES. EXCEPT names subfolders that are
# layers of their own.
function(railyard_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "" "USES;HIDES;EXCEPT")
  string(REPLACE "/" "_" target ${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "-main\\.cc$")
  foreach(subfolder ${LAYER_EXCEPT})
    list(FILTER sources EXCLUDE REGEX "/${folder}/${subfolder}/")
  endforeach()
  if(sources)
    set(scope PUBLIC)
    add_library(${target} STATIC ${sources})
    target_link_libraries(${target} PRIVATE ${LAYER_HIDES})
  else()
    set(scope INTERFACE)
    add_library(${target} INTERFACE)
  endif()
  target_link_libraries(${target} ${scope} ${LAYER_USES})
  railyard_include_root(${target} ${scope} ${folder})
endfunction()
