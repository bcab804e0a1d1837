# The distribution's libraries. `./dev` lists the packages that hold them. This file is installed too.

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(CURL 7.88 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)

# The shared libarchive would load libxml2 and ICU into every command. Its static form gives only the tar,
# gzip and zstd code that is used.
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_library(SLIPWAY_LIBARCHIVE NAMES libarchive.a archive REQUIRED)
add_library(Slipway::libarchive INTERFACE IMPORTED)
target_include_directories(Slipway::libarchive INTERFACE ${LibArchive_INCLUDE_DIRS})
target_link_libraries(Slipway::libarchive INTERFACE ${SLIPWAY_LIBARCHIVE} ZLIB::ZLIB PkgConfig::zstd)

# Static, so that one program gives the same digests on every machine.
find_path(SLIPWAY_LIBDEFLATE_HEADERS libdeflate.h REQUIRED)
find_library(SLIPWAY_LIBDEFLATE NAMES libdeflate.a deflate REQUIRED)
add_library(Slipway::libdeflate INTERFACE IMPORTED)
target_include_directories(Slipway::libdeflate INTERFACE ${SLIPWAY_LIBDEFLATE_HEADERS})
target_link_libraries(Slipway::libdeflate INTERFACE ${SLIPWAY_LIBDEFLATE})

# Static too, so that commands which render no template do not wait for it to load. Its newer releases need Abseil.
pkg_check_modules(re2 REQUIRED re2)
set(slipway_re2_files "")
foreach(library IN LISTS re2_LIBRARIES)
  if(library MATCHES "^(re2|absl_)")
    find_library(SLIPWAY_LIBRARY_${library} NAMES lib${library}.a ${library} HINTS ${re2_LIBRARY_DIRS} REQUIRED)
    list(APPEND slipway_re2_files ${SLIPWAY_LIBRARY_${library}})
  else()
    list(APPEND slipway_re2_files ${library})
  endif()
endforeach()
add_library(Slipway::re2 INTERFACE IMPORTED)
target_include_directories(Slipway::re2 INTERFACE ${re2_INCLUDE_DIRS})
target_link_libraries(Slipway::re2 INTERFACE ${slipway_re2_files} Threads::Threads)
