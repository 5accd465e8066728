railyard_layer(tools/report USES formats tools_chart HIDES nlohmann_json::nlohmann_json)

# The page is put together when it is built.
file(GLOB parts CONFIGURE_DEPENDS web/*)
set(script ${PROJECT_SOURCE_DIR}/cmake/embed-report-page.cmake)
add_custom_command(OUTPUT page-assets.cc
  COMMAND ${CMAKE_COMMAND} -DWEB=${CMAKE_CURRENT_SOURCE_DIR}/web
          -DOUTPUT=page-assets.cc -P ${script}
  DEPENDS ${script} ${parts} VERBATIM)
target_sources(tools_report PRIVATE page-assets.cc)
set_source_files_properties(page-assets.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
