#include "slipway/base/process/own_program.hpp"

#include <fmt/core.h>

#include "slipway/base/build_info.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"

namespace slipway {

Path find_own_program() {
  if (const auto chosen = env("SLIPWAY_PROGRAM")) {
    if (auto program = find_program(*chosen)) return *program;
    throw Error{fmt::format("SLIPWAY_PROGRAM is {}, which is not a program", *chosen)};
  }
  for (const auto& candidate : {std::string{installed_program()}, std::string{"slipway"}}) {
    if (auto program = find_program(candidate)) return *program;
  }
  throw Error{"cannot find the slipway program, which the library runs",
              "put it on PATH, or name it in SLIPWAY_PROGRAM"};
}

Path this_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

}  // namespace slipway
