slipway_layer(testkit USES base document net components oci kube controller apply cluster
  EXPORTS addons/manager.hpp cluster_setup.hpp schema.hpp webhooks/guard.hpp)

set(schema_file ${PROJECT_SOURCE_DIR}/schemas/slipway.schema.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema_file})
file(READ ${schema_file} schema)
file(CONFIGURE OUTPUT schema_text.cpp @ONLY CONTENT [[
#include "slipway/testkit/schema.hpp"
std::string_view slipway::testkit::schema_text() { return R"embedded(@schema@)embedded"; }
]])
target_sources(slipway_testkit PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/schema_text.cpp)
