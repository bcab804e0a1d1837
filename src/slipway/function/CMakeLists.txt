slipway_layer(function USES base document net archive oci kube)

file(GLOB_RECURSE templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/templates/*)
add_custom_command(OUTPUT built_in_files.cpp
  COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${PROJECT_SOURCE_DIR}/templates -DOUTPUT=built_in_files.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedTemplates.cmake
  DEPENDS ${templates} ${PROJECT_SOURCE_DIR}/cmake/EmbedTemplates.cmake)
target_sources(slipway_function PRIVATE built_in_files.cpp)
