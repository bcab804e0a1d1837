#include "slipway/base/error.hpp"

#include <fmt/core.h>

#include <utility>

namespace slipway {

Error::Error(std::string message, std::string hint) : message_{std::move(message)}, hint_{std::move(hint)} {}

void Error::add_context(std::string_view context) {
  message_ = fmt::format("{}: {}", context, message_);
}

}  // namespace slipway
