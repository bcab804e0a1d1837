#include <fmt/core.h>

#include "slipway/apply/apply.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/testkit/waits.hpp"
#include "support/node_fixture.hpp"

namespace slipway::test {
namespace {

using Workloads = NodeTest;

constexpr auto claim_yaml = R"(---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
)";
constexpr auto mounting_the_claim = R"(    volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}])";

std::string workload_yaml(const std::string& kind, const std::string& name, const std::string& more_spec,
                          const std::string& container = "image: 'box:1'") {
  return fmt::format(R"(---
apiVersion: apps/v1
kind: {0}
metadata: {{name: {1}}}
spec:
  {2}
  selector: {{matchExpressions: [{{key: app, operator: In, values: [{1}]}}]}}
  template:
    metadata: {{labels: {{app: {1}}}}}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{{name: main, imagePullPolicy: Never, args: [sleep, "1000"], {3}}}]
)",
                     kind, name, more_spec, container);
}

TEST_F(Workloads, AWaitEndsWhenNothingMoreWillHappenAndSaysWhy) {
  const auto on_delete = [](const std::string& container) {
    return workload_yaml("DaemonSet", "daemon", "updateStrategy: {type: OnDelete}", container) +
           workload_yaml("StatefulSet", "state", "updateStrategy: {type: OnDelete}", container);
  };
  apply_and_wait(on_delete("image: 'box:1'") + workload_yaml("Deployment", "web", ""));
  EXPECT_EQ(field("pod/state-0", ".status.containerStatuses[0].ready"), "true");
  const std::string absent = "image: 'absent:1'";
  apply_and_wait(on_delete(absent) + workload_yaml("Deployment", "web", "paused: true", absent));

  const auto names_the_image = AllOf(HasSubstr("will not become ready"),
                                     HasSubstr("(image absent:1) cannot start: ErrImageNeverPull"));
  EXPECT_THAT(error_of([&] { apply_and_wait(workload_yaml("Deployment", "web", "", absent)); }),
              names_the_image);
  apply_and_wait(workload_yaml("Deployment", "web", ""));

  EXPECT_THAT(
      error_of([&] {
        apply_and_wait(
            R"({apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {backoffLimit: 0, template: {spec: {
        restartPolicy: Never, containers: [{name: main, image: "box:1", args: [sh, -c, "exit 3"]}]}}}})");
      }),
      AllOf(HasSubstr("BackoffLimitExceeded"), HasSubstr("exited with code 3")));
  kube::Client client{named().connection()};
  EXPECT_THAT(
      error_of([&] { testkit::wait_for_condition(client, {"batch/v1", "Job", "once"}, "Complete", {1h}); }),
      AllOf(HasSubstr("has ended, and will not be Complete"), HasSubstr("exited with code 3")));
  testkit::wait_for_namespace(client, "default");
}

TEST_F(Workloads, ADeploymentIsFoundThroughItsServiceByName) {
  apply_and_wait(web_yaml("LoadBalancer"));
  const auto client = start_pod("client");
  EXPECT_TRUE(eventually([&] { return shell_in(client, "wget -qO- http://web") == "hello"; }));
  const auto cluster_ip = field("service/web", ".spec.clusterIP");
  EXPECT_TRUE(eventually([&] {
    return contains(shell_in(client, "nslookup web.default.svc.cluster.local 10.96.0.10"), cluster_ip);
  }));
  EXPECT_EQ(
      shell_in(client, "nc -w 50 $KUBERNETES_SERVICE_HOST $KUBERNETES_SERVICE_PORT </dev/null && echo open"),
      "open\n");

  const auto address = field("service/web", ".status.loadBalancer.ingress[0].ip");
  for (const auto& host : {std::string{"web.default.svc"}, address}) {
    EXPECT_EQ(succeeding(slipway(
                  {"cluster", "exec", "test", "--", "curl", "-sS", "--noproxy", "*", "http://" + host})),
              "hello");
  }
}

TEST_F(Workloads, AJobRunsAtOnceInANewNamespace) {
  apply_and_wait(R"(
{apiVersion: v1, kind: Namespace, metadata: {name: work}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: count, namespace: work}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "box:1", args: [sh, -c, "id -u; cat /var/run/secrets/*/*/namespace"]}]
)");
  EXPECT_EQ(kubectl({"logs", "-n", "work", "job/count"}), "65532\nwork");
}

TEST_F(Workloads, AClaimAndAnImageSurviveStopAndStart) {
  const auto pod = start_pod("keeper", "echo run >>/data/runs; sleep 1000",
                             mounting_the_claim + std::string{"\n"} + claim_yaml);
  EXPECT_TRUE(eventually([&] { return shell_in(pod, "cat /data/runs") == "run\n"; }));

  succeeding(slipway({"cluster", "stop", "test", "--now"}));
  EXPECT_THAT(cluster_processes(), IsEmpty());
  succeeding(slipway({"cluster", "start", "test"}));
  kubectl({"wait", "pod/keeper", "--for=condition=Ready", "--timeout=3m"});
  EXPECT_TRUE(eventually([&] { return shell_in(pod, "cat /data/runs") == "run\nrun\n"; }));
  EXPECT_EQ(output_of("image: 'box:1', imagePullPolicy: Always, args: [echo, again]"), "again\n");

  const auto volumes = named().directory() / "node/root/var/lib/slipway/volumes";
  EXPECT_EQ(list_directory(volumes).size(), 1);
  kubectl({"delete", "pod/keeper", "pvc/data"});
  EXPECT_TRUE(eventually([] { return kubectl({"get", "pv", "-o", "name"}).empty(); }));
  EXPECT_THAT(list_directory(volumes), IsEmpty());
}

TEST_F(Workloads, AClaimThatCannotBeServedIsToldWhy) {
  apply::apply_yaml(named(), R"({apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: raw},
      spec: {volumeMode: Block, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}})");
  EXPECT_TRUE(eventually([] { return contains(kubectl({"describe", "pvc/raw"}), "no block device"); }));
  EXPECT_EQ(field("pvc/raw", ".status.phase"), "Pending");
}

TEST_F(Workloads, APrivilegedPodSeesNoneOfTheUsersFiles) {
  const auto secret = scratch.write("secret", "x");
  const auto pod = start_pod("root", "sleep 1000", R"(    securityContext: {privileged: true, runAsUser: 0}
    volumeMounts: [{name: host, mountPath: /host}]
  volumes: [{name: host, hostPath: {path: /}}])");
  EXPECT_EQ(shell_in(pod, "test -d /host/var/lib/kubelet && echo node"), "node\n");
  EXPECT_EQ(shell_in(pod, fmt::format("test -e /host{} || echo absent", secret)), "absent\n");
  EXPECT_EQ(shell_in(pod, "touch /host/usr/new || echo refused"), "refused\n");
}

TEST_F(Workloads, ExtensionServersCanTellTheApiServerFromOthers) {
  EXPECT_THAT(
      kubectl({"get", "-n", "kube-system", "configmap/extension-apiserver-authentication", "-o", "yaml"}),
      HasSubstr("requestheader-client-ca-file"));
}

}  // namespace
}  // namespace slipway::test
