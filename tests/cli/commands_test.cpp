#include <fcntl.h>

#include <csignal>

#include "slipway/base/text/text.hpp"
#include "support/cluster_fixture.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using Commands = ClusterTest;

std::string secret_yaml(const std::string& values) {
  return "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: " + values + "}\n";
}

TEST(Usage, MistakesExitWithTwoAndSayWhatToDo) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "a command is needed"},
      {{"aply"}, "did you mean apply?"},
      {{"create", "cluster", "--name", "x"}, R"(did you mean "slipway cluster create"?)"},
      {{"delete", "clusters", "x"}, R"(did you mean "slipway cluster delete"?)"},
      {{"get", "clusters"}, R"(did you mean "slipway cluster list"?)"},
      {{"export", "kubeconfig"}, R"(did you mean "slipway cluster kubeconfig"?)"},
      {{"load", "docker-image", "a:1"}, R"(did you mean "slipway image load"?)"},
      {{"create", "-f", "x"}, R"(did you mean "slipway apply"?)"},
      {{"deploy"}, R"(did you mean "slipway func deploy"?)"},
      {{"cluster", "create", "a", "create"}, "unknown argument \"create\"\n"},
      {{"cluster", "start", "a", "NAME"}, "too many names: a NAME"},
      {{"apply"}, "no manifests were given"},
      {{"apply", "-f", "x", "--dryrun"}, "did you mean --dry-run?"},
      {{"apply", "-f", "x", "--dry-run=maybe"}, "neither true nor false"},
      {{"apply", "-f", "x", "y"}, "unknown argument \"y\""},
      {{"apply", "-f", "x", "--timeout", "5"}, "--timeout: \"5\" is not a duration"},
      {{"apply", "-f", "x", "--prune"}, "--prune and --applyset NAME go together"},
      {{"apply", "-f", "x", "-o", "xml"}, "use text, json"},
      {{"apply", "-f", "x", "-R=maybe"}, "--recursive: \"maybe\" is neither true nor false"},
      {{"delete", "-f", "x", "--ignore-not-found=false"}, "always counts as deleted"},
      {{"agent", "render", "x", "--raw", "-o=json"}, "cannot go with -o json"},
      {{"run", "--kcp", "--node", "--", "true"}, "kcp has no nodes"},
      {{"cluster", "create", "a", "--feature-gates", "A"}, "is not a feature gate"},
      {{"pool", "start", "--apiserver-arg=--secure-port=1"}, "leave that flag out"},
      {{"delete", "-f", "x", "--cluster", ""}, "--cluster: the value is empty"},
      {{"delete", "-f", "x", "--cluster=", "--dry-run"}, "--cluster: the value is empty"},
      {{"apply", "-f", "x", "-l", "a in ("}, "--selector: "},
      {{"apply", "-f", "x", "-n", "A B"}, "is not a namespace's name"},
      {{"apply", "-f", "x", "--field-manager="}, "--field-manager: the value is empty"},
      {{"agent", "render", "x", "-n", "A B"}, "is not a namespace's name"},
      {{"run", "-n", "a", "--", "true"}, "are about manifests"},
      {{"cluster", "start", "A B"}, "cannot be a cluster's name"},
      {{"cluster", "diagnose", ""}, "the value is empty"},
      {{"components", "path", "etdc"}, "etcd"},
      {{"help", "aply"}, "did you mean apply?"},
      {{"cluster"}, "Usage: slipway cluster "},
      {{"cluster", "create"}, "NAME is required"},
      {{"cluster", "create", "a", "--controllers", "some"}, "use none, core or all"},
      {{"run", "--kubernetes-version", "1.20", "--", "true"}, "use 1.30 or later"},
  };
  for (const auto& [words, expected] : cases) {
    const auto outcome = slipway(words);
    EXPECT_EQ(outcome.code, 2) << expected;
    EXPECT_THAT(outcome.err, HasSubstr(expected));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST(Usage, HelpIsThereAtEachLevelAndShowsOnlyWhatWorks) {
  for (const auto& words : std::vector<Words>{
           {"cluster", "exec", "--help"}, {"help", "cluster", "exec"}, {"cluster", "help", "exec"}}) {
    EXPECT_THAT(succeeding(slipway(words)),
                HasSubstr("Usage: slipway cluster exec [OPTIONS] [CLUSTER] -- COMMAND"));
  }
  EXPECT_THAT(slipway({"cluster", "stop", "help"}).err, HasSubstr("no cluster named"));
  EXPECT_THAT(succeeding(slipway({"func", "deploy", "--help"})),
              AllOf(HasSubstr("--watch"), Not(HasSubstr("--git-url"))));
  EXPECT_THAT(slipway({"--version"}).out, StartsWith("slipway 0."));
}

TEST(ClusterCommands, GoThroughAClustersLife) {
  const Scratch scratch;
  // Reading to the end of a pipe shows that no server holds it.
  EXPECT_EQ(run({"sh", "-c", "\"$0\" cluster create dev 2>&1 3>&1 | cat", slipway_program()}).code, 0);
  EXPECT_THAT(slipway({"cluster", "create", "dev"}).err, HasSubstr("already a cluster named"));
  EXPECT_THAT(slipway({"cluster", "list"}).out,
              testing::ContainsRegex("dev +running +0 +1\\.[0-9.]+ +core +https://127"));

  const std::string path{trim(slipway({"cluster", "kubeconfig", "dev", "--path"}).out)};
  EXPECT_EQ(slipway({"cluster", "kubeconfig", "dev"}).out, read_file(path));
  EXPECT_EQ(kubectl({"--kubeconfig", path, "create", "configmap", "c"}), "configmap/c created\n");

  EXPECT_EQ(slipway({"cluster", "stop", "dev"}).out, "cluster/dev stopped\n");
  EXPECT_EQ(text_at(parse_json(slipway({"cluster", "list", "-o=json"}).out).at("clusters").at(0), {"status"}),
            "stopped");
  EXPECT_THAT(slipway({"apply", "--cluster", "dev", "-f", "-"}, config_map_yaml("c")).err,
              HasSubstr("slipway cluster start dev"));
  EXPECT_EQ(slipway({"cluster", "start", "dev"}).out, "cluster/dev started\n");
  EXPECT_THAT(slipway({"cluster", "diagnose", "dev", "-n", "typo", "-d", scratch.path()}).err,
              HasSubstr("there is no namespace typo"));
  EXPECT_EQ(slipway({"delete", "--cluster", "dev", "-f", "-"}, config_map_yaml("c")).out,
            "configmap/c deleted\n");
  EXPECT_EQ(slipway({"cluster", "delete", "dev"}).out, "cluster/dev deleted\n");
  EXPECT_EQ(slipway({"cluster", "delete", "dev"}).code, 1);
}

TEST_F(Commands, ApplyTakesItsFlagsAndNeedsNoOtherProgram) {
  scratch.write("in/deep/a.yaml",
                config_map_yaml("a", "{k: old, k: new}", "labels: {pick: 'yes'}") + config_map_yaml("b"));
  const Words words{"apply",           "-Rf",   scratch / "in",          "-l", "pick", "-n=kube-public",
                    "--field-manager", "a&b c", "--allow-duplicate-keys"};
  auto dry = words;
  dry.emplace_back("--dry-run=server");
  EXPECT_EQ(slipway(dry).out, "configmap/a created (dry run)\n");
  EXPECT_EQ(slipway(words, {}, {{"PATH", scratch.path()}}).out, "configmap/a created\n");
  EXPECT_THAT(to_json(config_map("a", "kube-public")),
              AllOf(HasSubstr(R"("k":"new")"), HasSubstr(R"("manager":"a&b c")")));
}

TEST_F(Commands, HintsNameFlagsWhereTheLibraryNamesFields) {
  apply(config_map_yaml("c", "{a: ours}"));
  patch("/api/v1/namespaces/default/configmaps/c", R"({"data":{"a":"theirs"}})");
  EXPECT_THAT(slipway({"apply", "-f", "-"}, config_map_yaml("c", "{a: ours}")).err,
              HasSubstr("take them over with --force-conflicts"));
  EXPECT_THAT(slipway({"apply", "--prune", "--applyset=app", "-f", "-"}).err,
              HasSubstr("pass --allow-empty"));

  const Scratch directory;
  directory.write("inner/c.yaml", config_map_yaml("c"));
  EXPECT_THAT(slipway({"apply", "-f", directory.path()}).err, HasSubstr("add -R"));
}

TEST_F(Commands, AFailedApplySaysWhatLanded) {
  const auto file = scratch.write("in.yaml", config_map_yaml("good") + config_map_yaml(R"("bad\e[2J")"));
  const auto text = slipway({"apply", "-f", file});
  EXPECT_EQ(text.code, 1);
  EXPECT_EQ(text.out, "configmap/good created\nconfigmap/bad\\x1b[2J failed\n");
  EXPECT_THAT(text.err, AllOf(HasSubstr("\nerror: " + file + ":7: configmap/bad"),
                              HasSubstr("1 created, 1 failed"), Not(HasSubstr("\x1b"))));

  const auto json = parse_json(slipway({"apply", "-f", file, "-o", "json"}).out);
  EXPECT_EQ(json.at("ok"), false);
  EXPECT_EQ(
      to_json(json.at("changes").at(0)),
      R"({"group":"","kind":"ConfigMap","namespace":"default","name":"good","action":"unchanged","source":")" +
          file + ":2\"}");
  EXPECT_THAT(text_at(json.at("changes").at(1), {"error", "message"}), HasSubstr("is invalid"));
}

TEST_F(Commands, DiffExitsAsKubectlsDoes) {
  apply(config_map_yaml("c", "{a: old}"));
  const auto same = slipway({"diff", "-f", "-"}, config_map_yaml("c", "{a: old}"));
  EXPECT_EQ(same.code, 0);
  EXPECT_EQ(same.out, "");

  const auto changed = slipway({"diff", "-f", "-"}, config_map_yaml("c", "{a: new}"));
  EXPECT_EQ(changed.code, 1);
  EXPECT_THAT(changed.out, StartsWith("--- live/default/configmap/c\n+++ merged/default/configmap/c\n@@ -1,6 "
                                      "+1,6 @@\n apiVersion: v1\n data:\n-  a: old\n+  a: new\n"));
  EXPECT_EQ(text_at(config_map("c"), {"data", "a"}), "old");

  const auto fresh =
      slipway({"diff", "-f", "-"}, instance_yaml("Widget", "w", "{size: 3}", "namespace: shop") +
                                       crd_yaml("Widget") + namespace_yaml("shop"));
  EXPECT_EQ(fresh.code, 1);
  EXPECT_THAT(fresh.out, HasSubstr("+  size: 3\n"));
  EXPECT_EQ(slipway({"diff", "-f", "-"}, "a: [").code, 2);
  EXPECT_EQ(slipway({"diff", "-f", "-"}, config_map_yaml("Bad_Name")).code, 2);
}

TEST_F(Commands, DiffHidesSecretValues) {
  // In base64, each of these values starts with "aHVudGVy".
  const auto hidden = AllOf(Not(HasSubstr("hunter")), Not(HasSubstr("aHVudGVy")));
  kubectl({"apply", "-f", "-"}, secret_yaml("{same: hunter1, changed: hunter2}"));
  const auto changed = slipway({"diff", "-f", "-"}, secret_yaml("{same: hunter1, changed: hunter3}"));
  EXPECT_THAT(
      changed.out,
      AllOf(hidden, HasSubstr("-  changed: '*** (before)'\n+  changed: '*** (after)'\n   same: '***'\n")));

  const auto in_new_namespace = slipway({"diff", "-n", "new", "-o", "json", "-f", "-"},
                                        namespace_yaml("new") + secret_yaml("{a: hunter4}"));
  EXPECT_THAT(in_new_namespace.out, AllOf(hidden, HasSubstr("a: '***'")));
  const auto misspelt =
      slipway({"diff", "-n", "new", "-o", "json", "-f", "-"},
              namespace_yaml("new") + secret_yaml("{a: hunter4}, stringdata: {b: hunter6}"));
  EXPECT_THAT(misspelt.out + misspelt.err, AllOf(hidden, HasSubstr("unknown field")));

  const auto mistyped = slipway({"diff", "-f", "-"}, secret_yaml("{pin: 271828, other: hunter5}"));
  EXPECT_EQ(mistyped.code, 2);
  EXPECT_THAT(mistyped.err, AllOf(hidden, Not(HasSubstr("271828")), HasSubstr("pin")));
}

TEST_F(Commands, WaitNamesWhatIsMissing) {
  apply(config_map_yaml("there"));
  Outcome outcome;
  const auto wait = [&](Duration timeout) {
    outcome = slipway({"wait", "-f", "-", "--timeout", format_duration(timeout)},
                      config_map_yaml("there") + config_map_yaml("missing"));
    return outcome.out + outcome.err;
  };
  EXPECT_TRUE(says_at_timeout(wait, AllOf(StartsWith("configmap/there ready\n"),
                                          HasSubstr("configmap/missing in default: it does not exist"))));
  EXPECT_EQ(outcome.code, 1);
  EXPECT_EQ(outcome.out, "configmap/there ready\nconfigmap/missing pending\n");
}

TEST_F(Commands, AnInterruptedApplyReportsTruthfully) {
  std::string input;
  for (int i = 0; i < 3000; ++i) input += config_map_yaml("c" + std::to_string(i));
  const auto output = open_file(scratch / "out", O_WRONLY | O_CREAT);
  auto command = slipway_command({"apply", "-f", scratch.write("in.yaml", input), "-o", "json"});
  command.descriptors[1] = output.get();
  Child child{command};
  ASSERT_TRUE(eventually([&] { return !config_map("c100").is_null(); }));
  child.signal(SIGTERM);
  EXPECT_EQ(child.wait().code, 128 + SIGTERM);

  const auto landed = kubectl({"get", "configmaps", "-o", "name"});
  const auto report = parse_json(read_file(scratch / "out"));
  std::map<std::string, int> counts;
  for (const auto& change : items_at(report, {"changes"})) {
    const auto action = text_at(change, {"action"});
    ++counts[action];
    if (action == "unknown") continue;
    EXPECT_EQ(contains(landed, "/" + text_at(change, {"name"}) + "\n"), action == "created")
        << to_json(change);
  }
  EXPECT_GT(counts["created"], 0);
  EXPECT_GT(counts["skipped"], 0);
}

}  // namespace
}  // namespace slipway::test
