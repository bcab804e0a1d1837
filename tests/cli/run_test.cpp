#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "slipway/base/text/text.hpp"
#include "support/cluster_fixture.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

class Run : public testing::Test {
 protected:
  /// A `slipway run` in a session of its own. The script runs in the scratch directory.
  Child start(const std::string& script) const {
    auto command = slipway_command({"run", "--controllers", "none", "--", "sh", "-c", script});
    command.directory = scratch.path();
    command.new_session = true;
    return Child{command};
  }

  /// Waits until the script has written a process ID to this file.
  pid_t pid_in(const std::string& name) const {
    EXPECT_TRUE(
        eventually([&] { return path_exists(scratch / name) && read_file(scratch / name).ends_with('\n'); }));
    return std::stoi(read_file(scratch / name));
  }

  static bool all_gone() { return cluster_processes().empty() && cluster_directories().empty(); }

  Scratch scratch;
};

TEST_F(Run, GivesTheCommandAClusterAndPassesOnItsStreamsAndCode) {
  const auto input = instance_yaml("Widget", "w") + crd_yaml("Widget") + deployment_yaml("never-ready");
  const auto script =
      scratch.script("check", R"sh(cat; kubectl get widgets -o name; echo "$USE_EXISTING_CLUSTER $*"
ls "$KUBEBUILDER_ASSETS"; [ "$(command -v kubectl)" = "$KUBEBUILDER_ASSETS/kubectl" ] && exit 42)sh");
  const auto outcome = slipway(
      {"run", "-f", scratch.write("all.yaml", input), "--", script, "-o=[a,b]", "--"}, "from stdin\n");
  EXPECT_EQ(outcome.out,
            "from stdin\nwidget.test.slipway.dev/w\ntrue -o=[a,b] "
            "--\netcd\nkube-apiserver\nkube-controller-manager\nkubectl\n");
  EXPECT_THAT(outcome.err, HasSubstr("deployment.apps/never-ready created\n"));
  EXPECT_EQ(outcome.code, 42);
  EXPECT_TRUE(all_gone());
}

TEST_F(Run, KeepsTheUsersOwnKustomizeWithinReach) {
  const auto own = scratch.script("assets/kustomize", "echo v5.0.0");
  const auto outcome = slipway({"run", "--", slipway_program(), "components", "path", "kustomize"}, {},
                               {{"KUBEBUILDER_ASSETS", scratch / "assets"}});
  EXPECT_EQ(outcome.out, own + "\n") << outcome.err;
}

TEST_F(Run, ItsOwnFailuresHaveTheirOwnCodesAndSkipTheCommand) {
  EXPECT_EQ(slipway({"run", "--", "no-such-command"}).code, 127);
  EXPECT_EQ(slipway({"run", "--", scratch.write("data", "")}).code, 126);
  EXPECT_EQ(slipway({"run", "true"}).code, 2);
  for (const auto& yaml : {std::string{"a: ["}, config_map_yaml("Bad_Name")}) {
    const auto outcome = slipway({"run", "-f", "-", "--", "echo", "ran"}, yaml);
    EXPECT_EQ(outcome.code, 125);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr("error: <stdin>:"));
  }
  EXPECT_TRUE(all_gone());
}

TEST_F(Run, PassesOnSignalsWhileTheClusterStaysUp) {
  auto child = start(
      "trap 'kubectl get namespace default && exit 7' TERM; echo $$ >shell; while :; do sleep 0.05; done");
  pid_in("shell");
  child.signal(SIGTERM);
  EXPECT_EQ(child.wait().code, 7);
  EXPECT_EQ(slipway({"run", "--", "sh", "-c", "kill -USR1 $$"}).code, 128 + SIGUSR1);
  EXPECT_TRUE(all_gone());
}

TEST_F(Run, ASignalToTheWholeGroupArrivesOnce) {
  auto child = start(
      "trap 'echo x >>terms' TERM; trap 'end=1' USR1; echo $$ >shell; until [ $end ]; do sleep 0.01; done; "
      ":");
  pid_in("shell");
  // Held still, Slipway could pass the signal on only after the command has handled its own copy.
  child.signal(SIGSTOP);
  kill(-child.pid(), SIGTERM);
  ASSERT_TRUE(eventually([&] { return path_exists(scratch / "terms"); }));
  child.signal(SIGCONT);
  // Signals are passed on in the order in which Slipway has taken them.
  const auto status = "/proc/" + std::to_string(child.pid()) + "/status";
  ASSERT_TRUE(eventually([&] { return contains(read_file(status), "ShdPnd:\t0000000000000000"); }));
  child.signal(SIGUSR1);
  EXPECT_EQ(child.wait().code, 0);
  EXPECT_EQ(read_file(scratch / "terms"), "x\n");
}

TEST_F(Run, GivesTheCommandTheTerminalAndOneInterrupt) {
  const Fd terminal{posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)};
  ASSERT_TRUE(grantpt(terminal.get()) == 0 && unlockpt(terminal.get()) == 0);
  scratch.script("ask",
                 R"(trap 'echo x >>interrupts' INT; read -r answer </dev/tty; [ -t 1 ] && echo $$ >"$answer"
until [ -e interrupts ]; do sleep 0.05; done; kubectl get namespace default)");
  // A session's leader that opens a terminal makes it the controlling one.
  Child child{{.arguments = {"sh", "-c", R"(exec "$0" run -- ./ask <>"$1" >&0 2>&0)", slipway_program(),
                             ptsname(terminal.get())},
               .directory = scratch.path(),
               .new_session = true}};
  write_all(terminal.get(), "typed\n");
  pid_in("typed");
  write_all(terminal.get(), "\x03");
  EXPECT_EQ(child.wait().code, 0);
  EXPECT_EQ(read_file(scratch / "interrupts"), "x\n");
}

TEST_F(Run, NothingOutlivesASigkill) {
  for (const bool whole_group : {false, true}) {
    auto child = start(
        "setsid sh -c 'trap \"\" TERM; echo $$ >daemon; exec sleep 300' & echo $$ >shell; exec sleep 300");
    const auto shell = pid_in("shell");
    const auto daemon = pid_in("daemon");
    kill(whole_group ? -child.pid() : child.pid(), SIGKILL);
    EXPECT_TRUE(eventually([&] { return all_gone() && !is_alive(shell) && !is_alive(daemon); }))
        << whole_group;
    for (const auto* name : {"shell", "daemon"}) remove_tree(scratch / name);
  }
}

TEST_F(Run, TheNextCommandClearsUpAfterAKilledSupervisor) {
  auto child = start("echo $$ >shell; exec sleep 300");
  pid_in("shell");
  kill(cluster_processes("slipway").at(0), SIGKILL);
  child.signal(SIGKILL);
  ASSERT_TRUE(eventually([] { return cluster_processes().empty(); }));
  EXPECT_TRUE(eventually([] { return slipway({"cluster", "list"}).code == 0 && all_gone(); }));
}

TEST_F(Run, EndsBackgroundProcessesButNotANamedCluster) {
  auto child = start("sleep 300 & echo $! >background; \"$SLIPWAY_PROGRAM\" cluster create inner");
  const auto background = pid_in("background");
  EXPECT_EQ(child.wait().code, 0);
  EXPECT_FALSE(is_alive(background));
  EXPECT_EQ(slipway({"apply", "--cluster", "inner", "-f", "-"}, config_map_yaml("c")).out,
            "configmap/c created\n");
}

TEST_F(Run, KeepLeavesANamedCluster) {
  const auto outcome = slipway({"run", "--keep", "--", "kubectl", "create", "configmap", "kept"});
  const std::string name{trim(cut(cut(outcome.err, "slipway cluster delete ").after, "\n").before)};
  EXPECT_EQ(slipway({"wait", "--cluster", name, "-f", "-"}, config_map_yaml("kept")).out,
            "configmap/kept ready\n");
}

TEST_F(Run, AnUnchangedEnvtestSuiteUsesItsCluster) {
  const auto suite = go_peer("envtest.test");
  if (!suite) GTEST_SKIP() << "the envtest suite needs Go";
  const auto outcome = slipway(
      {"run", "--controllers", "none", "--", "sh", "-c", "\"$0\" && kubectl get configmaps -o name", *suite});
  EXPECT_EQ(outcome.out, "PASS\nconfigmap/from-envtest\n") << outcome.err;
}

}  // namespace
}  // namespace slipway::test
