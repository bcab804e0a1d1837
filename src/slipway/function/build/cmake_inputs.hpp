#pragma once

#include "slipway/function/build/inputs.hpp"

namespace slipway::function {

/// Returns the flags that make CMake note, in the directory `build`, what it reads while it configures.
std::vector<std::string> ask_for_cmake_inputs(const Path& build);

/// After such a run: the project's scripts, and what they read or listed with `file()`. Throws `Error`.
std::vector<Input> cmake_inputs(const Path& project, const Path& build);

}  // namespace slipway::function
