slipway_layer(function USES base document net archive oci kube
  EXPORTS build/runtime.hpp build/source_watcher.hpp create.hpp deploy/client.hpp deploy/deploy.hpp deploy/deployer.hpp
          deploy/logs.hpp deploy/publish.hpp deploy/route.hpp invoke/invoke.hpp invoke/local_run.hpp live/edit_loop.hpp live/launcher.hpp
          deploy/pod_state.hpp repositories.hpp templates.hpp project/migrations.hpp project/edits.hpp
          project/project.hpp project/user_settings.hpp)

file(GLOB_RECURSE templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/templates/*)
add_custom_command(OUTPUT built_in_files.cpp
  COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${PROJECT_SOURCE_DIR}/templates -DOUTPUT=built_in_files.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedTemplates.cmake
  DEPENDS ${templates} ${PROJECT_SOURCE_DIR}/cmake/EmbedTemplates.cmake)
target_sources(slipway_function PRIVATE built_in_files.cpp)
