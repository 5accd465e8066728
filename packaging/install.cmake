# What cmake --install adds to the programs. The layout is fixed and every path in it is relative,
# so that an installation can be moved.

include(CMakePackageConfigHelpers)
set(package_folder lib/cmake/railyard)

# Each of these is railyard::NAME to a user. Those of astra need more packages, and so are a
# component of their own.
set(astra_folders common common/yaml astra/records astra/topology astra/workload astra/collectives
    astra/system astra/backends/analytical astra/backends/mpi astra/backends/ns3 astra/analysis
    astra/simulation/settings astra/simulation formats)
string(REPLACE "/" "_" astra_targets "${astra_folders}")
foreach(target gpu_fabric gpu_fabric_api ${astra_targets})
  add_library(railyard::${target} ALIAS ${target})
  target_compile_features(${target} INTERFACE cxx_std_${CMAKE_CXX_STANDARD})
endforeach()

install(TARGETS gpu_fabric EXPORT gpu-fabric DESTINATION lib INCLUDES DESTINATION include/railyard)
install(TARGETS ${astra_targets} gpu_fabric_api EXPORT astra
        DESTINATION lib/railyard INCLUDES DESTINATION include/railyard)
foreach(folder ns3-module/api ${astra_folders})
  install(DIRECTORY ${folder}/ DESTINATION include/railyard/${folder} FILES_MATCHING PATTERN *.h)
endforeach()
if(TARGET railyard-mpi)
  install(TARGETS railyard-mpi DESTINATION lib)
endif()

foreach(export gpu-fabric astra)
  install(EXPORT ${export} NAMESPACE railyard:: DESTINATION ${package_folder})
endforeach()
configure_file(packaging/railyard-config.cmake.in railyard-config.cmake @ONLY)
write_basic_package_version_file(railyard-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/railyard-config.cmake
              ${PROJECT_BINARY_DIR}/railyard-config-version.cmake DESTINATION ${package_folder})

install(DIRECTORY configs topologies DESTINATION share/railyard)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/railyard)
install(DIRECTORY docs examples DESTINATION share/doc/railyard)
install(DIRECTORY ns3-module/doc ns3-module/examples DESTINATION share/doc/railyard/ns3-module)

# Debian's zsh reads site-functions only under /usr/local, and vendor-completions only under /usr.
foreach(folder site-functions vendor-completions)
  install(FILES packaging/completion.zsh DESTINATION share/zsh/${folder} RENAME _railyard)
endforeach()
