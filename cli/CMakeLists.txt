railyard_layer(cli USES astra_backends_analytical astra_backends_mpi astra_backends_ns3
               astra_simulation_settings tools_calibrate tools_report tools_study
               HIDES Boost::program_options nlohmann_json::nlohmann_json
               ZLIB::ZLIB)
target_compile_definitions(cli PRIVATE RAILYARD_VERSION="${PROJECT_VERSION}")

# railyard_program(NAME MAIN) makes a program and its man page, and installs both.
function(railyard_program name main)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE cli)
  set(page ${PROJECT_BINARY_DIR}/share/man/man1/${name}.1)
  add_custom_command(TARGET ${name} POST_BUILD COMMAND ${name} --man-page > ${page}
                     BYPRODUCTS ${page})
  set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS ${name} DESTINATION bin)
  install(FILES ${page} DESTINATION share/man/man1)
  install(FILES ../packaging/completion.bash DESTINATION share/bash-completion/completions
          RENAME ${name})
endfunction()

railyard_program(railyard railyard-main.cc)
railyard_program(SimAI_simulator simai-simulator-main.cc)
railyard_program(SimAI_analytical simai-analytical-main.cc)

# The programs look for their presets in ../share/railyard, here as in an installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/railyard ${PROJECT_BINARY_DIR}/share/man/man1)
foreach(folder configs topologies)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/railyard/${folder}
       SYMBOLIC)
endforeach()
