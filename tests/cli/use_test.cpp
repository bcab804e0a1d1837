#include <sys/stat.h>

#include "slipway/base/text/text.hpp"
#include "support/node_fixture.hpp"

namespace slipway::test {
namespace {

constexpr auto users_own = R"(# Work and home.
apiVersion: v1
kind: Config
current-context: work  # careful
clusters:
- name: work
  cluster: {server: "https://work.invalid", unknown-key: 1}
contexts:
- name: work
  context: {cluster: work, user: ada}
users: null
)";

TEST(Use, AClusterJoinsTheKubeconfigAndLeavesItWhenItIsDeleted) {
  const Scratch scratch;
  const auto file = scratch.write("dotfiles/config", users_own);
  chmod(file.c_str(), 0640);
  std::filesystem::create_symlink(file, scratch / "link");
  const ScopedVariable kubeconfig{"KUBECONFIG", scratch / "absent" + ":" + scratch / "link"};
  for (const auto* name : {"one", "two", "three"})
    succeeding(slipway({"cluster", "create", name, "--controllers", "none"}));
  EXPECT_EQ(read_file(file), users_own);

  const auto lock = scratch.write("link.lock", "");
  Child waiting{slipway_command({"cluster", "use", "one"})};
  ASSERT_TRUE(eventually(
      [] { return path_exists(cluster::NamedCluster::open("one").directory() / "used-in.json"); }));
  EXPECT_EQ(read_file(file), users_own);
  remove_tree(lock);
  EXPECT_TRUE(waiting.wait().ok());
  kubectl({"get", "namespace", "default"});
  for (const auto* name : {"two", "one"}) succeeding(slipway({"cluster", "use", name}));
  EXPECT_EQ(kubectl({"config", "get-contexts", "-o", "name"}), "slipway-one\nslipway-two\nwork\n");
  EXPECT_EQ(kubectl({"config", "current-context"}), "slipway-one\n");

  const auto foreign =
      scratch.write("foreign", "contexts: [{name: slipway-three, context: {cluster: work}}]\n");
  EXPECT_THAT(slipway({"cluster", "use", "three"}, {}, {{"KUBECONFIG", foreign}}).err,
              HasSubstr("is not Slipway's"));
  EXPECT_THAT(slipway({"cluster", "use", "three"}, {},
                      {{"KUBECONFIG", cluster::NamedCluster::open("one").kubeconfig()}})
                  .err,
              HasSubstr("a cluster's own"));
  succeeding(
      slipway({"cluster", "use", "three"}, {}, {{"KUBECONFIG", std::nullopt}, {"HOME", scratch / "home"}}));
  kubectl({"--kubeconfig", scratch / "home/.kube/config", "get", "namespace", "default"});

  EXPECT_THAT(slipway({"cluster", "delete", "one", "typo"}).err, HasSubstr("no cluster named \"typo\""));
  EXPECT_EQ(succeeding(slipway({"cluster", "delete", "one", "two", "one"})),
            "cluster/one deleted\ncluster/two deleted\n");
  EXPECT_THAT(read_file(file), AllOf(StartsWith("# Work and home.\n"), HasSubstr("# careful"),
                                     HasSubstr("unknown-key: 1"), Not(HasSubstr("slipway"))));
  EXPECT_EQ(std::filesystem::status(file).permissions(), std::filesystem::perms{0640});
  EXPECT_TRUE(std::filesystem::is_symlink(scratch / "link"));
  EXPECT_EQ(succeeding(slipway({"cluster", "delete", "--all"})), "cluster/three deleted\n");
  EXPECT_THAT(read_file(scratch / "home/.kube/config"), Not(HasSubstr("slipway")));
}

}  // namespace
}  // namespace slipway::test
