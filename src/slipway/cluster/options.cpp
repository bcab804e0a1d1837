#include "slipway/cluster/options.hpp"

#include <fmt/core.h>

#include <array>

#include "slipway/base/error.hpp"

namespace slipway::cluster {

std::string_view to_string(Controllers controllers) {
  return std::array{"none", "core", "all", "automatic"}.at(static_cast<std::size_t>(controllers));
}

Controllers parse_controllers(std::string_view text) {
  for (const auto choice : {Controllers::none, Controllers::core, Controllers::all}) {
    if (text == to_string(choice)) return choice;
  }
  throw Error{fmt::format("\"{}\" is no choice of controllers", text), "use none, core or all"};
}

}  // namespace slipway::cluster
