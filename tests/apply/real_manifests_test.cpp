#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "support/cluster_fixture.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

struct Set {
  std::string name;
  std::string flag;
  std::string path;
  std::size_t objects;
};

std::string minimal_crd(const std::string& kind, const std::string& group) {
  return fmt::format(
      "---\n{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: "
      "{1}s.{2}}}, spec: {{group: {2}, scope: Namespaced, "
      "names: {{kind: {0}, plural: {1}s}}, versions: [{{name: v1, served: true, storage: true, "
      "schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}}}\n",
      kind, to_lower(kind), group);
}

using RealManifests = testing::TestWithParam<Set>;

TEST_P(RealManifests, ApplyThenAreUnchangedThenDelete) {
  const auto root = real_data("manifests");
  if (!root) GTEST_SKIP() << "the real manifests are not beside the checkout";
  const cluster::ControlPlane cluster;
  apply::apply_yaml(cluster, minimal_crd("ServiceMonitor", "monitoring.coreos.com") +
                                 minimal_crd("Certificate", "cert-manager.io") +
                                 minimal_crd("Issuer", "cert-manager.io"));

  const auto& set = GetParam();
  for (const auto& [command, action] :
       {std::pair{"apply", "created"}, {"apply", "unchanged"}, {"delete", "deleted"}, {"delete", "absent"}}) {
    const auto outcome =
        slipway({command, set.flag, *root / set.path, "--kubeconfig", cluster.kubeconfig(), "-o", "json"});
    ASSERT_EQ(outcome.code, 0) << outcome.err;
    const auto report = parse_json(outcome.out);
    EXPECT_EQ(items_at(report, {"changes"}).size(), set.objects);
    for (const auto& change : items_at(report, {"changes"})) {
      EXPECT_EQ(text_at(change, {"action"}), action) << to_json(change);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Of, RealManifests,
    testing::Values(Set{"KnativeServing", "-f", "knative-serving-crds", 12},
                    Set{"KnativeEventing", "-f", "knative-eventing-crds", 2},
                    Set{"GatewayApi", "-k", "gateway-api-standard", 12},
                    Set{"Kong", "-f", "kong-ingress-install", 29},
                    Set{"MetalLb", "-f", "metallb-install", 26},
                    Set{"MetalLbKustomized", "-k", "metallb-kustomize/native", 26},
                    Set{"MetalLbWithPrometheus", "-k", "metallb-kustomize/prometheus-native", 32},
                    Set{"MemcachedOperator", "-k", "memcached-operator/config/default", 21}),
    [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace slipway::test
