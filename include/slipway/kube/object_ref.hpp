#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace slipway::kube {

/// Which object is meant. It has no version: every version of a kind shows the same objects.
struct ObjectRef {
  std::string group;
  std::string kind;
  std::string namespace_name;  ///< Empty for an object outside namespaces.
  std::string name;

  bool is(std::string_view in_group, std::string_view of_kind) const {
    return group == in_group && kind == of_kind;
  }

  /// As kubectl prints it: "deployment.apps/web".
  std::string to_string() const;
  /// The same with its namespace: "deployment.apps/web in shop".
  std::string describe() const;

  auto operator<=>(const ObjectRef&) const = default;
};

}  // namespace slipway::kube
