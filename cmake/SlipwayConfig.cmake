# find_package(Slipway) gives a static library for each layer, such as Slipway::apply, and the program Slipway::slipway.

if(TARGET Slipway::base)
  return()
endif()
block()
  include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
endblock()
include(${CMAKE_CURRENT_LIST_DIR}/SlipwayTargets.cmake)
