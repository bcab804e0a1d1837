#pragma once

#include <functional>

#include "slipway/base/deadline.hpp"
#include "slipway/function/project/function.hpp"

// The ways to run a function on a cluster are peers behind these four interfaces. Each passes over what it
// does not own, and throws `Error` for anything else.
namespace slipway::function {

struct FunctionRef {
  std::string name;
  std::string namespace_name;
};

/// One version of a function, on its way to a cluster.
struct Release {
  Function function;
  std::string namespace_name;
  std::string image;
  /// The value of `BUILT`: "20260102T150405".
  std::string built;
  /// What the cluster's platform asks for, beside the function's own.
  StringMap labels;
  StringMap annotations;
  /// Changes with the Secrets and ConfigMaps that the pods read. Empty if there are none.
  std::string configuration;
  /// It must be reachable only from inside the cluster.
  bool is_private = false;
  /// It may take the place of a function that another deployer has.
  bool may_change_deployer = false;

  FunctionRef ref() const { return {function.name, namespace_name}; }
};

struct Summary {
  FunctionRef ref;
  std::string runtime;
  std::string deployer;
  std::string url;
  /// "True", "False" or "Unknown".
  std::string ready;
  /// The ready ones.
  std::int64_t replicas = 0;
};

/// One version of a function's pods.
struct RevisionState {
  std::string name;
  /// Its share of the requests, in percent.
  std::int64_t traffic = 0;
  /// The ready ones.
  std::int64_t replicas = 0;
  /// Empty if it is ready, and otherwise why not.
  std::string trouble;
};

/// A Trigger that leads to a function, whoever made it.
struct SubscriptionState {
  Subscription subscription;
  /// Empty if it is ready, and otherwise why not.
  std::string trouble;
};

struct Description {
  FunctionRef ref;
  std::string deployer;
  std::string url;
  std::string ready;
  std::string image;
  std::string built;
  std::int64_t generation = 0;
  StringMap labels;
  // Only `Client::describe` fills in these.
  std::vector<std::string> more_urls;
  /// The newest first.
  std::vector<RevisionState> revisions;
  std::vector<SubscriptionState> subscriptions;
  std::int64_t restarts = 0;
};

struct Outcome {
  enum class Change { created, updated, unchanged };
  Change change = Change::unchanged;
  std::string url;
};

/// Turns a function's core Service into `successor`, or without one gives it to Knative.
using HandOver = std::function<void(const std::optional<Json>& successor)>;

class Deployer {
 public:
  virtual ~Deployer() = default;

  /// As func.yaml names it.
  virtual std::string deployer_name() const = 0;
  /// What a first deploy writes. No I/O.
  virtual std::vector<Json> objects(const Release& release) const = 0;
  /// Refuses a release that `deploy` is known to fail on. It writes nothing.
  virtual void check(const Release& release, const Deadline& deadline) = 0;
  /// Returns when the release serves. Every deployer needs the core Service of the function's name. If that
  /// is another deployer's, this one calls `hand_over` when its own pods are ready.
  virtual Outcome deploy(const Release& release, const HandOver& hand_over, const Deadline& deadline) = 0;
};

class Lister {
 public:
  virtual ~Lister() = default;
  /// An empty namespace means all.
  virtual std::vector<Summary> list(const std::string& namespace_name, const Deadline& deadline) = 0;
};

class Describer {
 public:
  virtual ~Describer() = default;
  /// Nothing for "not mine".
  virtual std::optional<Description> describe(const FunctionRef& ref, const Deadline& deadline) = 0;
  /// Adds what takes further requests to a description, if that is its own.
  virtual void inspect(Description& description, const Deadline& deadline) = 0;
};

class Remover {
 public:
  virtual ~Remover() = default;
  virtual std::string deployer_name() const = 0;

  /// False for "not mine".
  virtual bool remove(const FunctionRef& ref, const Deadline& deadline) = 0;
};

}  // namespace slipway::function
