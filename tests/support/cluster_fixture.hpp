#pragma once

#include <string>

#include "slipway/testkit/gtest.hpp"
#include "support/basics.hpp"
#include "support/reusable_cluster.hpp"

namespace slipway::test {

/// A test that has a real control plane to itself, which `KUBECONFIG` names.
class ClusterTest : public testkit::Fixture {
 public:
  static void TearDownTestSuite() { drop_reusable_cluster(); }  // NOLINT(readability-identifier-naming)

 protected:
  ClusterTest() : Fixture{pristine_cluster(), false} {}
  explicit ClusterTest(cluster::Controllers controllers)
      : Fixture{std::make_shared<testkit::Environment>(
                    testkit::Builder{}.options({.controllers = controllers}).build()),
                false} {}

  /// The object or list at a URL path; null if there is none.
  Json get(const std::string& path);
  Json config_map(const std::string& name, const std::string& in_namespace = "default");
  /// A JSON merge patch, as the manager "someone-else".
  void patch(const std::string& path, const std::string& json);

  /// The report's lines, such as "configmap/a created".
  std::string apply(const std::string& yaml, const apply::Options& options = {});
  std::string remove(const std::string& yaml, const apply::Options& options = {});
  /// The report of a call that must fail.
  static apply::Report failure_of(const std::function<void()>& call);

  ScopedVariable kubeconfig{"KUBECONFIG", environment.kubeconfig()};
  Deadline deadline{3min};
  Scratch scratch;
};

std::string lines_of(const apply::Report& report);

// Manifests, each starting with "---". `more` is flow-style YAML to add to the metadata.
std::string config_map_yaml(const std::string& name, const std::string& data = "{}",
                            const std::string& more = {});
std::string namespace_yaml(const std::string& name);
std::string deployment_yaml(const std::string& name, const std::string& container_fields = {});
/// A namespaced kind in the group "test.slipway.dev", with this schema for its spec.
std::string crd_yaml(const std::string& kind, const std::string& spec_properties = "{size: {type: integer}}",
                     const std::string& version_fields = {});
std::string instance_yaml(const std::string& kind, const std::string& name, const std::string& spec = "{}",
                          const std::string& more = {});

}  // namespace slipway::test
