#pragma once

#include <memory>

#include "slipway/base/error.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/function/deploy/deployer.hpp"

namespace slipway::kube {
class Client;
}

namespace slipway::function {

/// The functions of one cluster, whichever deployer has them. Calls throw `Error`.
struct Client {
  std::shared_ptr<kube::Client> cluster;
  Progress progress;
  std::vector<std::shared_ptr<Deployer>> deployers;
  std::vector<std::shared_ptr<Lister>> listers;
  std::vector<std::shared_ptr<Describer>> describers;
  std::vector<std::shared_ptr<Remover>> removers;

  /// With the knative, the raw and the keda deployer, in that order.
  static Client with_built_in_deployers(const std::shared_ptr<kube::Client>& cluster,
                                        const Progress& progress = {});

  Deployer& deployer(const std::string& name) const;

  /// By namespace and name. An empty namespace means all.
  std::vector<Summary> list(const std::string& namespace_name, const Deadline& deadline) const;
  /// In the namespace that the release is to leave, if there is one.
  std::vector<Description> find_former(const Release& release, const Deadline& deadline) const;
  /// There is more than one only while a function changes its deployer.
  std::vector<Description> find(const FunctionRef& ref, const Deadline& deadline) const;
  /// With all that is known of it. Throws if there is none.
  Description describe(const FunctionRef& ref, const Deadline& deadline) const;
  /// Returns whether there was one.
  bool remove(const FunctionRef& ref, const Deadline& deadline) const;

  /// Refuses a release that lacks something, or that an object stands in the way of. It writes nothing, and
  /// does not look at the image. Returns the value for `Release::configuration`.
  std::string check(const Release& release, const std::string& deployer_name, const Deadline& deadline) const;
  /// Brings up a release that was checked. Only then does it remove the function from other deployers, and
  /// from the namespace in its `deployed`. If such a move fails, all is put back. `BUILT` stays as it is if
  /// the image does.
  Outcome deploy(Release release, const std::string& deployer_name, const Deadline& deadline) const;
};

/// The error for a function that is not there.
Error no_such_function(const FunctionRef& ref);

}  // namespace slipway::function
