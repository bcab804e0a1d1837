# Headers that nearly every source needs. clang-tidy reads each folder without them, and so finds an include that all
# of its sources lack.

set(common_headers <algorithm> <chrono> <condition_variable> <filesystem> <functional> <map> <memory> <mutex> <optional>
                   <set> <span> <stop_token> <string> <thread> <vector> <boost/json/value.hpp> <fmt/core.h>)

# Makes a target for others to name in target_precompile_headers(... REUSE_FROM).
function(slipway_precompile target)
  cmake_parse_arguments(PARSE_ARGV 1 precompiled "" "" "HEADERS;LIBRARIES")
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  target_link_libraries(${target} PRIVATE Boost::json fmt::fmt Threads::Threads ${precompiled_LIBRARIES})
  target_precompile_headers(${target} PRIVATE ${common_headers} ${precompiled_HEADERS})
endfunction()

slipway_precompile(slipway_common_headers)
