slipway_layer(base PUBLIC Threads::Threads PRIVATE OpenSSL::Crypto
  EXPORTS backoff.hpp build_info.hpp crypto/digest.hpp crypto/openssl.hpp environment.hpp fs/fd.hpp fs/file_lock.hpp
          fs/files.hpp fs/memo.hpp fs/spool.hpp handle.hpp hints.hpp parallel.hpp process/own_program.hpp process/process.hpp
          process/signals.hpp process/terminal.hpp stop_trigger.hpp system_error.hpp text/encoding.hpp text/text.hpp text/unicode.hpp)
target_compile_definitions(slipway_base PRIVATE
  SLIPWAY_VERSION="${PROJECT_VERSION}" SLIPWAY_INSTALLED_PROGRAM="${CMAKE_INSTALL_FULL_BINDIR}/slipway")
