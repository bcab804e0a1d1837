slipway_layer(net USES base PRIVATE Boost::headers CURL::libcurl OpenSSL::Crypto
  HEADERS response.hpp)

if(SLIPWAY_SANITIZE STREQUAL "thread")
  # GCC warns that it cannot follow Asio's fences. Its event loop is never run.
  set_source_files_properties(websocket.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
