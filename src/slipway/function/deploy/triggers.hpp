#pragma once

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::function {

/// A Trigger that leads a broker's events to `subscriber`.
Json make_trigger(const FunctionRef& ref, const Subscription& subscription, Json subscriber);

bool is_aimed_at(const Json& trigger, const FunctionRef& service);

/// The Triggers of one function under one deployer. Calls throw `Error`.
///
/// A function without subscriptions needs neither Knative Eventing nor the right to see Triggers.
class Triggers {
 public:
  using Test = std::function<bool(const Json& trigger)>;

  /// Lists those of the namespace. `is_ours` tells the ones that the deployer made for the function.
  Triggers(kube::Client& client, const std::string& namespace_name, Test is_ours, const Deadline& deadline);

  /// Gives each of `wanted` the name of the Trigger that serves its subscription now, so that what others
  /// set there stays with it. The rest get `prefix` and the lowest free number.
  std::vector<Json> numbered(std::vector<Json> wanted, const std::string& prefix) const;

  void check(const std::vector<Json>& wanted) const;
  /// Afterwards ours are exactly `wanted`, each with this owner. A ready Broker's are ready too, before any
  /// other is removed. Returns whether anything changed.
  bool make(const std::vector<Json>& wanted, const Json& owner_reference) const;
  void remove_all() const { make({}, {}); }

  /// The subscriptions of all that lead to one of these Services, whoever made them.
  std::vector<SubscriptionState> leading_to(std::initializer_list<FunctionRef> services) const;

 private:
  kube::Client& client_;
  Test is_ours_;
  const Deadline& deadline_;
  std::map<std::string, Json> live_;
  std::optional<Error> obstacle_;
};

}  // namespace slipway::function
