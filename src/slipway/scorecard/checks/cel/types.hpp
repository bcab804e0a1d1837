#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slipway::scorecard::cel {

/// Three types fit all others. "any" and "dyn" are known only when the rule runs. "open" is not known yet, as
/// for the elements of `[]`, and gives way to the type that it meets.
struct Type {
  std::string_view name;
  /// A list's elements, or a map's keys and values.
  std::vector<Type> parts;

  bool fits_all() const { return name == "any" || name == "dyn" || name == "open"; }
  /// The number of types in it, with itself.
  std::size_t size() const;
  std::string to_string() const;

  bool operator==(const Type&) const = default;
};

/// A type for values of both. Nothing if they do not fit.
std::optional<Type> common_type(const Type& first, const Type& second);

/// Of CEL's standard library, or OLM's `semver_compare`. An operator's name is its first symbol, and a
/// method's starts with a dot.
bool is_function(std::string_view name);
/// Nothing if the function takes no such arguments. A method's first is its object.
std::optional<Type> result_of(std::string_view function, const std::vector<Type>& arguments);

}  // namespace slipway::scorecard::cel
