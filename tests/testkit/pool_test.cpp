#include "slipway/cluster/pool/pool.hpp"

#include <fmt/core.h>

#include <set>

#include "slipway/base/environment.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "support/background.hpp"
#include "support/cluster_fixture.hpp"
#include "support/node_fixture.hpp"

namespace slipway::test {
namespace {

/// `command` with no controllers, which these tests do not need.
Words plain(Words command, const Words& more = {}) {
  command.emplace_back("--controllers=none");
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

cluster::PoolStatus status() {
  return cluster::list_pools().at(0);
}

bool is_full() {
  return eventually([] { return status().ready == status().size; }, 2min);
}

bool nothing_is_left() {
  return eventually([] { return cluster_processes().empty() && cluster_directories().empty(); });
}

TEST(Pool, HandsOutMatchingSparesAndRefills) {
  succeeding(slipway(plain({"run"}, {"--", "true"})));
  EXPECT_THAT(cluster::running_pools(), IsEmpty());
  EXPECT_THAT(succeeding(slipway(plain({"pool", "start", "--size", "1"}))), HasSubstr("has 1 of 1 ready"));
  const auto spare = cluster_directories().at(0);

  EXPECT_NE(succeeding(slipway({"run", "--", "printenv", "KUBECONFIG"})), (spare / "kubeconfig\n").string());
  EXPECT_EQ(succeeding(slipway(plain({"run"}, {"--", "printenv", "KUBECONFIG"}))),
            (spare / "kubeconfig\n").string());
  EXPECT_TRUE(eventually([&] { return !path_exists(spare); }));

  ASSERT_TRUE(is_full());
  {
    const cluster::ControlPlane taken{{.controllers = cluster::Controllers::none}};
    EXPECT_EQ(status().handed_out, 2);
    EXPECT_THAT(succeeding(slipway({"pool", "status"})), HasSubstr("controllers none"));
    succeeding(slipway({"pool", "stop"}));
    EXPECT_NO_THROW(apply::apply_yaml(taken, config_map_yaml("a")));
  }
  EXPECT_TRUE(nothing_is_left());
  EXPECT_EQ(slipway({"pool", "stop", "abcd"}).code, 1);
}

TEST(Pool, ASpareThatGetsANameKeepsItsContentLikeAnyNamedCluster) {
  succeeding(slipway(plain({"pool", "start", "--size", "1"})));
  succeeding(slipway(plain({"cluster", "create", "kept"}, {"-f", "-"}), config_map_yaml("a")));
  EXPECT_EQ(status().handed_out, 1);
  succeeding(slipway({"pool", "stop"}));
  const auto kept = cluster::NamedCluster::open("kept");
  EXPECT_THAT(cluster_directories(), ElementsAre(kept.directory()));
  EXPECT_THAT(read_file(kept.kubeconfig()), HasSubstr("slipway-kept"));
  const auto etcd = cluster_processes("etcd").at(0);
  EXPECT_THAT(read_file(fmt::format("/proc/{}/cmdline", etcd)), Not(HasSubstr("no-fsync")));

  kill(etcd, SIGKILL);
  ASSERT_TRUE(eventually([&] { return contains(slipway({"cluster", "list"}).out, "kept/etcd.log"); }));
  EXPECT_EQ(slipway({"wait", "--cluster", "kept", "-f", "-"}, config_map_yaml("a")).out,
            "configmap/a ready\n");
}

TEST(Pool, OneWithManifestsServesOnlyThoseWhoAskForTheSame) {
  const Scratch scratch;
  const auto file =
      scratch.write("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: a-}}");
  const auto other = scratch.write("b.yaml", config_map_yaml("b"));
  succeeding(slipway(plain({"pool", "start", "--size", "1", "-f", file})));
  const auto names_with = [](const std::string& input) {
    return succeeding(
        slipway(plain({"run", "-f", input}, {"--", "kubectl", "get", "configmaps", "-o", "name"})));
  };
  EXPECT_EQ(names_with(other), "configmap/b\n");
  const auto config =
      scratch.write("slipway.yaml", "{version: 1, addons: [{name: first, manifests: [b.yaml]}]}");
  succeeding(slipway(plain({"run", "--config", config, "-f", file}, {"--", "true"})));
  EXPECT_EQ(status().handed_out, 0);
  EXPECT_THAT(names_with(file), testing::MatchesRegex("configmap/a-[a-z0-9]+\n"));
  EXPECT_EQ(status().handed_out, 1);
}

TEST(Pool, ASpareThatReadAnotherFileIsNeitherHandedOutNorMade) {
  const Scratch scratch;
  const auto allow = [&](const std::string& user) { scratch.write("tokens.csv", "secret," + user + ",1\n"); };
  const auto flag = "--apiserver-arg=--token-auth-file=" + scratch / "tokens.csv";
  const auto who = [&] {
    return succeeding(slipway(plain({"run", flag}, {"--", "sh", "-c", R"sh(
      server=$(kubectl config view -o 'jsonpath={.clusters[0].cluster.server}')
      kubectl --kubeconfig /dev/null --server "$server" --insecure-skip-tls-verify --token secret \
        auth whoami -o 'jsonpath={.status.userInfo.username}')sh"})));
  };
  allow("ada");
  succeeding(slipway(plain({"pool", "start", "--size", "1", flag})));
  allow("bob");
  EXPECT_EQ(who(), "bob");
  EXPECT_EQ(status().handed_out, 0);

  allow("ada");
  EXPECT_EQ(who(), "ada");
  EXPECT_EQ(status().handed_out, 1);

  ASSERT_TRUE(is_full());
  allow("bob");
  for (const auto pid : cluster_processes("slipway")) {
    if (pid != status().pid) kill(pid, SIGTERM);
  }
  EXPECT_TRUE(
      eventually([] { return contains(status().problem, "has changed since the pool was started"); }));
  EXPECT_EQ(status().ready, 0);
}

TEST(Pool, OneThatCannotBeFilledIsNotStarted) {
  const auto outcome = slipway(plain({"pool", "start", "-f", "-"}), instance_yaml("Unknown", "a"));
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("Unknown"));
  EXPECT_THAT(cluster::running_pools(), IsEmpty());
  EXPECT_TRUE(nothing_is_left());
  for (const auto* wrong : {"--size=0", "--size=many", "--idle=0"}) {
    EXPECT_EQ(slipway({"pool", "start", wrong}).code, 2);
  }
}

TEST(Pool, ASpareThatIsDeadOrHangsIsReplacedAndNotHandedOut) {
  succeeding(slipway(plain({"pool", "start", "--size", "1"})));
  for (const int signal : {SIGKILL, SIGSTOP}) {
    ASSERT_TRUE(
        eventually([] { return status().ready == 1 && cluster_processes("etcd").size() == 1; }, 2min));
    kill(cluster_processes("etcd").at(0), signal);
    succeeding(slipway(plain({"run"}, {"--", "kubectl", "create", "configmap", "a"})));
  }
  EXPECT_TRUE(is_full());
}

TEST(Pool, AKilledClientsClusterIsReclaimedAndAKilledPoolLeavesNoServers) {
  succeeding(slipway(plain({"pool", "start"})));
  Background client{slipway_command(plain({"run"}, {"--", "sh", "-c", "dirname $KUBECONFIG; sleep 600"}))};
  ASSERT_TRUE(client.says("\n"));
  client.interrupt(SIGKILL);
  EXPECT_TRUE(eventually([&] { return !path_exists(trim(client.output())); }));

  kill(static_cast<pid_t>(status().pid), SIGKILL);
  EXPECT_TRUE(nothing_is_left());
  EXPECT_EQ(succeeding(slipway({"pool", "status", "-o", "json"})), "{\n  \"pools\": []\n}\n");
  succeeding(slipway(plain({"run"}, {"--", "true"})));
}

TEST(Pool, StopsItselfWhenNoOneAsks) {
  succeeding(slipway(plain({"pool", "start", "--size", "1", "--idle", "5s"})));
  EXPECT_TRUE(eventually([] { return cluster::running_pools().empty(); }));
  EXPECT_TRUE(nothing_is_left());
}

TEST(Pool, SixteenClientsAtOnceEachGetAClusterOfTheirOwn) {
  succeeding(slipway(plain({"pool", "start", "--size", "3"})));
  Words authorities(16);
  parallel_for(authorities.size(), authorities.size(), [&](std::size_t index) {
    const cluster::ControlPlane own{{.controllers = cluster::Controllers::none, .start = {.timeout = 4min}}};
    authorities[index] = own.connection().ca_pem;
    EXPECT_EQ(lines_of(apply::apply_yaml(own, config_map_yaml("mine"))), "configmap/mine created\n");
  });
  EXPECT_EQ(std::set(authorities.begin(), authorities.end()).size(), authorities.size());
  EXPECT_GE(status().handed_out, 3);
}

class PoolOfNodes : public NodeTest {
 protected:
  void SetUp() override { HostTest::SetUp(); }
};

TEST_F(PoolOfNodes, ASpareThatGetsANameRunsPods) {
  succeeding(slipway({"pool", "start", "--node", "--size", "1"}));
  create();
  EXPECT_EQ(status().handed_out, 1);
  succeeding(slipway({"pool", "stop"}));
  EXPECT_EQ(output_of("image: 'box:1', args: [cat, /www/index.html]"), "hello");
  named().stop();
  named().start();
  EXPECT_EQ(output_of("image: 'box:1', args: [cat, /www/index.html]"), "hello");
}

}  // namespace
}  // namespace slipway::test
