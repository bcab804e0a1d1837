# Compiler settings for everything under this directory.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

find_program(SLIPWAY_CCACHE ccache)
if(SLIPWAY_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With paths made relative, every checkout shares one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${SLIPWAY_CCACHE})
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
       CCACHE_SLOPPINESS=pch_defines,time_macros)
endif()

# Options structs are filled with designated initializers that leave most fields at their defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12's optimizer reports these inside std::string and std::optional (GCC bugs 105329 and 80635).
  add_compile_options("$<$<CONFIG:Release>:-Wno-restrict;-Wno-array-bounds;-Wno-stringop-overflow;-Wno-maybe-uninitialized>")
endif()
# GCC takes a source that a unity build includes for a header, in which file-local types would be a mistake.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
if(SLIPWAY_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

if(SLIPWAY_SANITIZE)
  add_compile_options(-fsanitize=${SLIPWAY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SLIPWAY_SANITIZE})
  # The tests start thousands of processes, and each would relocate and register every check's record.
  # The fuzz preset, built by Clang, still guards globals.
  add_compile_options(-fno-pie $<$<CXX_COMPILER_ID:GNU>:--param=asan-globals=0>)
  add_link_options(-no-pie)
  find_program(SLIPWAY_MOLD mold)
  if(SLIPWAY_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()
