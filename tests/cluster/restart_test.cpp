#include <fmt/core.h>

#include <csignal>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/cluster/named_cluster.hpp"
#include "slipway/cluster/servers/restart_policy.hpp"
#include "slipway/cluster/snapshot.hpp"
#include "support/cluster_fixture.hpp"
#include "support/empty_cache.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using cluster::NamedCluster;
using cluster::RestartPolicy;
using cluster::Role;
using State = cluster::ClusterStatus::State;

/// The pauses, in milliseconds, that a server gets which always exits after `lifetime`.
std::vector<std::int64_t> pauses_of(Role role, Duration lifetime, bool is_starting) {
  RestartPolicy policy;
  std::vector<std::int64_t> pauses;
  while (pauses.size() < 100) {
    const auto pause = policy.after_exit(role, lifetime, is_starting);
    if (!pause) break;
    pauses.push_back(*pause / 1ms);
  }
  return pauses;
}

TEST(RestartPolicy, GivesUpOnlyOnWhatTheClusterCannotDoWithout) {
  const auto auxiliary = pauses_of(Role::auxiliary, 1s, false);
  ASSERT_EQ(auxiliary.size(), 100);
  EXPECT_TRUE(std::ranges::is_sorted(auxiliary));
  EXPECT_EQ(auxiliary.back(), 30'000);
  EXPECT_THAT(pauses_of(Role::vital, 1s, false), ElementsAre(100, 200, 400, 800));
  EXPECT_EQ(pauses_of(Role::vital, 1h, false), std::vector<std::int64_t>(100, 100));
}

TEST(RestartPolicy, AStartFailsSoonOnAQuickExitAndNotOnASlowOne) {
  EXPECT_THAT(pauses_of(Role::vital, 1s, true), IsEmpty());
  EXPECT_THAT(pauses_of(Role::auxiliary, 1s, true), ElementsAre(100, 200));
  EXPECT_EQ(pauses_of(Role::vital, 30s, true).size(), 100);
}

/// A component that is the real one, but fails while it is broken.
class Breakable {
 public:
  Breakable(const std::string& program, const std::string& variable)
      : variable_{variable,
                  scratch_.script(program, fmt::format(R"(
[ "$1" != --version ] && [ -e "{}" ] && echo out of order && exit 3
exec "{}" "$@")",
                                                       scratch_ / "broken", component(program).string()))} {}

  void set_broken(bool broken) const {
    broken ? write_file(scratch_ / "broken", "") : remove_tree(scratch_ / "broken");
  }

 private:
  Scratch scratch_;
  ScopedVariable variable_;
};

TEST(Restarts, TheControllerManagerIsNeverGivenUpAndListShowsIt) {
  const Breakable manager{"kube-controller-manager", "TEST_ASSET_KUBE_CONTROLLER_MANAGER"};
  manager.set_broken(true);
  const auto dev = NamedCluster::create("dev");
  ASSERT_TRUE(
      eventually([&] { return !dev.status().restarts.empty() && dev.status().restarts[0].count > 5; }));
  EXPECT_THAT(slipway({"cluster", "list"}).out,
              testing::ContainsRegex("dev +running +[6-9] .*dev: kube-controller-manager exited with code 3.*"
                                     "dev/kube-controller-manager.log"));
  const auto listed = parse_json(slipway({"cluster", "list", "-o", "json"}).out);
  EXPECT_EQ(listed.at_pointer("/clusters/0/restarts/0/server"), "kube-controller-manager");

  apply::apply_yaml(dev, namespace_yaml("shop"));
  manager.set_broken(false);
  kube::Client client{dev.connection()};
  EXPECT_TRUE(eventually(
      [&] {
        return client.get(kube::builtin::service_accounts(), "shop", "default", Deadline{1min}).has_value();
      },
      3min));
  EXPECT_THAT(read_file(dev.directory() / "kube-controller-manager.log"),
              StartsWith("out of order\nout of order\n"));
}

TEST(Restarts, AnApiServerThatFailsForGoodEndsTheClusterAndEveryCommandSaysWhy) {
  const Breakable server{"kube-apiserver", "TEST_ASSET_KUBE_APISERVER"};
  const auto dev = NamedCluster::create("dev", {.controllers = cluster::Controllers::none});
  server.set_broken(true);
  kill(cluster_processes("kube-apiserver").at(0), SIGKILL);
  ASSERT_TRUE(eventually([] { return cluster_processes().empty(); }));
  EXPECT_EQ(dev.status().state, State::failed);
  EXPECT_EQ(dev.status().reason, fmt::format("kube-apiserver exited with code 3; see {}/kube-apiserver.log",
                                             dev.directory().string()));

  for (const Words& command : {Words{"apply", "-f", "-", "--cluster", "dev"},
                               {"apply", "-f", "-", "--kubeconfig", dev.kubeconfig()},
                               {"cluster", "snapshot", "dev", "s"}}) {
    const auto outcome = slipway(command, config_map_yaml("a"));
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("kube-apiserver exited with code 3"), HasSubstr("out of order")));
  }

  server.set_broken(false);
  dev.start();
  EXPECT_EQ(dev.status().state, State::running);
  EXPECT_THAT(dev.status().restarts, IsEmpty());
}

TEST(Restarts, AnUnnamedClusterOutlivesEtcdsCrashAndKeepsItsLogsAfterItsLast) {
  {
    const Breakable etcd{"etcd", "TEST_ASSET_ETCD"};
    cluster::ControlPlane throwaway{{.controllers = cluster::Controllers::none}};
    std::string written;
    for (int each = 0; each < 50; ++each) written += config_map_yaml(fmt::format("c{}", each));
    apply::apply_yaml(throwaway, written);
    const auto first = cluster_processes("etcd").at(0);
    kill(first, SIGKILL);
    ASSERT_TRUE(eventually([&] { return !is_alive(first); }));
    kube::Client client{throwaway.connection()};
    ASSERT_TRUE(
        eventually([&] { return client.send({.path = "/api/v1/namespaces/default"}, Deadline{2min}).ok(); }));
    for (int each = 0; each < 50; ++each) {
      EXPECT_TRUE(
          client.get(kube::builtin::config_maps(), "default", fmt::format("c{}", each), Deadline{1min}))
          << each;
    }

    etcd.set_broken(true);
    kill(cluster_processes("etcd").at(0), SIGKILL);
    ASSERT_TRUE(eventually([&] { return throwaway.failure().has_value(); }));
    EXPECT_THAT(throwaway.failure()->message(), StartsWith("etcd exited with code 3"));
    ASSERT_TRUE(eventually([] { return cluster_processes("kube-apiserver").empty(); }));
    EXPECT_THAT(
        slipway({"apply", "-f", "-", "--kubeconfig", throwaway.kubeconfig()}, config_map_yaml("a")).err,
        HasSubstr("etcd exited with code 3"));
  }
  EXPECT_THAT(cluster_processes(), IsEmpty());
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

TEST(ProxyVariables, BreakNeitherASeedNorASnapshot) {
  const EmptyCache cache;
  const auto nobody = "http://127.0.0.1:1";
  const ScopedVariable https{"HTTPS_PROXY", nobody};
  const ScopedVariable http{"http_proxy", nobody};
  const ScopedVariable all{"ALL_PROXY", nobody};
  const ScopedVariable exempt{"NO_PROXY", std::nullopt};
  const auto dev = NamedCluster::create("dev", {.controllers = cluster::Controllers::none});
  apply::apply_yaml(dev, config_map_yaml("kept"));
  cluster::Snapshot{"s"}.take(dev);
  const cluster::ControlPlane copy{{.controllers = cluster::Controllers::none, .snapshot = "s"}};
  EXPECT_EQ(apply::apply_yaml(copy, config_map_yaml("kept")).count(apply::Action::created), 0);
}

}  // namespace
}  // namespace slipway::test
