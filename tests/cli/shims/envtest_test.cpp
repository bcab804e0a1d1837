#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/pool/pool.hpp"
#include "slipway/cluster/supervisor/seed_flags.hpp"
#include "support/background.hpp"
#include "support/basics.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

class EnvtestStandIns : public testing::Test {
 protected:
  void SetUp() override {
    if (!go_peer("envtest.test")) GTEST_SKIP() << "the envtest suite needs Go";
  }

  static Outcome run_suite(const std::string& tests) {
    return slipway({"shims", "--", go_peer("envtest.test").value(), "-test.v", "-test.run=" + tests});
  }

  /// envtest's directories then lie where `cluster_processes` finds the servers.
  const TempDir temporary{state_directory()};
  const ScopedVariable place{"TMPDIR", temporary.path()};
  const ScopedVariable patience{"KUBEBUILDER_CONTROLPLANE_START_TIMEOUT", "5m"};
};

TEST_F(EnvtestStandIns, ASuiteGetsItsFlagsItsOutputAndKubectl) {
  EXPECT_THAT(succeeding(run_suite("FlagsAndOutput")), HasSubstr("--- PASS"));
  EXPECT_THAT(cluster_processes(), IsEmpty());
}

TEST_F(EnvtestStandIns, ASpareTakesOnTheCertificatesAndOutlastsItsApiServer) {
  succeeding(slipway({"pool", "start", "--envtest", "--size", "1"}));
  EXPECT_THAT(succeeding(run_suite("FlagsAndOutput")), HasSubstr("--- PASS"));
  EXPECT_EQ(cluster::list_pools().at(0).handed_out, 0);
  // The issuer shows that the spare has answered.
  EXPECT_THAT(succeeding(run_suite("UsersAndARestart")),
              AllOf(HasSubstr("--- PASS"), HasSubstr(R"("issuer":"https://kubernetes.default.svc)")));
  EXPECT_EQ(cluster::list_pools().at(0).handed_out, 1);

  succeeding(slipway({"pool", "stop"}));
  EXPECT_TRUE(eventually([] { return cluster_processes().empty() && cluster_directories().empty(); }));
}

TEST_F(EnvtestStandIns, NothingSurvivesAKilledTest) {
  const auto assets = succeeding(slipway({"envtest", "use", "1.33.x", "-p", "path"}));
  const auto input = make_pipe();
  Background test{{.arguments = {go_peer("envtest").value(), "-hold"},
                   .environment = {{"KUBEBUILDER_ASSETS", assets},
                                   {"TEST_ASSET_ETCD", std::nullopt},
                                   {"TEST_ASSET_KUBE_APISERVER", std::nullopt}},
                   .descriptors = {{STDIN_FILENO, input.read.get()}}}};
  ASSERT_TRUE(test.says("certificate"));
  std::string programs;
  for (const auto pid : cluster_processes("kube-apiserver"))
    programs += std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid)).string() + "\n";
  EXPECT_THAT(programs, AllOf(HasSubstr("/kube-apiserver/1.33."), HasSubstr(slipway_program())));

  test.interrupt(SIGKILL);
  EXPECT_TRUE(eventually([] { return cluster_processes().empty(); }));
  EXPECT_THAT(list_directory(temporary.path()),
              Not(testing::Contains(testing::Property(&Path::native, HasSubstr("k8s_test_framework")))));
}

TEST(EnvtestUse, TakesSetupEnvtestsFlags) {
  const Scratch bin;
  const auto line =
      succeeding(slipway({"envtest", "--bin-dir", bin / "it's", "use", "1.33.x!", "-i", "-p", "env"}));
  EXPECT_THAT(succeeding(run(
                  {"sh", "-c",
                   line + R"(echo "$KUBEBUILDER_ASSETS"; "$KUBEBUILDER_ASSETS/kube-apiserver" --version)"})),
              AllOf(StartsWith(bin / "it's/k8s/slipway-1.33."), HasSubstr("Kubernetes v1.33.")));
  EXPECT_THAT(slipway({"envtest", "use", "1.31.1", "-i"}).err, HasSubstr("is not installed"));
  EXPECT_THAT(slipway({"envtest", "cleanup"}).err, HasSubstr(R"(Slipway has no "setup-envtest cleanup")"));
  EXPECT_EQ(slipway({"pool", "start", "--envtest", "--node"}).code, 2);
}

TEST(Seeds, ServeOnlyFlagsWhoseEffectIsKnown) {
  const auto needed = [](const Words& flags) { return cluster::flags_for_seed(flags); };
  EXPECT_EQ(needed({"--v=4", "--audit-log-path=-", "--runtime-config=api/all=true"}),
            Words{"--runtime-config=api/all=true"});
  for (const auto* flag : {"--etcd-prefix=/other", "--encryption-provider-config=/keys",
                           "--etcd-servers-overrides=/events#http://a",
                           "--storage-media-type=application/json", "--of-a-later-release=1", "4"}) {
    EXPECT_FALSE(needed({"--v", flag})) << flag;
  }
}

}  // namespace

}  // namespace slipway::test
