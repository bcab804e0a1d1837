#include "slipway/cluster/control_plane.hpp"

#include <fmt/core.h>

#include <future>
#include <set>
#include <thread>

#include "slipway/base/environment.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/cluster_fixture.hpp"
#include "support/empty_cache.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using cluster::Controllers;
using cluster::ControlPlane;

Json fetch(const kube::Connectable& from, const std::string& path) {
  const auto response = kube::Client{from.connection()}.send({.path = path}, Deadline{1min});
  return response.ok() ? kube::body_of(response) : Json{};
}

void expect_nothing_left() {
  EXPECT_THAT(cluster_processes(), IsEmpty());
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

TEST(ControlPlane, IsPrivateAndLeavesNothing) {
  {
    const ScopedVariable would_clash_with_a_flag{"ETCD_DATA_DIR", "elsewhere"};
    const ControlPlane cluster;
    EXPECT_THAT(cluster.connection().server, StartsWith("https://127.0.0.1:"));
    EXPECT_EQ(cluster_processes("etcd").size(), 1);
    EXPECT_EQ(status(cluster.kubeconfig()).permissions(), std::filesystem::perms{0600});
    EXPECT_EQ(status(cluster.kubeconfig().parent_path()).permissions() & std::filesystem::perms::all,
              std::filesystem::perms::owner_all);
  }
  expect_nothing_left();
}

TEST(ControlPlane, EtcdDoesNotWaitForItsElectionTimer) {
  const ControlPlane cluster{{.etcd_args = {"--heartbeat-interval=10000", "--election-timeout=50000"}}};
  EXPECT_THAT(read_file(cluster.kubeconfig().parent_path() / "etcd.log"),
              HasSubstr("received MsgTimeoutNow"));
}

TEST(ControlPlane, OutlivesTheThreadThatStartedIt) {
  std::optional<ControlPlane> cluster;
  std::thread{[&] { cluster.emplace(); }}.join();
  EXPECT_FALSE(fetch(*cluster, "/api/v1/namespaces/default").is_null());
}

TEST(ControlPlane, EightAtOnceComeUpAndShareNothing) {
  const EmptyCache cache;  // so that they also race for the seed
  std::vector<std::optional<ControlPlane>> clusters(8);
  parallel_for_each(clusters, 8, [](auto& each) {
    each.emplace(cluster::Options{.controllers = Controllers::none, .start = {.timeout = 5min}});
  });

  std::set<std::string> identities;
  for (const auto& each : clusters) {
    identities.insert({each->connection().ca_pem, each->connection().server,
                       kube::uid_of(fetch(*each, "/api/v1/namespaces/kube-system"))});
    const auto published_authority = [&] {
      return text_at(
          fetch(*each, "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication"),
          {"data", "client-ca-file"});
    };
    EXPECT_TRUE(eventually([&] { return published_authority() == each->connection().ca_pem; }));
    EXPECT_FALSE(fetch(*each, "/apis/rbac.authorization.k8s.io/v1/clusterroles/cluster-admin").is_null());
  }
  EXPECT_EQ(identities.size(), 3 * clusters.size());
}

TEST(ControlPlane, ADamagedSeedIsMadeAgain) {
  const EmptyCache cache;
  const auto makes_a_seed = [] {
    ProgressLog log;
    const ControlPlane cluster{{.controllers = Controllers::none, .start = {.progress = log.progress()}}};
    return contains(log.text(), "preparing");
  };
  EXPECT_TRUE(makes_a_seed());
  EXPECT_FALSE(makes_a_seed());
  const auto seed = list_directory(cache.seeds()).back();
  EXPECT_THAT(seed.filename(), testing::MatchesRegex("kubernetes-1\\..*-etcd-3\\..*"));
  write_file(seed / "etcd/member/snap/db", "damaged");
  EXPECT_TRUE(makes_a_seed());
}

TEST(ControlPlane, TakesAVersionFlagsAndGates) {
  const ControlPlane cluster{
      {.kubernetes_version = "1.33",
       .apiserver_args = {"--service-cluster-ip-range=10.96.0.0/24", "runtime-config=batch/v1=false"},
       .feature_gates = {"ImageVolume=True"}}};
  EXPECT_EQ(text_at(fetch(cluster, "/version"), {"minor"}), "33");
  EXPECT_THAT(run({cluster.programs() / "kubectl", "version", "--client"}).out, HasSubstr("v1.33."));
  EXPECT_TRUE(fetch(cluster, "/apis/batch/v1").is_null());
  EXPECT_TRUE(eventually([&] {
    return text_at(fetch(cluster, "/api/v1/namespaces/default/services/kubernetes"), {"spec", "clusterIP"}) ==
           "10.96.0.1";
  }));
  const auto metrics = kube::Client{cluster.connection()}
                           .send({.path = "/metrics", .accept = "text/plain"}, Deadline{1min})
                           .body;
  EXPECT_TRUE(contains(metrics, "name=\"ImageVolume\",stage=\"BETA\"} 1"));
}

TEST(ControlPlane, AServerThatFailsIsReportedWithItsLog) {
  EXPECT_THAT(error_of([] {
                ControlPlane{{.apiserver_args = {"--no-such-flag"}, .start = {.timeout = 1h}}}.connection();
              }),
              AllOf(StartsWith("kube-apiserver exited with code 1\nits log ends:"),
                    HasSubstr("unknown flag: --no-such-flag")));
  const Scratch scratch;
  const ScopedVariable etcd{
      "TEST_ASSET_ETCD",
      scratch.script("etcd", "[ \"$1\" = --version ] && exec echo 3.5.999; echo disk on fire; exit 7")};
  EXPECT_EQ(error_of([] { ControlPlane{{.start = {.timeout = 1h}}}.connection(); }),
            "etcd exited with code 7\nits log ends:\n  disk on fire");
  expect_nothing_left();
}

TEST(ControlPlane, APanicIsReportedByItsReasonAndNotItsStack) {
  const Scratch scratch;
  const ScopedVariable etcd{"TEST_ASSET_ETCD", scratch.script("etcd", R"sh(
    [ "$1" = --version ] && exec echo 3.5.999
    printf 'panic: disk on fire\n\ngoroutine 1 [running]:\n'
    for line in $(seq 20); do printf 'main.main()\n\t/src/main.go:%d +0x20\n' "$line"; done
    exit 2)sh")};
  EXPECT_EQ(error_of([] { ControlPlane{{.start = {.timeout = 1h}}}.connection(); }),
            "etcd exited with code 2\nits log ends:\n  panic: disk on fire\n  \n  goroutine 1 [running]:");
}

TEST(ControlPlane, ALostRaceForThePortIsTriedAgain) {
  const Scratch scratch;
  const ScopedVariable real{"REAL", component("kube-apiserver")};
  const ScopedVariable server{"TEST_ASSET_KUBE_APISERVER", scratch.script("server", R"(
[ "$1" = --version ] || [ -e "$0.taken" ] || { echo "$@" >"$0.part"; mv "$0.part" "$0.flags"; until [ -e "$0.taken" ]; do sleep 0.1; done; }
exec "$REAL" "$@")")};
  auto rival = std::async(std::launch::async, [&] {
    EXPECT_TRUE(eventually([&] { return path_exists(scratch / "server.flags"); }));
    const auto flags = read_file(scratch / "server.flags");
    const auto address = fmt::format("127.0.0.1:{}", cut(cut(flags, "--secure-port=").after, " ").before);
    auto listener = net::listen_tcp(address);
    scratch.write("server.taken", address);
    return listener;
  });
  const ControlPlane cluster;
  EXPECT_FALSE(fetch(cluster, "/version").is_null());
  EXPECT_NE(cluster.connection().server, "https://" + read_file(scratch / "server.taken"));
}

TEST(ControlPlane, ATimeoutOrAStopLeavesNothing) {
  EXPECT_THAT(
      error_of([] { ControlPlane{{.apiserver_args = {"--v=1"}, .start = {.timeout = 20ms}}}.connection(); }),
      HasSubstr("was not ready after 20ms"));
  std::stop_source stop;
  const std::jthread user{[&] {
    eventually([] { return !cluster_processes("etcd").empty(); });
    stop.request_stop();
  }};
  EXPECT_THROW(ControlPlane({.apiserver_args = {"--v=1"}, .start = {.stop = stop.get_token()}}), Cancelled);
  expect_nothing_left();
}

TEST(ControlPlane, WrongOptionsAreRefusedBeforeAnythingStarts) {
  EXPECT_THAT(error_of([] { ControlPlane{{.feature_gates = {"A"}}}.connection(); }),
              HasSubstr("is not a feature gate"));
  EXPECT_THAT(error_of([] { ControlPlane{{.apiserver_args = {"--bind-address=::1"}}}.connection(); }),
              HasSubstr("set the API server's --bind-address itself"));
}

TEST(ControlPlane, ControllersThatWereAskedForAreGivenOrRefused) {
  const EmptyCache cache;
  const ScopedVariable offline{"SLIPWAY_INSTALL_FROM", "nowhere"};
  for (const auto controllers : {Controllers::core, Controllers::all}) {
    EXPECT_THAT(error_of([&] { ControlPlane{{.controllers = controllers}}.connection(); }),
                AllOf(StartsWith("cannot run the controllers"), HasSubstr("kube-controller-manager")));
  }
  expect_nothing_left();
}

class CoreControllers : public ClusterTest {
 protected:
  CoreControllers() : ClusterTest{Controllers::core} {}
};

TEST_F(CoreControllers, DoWhatEnvtestLacks) {
  EXPECT_FALSE(get("/api/v1/namespaces/default/serviceaccounts/default").is_null());
  apply(namespace_yaml("shop") + config_map_yaml("owner") +
        "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c, namespace: shop}, spec: "
        "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}");
  apply(config_map_yaml(
      "owned", "{}",
      fmt::format("ownerReferences: [{{apiVersion: v1, kind: ConfigMap, name: owner, uid: '{}'}}]",
                  kube::uid_of(config_map("owner")))));
  EXPECT_TRUE(eventually([&] { return !get("/api/v1/namespaces/shop/serviceaccounts/default").is_null(); }));
  EXPECT_TRUE(eventually([&] {
    return !items_at(get("/apis/rbac.authorization.k8s.io/v1/clusterroles/edit"), {"rules"}).empty();
  }));

  kubectl({"delete", "configmap/owner", "namespace/shop", "--timeout=1m"});
  EXPECT_TRUE(eventually([&] { return config_map("owned").is_null(); }));
  EXPECT_EQ(apply(namespace_yaml("shop")), "namespace/shop created\n");
}

TEST(AllControllers, MakePodsForADeployment) {
  const ControlPlane cluster{{.controllers = Controllers::all}};
  apply::apply_yaml(cluster, deployment_yaml("web"));
  EXPECT_TRUE(eventually([&] { return items_at(fetch(cluster, "/api/v1/pods"), {"items"}).size() == 1; }));
}

}  // namespace
}  // namespace slipway::test
