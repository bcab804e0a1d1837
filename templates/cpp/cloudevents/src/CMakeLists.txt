find_package(nlohmann_json 3.9 QUIET)
if(NOT nlohmann_json_FOUND)
  message(FATAL_ERROR "nlohmann/json is missing. On Debian and Ubuntu, install nlohmann-json3-dev.")
endif()

add_library(handler STATIC event.cpp handler.cpp)
target_link_libraries(handler PRIVATE nlohmann_json::nlohmann_json)
