#include "slipway/base/system_error.hpp"

#include <fmt/core.h>

#include <system_error>

namespace slipway {

void throw_system_error(std::string_view action, int code) {
  throw Error{fmt::format("{}: {}", action, std::generic_category().message(code)),
              code == ENOSPC || code == EDQUOT ? "free some disk space and try again" : ""};
}

}  // namespace slipway
