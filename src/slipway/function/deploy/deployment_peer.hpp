#pragma once

#include "slipway/function/deploy/peers.hpp"
#include "slipway/function/deploy/rollout.hpp"
#include "slipway/function/deploy/triggers.hpp"

namespace slipway::function {

/// A deployer that writes a Deployment, a Service, and a Trigger for each subscription. Such deployers differ
/// in their front, which is what stands before that Service, and take each other's functions over in place.
class DeploymentPeer : public Peer {
 public:
  DeploymentPeer(std::string name, std::shared_ptr<kube::Client> cluster, Progress listener)
      : client{std::move(cluster)}, progress{std::move(listener)}, name_{std::move(name)} {}

  std::string deployer_name() const final { return name_; }
  std::vector<Json> objects(const Release& release) const final;
  void check(const Release& release, const Deadline& deadline) final;
  Outcome deploy(const Release& release, const HandOver& hand_over, const Deadline& deadline) final;
  std::vector<Summary> list(const std::string& namespace_name, const Deadline& deadline) final;
  std::optional<Description> describe(const FunctionRef& ref, const Deadline& deadline) final;
  void inspect(Description& description, const Deadline& deadline) final;

  bool remove(const FunctionRef& ref, const Deadline& deadline) final;

 protected:
  /// Inside the cluster.
  virtual std::string url_of(const FunctionRef& ref) const = 0;
  /// Where Triggers are to deliver.
  virtual std::string subscriber_of(const Release& release) const;
  virtual std::vector<Json> front_objects(const Release& release) const = 0;
  virtual void check_front(const Release& release, const Deadline& deadline) = 0;
  /// Returns once it serves, with its URL.
  virtual Outcome deploy_front(const Release& release, const Json& deployment, const Deadline& deadline) = 0;
  virtual void inspect_front(Description& description, const Deadline& deadline) = 0;
  virtual void remove_front(const FunctionRef& ref, const Deadline& deadline) = 0;

  const std::shared_ptr<kube::Client> client;
  const Progress progress;

 private:
  bool is_own(const Json& object) const;
  std::optional<Json> find_own(const kube::Resource& resource, const FunctionRef& ref,
                               const Deadline& deadline) const;
  bool make_triggers(const Release& release, const Json& deployment, const Deadline& deadline) const;
  std::vector<Json> wanted_triggers(const Release& release, const std::string& subscriber) const;
  Triggers triggers(const FunctionRef& ref, const Deadline& deadline) const;
  std::optional<Outcome::Change> put_service(const Release& release, const Json& deployment,
                                             const Deadline& deadline) const;
  void warn_of_fixed_labels(const Json& live, const Release& release) const;
  RolloutState judge(const Json& deployment) const;

  std::string name_;
};

}  // namespace slipway::function
