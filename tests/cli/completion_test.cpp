#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

std::string completing(Words words) {
  words.insert(words.begin(), "complete-words");
  return succeeding(slipway(words));
}

TEST(Completion, OffersCommandsFlagsChoicesAndStoredNames) {
  make_private_directories(state_directory() / "clusters/dev");
  EXPECT_EQ(completing({"cluster", "st"}), "stop\nstart\n");
  EXPECT_EQ(completing({"run", "--node", "--fr"}), "--from\n");
  EXPECT_EQ(completing({"run", "--controllers", ""}), "none\ncore\nall\n");
  EXPECT_EQ(completing({"run", "--controllers", "=", "c"}), "core\n");
  EXPECT_EQ(completing({"apply", "--cluster", ""}), "dev\n");
  EXPECT_EQ(completing({"cluster", "delete", ""}), "dev\n");
  EXPECT_EQ(completing({"pool", "list", "--o"}), "--output\n");
  EXPECT_EQ(completing({"components", "path", "et"}), "etcd\n");
  EXPECT_EQ(completing({"run", "--addon", "g"}), "gateway-api\n");
  EXPECT_EQ(completing({"func", "create", "-l", "r"}), "rust\n");
  EXPECT_EQ(completing({"func", "deploy", "--git"}), "");
  for (const auto& words : std::vector<Words>{{"cluster", "delete", "dev", ""},
                                              {"cluster", "create", ""},
                                              {"apply", "-f", ""},
                                              {"run", "--", "--"},
                                              {}}) {
    EXPECT_EQ(completing(words), "");
  }
  remove_tree(state_directory() / "clusters/dev");
}

TEST(Completion, WorksInEachShell) {
  const EnvironmentChanges environment{
      {"PATH", slipway_program().parent_path().string() + ":" + search_path()}, {"HOME", state_directory()}};
  // zsh completes only at a terminal, so its two built-ins are replaced.
  const StringMap trials{
      {"bash",
       R"(source <(slipway completion bash); COMP_WORDS=(slipway pool sta) COMP_CWORD=2; _slipway slipway; printf '%s\n' "${COMPREPLY[@]}")"},
      {"zsh",
       R"(compdef() { :; }; compadd() { print -l ${(P)2}; }; source <(slipway completion zsh); words=(slipway pool sta) CURRENT=3; _slipway)"},
      {"fish", "slipway completion fish | source; complete -C 'slipway pool sta'"}};
  for (const auto& [shell, script] : trials) {
    if (!find_program(shell) && !env("CI")) GTEST_SKIP() << shell << " is not installed";
    EXPECT_EQ(succeeding(run({shell, "-c", script}, {}, environment)), "start\nstatus\n") << shell;
  }
}

}  // namespace
}  // namespace slipway::test
