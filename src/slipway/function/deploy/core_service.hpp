#pragma once

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::function {

/// Whether Knative's controllers made this core Service.
bool is_knatives(const Json& service);

/// The core Service of a function's name, which only one deployer can have at a time. Calls throw `Error`.
class CoreService {
 public:
  CoreService(kube::Client& client, FunctionRef ref) : client_{client}, ref_{std::move(ref)} {}

  /// Refuses one that is no function's.
  void check(const Deadline& deadline) const { find(deadline); }
  /// As `HandOver`. It remembers how the Service was.
  void hand_over(const std::optional<Json>& successor, const Deadline& deadline);
  /// Undoes that.
  void restore(const Deadline& deadline) const;

 private:
  std::optional<Json> find(const Deadline& deadline) const;
  void overwrite(const Json& wanted, const Deadline& deadline) const;

  kube::Client& client_;
  FunctionRef ref_;
  std::optional<Json> original_;
};

}  // namespace slipway::function
