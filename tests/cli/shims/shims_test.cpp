#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/shims/stand_ins.hpp"
#include "support/basics.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

TEST(Shims, OneLineLeadsAShellToKindAndFuncAndToNothingElse) {
  const Scratch scratch;
  const ScopedVariable cache{"SLIPWAY_CACHE_DIR", scratch / "it's a\\ $cache"};
  const auto directory = std::string{trim(succeeding(slipway({"shims", "--dir"})))};
  EXPECT_THAT(list_directory(directory), ElementsAre(Path{directory} / "func", Path{directory} / "kind"));

  const auto in_shell = [](const std::string& script) {
    return succeeding(
        run({"sh", "-c", R"sh(eval "$("$0" shims)"; eval "$("$0" shims)"; )sh" + script, slipway_program()}));
  };
  EXPECT_EQ(in_shell(R"(printf %s "$PATH")"), directory + ":" + search_path());
  EXPECT_THAT(
      in_shell("kind version; kind --version; kind -q version; func --help"),
      AllOf(StartsWith("kind v0.33.0 "), HasSubstr("\nkind version 0.33.0\n0.33.0\n"), HasSubstr("deploy")));
  EXPECT_EQ(slipway({"shims", "--", "sh", "-c", "exit 7"}).code, 7);
  EXPECT_EQ(slipway({"shims", "--", "no-such-program"}).code, 127);
  if (const auto fish = find_program("fish")) {
    EXPECT_EQ(succeeding(run({*fish, "-c", "$argv[1] shims | source; command -v kind", slipway_program()})),
              directory + "/kind\n");
  }
}

TEST(Shims, TheContainerToolIsSlipwaysOnlyWithoutAnEngine) {
  const Scratch path;
  const auto tool = [&](const std::optional<std::string>& own = {}) {
    return succeeding(slipway({"shims", "--", "/bin/sh", "-c", R"(printf %s "${CONTAINER_TOOL##*/}")"}, {},
                              {{"PATH", path.path()}, {"CONTAINER_TOOL", own}}));
  };
  EXPECT_EQ(tool(), "slipway-docker");
  path.script("docker", "exit 1");
  EXPECT_EQ(tool(), "slipway-docker");
  path.script("podman", "exit 0");
  EXPECT_EQ(tool(), "podman");
  path.script("docker", "exit 0");
  EXPECT_EQ(tool(), "docker");
  EXPECT_EQ(tool("nerdctl"), "nerdctl");
}

TEST(Shims, TheUsersOwnTestAssetsStayTheRealPrograms) {
  const Scratch own;
  EXPECT_EQ(succeeding(slipway(
                {"shims", "--", "sh", "-c", R"(echo "${TEST_ASSET_ETCD##*/}"; "$TEST_ASSET_ETCD" --help)"},
                {}, {{"TEST_ASSET_ETCD", own.script("mine", "echo my help")}})),
            "etcd\nmy help\n");
}

TEST(Shims, DockersCommandsBecomeSlipwaysOrAreRefusedByName) {
  const auto ours = [](const Words& words) { return join(cli::translate_docker(words), " "); };
  EXPECT_EQ(ours({"buildx", "build", "--load", "--progress", "plain", "--network=host", "-t", "a", "."}),
            "image build -t a .");
  EXPECT_EQ(ours({"build", "--network", "none", "."}), "image build --network none .");
  EXPECT_EQ(ours({"image", "rm", "-f", "a"}), "image remove --local --force a");
  EXPECT_EQ(ours({"load", "-i", "a.tar"}), "image load --local a.tar");
  EXPECT_THAT(error_of([&] { ours({"exec", "kind-worker", "ls"}); }),
              AllOf(HasSubstr(R"(no "docker exec")"), HasSubstr("cluster node exec")));
}

TEST(Kind, AnswersScriptsWithoutAClusterAsKindDoes) {
  for (const Words& words : {Words{"kind", "get", "clusters"},
                             {"kind", "get", "nodes"},
                             {"kind", "-v", "3", "--name", "absent", "delete", "cluster"},
                             {"kind", "delete", "clusters", "--all"}}) {
    EXPECT_EQ(succeeding(slipway(words)), "");
  }
  for (const Words& words : {Words{"kind", "get", "kubeconfig"},
                             {"kind", "load", "docker-image", "a"},
                             {"kind", "delete", "clusters"},
                             {"kind", "create", "cluster", "--name", "Capital"},
                             {"kind", "get", "--what"}}) {
    EXPECT_EQ(slipway(words).code, 1) << join(words, " ");
  }
  EXPECT_THAT(slipway({"kind", "build", "node-image"}).err,
              AllOf(HasSubstr(R"(no "kind build")"), HasSubstr("--image")));
}

TEST(Kind, DeletesNoClusterThatItDidNotMake) {
  succeeding(slipway({"cluster", "create", "kind", "--controllers", "none"}));
  EXPECT_EQ(succeeding(slipway({"kind", "get", "clusters"})), "");
  EXPECT_THAT(slipway({"kind", "delete", "cluster"}).err,
              HasSubstr("it was not made through kind, and stays"));
  succeeding(slipway({"kind", "delete", "clusters", "--all"}));
  EXPECT_EQ(cluster::NamedCluster::open("kind").status().state, cluster::ClusterStatus::State::running);
}

}  // namespace

}  // namespace slipway::test
