cmake_minimum_required(VERSION 3.25)
project(Slipway VERSION 0.1.0 LANGUAGES CXX)

option(SLIPWAY_BUILD_TESTS "Build the tests" OFF)
option(SLIPWAY_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(SLIPWAY_SANITIZE "" CACHE STRING "Value for -fsanitize, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Precompiled.cmake)
include(cmake/Unity.cmake)
include(cmake/Layers.cmake)

set(library_layers base document net archive components gotemplate oci kube controller apply sandbox cluster testkit function
                   scorecard agent)
foreach(layer IN LISTS library_layers ITEMS cli)
  add_subdirectory(src/slipway/${layer})
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  add_executable(sequential_node EXCLUDE_FROM_ALL bench/sequential/main.cpp)
  target_include_directories(sequential_node PRIVATE src)
  target_link_libraries(sequential_node PRIVATE slipway_cluster fmt::fmt)
  add_executable(test_namespace EXCLUDE_FROM_ALL bench/namespace/main.cpp)
  target_link_libraries(test_namespace PRIVATE slipway_testkit fmt::fmt)
endif()

if(SLIPWAY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples/testing/controller)
endif()
