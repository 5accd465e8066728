# What cpack makes: a Debian package of the whole installation.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT railyard CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION
    "It turns a training job, a benchmark or a trace into collectives as NCCL runs
them, and carries them over NVSwitches, RDMA NICs and shared-buffer switches.
It takes the files and flags of SimAI, the HPCC simulator and PARAM.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What find_package(railyard COMPONENTS astra) needs.
set(suggested cmake g++ libns3-dev ns3 libgsl-dev libsqlite3-dev libxml2-dev python3-dev
    libboost-dev libfmt-dev nlohmann-json3-dev libpugixml-dev libyaml-cpp-dev zlib1g-dev)
if(TARGET railyard-mpi)
  list(APPEND suggested openmpi-bin)
endif()
list(JOIN suggested ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
if(RAILYARD_PYTHON) # the extension is for one minor version
  math(EXPR next_minor "${Python_VERSION_MINOR} + 1")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "python3 (>= 3.${Python_VERSION_MINOR}~), python3 (<< 3.${next_minor}), python3-pandas")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-matplotlib, python3-scipy")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/prerm)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
endif()
# Or the package's folders would follow the umask of whoever builds it.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
