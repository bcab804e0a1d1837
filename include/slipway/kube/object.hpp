#pragma once

#include <string>
#include <string_view>

#include "slipway/document/json.hpp"

// Fields that every Kubernetes object has.
namespace slipway::kube {

inline std::string name_of(const Json& object) {
  return text_at(object, {"metadata", "name"});
}
inline std::string namespace_of(const Json& object) {
  return text_at(object, {"metadata", "namespace"});
}
inline std::string uid_of(const Json& object) {
  return text_at(object, {"metadata", "uid"});
}
inline std::string resource_version_of(const Json& object) {
  return text_at(object, {"metadata", "resourceVersion"});
}
inline bool is_terminating(const Json& object) {
  return !text_at(object, {"metadata", "deletionTimestamp"}).empty();
}

/// One entry of `status.conditions`. All is empty if the object does not have it.
struct Condition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  std::optional<std::int64_t> observed_generation;

  bool exists() const { return !type.empty(); }
  bool is_true() const { return status == "True"; }
  bool is_false() const { return status == "False"; }
  /// "Ready=False (Reason: message)".
  std::string describe() const;
};

Condition condition_of(const Json& object, std::string_view type);

}  // namespace slipway::kube
