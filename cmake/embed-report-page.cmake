# Writes OUTPUT, the C++ source of tools/report/page-assets.h, from the folder WEB and from CHART_JS.

file(READ ${WEB}/report.css STYLE)
file(READ ${CHART_JS} CHART)
foreach(name elements charts fabric run comparison main)
  file(READ ${WEB}/${name}.js part)
  string(APPEND SCRIPT "${part}")
endforeach()
set(DATA ")page\";\nconst std::string_view railyard::kPageAfterData = R\"page(")
file(READ ${WEB}/report.html page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${OUTPUT} "#include \"tools/report/page-assets.h\"
const std::string_view railyard::kPageBeforeData = R\"page(${page})page\";\n")
