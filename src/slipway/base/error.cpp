#include "slipway/base/error.hpp"

#include <fmt/core.h>

#include <system_error>
#include <utility>

namespace slipway {

Error::Error(std::string message, std::string hint) : message_{std::move(message)}, hint_{std::move(hint)} {}

void Error::add_context(std::string_view context) {
  message_ = fmt::format("{}: {}", context, message_);
}

void throw_system_error(std::string_view action, int code) {
  throw Error{fmt::format("{}: {}", action, std::generic_category().message(code)),
              code == ENOSPC || code == EDQUOT ? "free some disk space and try again" : ""};
}

}  // namespace slipway
