#include "slipway/sandbox/doctor/apparmor.hpp"

#include <fmt/core.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::sandbox {
namespace {

/// To AppArmor a path is a pattern, so all that could mean something to it, or to the shell, is spelt as a
/// number.
std::string literal_pattern(const Path& path) {
  std::string pattern;
  for (const unsigned char byte : path.string()) {
    const bool is_plain =
        std::isalnum(byte) != 0 || contains("/._-", std::string(1, static_cast<char>(byte)));
    pattern += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return pattern;
}

}  // namespace

std::string how_to_install_profile(const Path& program) {
  return fmt::format(
      R"(printf '%s\n' 'abi <abi/4.0>,' 'profile {0} {1} flags=(unconfined) {{' '  userns,' '}}' | )"
      "sudo tee /etc/apparmor.d/{0} && sudo apparmor_parser --replace /etc/apparmor.d/{0}",
      "slipway-" + sha256_hex(program.string()).substr(0, 8), literal_pattern(program));
}

}  // namespace slipway::sandbox
