#include "slipway/base/build_info.hpp"

namespace slipway {

std::string_view version() {
  return SLIPWAY_VERSION;
}

std::string_view installed_program() {
  return SLIPWAY_INSTALLED_PROGRAM;
}

}  // namespace slipway
