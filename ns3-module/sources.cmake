# The module's files, for both ways of building it. The headers directly in model/ and helper/ are
# included as "ns3/NAME.h", except those named *-internal.h, which are private like the subfolders'.
# Those of api/ need common/ and C++20, so an ns-3 source tree does not export them.

file(GLOB_RECURSE GPU_FABRIC_SOURCES CONFIGURE_DEPENDS
     ${CMAKE_CURRENT_LIST_DIR}/model/*.cc ${CMAKE_CURRENT_LIST_DIR}/helper/*.cc)
file(GLOB GPU_FABRIC_HEADERS CONFIGURE_DEPENDS
     ${CMAKE_CURRENT_LIST_DIR}/model/*.h ${CMAKE_CURRENT_LIST_DIR}/helper/*.h)
list(FILTER GPU_FABRIC_HEADERS EXCLUDE REGEX "-internal\\.h$")
file(GLOB GPU_FABRIC_TEST_SOURCES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/test/*.cc)
