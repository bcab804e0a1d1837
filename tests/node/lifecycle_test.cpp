#include <fmt/core.h>
#include <sys/mount.h>

#include <csignal>

#include "slipway/base/parallel.hpp"
#include "slipway/base/text.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

class Lifecycle : public NodeTest {
 protected:
  void SetUp() override { HostTest::SetUp(); }

  /// Every process of the node, found by its user namespace.
  static std::vector<pid_t> inner_processes(const std::string& program = {}) {
    const auto init =
        parse_json(read_file(cluster_directories().at(0) / "node/running.json")).at("pid").as_int64();
    const auto users = std::filesystem::read_symlink(fmt::format("/proc/{}/ns/user", init));
    std::vector<pid_t> found;
    for (const auto& entry : list_directory("/proc")) {
      std::error_code gone;
      if (read_symlink(entry / "ns/user", gone) != users) continue;
      if (program.empty() || read_symlink(entry / "exe", gone).filename() == program) {
        found.push_back(std::stoi(entry.filename()));
      }
    }
    return found;
  }

  static std::string host_state() {
    return run({"sh", "-c",
                "cat /proc/self/mountinfo /proc/net/route /proc/sys/net/ipv4/ip_forward "
                "/proc/sys/kernel/panic "
                "/proc/sys/vm/overcommit_memory; cut -d: -f1 /proc/net/dev; find /sys/fs/cgroup -name "
                "'*kube*' -o -name k8s.io"})
        .out;
  }
};

TEST_F(Lifecycle, TheHostKeepsAllThatItHadAndGetsNothing) {
  // As on a host with systemd, where an unmount in a copied namespace comes back.
  if (is_root()) {
    make_private_directories(scratch / "mounted");
    ASSERT_EQ(mount("tmpfs", (scratch / "mounted").c_str(), "tmpfs", 0, nullptr), 0);
    ASSERT_EQ(mount(nullptr, "/", nullptr, MS_REC | MS_SHARED, nullptr), 0);
  }
  const auto before = host_state();
  create();
  start_pod("box");
  EXPECT_EQ(host_state(), before);
  const auto processes = inner_processes();
  EXPECT_GT(processes.size(), 8);

  succeeding(slipway({"cluster", "delete", "test"}));
  EXPECT_THAT(processes, testing::Each(testing::ResultOf(is_alive, false)));
  EXPECT_THAT(cluster_processes(), IsEmpty());
  EXPECT_THAT(cluster_directories(), IsEmpty());
  EXPECT_EQ(host_state(), before);
  umount((scratch / "mounted").c_str());
}

TEST_F(Lifecycle, RunGivesItsCommandTheRegistryAndTheNetwork) {
  const auto script = scratch.script("script", R"(set -e
test "$FUNC_REGISTRY" = "$SLIPWAY_REGISTRY"
curl -fsS --noproxy '*' "http://$SLIPWAY_REGISTRY/v2/"
curl -fsSk --noproxy '*' https://kubernetes.default.svc/livez
kubectl get nodes -o name
exit 7)");
  const auto outcome = slipway({"run", "--node", "--cluster-network", "--", script});
  EXPECT_EQ(outcome.out, "{}oknode/slipway\n") << outcome.err;
  EXPECT_EQ(outcome.code, 7);
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

TEST_F(Lifecycle, KillingRunLeavesNoProcessAndTheNextCommandNoFile) {
  const auto script =
      scratch.script("script", fmt::format(R"(set -e
{} image pack {} --tag "$SLIPWAY_REGISTRY/box" -- sleep 1000
kubectl run box --image "$SLIPWAY_REGISTRY/box"
kubectl wait pod/box --for=condition=Ready --timeout=60s
touch "$0.ready"
sleep 1000)",
                                           slipway_program().string(), component("busybox").string()));
  for (const bool with_supervisor : {false, true}) {
    remove_tree(script + ".ready");
    const Child owner{slipway_command({"run", "--node", "--", script})};
    ASSERT_TRUE(eventually([&] { return path_exists(script + ".ready"); }, 2min));
    auto processes = inner_processes();
    std::ranges::copy(cluster_processes(), std::back_inserter(processes));
    for (const auto pid : with_supervisor ? cluster_processes("slipway") : std::vector<pid_t>{}) {
      if (contains(read_file(fmt::format("/proc/{}/cmdline", pid)), "supervise")) kill(pid, SIGKILL);
    }
    owner.signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return std::ranges::none_of(processes, is_alive); }));
    EXPECT_TRUE(
        eventually([] { return slipway({"cluster", "list"}).code == 0 && cluster_directories().empty(); }));
  }
}

TEST_F(Lifecycle, ListNamesTheServerThatDiedAndStartBringsItBack) {
  create();
  for (const std::string program : {"containerd", "kubelet"}) {
    kill(inner_processes(program).at(0), SIGKILL);
    ASSERT_TRUE(eventually([] { return named().status().state == cluster::ClusterStatus::State::failed; }));
    EXPECT_THAT(slipway({"cluster", "list"}).out,
                HasSubstr(fmt::format("{0} was killed by signal 9 (SIGKILL); see {1}/{0}.log", program,
                                      named().directory().string())));
    succeeding(slipway({"cluster", "start", "test"}));
  }
  EXPECT_EQ(output_of("image: 'box:1', args: [echo, back]"), "back\n");
}

TEST_F(Lifecycle, NodesRunSideBySide) {
  std::vector<std::optional<cluster::ControlPlane>> clusters(3);
  parallel_for_each(clusters, 3, [](auto& each) { each.emplace(cluster::Options{.node = true}); });
  std::set<std::string> distinct;
  for (const auto& each : clusters) {
    distinct.insert(each->registry());
    distinct.insert(kubectl(
        {"--kubeconfig", each->kubeconfig(), "get", "node/slipway", "-o", "jsonpath={.metadata.uid}"}));
  }
  EXPECT_EQ(distinct.size(), 6);
}

TEST_F(Lifecycle, AServerThatCannotStartIsQuotedAndNothingIsLeft) {
  const auto outcome = slipway({"cluster", "create", "test", "--node", "--feature-gates", "NoSuchGate=true"});
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("unrecognized feature gate: NoSuchGate"));
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

TEST(NodeFlags, ThoseThatNeedANodeSaySo) {
  EXPECT_THAT(slipway({"run", "--cluster-network", "--", "true"}).err, HasSubstr("add --node"));
  EXPECT_THAT(slipway({"run", "--controllers", "core", "--node", "--", "true"}).err,
              HasSubstr("needs all controllers"));
  succeeding(slipway({"cluster", "create", "plain", "--controllers", "none"}));
  const auto exec = slipway({"cluster", "exec", "plain", "--", "true"});
  EXPECT_EQ(exec.code, 125);
  EXPECT_THAT(exec.err, HasSubstr(R"("plain" has no node)"));
  EXPECT_THAT(slipway({"image", "pack", "true", "--tag", "app", "--cluster", "plain"}).err,
              HasSubstr("has no node"));
}

}  // namespace
}  // namespace slipway::test
