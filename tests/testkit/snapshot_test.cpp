#include <fmt/core.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/etcd/snapshot_file.hpp"
#include "slipway/cluster/pool/pool.hpp"
#include "support/cluster_fixture.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using cluster::NamedCluster;
using cluster::Snapshot;

constexpr auto token_yaml = R"(---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata: {name: token, annotations: {kubernetes.io/service-account.name: default}}
)";

std::string token_in(const kube::Connectable& cluster) {
  kube::Client client{cluster.connection()};
  const auto filled = testkit::await_object(client, {"v1", "Secret", "token"}, [](const Json& secret) {
    return !text_at(secret, {"data", "token"}).empty();
  });
  return from_base64(text_at(filled.last, {"data", "token"})).value();
}

int status_for(const kube::Connection& connection) {
  return kube::Client{connection}.send({.path = "/api"}, Deadline{2min}).status;
}

TEST(Snapshots, ClustersFromOneHaveItsObjectsAndNoneOfItsCredentials) {
  const auto origin = NamedCluster::create("origin");
  std::string large;
  for (const auto* name : {"a", "b", "c"}) {
    large += config_map_yaml(name, "{a: " + std::string(900'000, 'x') + "}");
  }
  apply::apply_yaml(origin,
                    crd_yaml("Widget") + instance_yaml("Widget", "w", "{size: 7}") + token_yaml + large);
  const auto old_token = token_in(origin);
  EXPECT_EQ(succeeding(slipway({"cluster", "snapshot", "origin", "base"})), "snapshot/base created\n");
  apply::apply_yaml(origin, config_map_yaml("later"));

  for (const auto& [key, value] : cluster::SnapshotFile{Snapshot{"base"}}.entries()) {
    for (const auto& own : {old_token, to_base64(old_token), origin.connection().ca_pem}) {
      EXPECT_FALSE(contains(value, own)) << key;
    }
  }
  EXPECT_EQ(succeeding(slipway(
                {"run", "--from", "base", "--", "kubectl", "get", "widgets", "-o", "jsonpath={..size}"})),
            "7");

  succeeding(slipway({"cluster", "create", "copy", "--from", "base"}));
  const auto copy = NamedCluster::open("copy");
  const auto names = kubectl({"--kubeconfig", copy.kubeconfig(), "get", "configmaps", "-o", "name"});
  EXPECT_THAT(names, AllOf(HasSubstr("configmap/c\n"), Not(HasSubstr("later"))));
  const auto own = copy.connection();
  EXPECT_EQ(status_for({.server = own.server, .ca_pem = own.ca_pem, .token = token_in(copy)}), 200);
  EXPECT_EQ(status_for({.server = own.server, .ca_pem = own.ca_pem, .token = old_token}), 401);
  EXPECT_EQ(
      status_for({own.server, own.ca_pem, origin.connection().certificate_pem, origin.connection().key_pem}),
      401);

  const Scratch scratch;
  EXPECT_EQ(slipway({"cluster", "snapshot", "origin", scratch.write("notes", "mine"), "--force"}).code, 1);
  EXPECT_EQ(read_file(scratch / "notes"), "mine");

  succeeding(slipway({"pool", "start", "--size", "1", "--from", "base"}));
  EXPECT_THAT(slipway({"cluster", "snapshot", "origin", "base"}).err, HasSubstr("--force"));
  succeeding(slipway({"run", "--from", "base", "--", "kubectl", "get", "widget/w"}));
  EXPECT_EQ(cluster::list_pools().at(0).handed_out, 1);
  succeeding(slipway({"cluster", "snapshot", "origin", "base", "--force"}));
  succeeding(slipway({"run", "--from", "base", "--", "kubectl", "get", "configmap/later"}));

  EXPECT_THAT(succeeding(slipway({"cluster", "snapshots"})), HasSubstr("\nbase "));
  succeeding(slipway({"cluster", "snapshots", "delete", "base"}));
  EXPECT_THAT(Snapshot::list(), IsEmpty());
  copy.stop();
  copy.start();
  EXPECT_EQ(kubectl({"--kubeconfig", copy.kubeconfig(), "get", "widgets", "-o", "jsonpath={..size}"}), "7");
}

TEST(Snapshots, OneThatIsDamagedForeignOrUnfitIsRefusedAndStaysAsItWas) {
  const Scratch scratch;
  std::string good;
  cluster::SnapshotFile::write(
      {{"1.34.3"}, {{"/registry/a", "value"}}}, [&](std::string_view bytes) { good += bytes; }, Deadline{});
  const auto changed = [&](std::string_view from, std::string_view to) {
    return std::string{good}.replace(good.find(from), from.size(), to);
  };
  struct Case {
    std::string content;
    std::string reason;
    std::string flag = "--controllers=core";
  };
  for (const auto& [content, reason, flag] :
       std::vector<Case>{{"", "not a snapshot"},
                         {read_file(component("busybox")), "not a snapshot"},
                         {good.substr(0, good.size() - 9), "damaged"},
                         {good.substr(0, good.find('\n')), "damaged"},
                         {changed(to_base64("value"), to_base64("other")), "damaged"},
                         {changed("1.34.3", "1.33.3"), "damaged"},
                         {changed("\"formatVersion\":2", "\"formatVersion\":3"), "upgrade Slipway"},
                         {good, "without a node", "--node"},
                         {good, "is of Kubernetes 1.34", "--kubernetes-version=1.33"},
                         {good, "--kcp", "--kcp"}}) {
    const auto file = scratch.write("x.snapshot", content);
    const auto outcome = slipway({"cluster", "create", "new", "--from", file, flag});
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.err, HasSubstr(reason));
    EXPECT_EQ(read_file(file), content);
  }
  EXPECT_THAT(slipway({"run", "--from", "none", "--", "true"}).err, HasSubstr("no snapshot named \"none\""));
  EXPECT_THAT(slipway({"cluster", "snapshots", "delete", scratch.write("notes.txt", "mine")}).err,
              HasSubstr("not a snapshot"));
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

using NodeSnapshots = NodeTest;

TEST_F(NodeSnapshots, OneOfTheFirstReleaseGetsEmptyVolumesOnItsFirstNode) {
  const auto keeper = pod_yaml("keeper", "sleep 1000", R"(    volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}])");
  apply_and_wait(web_yaml() + keeper + R"(---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: old, annotations: {pv.kubernetes.io/provisioned-by: slipway.dev/directory}},
 spec: {capacity: {storage: 1Mi}, accessModes: [ReadWriteOnce], storageClassName: old, hostPath: {path: /var/lib/slipway/volumes/old}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
 spec: {storageClassName: old, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}})");
  Snapshot{"node"}.take(named());
  named().remove();
  const auto entries = cluster::SnapshotFile{Snapshot{"node"}}.entries();
  auto text = fmt::format(
      R"({{"kind":"SlipwaySnapshot","formatVersion":1,"kubernetesVersion":"1.34.3","node":true,"featureGates":"","created":"","objects":{}}})"
      "\n",
      entries.size());
  for (const auto& [key, value] : entries) text += fmt::format("{} {}\n", to_base64(key), to_base64(value));
  create({"--from", scratch.write("first.snapshot", text + sha256_hex(text) + "\n"), "--nodes", "2"});

  apply_and_wait(web_yaml());
  EXPECT_EQ(field("pv/old", ".spec.nodeAffinity..values[0]"), "slipway");
  kubectl({"wait", "--for=condition=Ready", "pod/keeper", "--timeout=2m"});
  EXPECT_TRUE(eventually([&] {
    return shell_in({named(), "keeper"}, "echo >/data/a && /busybox wget -qO- http://web") == "hello";
  }));
}

}  // namespace
}  // namespace slipway::test
