#pragma once

#include "slipway/kube/client.hpp"
#include "support/function_project.hpp"
#include "support/node_fixture.hpp"

namespace slipway::test {

/// A test with a namespace of its own, on a node that all tests of this process share.
class FunctionTest : public HostTest {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// In place of the node. `SetUp` is then not called.
  void use_cluster(const std::string& kubeconfig);
  static void need_eventing();
  static void need_knative();
  /// Runs `work` where the package registries can be reached, which root's tests otherwise cannot.
  static void with_the_hosts_network(const std::function<void()>& work);

  /// A Go function, in this test's namespace, that shows its surroundings: "/env", "/file?path=PATH", and at
  /// "/slow" its VERSION after a while. It crashes if CRASH is set.
  const FunctionProject& probe();

  static Json get(const std::string& path);
  /// `kind` is like "apis/apps/v1/deployments". Null if there is none.
  Json object(const std::string& kind, const std::string& name = "hello") const;
  std::vector<std::string> names_of(const std::string& kind) const;
  void apply(const std::string& yaml) const;
  std::string make_namespace();

  std::string space;

 private:
  std::optional<FunctionProject> probe_;
  std::vector<std::string> namespaces_;
};

constexpr auto deployment_kind = "apis/apps/v1/deployments";
constexpr auto service_kind = "api/v1/services";
constexpr auto knative_kind = "apis/serving.knative.dev/v1/services";
constexpr auto trigger_kind = "apis/eventing.knative.dev/v1/triggers";

/// The image that a project's function runs.
std::string deployed_image(const FunctionProject& project);

/// What a deployed function answers to a GET of this path.
std::string answer_of(const FunctionProject& project, const std::string& path);

}  // namespace slipway::test
