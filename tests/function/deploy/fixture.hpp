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

  /// The CRDs, and in this test's namespace these Brokers.
  void need_eventing(const Words& brokers = {"default"}) const;
  /// The stand-in, which is KEDA's too.
  static void need_knative();
  /// Enables the real addon from the directory that a variable names, as CONTRIBUTING.md describes it.
  static void need_real(const std::string& addon, const std::string& variable);
  /// Runs `work` where the package registries can be reached, which root's tests otherwise cannot.
  static void with_the_hosts_network(const std::function<void()>& work);

  /// A Go function, in this test's namespace, that shows its surroundings: "/env", "/file?path=PATH", and at
  /// "/slow" its VERSION after a while. It logs each event's ID, and crashes at "/die", or if CRASH is set.
  const FunctionProject& probe();

  static Json get(const std::string& path);
  /// `kind` is like "apis/apps/v1/deployments". Null if there is none.
  Json object(const std::string& kind, const std::string& name = "hello") const;
  std::vector<std::string> names_of(const std::string& kind) const;
  void apply(const std::string& yaml) const;
  std::string make_namespace();
  /// A program on the cluster's network that asks for a URL without a pause, on one connection for as long as
  /// that lasts, and prints each answer, or else "dropped".
  static Command caller_of(const std::string& url);

  std::string space;

 private:
  std::optional<FunctionProject> probe_;
  std::vector<std::string> namespaces_;
};

constexpr auto deployment_kind = "apis/apps/v1/deployments";
constexpr auto service_kind = "api/v1/services";
constexpr auto knative_kind = "apis/serving.knative.dev/v1/services";
constexpr auto trigger_kind = "apis/eventing.knative.dev/v1/triggers";
constexpr auto scaled_object_kind = "apis/http.keda.sh/v1alpha1/httpscaledobjects";

/// The image that a project's function runs.
std::string deployed_image(const FunctionProject& project);

/// What a deployed function answers to a GET of this path.
std::string answer_of(const FunctionProject& project, const std::string& path);

}  // namespace slipway::test
