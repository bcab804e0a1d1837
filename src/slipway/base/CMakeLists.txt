slipway_layer(base PUBLIC Threads::Threads PRIVATE OpenSSL::Crypto
  HEADERS deadline.hpp duration.hpp error.hpp progress.hpp)
set_source_files_properties(build_info.cpp PROPERTIES COMPILE_DEFINITIONS
  "SLIPWAY_VERSION=\"${PROJECT_VERSION}\";SLIPWAY_INSTALLED_PROGRAM=\"${CMAKE_INSTALL_FULL_BINDIR}/slipway\"")
