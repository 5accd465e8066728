railyard_layer(cli USES astra_backends_analytical astra_backends_mpi astra_backends_ns3 astra_results
               astra_calibration astra_experiments astra_fabrics astra_report astra_studies
               gpu_fabric
               HIDES Boost::program_options)
target_compile_definitions(cli PRIVATE RAILYARD_VERSION="${PROJECT_VERSION}"
  RAILYARD_EXPERIMENT_DIR="${PROJECT_SOURCE_DIR}/configs/experiments")

add_executable(railyard railyard-main.cc)
target_link_libraries(railyard PRIVATE cli)

add_executable(SimAI_simulator simai-simulator-main.cc)
target_link_libraries(SimAI_simulator PRIVATE cli)

add_executable(SimAI_analytical simai-analytical-main.cc)
target_link_libraries(SimAI_analytical PRIVATE cli)
