#include "slipway/kube/object.hpp"

#include <fmt/core.h>

namespace slipway::kube {

std::string Condition::describe() const {
  if (reason.empty() && message.empty()) return fmt::format("{}={}", type, status);
  return fmt::format("{}={} ({}{}{})", type, status, reason, reason.empty() || message.empty() ? "" : ": ",
                     message);
}

Condition condition_of(const Json& object, std::string_view type) {
  for (const auto& entry : items_at(object, {"status", "conditions"})) {
    if (text_at(entry, {"type"}) != type) continue;
    return {std::string{type}, text_at(entry, {"status"}), text_at(entry, {"reason"}),
            text_at(entry, {"message"}), integer_at(entry, {"observedGeneration"})};
  }
  return {};
}

}  // namespace slipway::kube
