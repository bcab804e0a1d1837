# slipway_layer(NAME [USES layer...] [PUBLIC library...] [PRIVATE library...])
#
# Makes the library Slipway::NAME from the current directory's sources. Configuring fails if one of them
# includes a header of a layer that USES does not reach.
function(slipway_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

  add_library(slipway_${name} STATIC ${sources})
  add_library(Slipway::${name} ALIAS slipway_${name})
  target_compile_features(slipway_${name} PUBLIC cxx_std_20)
  target_include_directories(slipway_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(slipway_${name} PUBLIC ${layer_PUBLIC} PRIVATE ${layer_PRIVATE} fmt::fmt)

  set(reachable ${name})
  foreach(used IN LISTS layer_USES)
    target_link_libraries(slipway_${name} PUBLIC slipway_${used})
    get_target_property(below slipway_${used} SLIPWAY_REACHABLE_LAYERS)
    list(APPEND reachable ${below})
  endforeach()
  list(REMOVE_DUPLICATES reachable)
  set_target_properties(slipway_${name} PROPERTIES SLIPWAY_REACHABLE_LAYERS "${reachable}" EXPORT_NAME ${name})

  list(JOIN reachable "|" allowed)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes REGEX "^#include \"slipway/")
    list(FILTER includes EXCLUDE REGEX "\"slipway/(${allowed})/")
    if(includes)
      message(FATAL_ERROR "${source}: layer ${name} may not use ${includes} (see ARCHITECTURE.md)")
    endif()
  endforeach()
endfunction()
