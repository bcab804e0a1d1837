#include "slipway/kube/object_ref.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"

namespace slipway::kube {

std::string ObjectRef::to_string() const {
  return fmt::format("{}{}{}/{}", to_lower(kind), group.empty() ? "" : ".", group, name);
}

std::string ObjectRef::describe() const {
  return namespace_name.empty() ? to_string() : fmt::format("{} in {}", to_string(), namespace_name);
}

}  // namespace slipway::kube
