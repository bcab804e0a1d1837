// Inside `slipway run`, the commands that take a cluster's name need none.

#include "support/cluster_fixture.hpp"
#include "support/image_files.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

class InsideRun : public HostTest {
 protected:
  /// Runs a script in the scratch directory, where `slipway` is the program that was built.
  Outcome run_script(Words flags, const std::string& script) const {
    flags.insert(flags.begin(), {"env", "-C", scratch.path(), slipway_program(), "run"});
    flags.insert(flags.end(),
                 {"--", "sh", "-ec", R"(slipway() { "$SLIPWAY_PROGRAM" "$@"; })" + ("\n" + script)});
    return run(flags);
  }
};

TEST_F(InsideRun, UsersAddonsSnapshotsAndDiagnostics) {
  scratch.write("slipway.yaml",
                "{version: 1, addons: [{name: one, manifests: [a.yaml]}, {name: two, manifests: [b.yaml]}]}");
  scratch.write("a.yaml", config_map_yaml("a"));
  scratch.write("b.yaml", config_map_yaml("b"));
  const auto outcome = run_script({"--controllers", "none"}, R"sh(
    slipway cluster kubeconfig --user ann >ann
    test "$(slipway cluster kubeconfig --path)" = "$KUBECONFIG"
    export KUBECONFIG=ann
    kubectl auth whoami -o 'jsonpath={.status.userInfo.username}{"\n"}'
    slipway cluster addon enable one two --config slipway.yaml
    slipway cluster addon disable two
    slipway cluster addon list | grep -c ready
    slipway cluster snapshot taken
    ls "$(slipway cluster diagnose)/servers/etcd.log" >/dev/null)sh");
  EXPECT_EQ(succeeding(outcome),
            "ann\naddon/one enabled\naddon/two enabled\naddon/two disabled\n1\nsnapshot/taken created\n");
  EXPECT_EQ(
      succeeding(run_script({"--controllers", "none", "--from", "taken"}, "kubectl get configmaps -o name")),
      "configmap/a\n");
}

TEST_F(InsideRun, ItsClusterStopsStartsAndGoes) {
  const auto outcome = run_script({"--controllers", "none"}, R"sh(
    kubectl create configmap kept >/dev/null
    slipway cluster start
    slipway cluster stop
    slipway cluster stop
    kubectl get namespaces 2>/dev/null && exit 3
    slipway cluster snapshot never && exit 4
    slipway cluster start
    kubectl get configmaps -o name
    slipway cluster delete
    slipway cluster kubeconfig && exit 5 || true)sh");
  EXPECT_EQ(succeeding(outcome),
            "cluster/run is already running\ncluster/run stopped\ncluster/run is already "
            "stopped\ncluster/run started\n"
            "configmap/kept\ncluster/run deleted\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("the cluster is not running"), HasSubstr("run is gone"),
                                 HasSubstr("stopped early: it was deleted")));
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

TEST_F(InsideRun, ImagesGoToItsNodeUnlessTheyArePushed) {
  scratch.write("saved.tar", to_tar(oci_archive({image_of({"content"})}, "saved:1")));
  scratch.write("pod.yaml", pod_yaml("sleeper", "sleep 1000"));
  std::filesystem::copy_file(component("busybox"), scratch / "busybox");
  const auto outcome = run_script({"--node"}, R"sh(
    slipway image pack ./busybox --tag box:1 >/dev/null
    slipway image pack ./busybox --tag "$SLIPWAY_REGISTRY/other:1" >/dev/null
    slipway image pack ./busybox --tag registry.invalid/named:1 >/dev/null
    slipway image pack ./busybox --tag registry.invalid/named:1 --push 2>/dev/null && exit 3
    slipway image load saved.tar >/dev/null
    slipway cluster stop --now
    slipway cluster start
    slipway apply -f pod.yaml --wait
    slipway image remove saved:1
    slipway image list | grep box:1 | grep -o 'Pod.*'
    slipway cluster exec -- sh -c '"$SLIPWAY_PROGRAM" cluster kubeconfig --path; cat /etc/resolv.conf' | grep -c 'kubeconfig\|cluster.local')sh");
  EXPECT_THAT(succeeding(outcome), AllOf(HasSubstr("pod/sleeper created\n"),
                                         testing::EndsWith("saved:1 removed\nPod default/sleeper\n2\n")));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("loaded into run"), HasSubstr("pushed: "),
                                 HasSubstr("not pushed to registry.invalid")));
}

TEST_F(InsideRun, AKubeconfigThatLeadsElsewhereIsNotOverruled) {
  const auto outcome = run_script({"--controllers", "none"}, R"sh(
    slipway cluster create other --controllers none >/dev/null
    export KUBECONFIG="$(slipway cluster kubeconfig other --path)"
    kubectl create configmap of-the-other >/dev/null
    slipway cluster start other --timeout 1ms
    grep -rho 'name: of-the-other' "$(slipway cluster diagnose)/objects"
    slipway cluster addon enable kong)sh");
  EXPECT_EQ(outcome.out, "cluster/other is already running\nname: of-the-other\n");
  EXPECT_THAT(outcome.err, HasSubstr("a cluster and an addon must be named"));
}

TEST_F(InsideRun, ACommandOnTheNodesNetworkIsToldThatAStartMakesAnother) {
  const auto outcome =
      run_script({"--node", "--cluster-network"}, "slipway cluster stop --now; slipway cluster start");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("slipway cluster exec"));
}

TEST(OutsideRun, AClusterMustBeNamed) {
  for (const Words& words : {Words{"cluster", "delete"},
                             {"cluster", "stop"},
                             {"cluster", "snapshot", "one"},
                             {"image", "load", "app.tar"},
                             {"cluster", "addon", "enable", "kong"}}) {
    const auto outcome = slipway(words);
    EXPECT_EQ(outcome.code, 2) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("named"));
  }
}

}  // namespace
}  // namespace slipway::test
