#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace slipway::components {

/// "1.34.3", or "1.34" for any patch release of that minor version.
struct Version {
  int major = 0;
  int minor = 0;
  std::optional<int> patch;

  /// Also accepts a leading "v", and "1.34.x".
  static std::optional<Version> parse(std::string_view text);
  /// The first version in what a program prints about itself. A suffix such as "-rc.1" is ignored.
  static std::optional<Version> find_in(std::string_view text);

  std::string to_string() const;
  Version any_patch() const { return {major, minor, std::nullopt}; }
  /// Whether `exact` is one of the releases that this stands for.
  bool admits(const Version& exact) const { return *this == (patch ? exact : exact.any_patch()); }

  auto operator<=>(const Version&) const = default;
};

/// Reads a user's choice of Kubernetes, and refuses one that is too old. Nothing for "latest". Throws
/// `Error`.
std::optional<Version> parse_kubernetes_version(std::string_view text);
/// The same choice in its plain spelling.
std::string checked_kubernetes_version(std::string_view text);

}  // namespace slipway::components
