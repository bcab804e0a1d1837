#include "slipway/base/text/text.hpp"
#include "slipway/cli/kind/config/config.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "support/basics.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using cli::KindConfig;
using testing::Contains;
using testing::Pair;

/// The text begins on the file's second line, with its first line break.
KindConfig kind_file(const std::string& text, const KindConfig::Overrides& overrides = {}) {
  return KindConfig::read("kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4" + text, "kind.yaml", overrides);
}

Words names_of_nodes(const KindConfig& config) {
  Words names;
  for (const auto& node : config.options.nodes) names.push_back(node.name);
  return names;
}

TEST(KindConfig, NodesHaveKindsNamesRolesAndTaints) {
  const auto alone = KindConfig::usual({}).options.nodes.at(0);
  EXPECT_EQ(alone.name, "kind-control-plane");
  EXPECT_THAT(alone.labels, ElementsAre(Pair("node-role.kubernetes.io/control-plane", "")));
  EXPECT_THAT(alone.taints, IsEmpty());

  const auto several = kind_file(R"(
name: file
nodes:
- {role: worker, labels: {version: 1.30, spot: yes}}
- {role: control-plane, image: "kindest/node:v1.33.4@sha256:02722c2dedddcfc00febf5d27fbeb9b7b2c14294c82109ff4a85d89ac9ba3256"}
- role: worker
- {})",
                                 {.name = "flag"});
  EXPECT_THAT(names_of_nodes(several),
              ElementsAre("flag-control-plane", "flag-worker", "flag-worker2", "flag-control-plane2"));
  EXPECT_THAT(several.options.nodes[0].taints,
              ElementsAre("node-role.kubernetes.io/control-plane:NoSchedule"));
  EXPECT_THAT(several.options.nodes[1].labels, ElementsAre(Pair("spot", "yes"), Pair("version", "1.30")));
  EXPECT_EQ(several.options.kubernetes_version, "1.33.4");
  EXPECT_THAT(several.notes, ElementsAre(AllOf(StartsWith("kind.yaml:8: flag-control-plane2"),
                                               HasSubstr("one API server"))));
}

TEST(KindConfig, APatchCountsWhereAndWhenItWouldInKind) {
  const std::string text = R"(
kubeadmConfigPatches:
- |
  kind: ClusterConfiguration
  apiVersion: kubeadm.k8s.io/v1beta3
  scheduler: {extraArgs: {v: "3"}}
  ---
  kind: ClusterConfiguration
  apiVersion: kubeadm.k8s.io/v1beta4
  scheduler: {extraArgs: [{name: v, value: "4"}]}
- |
  kind: JoinConfiguration
  nodeRegistration: {kubeletExtraArgs: {v: 1, node-labels: "a=1,b=2"}}
kubeadmConfigPatchesJSON6902:
- kind: ClusterConfiguration
  patch: |
    - {op: add, path: /apiServer/certSANs/-, value: docker}
nodes:
- kubeadmConfigPatches:
  - |
    kind: InitConfiguration
    nodeRegistration: {taints: []}
  - "{kind: KubeletConfiguration, maxPods: 20}"
- role: worker
  kubeadmConfigPatches:
  - |
    kind: JoinConfiguration
    nodeRegistration: {kubeletExtraArgs: {v: 2, register-with-taints: "gpu=true:NoSchedule"}})";
  const auto old = kind_file(text, {.version = "1.35.0"});
  EXPECT_THAT(old.options.scheduler_args, ElementsAre("--v=3"));
  EXPECT_THAT(
      old.notes,
      ElementsAre("kind.yaml:9: ClusterConfiguration has no effect here: v1beta4 is not the version in use"));
  EXPECT_THAT(kind_file(text, {.version = "1.36.0"}).options.scheduler_args, ElementsAre("--v=4"));

  const auto options = kind_file(text).options;
  EXPECT_THAT(options.scheduler_args, ElementsAre("--v=4"));
  EXPECT_THAT(options.api.names, ElementsAre("docker"));
  EXPECT_THAT(options.nodes[0].taints, IsEmpty());
  EXPECT_THAT(options.nodes[0].kubelet_args, IsEmpty());
  EXPECT_THAT(options.nodes[1].kubelet_args, ElementsAre("--v=2"));
  EXPECT_THAT(options.nodes[1].labels, ElementsAre(Pair("a", "1"), Pair("b", "2")));
  EXPECT_THAT(options.nodes[1].taints, ElementsAre("gpu=true:NoSchedule"));
  EXPECT_EQ(to_json(options.nodes[1].kubelet), R"({"maxPods":20})");
}

TEST(KindConfig, APathInAFlagLeadsThroughVolumesAndMountsToTheHost) {
  const auto directory = cluster::Directory::named("kind").path().string();
  EXPECT_THAT(
      kind_file(R"(
nodes:
- extraMounts: [{hostPath: /home/ada/audit.yaml, containerPath: /etc/policies/audit.yaml}, {hostPath: /home/ada/etc, containerPath: /etc/policies/}]
  kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    apiServer:
      extraVolumes: [{name: p, hostPath: /etc/policies, mountPath: /in/pod}]
      extraArgs:
        audit-policy-file: /in/pod/audit.yaml
        token-auth-file: /in/pod/more/tokens.csv
        audit-log-path: /var/log/audit.log
        oidc-ca-file: /etc/kubernetes/pki/ca.crt)")
          .options.apiserver_args,
      ElementsAre("--audit-policy-file=/home/ada/audit.yaml",
                  "--token-auth-file=/home/ada/etc/more/tokens.csv",
                  "--audit-log-path=" + directory + "/audit.log", "--oidc-ca-file=" + directory + "/ca.crt"));
}

TEST(KindConfig, ALocalRegistryIsReachedOnTheHost) {
  const auto config = kind_file(R"(
containerdConfigPatches:
- |-
  [plugins."io.containerd.grpc.v1.cri".registry.mirrors."localhost:5001"]
    endpoint = ["http://kind-registry:5000"]
  [plugins."io.containerd.grpc.v1.cri".registry.mirrors."docker.io"]
    endpoint = ["https://mirror.example"])");
  EXPECT_THAT(config.options.system.registry_mirrors,
              ElementsAre(Pair("docker.io", ElementsAre("https://mirror.example")),
                          Pair("localhost:5001", ElementsAre("http://localhost:5001"))));
  EXPECT_THAT(config.notes, ElementsAre(StartsWith("kind.yaml:6: nodes reach localhost:5001 on the host")));
}

TEST(KindConfig, WhatCannotBeHonouredIsRefusedByNameAndLine) {
  const auto patch = [](const std::string& kind, const std::string& line) {
    return "\nkubeadmConfigPatches:\n- |\n  kind: " + kind + "\n  " + line + "\n";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\nnetworking:\n  disableDefaultCNI: true", "kind.yaml:4: networking.disableDefaultCNI"},
      {"\nnetworking:\n  kubeProxyMode: ipvs", "kind.yaml:4: networking.kubeProxyMode"},
      {"\nnetworking:\n  apiServerPort: 70000", "kind.yaml:4: networking.apiServerPort"},
      {"\nnetworking:\n  podSubnet: 10.96.0.0/16", "kind.yaml:4: networking.podSubnet"},
      {"\nnodes:\n- extraMount: []", "kind.yaml:4: nodes[0] has the unknown key \"extraMount\""},
      {"\nnodes:\n- role: worker", "kind.yaml:3: nodes: none has the role control-plane"},
      {"\nnodes:\n- image: kindest/node:latest", "kind.yaml:4: nodes[0].image"},
      {"\nnodes:\n- image: kindest/node:v1.33.1\n- image: kindest/node:v1.34.0",
       "kind.yaml:5: nodes[1].image"},
      {"\nnodes:\n- extraMounts:\n  - {hostPath: /a, containerPath: /var/lib/containerd}",
       "kind.yaml:5: nodes[0].extraMounts[0]"},
      {"\nnodes:\n- extraPortMappings:\n  - {containerPort: 1, protocol: SCTP}",
       "kind.yaml:5: nodes[0].extraPortMappings[0]"},
      {"\ncontainerdConfigPatches:\n- |\n  [plugins.cri]\n  enable_cdi = true\n",
       "kind.yaml:6: plugins.cri.enable_cdi"},
      {"\ncontainerdConfigPatches:\n- |\n  a = 1\n  [open\n", "kind.yaml:6: containerdConfigPatches[0]"},
      {patch("ClusterConfiguration", "networking: {dnsDomain: corp}"),
       "kind.yaml:6: ClusterConfiguration.networking.dnsDomain"},
      {patch("ClusterConfiguration", "apiServer: {extraArgs: {secure-port: '1'}}"),
       "kind.yaml:6: ClusterConfiguration.apiServer.extraArgs.secure-port"},
      {patch("ClusterConfiguration", "apiServer: {extraArgs: {audit-policy-file: /a}}"),
       "no mount of the first control-plane node leads to /a"},
      {patch("ClusterConfiguration", "etcd: {external: {endpoints: [a]}}"),
       "kind.yaml:6: ClusterConfiguration.etcd"},
      {patch("InitConfiguration", "skipPhases: [addon/kube-proxy]"),
       "kind.yaml:6: InitConfiguration.skipPhases"},
      {patch("InitConfiguration", "nodeRegistration: {kubeletExtraArgs: {cloud-provider: external}}"),
       "--cloud-provider"},
      {patch("KubeProxyConfiguration", "clusterCIDR: 1.0.0.0/8"),
       "kind.yaml:6: KubeProxyConfiguration.clusterCIDR"},
      {patch("KubeletConfiguration", "maxPod: 250"), "kind.yaml:6: KubeletConfiguration.maxPod"},
      {patch("ClusterConfiguration", "scheduler: {certSANs: [a]}"),
       "kind.yaml:6: ClusterConfiguration.scheduler.certSANs"},
      {"\nnodes:\n- extraMounts: [{hostPath: a, containerPath: /var/local-path-provisioner}]",
       "kind.yaml:4: nodes[0].extraMounts[0]"},
      {"\nkubeadmConfigPatchesJSON6902:\n- {kind: InitConfiguration, patch: '[{op: add, path: "
       "/nodeRegistration/taints/-, value: {}}]'}",
       "kind.yaml:4: kubeadmConfigPatchesJSON6902[0].patch[0]"},
      {patch("Clusterconfig", "a: b"), "kind.yaml:5: kubeadmConfigPatches"}};
  for (const auto& each : cases)
    EXPECT_THAT(error_of([&] { kind_file(each.first); }), HasSubstr(each.second));
}

TEST(KindConfig, RealProjectsFilesAreAllHonoured) {
  const auto directory = real_data("kind");
  if (!directory) GTEST_SKIP() << "there are no real configurations beside the checkout";
  std::map<std::string, cluster::Options> projects;
  for (const auto& file : list_directory(*directory)) {
    if (file.extension() != ".yaml") continue;
    cluster::check_options(projects[file.stem()] = KindConfig::read(read_file(file), file, {}).options);
  }
  EXPECT_EQ(projects.at("actions-runner-controller").nodes.at(0).ports.at(0).to_string(),
            "0.0.0.0:31000:31000");
  EXPECT_THAT(projects.at("grafana-operator").nodes.at(0).labels, Contains(Pair("ingress-ready", "true")));
  EXPECT_EQ(projects.at("kuberay").api, (cluster::ApiEndpoint{"0.0.0.0", 6443, {"docker"}}));
  EXPECT_THAT(projects.at("kueue").apiserver_args, ElementsAre("--enable-aggregator-routing=true", "--v=3"));
  EXPECT_EQ(projects.at("mariadb-operator").nodes.size(), 5);
  EXPECT_EQ(projects.at("opentelemetry-operator").ip_family, cluster::IpFamily::dual);
}

}  // namespace

}  // namespace slipway::test
