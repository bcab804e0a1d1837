#pragma once

#include <vector>

#include "slipway/document/json.hpp"

namespace slipway::function {

/// A key of func.yaml.
struct Field {
  enum class Type {
    scalar,
    scalar_list,
    scalar_map,  ///< Any keys.
    record,      ///< The keys in `members`.
    record_list,
  };
  std::string_view key;
  Type type = Type::scalar;
  /// In the order in which func writes them.
  std::vector<Field> members;

  /// Null if there is none.
  const Field* member(std::string_view name) const;
};

/// The whole file.
const Field& func_yaml_schema();

/// `value` with the known keys in func's order, and the others after them.
Json in_usual_order(const Json& value, const Field& field = func_yaml_schema());

}  // namespace slipway::function
