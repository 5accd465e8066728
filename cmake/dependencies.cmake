# Third-party libraries. packaging/debian-packages.txt names their Debian packages.

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(Boost REQUIRED COMPONENTS program_options)
find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)
# These two are only headers.
find_path(RAILYARD_RAPIDJSON rapidjson/reader.h REQUIRED)
find_path(RAILYARD_PROTOZERO protozero/pbf_reader.hpp REQUIRED)
include_directories(SYSTEM ${RAILYARD_RAPIDJSON} ${RAILYARD_PROTOZERO})

if(RAILYARD_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()

find_package(ns3 REQUIRED)
if(TARGET ns3::network) # the targets lose their "lib" in ns-3.43
  set(RAILYARD_NS3_LIBRARIES ns3::core ns3::network)
else()
  set(RAILYARD_NS3_LIBRARIES ns3::libcore ns3::libnetwork)
endif()
if(ns3_VERSION VERSION_GREATER_EQUAL 3.46)
  set(CMAKE_CXX_STANDARD 23)
endif()
