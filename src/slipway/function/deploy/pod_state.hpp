#pragma once

#include <memory>
#include <optional>

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::function {

/// What a `kube::PodTrouble` means for a function's rollout.
struct PodState {
  std::string name;
  std::string namespace_name;
  /// A clause that names the pod. Empty if it is ready.
  std::string trouble;
  /// It will not come right by itself.
  bool is_hopeless = false;
  Json container_status;
  std::string hint;

  static PodState of(const Json& pod);

  /// `trouble`, and the end of the function's log if that can be read.
  std::string explain(const std::shared_ptr<kube::Client>& client) const;
};

/// The status of the function's container; null if there is none yet.
const Json& function_container_status(const Json& pod);

kube::Collection pod_collection(const FunctionRef& ref);
/// Those of any version that the user may see.
std::vector<Json> pods_of(kube::Client& client, const FunctionRef& ref, const Deadline& deadline);
std::int64_t count_restarts(std::span<const Json> pods);
/// Waits some seconds for the kubelet to report a crash beyond the restarts that are known. Returns how the
/// function ended, with its last lines, or nothing.
std::optional<std::string> explain_crash(const std::shared_ptr<kube::Client>& client, const FunctionRef& ref,
                                         std::int64_t known_restarts, const Deadline& deadline);

}  // namespace slipway::function
