#pragma once

#include <optional>

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::function {

/// Whether Knative's controllers made this core Service.
bool is_knatives(const Json& service);

/// Moves a function's callers between Knative and a Deployment, only one of which can have the core Service
/// of the function's name. Calls throw `Error`.
///
/// A caller keeps its connection, and the address that DNS gave it, so the old way stays open:
/// - Under Knative the name leads to a gateway. After a move, the Deployment owns the gateway's rule, which
///   then leads to its pods by a second Service.
/// - Under a Deployment the name has an address of its own, which a third Service takes over. The name is an
///   alias of the second until Knative makes it one of the gateway. Both Services then lead to Knative's
///   pods.
class Handover {
 public:
  Handover(kube::Client& client, FunctionRef ref) : client_{client}, ref_{std::move(ref)} {}

  /// Refuses a core Service that is no function's.
  void check(const Deadline& deadline) const { find(deadline); }
  /// What the user would need the right to do for a move without a gap. Call it before `hand_over`.
  std::vector<std::string> find_missing_rights(const Deadline& deadline);
  /// As `HandOver`. It remembers how all was.
  void hand_over(const std::optional<Json>& successor, const Deadline& deadline);
  /// Undoes that.
  void restore(const Deadline& deadline);
  /// Call it once the new deployer serves, before the old one's objects go.
  void finish(const Deadline& deadline) const;

 private:
  std::optional<Json> find(const Deadline& deadline) const;
  void give_to_deployment(const Json& successor, const Deadline& deadline);
  void give_to_knative(const Json& service, const Deadline& deadline);
  void give_back_to_knative(const Deadline& deadline);
  /// Writes `replacement` over `service`, whose address goes to the third Service.
  void pass_address_on(const Json& service, const Json& replacement, const Deadline& deadline);
  void remove_third_service(const Deadline& deadline) const;
  void lead_gateway_to(const FunctionRef& pods, const Json& owners, const Deadline& deadline) const;
  FunctionRef second_service(const Json& service, const Deadline& deadline) const;
  void serve_at_once(const Json& service, const Deadline& deadline, const std::function<void()>& write) const;
  void overwrite(const Json& wanted, const Deadline& deadline) const;

  kube::Client& client_;
  FunctionRef ref_;
  bool has_rights_ = false;
  bool holds_former_address_ = false;
  std::optional<Json> original_;
  std::optional<Json> original_rule_;
};

/// Takes away what `Handover::finish` gave to a Knative Service.
void remove_kept_from_deployment(kube::Client& client, const FunctionRef& ref, const Deadline& deadline);

// What a Deployment has from a move.
std::vector<std::string> urls_kept_from_knative(kube::Client& client, const FunctionRef& ref,
                                                const Deadline& deadline);
void remove_kept_from_knative(kube::Client& client, const FunctionRef& ref, const Deadline& deadline);

}  // namespace slipway::function
