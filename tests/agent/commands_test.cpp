#include <fmt/core.h>

#include "agent/fixture.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

std::string example(const std::string& name) {
  return source_directory() / "examples/agent" / name;
}

TEST(Render, PrintsObjectsInTheOrderOfTheirCreation) {
  EXPECT_EQ(succeeding(slipway({"agent", "render", example("workspaces.yaml"), "--cluster-name", "1e3",
                                "--cluster-path", "root:org:acme"})),
            "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: harbor\n---\n"
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: welcome\n  namespace: harbor\n"
            "data:\n  cluster: \"1e3\"\n  tenant: acme\n");
}

TEST(Render, TakesATargetsSourcesAndANamespace) {
  const auto input = template_yaml("a", config_map_yaml("a")) +
                     template_yaml("b", config_map_yaml("b-{{ .Namespace }}")) +
                     template_yaml("unused", "{{ fail \"no\" }}") + target_yaml("t", "", {"b", "a"});
  const auto list = parse_json(
      succeeding(slipway({"agent", "render", "-", "--target", "t", "-n", "pier", "-o", "json"}, input)));
  const auto items = items_at(list, {"items"});
  ASSERT_EQ(items.size(), 2U);
  EXPECT_EQ(to_json(value_at(items[0], {"metadata"})), R"({"name":"b-pier","namespace":"pier"})");
}

TEST(Render, TakesBareTextAsItIsSaved) {
  const Scratch scratch;
  const auto file = scratch.write("t.tmpl",
                                  "\xEF\xBB\xBF---\r\n---\r\nkind: Namespace\r\napiVersion: v1\r\nmetadata: "
                                  "{name: c{{ .ClusterName }}}\r\n");
  EXPECT_THAT(succeeding(slipway({"agent", "render", file})), HasSubstr("name: c0123456789abcdef\n"));
  EXPECT_EQ(succeeding(slipway({"agent", "render", "--raw", "-"}, "# InitTarget {{ add 1 2 }}")),
            "# InitTarget 3\n");
}

TEST(Render, ErrorsNameTheLineOfTheFile) {
  const Scratch scratch;
  const auto block = [](const std::string& name, const std::string& line) {
    return fmt::format(
        "---\napiVersion: initialization.kcp.io/v1alpha1\nkind: InitTemplate\nmetadata: {{name: {}}}\n"
        "spec:\n  template: |\n    # a comment\n    {}\n",
        name, line);
  };
  const auto file =
      scratch.write("t.yaml", block("a", "{{ toYaml . }}") + block("b", "{{ .Nope }}") + block("c", "{a: b"));
  const auto outcome = slipway({"agent", "render", file});
  EXPECT_EQ(outcome.code, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(file + ":8:"), HasSubstr(file + ":16:"),
                                 HasSubstr("InitTemplate c (rendered):")));
  EXPECT_THAT(slipway({"agent", "render", example("namespaces.yaml")}).err, HasSubstr("give --namespace"));
}

TEST(Render, RefusesFusedObjectsAndHugeDocuments) {
  EXPECT_THAT(slipway({"agent", "render", "-"}, namespace_yaml("a") + namespace_yaml("b").substr(4)).err,
              HasSubstr("--- between"));
  EXPECT_THAT(slipway({"agent", "render", "-"}, "[{{ repeat 3000000 \"0,\" }}]").err,
              HasSubstr("limit of 4"));
}

TEST(Render, RefusesNamesThatChangeFromPassToPass) {
  const auto render = [](const std::string& text) {
    return slipway({"agent", "render", "-", "-n", "pier"}, text);
  };
  for (const std::string name :
       {"uuidv4", "now | unixEpoch", "now | date \"2006\"", "(genCA \"a\" 1).Key | sha1sum"}) {
    EXPECT_THAT(render(config_map_yaml("c{{ " + name + " }}")).err,
                HasSubstr("every pass would create another"))
        << name;
  }
  succeeding(
      render(config_map_yaml("c{{ sha1sum .Namespace }}", "{a: {{ uuidv4 }}, b: {{ now | quote }} }")));
}

TEST(Render, HoldsANamespaceToTheTargetsList) {
  const auto render = [](const std::string& list, const std::string& name) {
    auto target = target_yaml("t", "", {});
    target.insert(target.find("sources"), "namespaces: " + list + ", ");
    return slipway({"agent", "render", "-", "--target", "t", "-n", name}, target);
  };
  succeeding(render("[shop, 'team-*']", "team-a"));
  EXPECT_THAT(render("[shop, 'team-*']", "shop-2").err, HasSubstr("may not choose"));
  EXPECT_THAT(render("[]", "shop").err, HasSubstr("may not choose"));
  EXPECT_THAT(render("shop", "shop").err, HasSubstr("<stdin>:5: spec.namespaces must be a list"));
}

TEST(AgentFlags, ExitCodesAreThoseOfInitAgent) {
  const Scratch scratch;
  const ScopedVariable kubeconfig{
      "KUBECONFIG",
      scratch.write("config", kube::format_kubeconfig({.server = "https://127.0.0.1:1"}, "none"))};
  const auto taken = net::reserve_port();
  net::start_listening(taken);
  struct Case {
    Words flags;
    int code;
    std::string text;
  };
  for (auto [flags, code, text] : std::vector<Case>{
           {{}, 1, "--config-workspace is required"},
           {{"--config-workspace=root", "--init-target-selector", "a in"}, 1, "--init-target-selector"},
           {{"--config-workspace=root", "--enable-leader-election"}, 1, "--leader-election-namespace"},
           {{"--config-workspace=root/../x"}, 1, "root/../x"},
           {{"--namespaces", fmt::format("--metrics-address=127.0.0.1:{}", taken.number)}, 1, "in use"},
           {{"--config-workspace=root", "--nope"}, 2, "--nope"},
           {{"--config-workspace=root", "--log-format=xml"}, 2, "xml"},
           {{"--config-workspace=root", "--log-debug=perhaps"}, 2, "perhaps"}}) {
    flags.insert(flags.begin(), "agent");
    const auto outcome = slipway(flags);
    EXPECT_EQ(outcome.code, code) << text;
    EXPECT_THAT(outcome.err, HasSubstr(text));
  }

  const auto link = scratch / "init-agent";
  std::filesystem::create_symlink(slipway_program(), link);
  Background agent{
      {.arguments = {link, "--config-workspace", "root", "--enable-leader-election=false", "--log-format",
                     "JSON", "--log-debug", "--metrics-address=0", "--health-address=0"}}};
  EXPECT_TRUE(agent.says("\"starting\""));
  EXPECT_EQ(agent.interrupt(SIGTERM), 0);
}

TEST(KcpCluster, RefusesWhatKcpDoesNotHave) {
  for (const auto& flag : {"--node", "--kubernetes-version=1.33", "--controllers=all"}) {
    const auto outcome = slipway({"cluster", "create", "k", "--kcp", flag});
    EXPECT_NE(outcome.code, 0);
    EXPECT_THAT(outcome.err, HasSubstr("kcp"));
  }
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

TEST(KcpCluster, AProgramThatFailsIsQuotedAndLeavesNothing) {
  const Scratch scratch;
  const auto program = scratch.script("kcp", R"([ "$1" = start ] || exec echo kcp version v1.36.0+kcp-v0.32.3
echo "no room on the quay" >&2; exit 1)");
  const auto outcome = slipway({"run", "--kcp", "--", "true"}, {}, {{"KCP_BINARY", program}});
  EXPECT_NE(outcome.code, 0);
  EXPECT_THAT(outcome.err, HasSubstr("no room on the quay"));
  EXPECT_THAT(cluster_processes(), IsEmpty());
}

TEST(KcpCluster, RunsTheExample) {
  if (!env("KCP_BINARY")) GTEST_SKIP() << "KCP_BINARY is not set";
  const auto path = fmt::format("{}:{}", slipway_program().parent_path().string(), search_path());
  EXPECT_THAT(succeeding(slipway({"run", "--kcp", "--", example("workspaces.sh")}, {}, {{"PATH", path}})),
              HasSubstr("\"tenant\":\"acme\""));
}

}  // namespace
}  // namespace slipway::test
