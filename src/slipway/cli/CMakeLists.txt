slipway_layer(cli USES base document net components oci kube apply sandbox cluster testkit function scorecard agent)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(slipway_cli SYSTEM PRIVATE ${CLI11_INCLUDE_DIR} ${TOML_INCLUDE_DIR})
if(SLIPWAY_SANITIZE)
  # Every command declares all flags to CLI11, which unoptimized takes a third of a short command's time.
  set_source_files_properties(${PROJECT_BINARY_DIR}/unity/slipway_cli_framework.cpp PROPERTIES COMPILE_OPTIONS -Og SKIP_PRECOMPILE_HEADERS ON)
endif()

add_executable(slipway main.cpp)
target_include_directories(slipway PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(slipway PRIVATE slipway_cli)
set_target_properties(slipway PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(Slipway::slipway ALIAS slipway)
