#include "slipway/cluster/options.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"

namespace slipway::cluster {

std::string_view to_string(Controllers controllers) {
  if (controllers == Controllers::none) return "none";
  return controllers == Controllers::core ? "core" : "all";
}

Controllers parse_controllers(std::string_view text) {
  for (const auto choice : {Controllers::none, Controllers::core, Controllers::all}) {
    if (text == to_string(choice)) return choice;
  }
  throw Error{fmt::format("\"{}\" is no choice of controllers", text), "use none, core or all"};
}

}  // namespace slipway::cluster
