#pragma once

#include "slipway/function/project/function.hpp"

namespace slipway::function {

/// A value that says where the real one is: "{{ env:NAME }}", "{{ secret:NAME:KEY }}", "{{ configMap:NAME
/// }}".
struct Placeholder {
  enum class Kind { local, secret, config_map };
  Kind kind = Kind::local;
  std::string name;
  /// Empty for all keys.
  std::string key;

  /// Nothing for a literal value. Throws `Error` for any other that starts with "{{".
  static std::optional<Placeholder> parse(std::string_view value);
};

/// The literal value, or that of this process's variable. Nothing for one that only a cluster knows. Throws
/// `Error` if the variable is not set.
std::optional<std::string> local_value(const NamedValue& variable);

}  // namespace slipway::function
