#include "slipway/cluster/named_cluster.hpp"

#include <sys/socket.h>

#include <csignal>
#include <thread>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/background.hpp"
#include "support/cluster_fixture.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using cluster::NamedCluster;
using State = cluster::ClusterStatus::State;

const cluster::Options bare{.controllers = cluster::Controllers::none};

void kill_all(const std::vector<pid_t>& processes) {
  ASSERT_THAT(processes, Not(IsEmpty()));
  for (const auto pid : processes) kill(pid, SIGKILL);
  for (const auto pid : processes) EXPECT_TRUE(eventually([pid] { return !is_alive(pid); }));
}

TEST(NamedCluster, KeepsEveryWriteHoweverItEnds) {
  const auto dev = NamedCluster::create("dev", bare);
  const auto server = dev.connection().server;
  EXPECT_THAT(read_file("/proc/" + std::to_string(cluster_processes("etcd").at(0)) + "/cmdline"),
              Not(HasSubstr("fsync")));
  const std::vector<std::pair<std::string, std::function<void()>>> endings{
      {"stopped", [&] { EXPECT_TRUE(dev.stop()); }},
      {"etcd-killed", [] { kill_all(cluster_processes("etcd")); }},
      {"server-killed", [] { kill_all(cluster_processes("kube-apiserver")); }},
      {"supervisor-killed", [] { kill_all(cluster_processes("slipway")); }},
      {"all-killed", [] { kill_all(cluster_processes()); }},
  };
  std::string written;
  for (const auto& [name, end] : endings) {
    written += config_map_yaml(name);
    apply::apply_yaml(dev, config_map_yaml(name));
    end();
    dev.start();
    EXPECT_EQ(apply::apply_yaml(dev, written, {.dry_run = true}).count(apply::Action::created), 0) << name;
  }
  EXPECT_EQ(dev.connection().server, server);
  EXPECT_FALSE(dev.start());

  dev.remove();
  EXPECT_THAT(cluster_processes(), IsEmpty());
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

// A killed supervisor keeps its socket for a moment. A stopped one does so for as long as the test needs.
bool is_connected_to(pid_t listener) {
  return std::ranges::any_of(list_directory("/proc/self/fd"), [&](const Path& descriptor) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return getsockopt(std::stoi(descriptor.filename()), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.pid == listener;
  });
}

TEST(NamedCluster, ASupervisorThatIsDyingDoesNotCountAsRunning) {
  const auto dev = NamedCluster::create("dev", bare);
  const auto supervisor = cluster_processes("slipway").at(0);
  kill(supervisor, SIGSTOP);
  const std::jthread killer{[supervisor] {
    EXPECT_TRUE(eventually([&] { return is_connected_to(supervisor); }));
    kill(supervisor, SIGKILL);
  }};
  EXPECT_TRUE(dev.start());
  EXPECT_EQ(apply::apply_yaml(dev, config_map_yaml("a")).count(apply::Action::created), 1);
}

TEST(NamedCluster, IsReachedWhateverItsKubeconfigWasTurnedTo) {
  const auto dev = NamedCluster::create("dev", bare);
  const auto server = dev.connection().server;
  const std::string file = "--kubeconfig=" + dev.kubeconfig().string();
  kubectl({file, "config", "set-cluster", "other", "--server=https://127.0.0.1:1"});
  kubectl({file, "config", "set-context", "--current", "--cluster=other"});
  EXPECT_EQ(dev.connection().server, server);
  dev.stop();
  dev.start();
  EXPECT_THAT(read_file(dev.kubeconfig()), HasSubstr("name: other"));
}

TEST(NamedCluster, ASupervisorThatWasKilledShowsAsAFailure) {
  const auto dev = NamedCluster::create("dev", bare);
  kill_all(cluster_processes("slipway"));
  ASSERT_TRUE(eventually([&] { return dev.status().state == State::failed; }));
  EXPECT_THAT(error_of([&] { dev.connection(); }),
              AllOf(HasSubstr("its supervisor was killed"), HasSubstr("slipway cluster start dev")));
  dev.stop();
  EXPECT_EQ(dev.status().state, State::stopped);
}

TEST(NamedCluster, CtrlCStopsACommandThatWaitsForItsTurn) {
  const auto dev = NamedCluster::create("dev", bare);
  const auto turn = cluster::Directory::named("dev").lock_name({}, {});
  for (const auto* command : {"delete", "stop", "start", "create"}) {
    Background waiting{slipway_command({"cluster", command, "dev"})};
    ASSERT_TRUE(waiting.says("waiting for another command")) << command;
    EXPECT_EQ(waiting.interrupt(), 128 + SIGINT) << command;
  }
  EXPECT_EQ(dev.status().state, State::running);
}

TEST(NamedCluster, KeepsItsVersionAndMovesOnlyFromATakenPort) {
  const auto old =
      NamedCluster::create("old", {.kubernetes_version = "1.33", .controllers = cluster::Controllers::none});
  const auto server = old.connection().server;
  old.stop();
  const auto squatter = net::reserve_port(std::stoi(net::Url::parse(server).port));
  ASSERT_EQ(listen(squatter.socket.get(), 1), 0);
  const ScopedVariable newer{"TEST_ASSET_KUBE_APISERVER", component("kube-apiserver")};

  old.start();
  EXPECT_NE(old.connection().server, server);
  EXPECT_EQ(old.status().server, old.connection().server);
  EXPECT_EQ(text_at(kube::Client{old.connection()}.request({.path = "/version"}, Deadline{1min}), {"minor"}),
            "33");
}

TEST(NamedCluster, AFailedOrKilledCreateLeavesNothing) {
  EXPECT_THROW(NamedCluster::create("dev", {.apiserver_args = {"--no-such-flag"}}), Error);
  EXPECT_THAT(cluster_directories(), IsEmpty());
  {
    const Child killed{slipway_command({"cluster", "create", "dev", "--apiserver-arg=--v=1"})};
    ASSERT_TRUE(eventually([] { return !cluster_processes("etcd").empty(); }));
    kill_all(cluster_processes("slipway"));
  }
  EXPECT_THAT(NamedCluster::list(), IsEmpty());
  EXPECT_EQ(NamedCluster::create("dev", bare).status().state, State::running);
}

TEST(NamedCluster, ANewerFormatIsRefusedAndLeftAlone) {
  const auto dev = NamedCluster::create("dev", bare);
  dev.stop();
  auto description = parse_json(read_file(dev.directory() / "cluster.json"));
  EXPECT_EQ(description.at("formatVersion"), 2);
  set_at(description, {"formatVersion"}, 3);
  write_file(dev.directory() / "cluster.json", to_json(description));

  EXPECT_THAT(error_of([&] { dev.start(); }), HasSubstr("upgrade Slipway"));
  EXPECT_EQ(NamedCluster::list().at(0).status().state, State::unreadable);
  EXPECT_TRUE(path_exists(dev.directory() / "etcd"));
}

TEST(NamedCluster, ANameCannotLeaveTheStateDirectory) {
  for (const auto* name : {"", "..", "../x", "a/b", ".hidden", "a b"}) {
    EXPECT_THAT(error_of([&] { NamedCluster::create(name); }), HasSubstr("cannot be a cluster's name"))
        << name;
    EXPECT_THAT(error_of([&] { NamedCluster::open(name); }), HasSubstr("cannot be a cluster's name")) << name;
  }
}

}  // namespace
}  // namespace slipway::test
