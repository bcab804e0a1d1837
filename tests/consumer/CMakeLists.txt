# Someone else's project. tools/check-install builds it outside the checkout, in both ways.
cmake_minimum_required(VERSION 3.25)
project(Consumer CXX)

if(SLIPWAY_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Slipway GIT_REPOSITORY ${SLIPWAY_GIT_URL} GIT_TAG ${SLIPWAY_GIT_TAG})
  FetchContent_MakeAvailable(Slipway)
else()
  find_package(Slipway 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE Slipway::apply Slipway::cluster)
