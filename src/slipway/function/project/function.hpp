#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "slipway/base/duration.hpp"
#include "slipway/document/json.hpp"

namespace slipway::function {

/// A variable or a label. Its value may be a `Placeholder`. A variable without a name stands for all keys of
/// a Secret or ConfigMap.
struct NamedValue {
  std::string name;
  std::string value;
};

struct Volume {
  enum class Kind { secret, config_map, claim, empty_directory };
  Kind kind = Kind::secret;
  std::string path;
  /// The Secret, ConfigMap or claim.
  std::string source;
  bool read_only = false;
  std::string medium;
  std::string size_limit;
};

struct Subscription {
  std::string broker;
  StringMap filters;
};

struct Scale {
  std::optional<std::int64_t> min;
  std::optional<std::int64_t> max;
  std::string metric;
  std::optional<double> target;
  std::optional<double> utilization;
};

struct BuildSettings {
  std::string builder;
  std::string base_image;
  std::vector<NamedValue> variables;
  /// The keys that only a builder of containers can honour, such as "build.buildpacks".
  std::vector<std::string> for_other_builders;
  std::string git_url;
  std::string git_revision;
};

/// How a raw function is reached from outside. func.yaml has it among the annotations, which func keeps.
struct Exposure {
  static constexpr auto kind_key = "slipway.dev/expose";
  static constexpr auto host_key = "slipway.dev/host";
  static constexpr auto gateway_key = "slipway.dev/gateway";

  enum class Kind { none, ingress, http_route };
  Kind kind = Kind::none;
  std::string host;
  /// "NAME" or "NAMESPACE/NAME".
  std::string gateway;
};

/// What the last deploy recorded. All is empty before the first.
struct Deployed {
  std::string namespace_name;
  std::string image;
  std::string deployer;
};

/// What a func.yaml says.
struct Function {
  std::string name;
  std::string domain;
  std::string runtime;
  std::string registry;
  bool registry_insecure = false;
  std::string image;
  std::string namespace_name;
  std::string deployer;
  std::chrono::system_clock::time_point created;
  /// "http", "cloudevent", or empty.
  std::string invoke;
  BuildSettings build;

  std::vector<Volume> volumes;
  std::vector<NamedValue> variables;
  Duration start_timeout = std::chrono::seconds{60};
  bool uses_kafka = false;

  StringMap annotations;
  std::vector<NamedValue> labels;
  Scale scale;
  StringMap requests;
  StringMap limits;
  std::optional<std::int64_t> concurrency;
  std::string liveness_path = "/health/liveness";
  std::string readiness_path = "/health/readiness";
  std::string service_account;
  std::string image_pull_secret;
  std::vector<Subscription> subscriptions;
  Exposure exposure;
  bool management_disabled = false;
  Deployed deployed;

  bool takes_events() const { return invoke == "cloudevent"; }
};

}  // namespace slipway::function
