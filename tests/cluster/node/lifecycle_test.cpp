#include <fmt/core.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <csignal>

#include "slipway/base/environment.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

class Lifecycle : public NodeTest {
 protected:
  void SetUp() override { HostTest::SetUp(); }

  /// Of the sandbox whose directory has this name.
  static pid_t first_process(const std::string& sandbox = "node") {
    const auto root = cluster_directories().at(0) / sandbox / "root";
    for (const auto& entry : list_directory("/proc")) {
      std::error_code gone;
      if (equivalent(entry / "root", root, gone) &&
          contains(run({"cat", entry / "cmdline"}).out, "node-init"))
        return std::stoi(entry.filename());
    }
    throw Error{"the sandbox has no first process"};
  }

  static std::size_t servers_that_run_again() {
    return std::ranges::count(named().status().restarts, true, &cluster::ServerRestarts::running);
  }

  static void await_api_server() {
    ASSERT_TRUE(
        eventually([] { return run({component("kubectl"), "get", "--raw", "/readyz"}).code == 0; }, 3min));
  }

  /// Every process of the node and the hub, found by their user namespaces.
  static std::vector<pid_t> inner_processes(const std::string& program = {}) {
    std::set<Path> users;
    for (const auto* each : {"node", "hub"})
      users.insert(std::filesystem::read_symlink(fmt::format("/proc/{}/ns/user", first_process(each))));
    std::vector<pid_t> found;
    for (const auto& entry : list_directory("/proc")) {
      std::error_code gone;
      if (!users.contains(read_symlink(entry / "ns/user", gone))) continue;
      // The kernel adds "(deleted)" to the name of a program whose file is gone.
      if (program.empty() ||
          cut(read_symlink(entry / "exe", gone).filename().string(), " ").before == program) {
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
                "'slipway-*' -prune -o -name '*kube*' -print -o -name k8s.io -print"})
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
kubectl wait pod/box --for=condition=Ready --timeout=3m
touch "$0.ready"
sleep 1000)",
                                           slipway_program().string(), component("busybox").string()));
  for (const bool with_supervisor : {false, true}) {
    remove_tree(script + ".ready");
    const Child owner{slipway_command({"run", "--node", "--", script})};
    ASSERT_TRUE(eventually([&] { return path_exists(script + ".ready"); }, 2min));
    EXPECT_FALSE(path_exists(state_directory() / "images"));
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

TEST_F(Lifecycle, EveryServerComesBackAlsoWithoutTheCache) {
  const TempDir cache{cache_directory()};
  chmod(cache.path().c_str(), 0755);
  succeeding(run({"cp", "-al", cache_directory() / "components-v1", cache.path()}));
  {
    const ScopedVariable own_cache{"SLIPWAY_CACHE_DIR", cache.path()};
    create();
  }
  start_pod("steady");
  const auto container = field("pod/steady", ".status.containerStatuses[0].containerID");
  remove_tree(cache.path());

  std::vector<pid_t> victims;
  for (const auto* program : {"containerd", "registry", "kubelet", "kube-proxy", "coredns"}) {
    std::ranges::copy(inner_processes(program), std::back_inserter(victims));
  }
  for (const auto* program :
       {"etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "slirp4netns"}) {
    std::ranges::copy(cluster_processes(program), std::back_inserter(victims));
  }
  for (const auto pid : victims) kill(pid, SIGKILL);
  ASSERT_TRUE(eventually([&] { return servers_that_run_again() == victims.size(); }));
  EXPECT_THAT(slipway({"cluster", "list"}).out,
              testing::ContainsRegex("test +running .*test: coredns .*/coredns.log"));

  await_api_server();
  EXPECT_EQ(output_of("image: 'box:1', imagePullPolicy: Always, command: [/busybox, sh, -c, 'until nslookup "
                      "kubernetes.default.svc.cluster.local >/dev/null; do sleep 1; done; echo back']"),
            "back\n");
  EXPECT_EQ(field("pod/steady", ".status.containerStatuses[0].containerID"), container);
}

TEST_F(Lifecycle, ANodeOrTheHubThatLostItsFirstProcessIsMadeAgain) {
  create();
  apply_and_wait(web_yaml());
  const auto server = named().status().server;
  for (const std::string sandbox : {"node", "hub"}) {
    kill(first_process(sandbox), SIGKILL);
    ASSERT_TRUE(eventually(
        [&] {
          return contains(
              slipway({"cluster", "list"}).out,
              fmt::format("test: {}-init was killed by signal 9 (SIGKILL), and runs again", sandbox));
        },
        3min));
    EXPECT_FALSE(named().start());  // returns once it serves
    EXPECT_EQ(named().status().server, server);
    apply_and_wait(web_yaml());
    EXPECT_EQ(fetch("http://web.default.svc"), "hello");
  }
}

TEST_F(Lifecycle, ItNeedsAdmissionPoliciesAndPodsTakeNoKeys) {
  EXPECT_THAT(slipway({"run", "--node",
                       "--apiserver-arg=--disable-admission-plugins=ValidatingAdmissionPolicy", "--", "true"})
                  .err,
              HasSubstr("needs the plugin ValidatingAdmissionPolicy"));
  create();
  // runc names each keyring that it makes after its container, and a user may have 200 keys.
  const auto keys =
      output_of("image: 'box:1', securityContext: {privileged: true, runAsUser: 0}, args: [cat, /proc/keys]");
  EXPECT_THAT(keys, AllOf(HasSubstr("_ses"), Not(HasSubstr("_ses."))));
}

TEST_F(Lifecycle, StopLetsPodsShutDownAndNowDoesNot) {
  create();
  // Each container notes in a volume of the node what it was told, and in which order.
  const auto noting = [](const std::string& name, const std::string& on_signal) {
    return fmt::format(R"(name: {0}, image: 'box:1', volumeMounts: [{{name: notes, mountPath: /notes}}],
      securityContext: {{runAsUser: 0}}, startupProbe: {{exec: {{command: [/busybox, cat, /tmp/up]}}, periodSeconds: 1,
        timeoutSeconds: 30, failureThreshold: 300}},
      args: [sh, -c, 'trap "{1} echo {0} >>/notes/log; exit" TERM; httpd -p 80{2} -h /notes; touch /tmp/up; sleep 1000 & wait'])",
                       name, on_signal, name.size());
  };
  const auto pod = fmt::format(R"(
apiVersion: v1
kind: Pod
metadata: {{name: tidy}}
spec:
  terminationGracePeriodSeconds: 600
  volumes: [{{name: notes, hostPath: {{path: /notes, type: DirectoryOrCreate}}}}]
  initContainers: [{{{}, restartPolicy: Always, ports: [{{name: web, containerPort: 807}}],
    lifecycle: {{preStop: {{httpGet: {{port: web, path: '/cgi-bin/note?by=a b'}}}}}}}}]
  containers: [{{{}, lifecycle: {{preStop: {{exec: {{command: [/busybox, sh, -c, 'echo hook >>/notes/log']}}}}}}}}]
)",
                               noting("sidecar", ""), noting("main", "sleep 1;"));
  const auto notes = [] { return shell_in(kube::Pod{named(), "tidy"}, "cat /notes/log; : >/notes/log"); };
  const auto stop_and_start = [&](const Words& flags) {
    Words words{"cluster", "stop", "test"};
    words.insert(words.end(), flags.begin(), flags.end());
    succeeding(slipway(words));
    named().start();
    apply_and_wait(pod);
  };
  apply_and_wait(pod);
  shell_in(kube::Pod{named(), "tidy"}, R"(mkdir /notes/cgi-bin; cd /notes/cgi-bin
    printf '#!/busybox sh\necho $QUERY_STRING >>/notes/log; echo' >note; chmod +x note)");
  apply_and_wait(
      R"({apiVersion: v1, kind: Pod, metadata: {name: unfinished}, spec: {restartPolicy: Never, containers: [
    {name: main, image: 'box:1', args: [sh, -c, 'trap "exit 0" TERM; sleep 1000 & wait']}]}})");
  stop_and_start({"--grace-period=5m"});
  EXPECT_EQ(field("pod/unfinished", ".status.phase"), "Failed");
  EXPECT_EQ(notes(), "hook\nmain\nby=a%20b\nsidecar\n");
  stop_and_start({"--now"});
  EXPECT_EQ(notes(), "");

  // Waiting for this one would outlast the test.
  apply_and_wait(
      "{apiVersion: v1, kind: Pod, metadata: {name: deaf}, spec: {terminationGracePeriodSeconds: 3600, "
      "containers: [{name: main, image: 'box:1', args: [sleep, '3600']}]}}");
  succeeding(slipway({"cluster", "stop", "test", "--grace-period=1s"}));
  EXPECT_THAT(cluster_processes(), IsEmpty());
}

TEST_F(Lifecycle, NodesRunSideBySide) {
  std::vector<std::optional<cluster::ControlPlane>> clusters(3);
  parallel_for_each(clusters, 3, [](auto& each) {
    each.emplace(cluster::Options{.node = true, .start = {.timeout = 5min}});
  });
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
