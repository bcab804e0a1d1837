# Most of the time that the compiler and clang-tidy take goes into headers and templates that every source repeats. So
# the sources of one folder are compiled as one translation unit, and their file-local names must differ.
#
# CMake's own UNITY_BUILD names the sources by absolute paths, with which two checkouts could not share ccache's objects.

option(SLIPWAY_UNITY_BUILD "Compile the sources of each folder together" ON)

# Adds sources to a target. `root` is a directory on the target's include path that holds them all.
function(slipway_add_sources target root)
  if(NOT SLIPWAY_UNITY_BUILD)
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()

  set(units "")
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH source ${root} ${source})
    cmake_path(GET source PARENT_PATH folder)
    string(REPLACE "/" "_" unit ${folder})
    list(APPEND units ${unit})
    string(APPEND includes_${unit} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/unity/${unit}.cpp CONTENT "${includes_${unit}}")
    target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/unity/${unit}.cpp)
  endforeach()
endfunction()
