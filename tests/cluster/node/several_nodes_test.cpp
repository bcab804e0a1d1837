#include <fmt/core.h>

#include <csignal>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/images.hpp"
#include "slipway/cluster/node/images/ledger.hpp"
#include "slipway/cluster/snapshot.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/testkit/environment.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

class SeveralNodes : public NodeTest {
 protected:
  void SetUp() override {
    component("ctr");  // while the test is still on the host's network
    HostTest::SetUp();
  }

  static std::string readiness_of(const std::string& object) {
    return field(object, R"(.status.conditions[?(@.type=="Ready")].status)");
  }

  /// Of the pods that are ready and stay.
  static std::string nodes_with(const std::string& app) {
    std::vector<std::string> names;
    const auto pods = parse_json(kubectl({"get", "pods", "-l", "app=" + app, "-o", "json"}));
    for (const auto& pod : items_at(pods, {"items"})) {
      if (kube::condition_of(pod, "Ready").is_true() && !kube::is_terminating(pod))
        names.push_back(text_at(pod, {"spec", "nodeName"}));
    }
    std::ranges::sort(names);
    return join(names, " ");
  }

  static std::string workload_yaml(const std::string& kind, const std::string& name,
                                   const std::string& more_spec = {}, const std::string& more_pod = {}) {
    return fmt::format(R"(---
{{apiVersion: apps/v1, kind: {0}, metadata: {{name: {1}}}, spec: {{{2} selector: {{matchLabels: {{app: {1}}}}}, template: {{metadata: {{labels: {{app: {1}}}}}, spec: {{{3}
  terminationGracePeriodSeconds: 0, containers: [{{name: main, image: 'box:1', imagePullPolicy: Never, args: [httpd, -f, -p, '80', -h, /www]}}]}}}}}}}}
---
{{apiVersion: v1, kind: Service, metadata: {{name: {1}}}, spec: {{selector: {{app: {1}}}, ports: [{{port: 80}}]}}}}
)",
                       kind, name, more_spec, more_pod);
  }

  /// One pod on a node at most, which leaves a lost node at once.
  static std::string spread_yaml() {
    return workload_yaml("Deployment", "spread", "replicas: 2,", R"(
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: spread}}}]}},
  tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 0}],)");
  }

  static std::string database_yaml(const std::string& name, const std::string& node) {
    return pod_yaml(name, "sleep 1000",
                    fmt::format(R"(    volumeMounts: [{{name: data, mountPath: /data}}]
    imagePullPolicy: Never
  nodeSelector: {{{}}}
  volumes: [{{name: data, persistentVolumeClaim: {{claimName: {}}}}}]
---
{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {}}}, spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Mi}}}}}}}})",
                                node.empty() ? "" : "kubernetes.io/hostname: " + node, name, name));
  }
};

TEST_F(SeveralNodes, PodsLeaveOneThatFailsAndItRejoins) {
  create({"--nodes", "3"});
  kubectl({"cordon", "slipway-3"});
  apply_and_wait(spread_yaml() + workload_yaml("DaemonSet", "daemon"));
  EXPECT_EQ(nodes_with("daemon"), "slipway slipway-2 slipway-3");
  EXPECT_EQ(nodes_with("spread"), "slipway slipway-2");
  kubectl({"uncordon", "slipway-3"});

  EXPECT_EQ(succeeding(slipway({"cluster", "node", "stop", "test", "slipway"})), "node/slipway stopped\n");
  EXPECT_FALSE(nodes().stop("slipway"));
  EXPECT_EQ(readiness_of("node/slipway"), "Unknown");
  EXPECT_EQ(nodes_with("daemon"), "slipway-2 slipway-3");
  EXPECT_TRUE(eventually([] { return nodes_with("spread") == "slipway-2 slipway-3"; }));
  EXPECT_EQ(fetch("http://spread.default.svc"), "hello");
  EXPECT_THAT(error_of([] { nodes().exec("slipway", {"true"}); }), HasSubstr("is stopped"));

  const auto servers = nodes().exec("slipway-2", {"pgrep", "busybox"}).output;
  EXPECT_TRUE(nodes().disconnect("slipway-2"));
  EXPECT_EQ(nodes().exec("slipway-2", {"pgrep", "busybox"}).output, servers);
  EXPECT_NE(nodes().exec("slipway-2", {"curl", "-sk", "--max-time", "1", "https://10.96.0.1"}).exit_code, 0);
  EXPECT_THAT(succeeding(slipway({"cluster", "node", "list", "test"})),
              testing::ContainsRegex(
                  "slipway +stopped +10.244.0.1\nslipway-2 +disconnected +10.244.1.1\nslipway-3 +running"));
  cluster::pack_image(named(), {.program = "/bin/echo", .tag = "late:1", .arguments = {"late"}});

  EXPECT_TRUE(nodes().start("slipway"));
  EXPECT_TRUE(eventually([] { return nodes_with("spread") == "slipway slipway-3"; }));
  EXPECT_TRUE(nodes().connect("slipway-2"));
  EXPECT_TRUE(eventually([] { return nodes_with("daemon") == "slipway slipway-2 slipway-3"; }));
  EXPECT_TRUE(eventually([] {
    return split(trim(kubectl({"get", "pods", "-l", "app=spread", "-o", "name"})), '\n').size() == 2;
  }));
  for (const auto* node : {"slipway", "slipway-2"})
    EXPECT_THAT(nodes().exec(node, {"ctr", "images", "list", "-q"}).output, HasSubstr("late:1"));

  kubectl({"create", "poddisruptionbudget", "spread", "--selector=app=spread", "--min-available=1"});
  kubectl({"drain", "slipway", "slipway-3", "--ignore-daemonsets", "--timeout=2m"});
  EXPECT_EQ(nodes_with("spread"), "slipway-2");
  EXPECT_THAT(named().status().restarts, IsEmpty());
}

TEST_F(SeveralNodes, OneThatIsAddedHasTheImagesAndKeepsItsVolumes) {
  create();
  apply_and_wait(database_yaml("first", ""));
  {
    // A node that cannot get its image stays provisional, and must not count as the cluster's other one.
    const auto no_images = cluster::ImageLedger{cluster::Directory{named().directory()}}.lock(
        cluster::ImageLedger::Purpose::freeing, Deadline{2min});
    const Child adding{slipway_command({"cluster", "node", "add", "test"})};
    ASSERT_TRUE(eventually([] { return nodes().list().size() == 2; }));
    EXPECT_THAT(error_of([] { nodes().remove("slipway", true); }), HasSubstr("last node"));
  }
  ASSERT_TRUE(eventually([] { return nodes().list().size() == 1; }));
  EXPECT_EQ(
      succeeding(slipway({"cluster", "node", "add", "test", "--label", "node-role.kubernetes.io/worker="})),
      "node/slipway-2 added\n");
  EXPECT_EQ(kubectl({"get", "nodes", "-l", "node-role.kubernetes.io/worker", "-o", "name"}),
            "node/slipway-2\n");
  apply_and_wait(database_yaml("second", "slipway-2"));
  shell_in({named(), "second"}, "echo kept >/data/file");
  kubectl({"delete", "pod", "second"});
  named().stop({.grace = 0s});
  named().start();
  apply_and_wait(database_yaml("second", ""));
  EXPECT_EQ(shell_in({named(), "second"}, "cat /data/file"), "kept\n");

  const auto as_node = [](const std::string& verb, const std::string& resource) {
    return run({component("kubectl"), "auth", "can-i", verb, resource, "--as=system:node:slipway-2",
                "--as-group=system:nodes"})
               .code == 0;
  };
  EXPECT_TRUE(as_node("get", "persistentvolumeclaims/second"));
  EXPECT_FALSE(as_node("get", "persistentvolumeclaims/first"));

  EXPECT_THAT(error_of([] { nodes().add({.name = "broken", .kubelet = {{"maxPods", "many"}}}); }),
              HasSubstr("kubelet@broken exited"));
  EXPECT_THAT(error_of([] { nodes().add({.kubelet = {{"maxPod", 7}}}); }),
              HasSubstr("did you mean maxPods?"));
  EXPECT_THAT(error_of([] { nodes().add({.name = "slipway"}); }), HasSubstr("already a node"));
  EXPECT_THAT(slipway({"cluster", "node", "remove", "test", "slipway"}).err,
              AllOf(HasSubstr("volumes of default/first"), HasSubstr("--force")));
  nodes().remove("slipway", true);
  EXPECT_THAT(error_of([] { nodes().remove("slipway-2", true); }), HasSubstr("last node"));
  EXPECT_EQ(kubectl({"get", "nodes,pods", "-o", "name"}), "node/slipway-2\npod/second\n");
  EXPECT_TRUE(eventually([] { return field("pvc/first", ".status.phase") == "Lost"; }));
  for (const auto* gone : {"node", "node-3"}) EXPECT_FALSE(path_exists(named().directory() / gone));
  EXPECT_EQ(field("storageclass/standard", ".volumeBindingMode"), "Immediate");
  apply_and_wait(web_yaml());
  EXPECT_EQ(fetch("http://web.default.svc"), "hello");
}

TEST_F(SeveralNodes, AFileGivesEachItsSettingsAndMountsOutlastTheCluster) {
  scratch.write("all/notes", "shared");
  scratch.write("one's own/notes", "own");
  create({"--config", scratch.write("slipway.yaml", R"(version: 1
cluster:
  mounts: [all:/mnt/all]
  schedulerArgs: [--v=1]
  controllerManagerArgs: [--v=1, --node-monitor-period=3s]
  nodes:
    - name: main
    - labels: {tier: 1.10}
      taints: ["gpu=true:NoSchedule"]
      kubelet: {maxPods: 7, featureGates: {RotateKubeletServerCertificate: false}}
      mounts: ["one's own:/mnt/own:ro"]
)")});
  EXPECT_EQ(kubectl({"get", "nodes", "-o",
                     "jsonpath={range .items[*]}{.metadata.name} {..tier} {..taints[*].key} "
                     "{.status.capacity.pods};{end}"}),
            "main   110;slipway-2 1.10 gpu 7;");
  EXPECT_THAT(read_file(named().directory() / "kube-scheduler.log"), HasSubstr(R"(--v="1")"));
  EXPECT_TRUE(eventually([] {
    return contains(read_file(named().directory() / "kube-controller-manager.log"),
                    R"(--node-monitor-period="3s")");
  }));

  const auto outcome = slipway({"cluster", "node", "exec", "test", "slipway-2", "--", "sh", "-c",
                                "cat - /mnt/*/notes; uname -n; touch /mnt/own/new || exit 7"},
                               "in");
  EXPECT_EQ(outcome.out, "insharedownslipway-2\n");
  EXPECT_THAT(outcome.err, HasSubstr("Read-only"));
  EXPECT_EQ(outcome.code, 7);
  EXPECT_EQ(slipway({"cluster", "node", "exec", "test", "main", "--", "no-such-program"}).code, 127);
  const auto sleeps = [] { return nodes().exec("main", {"pgrep", "-x", "sleep"}).exit_code == 0; };
  for (const int signal : {SIGTERM, SIGKILL}) {
    Child client{slipway_command({"cluster", "node", "exec", "test", "main", "--", "sleep", "1000"})};
    ASSERT_TRUE(eventually(sleeps));
    client.signal(signal);
    EXPECT_EQ(client.wait().code, 128 + signal);
    EXPECT_TRUE(eventually(std::not_fn(sleeps)));
  }

  shell_in(start_pod("writer", "sleep 1000", R"(    volumeMounts: [{name: all, mountPath: /all}]
    securityContext: {runAsUser: 0}
  volumes: [{name: all, hostPath: {path: /mnt/all}}])"),
           "echo written >/all/new");
  named().remove();
  EXPECT_EQ(read_file(scratch / "all/notes") + read_file(scratch / "all/new"), "sharedwritten\n");
}

TEST_F(SeveralNodes, ASnapshotHoldsTheirVolumesAndImagesAndAPoolServesIt) {
  scratch.write("private/secret", "of this host");
  create({"--nodes", "2", "--mount", scratch / "private" + ":/mnt/private"});
  const auto pushed = named().registry() + "/echo:1";
  cluster::push_image({.program = "/bin/echo", .tag = pushed, .arguments = {"pushed"}});
  apply_and_wait(database_yaml("db", "slipway-2"));
  shell_in({named(), "db"}, "cd /data; echo row >rows; chmod 600 rows; ln -s rows link");
  succeeding(slipway({"cluster", "snapshot", "test", scratch / "seeded"}));
  EXPECT_EQ(shell_in({named(), "db"}, "echo later >>/data/rows; echo thawed"), "thawed\n");
  named().remove();

  auto bytes = read_file(scratch / "seeded");
  EXPECT_FALSE(contains(bytes, "of this host"));
  bytes[bytes.size() - 1] = 'x';
  EXPECT_THAT(slipway({"run", "--from", scratch.write("damaged", bytes), "--", "true"}).err,
              HasSubstr("is damaged"));

  succeeding(slipway({"pool", "start", "--size", "1", "--from", scratch / "seeded"}));
  const auto copy = cluster::NamedCluster::create("test", {.snapshot = scratch / "seeded"});
  EXPECT_EQ(
      parse_json(succeeding(slipway({"pool", "status", "-o", "json"}))).at("pools").at(0).at("handedOut"), 1);
  succeeding(slipway({"pool", "stop"}));
  apply_and_wait(database_yaml("db", "slipway-2"));
  EXPECT_EQ(shell_in({copy, "db"}, "cat /data/link; stat -c '%u %a' /data/rows"), "row\n65532 600\n");
  EXPECT_EQ(output_of(fmt::format("image: '{}'", pushed)), "pushed\n");
  EXPECT_EQ(nodes().add(), "slipway-3");
  EXPECT_EQ(nodes().exec("slipway", {"ls", "/mnt/private"}).output, "");
}

TEST_F(SeveralNodes, TheTestKitHasTheSameCallsAndASilentKubeletIsNoticed) {
  const auto environment =
      testkit::Builder{}.node({.name = "edge", .labels = {{"zone", "a"}}}).nodes(2).build();
  EXPECT_EQ(kubectl({"--kubeconfig", environment.kubeconfig(), "get", "nodes", "-l", "zone=a", "-o", "name"}),
            "node/edge\n");
  EXPECT_TRUE(environment.nodes().stop("slipway-2"));
  EXPECT_EQ(environment.nodes().list().at(1).state, cluster::NodeStatus::State::stopped);
  EXPECT_THAT(error_of([&] { environment.nodes().stop("none"); }), HasSubstr("there are: edge, slipway-2"));

  const ScopedVariable kubeconfig{"KUBECONFIG", environment.kubeconfig()};
  environment.nodes().exec("edge", {"pkill", "-STOP", "kubelet"});
  cluster::Snapshot{scratch / "taken"}.take(environment);
  EXPECT_TRUE(eventually([] { return readiness_of("node/edge") == "Unknown"; }));
}

}  // namespace
}  // namespace slipway::test
