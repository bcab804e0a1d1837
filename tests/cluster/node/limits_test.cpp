// What a node enforces and measures, with a delegated cgroup and without, and what it refuses in both cases.

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using Limits = NodeTest;

bool has_cgroups() {
  return kubectl({"get", "service", "-n", "kube-system", "slipway-metrics", "--ignore-not-found"}) != "";
}

Outcome rehearse(const std::string& yaml) {
  return run({component("kubectl"), "create", "--dry-run=server", "-f", "-"}, yaml);
}

TEST_F(Limits, HoldWhereTheHostDelegatesACgroup) {
  if (!has_cgroups()) GTEST_SKIP() << "this host delegates no cgroup v2; ./dev hosts runs this in a guest";
  const auto path = slipway_program().parent_path().string() + ":" + search_path();
  succeeding(run({source_directory() / "tests/hosts/limits", "test"}, {}, {{"PATH", path}}));
}

TEST_F(Limits, WithoutCgroupsTheClusterWarnsAndRefusesAResize) {
  if (has_cgroups()) GTEST_SKIP() << "this host delegates a cgroup";
  const auto warns = HasSubstr("limits on CPU and memory do not hold");
  const auto limited =
      pod_yaml("first", "sleep 1000", "    resources: {requests: {cpu: 100m}, limits: {cpu: 500m}}");
  EXPECT_THAT(slipway({"apply", "--wait", "-f", "-"}, limited).err, warns);
  EXPECT_THAT(rehearse(web_yaml()).err, warns);
  EXPECT_THAT(
      rehearse(
          R"({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "a"}, "spec": {"schedule": "@daily",
    "jobTemplate": {"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}],
      "initContainers": [{"name": "b", "image": "b", "resources": {"limits": {"memory": "1Gi"}}}]}}}}}})")
          .err,
      warns);
  EXPECT_EQ(rehearse(pod_yaml("free", "true", "    resources: {requests: {cpu: 100m}}")).err, "");

  const auto refusal = error_of([] {
    kubectl({"patch", "pod/first", "--subresource=resize", "--patch",
             R"({"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "200m"}}}]}})"});
  });
  EXPECT_THAT(refusal, HasSubstr("cannot resize a pod in place"));
  EXPECT_EQ(field("pod/first", ".spec.containers[0].resources.requests.cpu"), "100m");

  const auto summary = [] {
    return run({component("kubectl"), "get", "--raw", "/api/v1/nodes/slipway/proxy/stats/summary"});
  };
  EXPECT_THAT(succeeding(summary()), HasSubstr("availableBytes"));
}

TEST_F(Limits, APodThatCouldNeverStartIsRefusedWithTheReason) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"    securityContext: {runAsUser: 1000650000}", "IDs up to 65535"},
      {"  securityContext: {fsGroup: 65536}", "IDs up to 65535"},
      {"  securityContext: {supplementalGroups: [1, 70000]}", "IDs up to 65535"},
      {"  initContainers: [{name: i, image: 'box:1', securityContext: {runAsGroup: 99999}}]",
       "IDs up to 65535"},
      {"  hostUsers: false", "leave out hostUsers"},
      {"  securityContext: {sysctls: [{name: net.ipv4.ping_group_range, value: 0 2147483647}]}",
       "ping_group_range to"}};
  for (const auto& [spec, reason] : cases)
    EXPECT_THAT(rehearse(pod_yaml("a", "true", spec)).err, HasSubstr(reason)) << spec;

  const auto pod = start_pod("edge", "sleep 1000",
                             "  securityContext: {runAsUser: 65535, fsGroup: 65535, sysctls: [{name: "
                             "net.ipv4.ping_group_range, value: 0 65535}]}");
  EXPECT_EQ(shell_in(pod, "id -u; cat /proc/sys/net/ipv4/ping_group_range"), "65535\n0\t65535\n");

  // No policy can see an image's user.
  succeeding(slipway(
      {"image", "pack", component("busybox"), "--tag", "high:1", "--user", "70000", "--cluster", "test"}));
  const auto high = slipway({"apply", "--wait", "-f", "-"},
                            "{apiVersion: v1, kind: Pod, metadata: {name: high}, spec: {restartPolicy: "
                            "Never, containers: [{name: a, image: 'high:1'}]}}");
  EXPECT_THAT(high.err, AllOf(HasSubstr("StartError"), Not(HasSubstr("timed out"))));

  const std::string kinds = "validatingadmissionpolicies,validatingadmissionpolicybindings";
  const auto policies = kubectl({"get", kinds, "-o", "name"});
  kubectl({"delete", kinds, "--all", "--wait=false"});
  EXPECT_TRUE(eventually([&] { return kubectl({"get", kinds, "-o", "name"}) == policies; }));
}

}  // namespace
}  // namespace slipway::test
