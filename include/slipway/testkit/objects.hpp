#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "slipway/kube/client.hpp"

namespace slipway::testkit {

/// One object of a cluster, which need not exist.
struct ObjectName {
  std::string api_version;
  std::string kind;
  std::string name;
  /// For a namespaced kind, empty means the connection's.
  std::string namespace_name;

  static ObjectName of(const Json& object);
  /// As an object with no more than this.
  Json to_json() const;
  /// "deployment.apps/web in shop".
  std::string describe() const;
};

struct Patience {
  Duration timeout = std::chrono::minutes{1};
  std::stop_token stop;

  Deadline deadline() const { return Deadline{timeout, stop}; }
};

bool has_kind(kube::Client& client, const ObjectName& name, const Patience& patience = {});
/// Null if there is no such object, or no such kind. Throws as `kube::Client` does.
Json read_object(kube::Client& client, const ObjectName& name, const Patience& patience = {});

struct Observation {
  bool is_as_wanted = false;
  /// Null if the object did not exist.
  Json last;
};

/// Watches an object until `wanted` holds for it, or for null while it is absent, or until the time is up.
/// Throws `Cancelled`, and `Error` for a refusal or if the kind has not appeared by then.
Observation await_object(kube::Client& client, const ObjectName& name,
                         const std::function<bool(const Json&)>& wanted, const Patience& patience = {});

/// YAML without the bookkeeping, and without a Secret's values.
std::string show_object(Json object);

}  // namespace slipway::testkit
