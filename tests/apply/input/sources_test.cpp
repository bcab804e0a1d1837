#include "slipway/apply/input/sources.hpp"

#include "support/cluster_fixture.hpp"
#include "support/http_server.hpp"

namespace slipway::test {
namespace {

using apply::Source;
using Kind = Source::Kind;

std::string names_in(const std::vector<Source>& sources, const apply::Options& options = {}) {
  std::string names;
  for (const auto& manifest : apply::load_manifests(sources, options, Deadline{1min})) {
    names += manifest.ref.to_string() + " ";
  }
  return names;
}

std::string refusal(const std::string& yaml) {
  return error_of([&] { names_in({{Kind::text, yaml}}); });
}

TEST(Sources, DirectoriesAreReadInNameOrder) {
  const Scratch scratch;
  scratch.write("b.YML", config_map_yaml("b"));
  scratch.write("a.json", R"({"apiVersion":"v1","kind":"Secret","metadata":{"name":"a"}})");
  scratch.write("notes.txt", config_map_yaml("notes"));
  scratch.write("empty.yaml", "# nothing yet\n");
  scratch.write("sub/c.yaml", config_map_yaml("c"));
  EXPECT_EQ(names_in({{Kind::path, scratch.path()}}), "secret/a configmap/b ");
  EXPECT_EQ(names_in({{Kind::tree, scratch.path()}}), "secret/a configmap/b configmap/c ");
  EXPECT_EQ(names_in({{Kind::path, scratch / "*.txt"}, {Kind::path, scratch / "s*"}}),
            "configmap/notes configmap/c ");

  scratch.write("outer/inner/d.yaml", config_map_yaml("d"));
  EXPECT_THAT(error_of([&] { names_in({{Kind::path, scratch / "outer"}}); }),
              HasSubstr("name the subdirectory"));
  EXPECT_THAT(error_of([&] { names_in({{Kind::path, scratch / "none"}}); }),
              HasSubstr("none does not exist"));
}

TEST(Sources, ListsAreUnpackedButAnObjectWithItemsIsKept) {
  const auto names = [](const std::string& yaml) { return names_in({{Kind::text, yaml}}); };
  EXPECT_EQ(names("{kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: a}}]}"), "secret/a ");
  EXPECT_EQ(names("{apiVersion: v1, kind: SecretList, items: [{metadata: {name: a}}]}"), "secret/a ");
  EXPECT_EQ(names("{apiVersion: g/v1, kind: ShoppingList, metadata: {name: a}, items: []}"),
            "shoppinglist.g/a ");
  EXPECT_THAT(refusal("kind: List\nitems:\n- kind: List\n  items: []\n"),
              StartsWith("<yaml>:3: a List cannot hold a List"));
  EXPECT_THAT(refusal("kind: List\nitems: []\n"), HasSubstr("holds no objects"));
}

TEST(Sources, MistakesAreReportedAtTheirKeysLine) {
  const std::string head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {head + "  name: a\n  labels:\n    ok: x\n    enabled: yes\n",
       ":7: the label \"enabled\" must be a string, not a boolean"},
      {head + "  name: a\n  annotations:\n    port:\n      80\n",
       ":6: the annotation \"port\" must be a string, not a number"},
      {head + "  name: a\n  labels: [a]\n", ":5: labels must be a mapping"},
      {head + "  namespace: a\n", ":3: this object has no metadata.name"},
      {head + "  name: 2024\n", ":4: metadata.name must be a string"},
      {head + "  name: ../secrets/a\n", ":4: \"../secrets/a\" cannot be metadata.name"},
      {head + "  Name: a\n",
       ":4: this object has no metadata.name\nhint: Kubernetes reads keys by their letter case"},
      {"# c\nkind: ConfigMap\nmetadata: {name: a}\n", ":2: this object has no apiVersion"},
      {"[{\"kind\": \"ConfigMap\"}]", ":1: expected a Kubernetes object, not a list"},
      {"resources: [a.yaml]\n", ":1: this is a kustomization"},
      {"apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: a}\nspec:\n jobTemplate:\n  spec:\n   "
       "template:\n    metadata:\n     labels: {v: 1.0}\n",
       ":9: the label \"v\" must be a string"},
      {"apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n selector: {v: 1}\n",
       ":5: the label \"v\""},
  };
  for (const auto& [yaml, expected] : cases) {
    EXPECT_THAT(refusal(yaml), StartsWith("<yaml>" + expected)) << yaml;
  }
}

TEST(Sources, AllMistakesAreReportedTogether) {
  EXPECT_THAT(refusal("a: [\n" + config_map_yaml("fine") + "---\nkind: A\n"),
              AllOf(StartsWith("2 problems\n<yaml>:1: "), HasSubstr("\n<yaml>:8: ")));
}

TEST(Sources, ASelectorFilters) {
  const Source input{Kind::text, config_map_yaml("a", "{}", "labels: {tier: web}") + config_map_yaml("b")};
  EXPECT_EQ(names_in({input}, {.selector = "tier=web"}), "configmap/a ");
  EXPECT_THAT(error_of([&] { names_in({input}, {.selector = "tier=db"}); }),
              HasSubstr("none of the input's 2 objects matches"));
}

TEST(Sources, EachMustYieldAnObjectWhenPruning) {
  const Scratch scratch;
  const HttpServer server{[](const HttpRequest&) { return HttpReply{}; }};
  const Source full{Kind::path, scratch.write("full.yaml", config_map_yaml("a"))};
  scratch.write("rendered/kustomization.yaml", "resources: []\nnamePrefix: a-\n");
  scratch.write("mixed/a.yaml", "# to come\n");
  scratch.write("mixed/cut-short.yaml", "");
  for (const Source& empty : {Source{Kind::text, "---\n"},
                              {Kind::path, scratch.write("comments.yaml", "# nothing\n")},
                              {Kind::path, scratch.write("list.yaml", "{kind: List, items: []}")},
                              {Kind::path, "/dev/null"},
                              {Kind::tree, scratch / "mixed"},
                              {Kind::url, server.url()},
                              {Kind::kustomization, scratch / "rendered"}}) {
    EXPECT_THAT(error_of([&] { names_in({full, empty}, {.applyset = "s"}); }),
                AllOf(HasSubstr("holds no objects"), HasSubstr("`allow_empty`"), Not(HasSubstr("problems"))));
    EXPECT_EQ(names_in({full, empty}), "configmap/a ");
    EXPECT_EQ(names_in({empty}, {.applyset = "s", .allow_empty = true}), "");
  }

  scratch.write("mixed/b.yaml", config_map_yaml("b"));
  const Source mixed{Kind::path, scratch / "mixed"};
  for (const auto* left_behind : {"", "---\n", "null\n", "{kind: List, items: []}"}) {
    scratch.write("mixed/cut-short.yaml", left_behind);
    EXPECT_THAT(error_of([&] { names_in({mixed}, {.applyset = "s"}); }),
                HasSubstr("cut-short.yaml holds no"));
  }
  remove_tree(scratch / "mixed/cut-short.yaml");
  EXPECT_EQ(names_in({mixed}, {.applyset = "s"}), "configmap/b ");
}

TEST(Sources, KustomizesOwnErrorIsShown) {
  const Scratch scratch;
  scratch.write("kustomization.yaml", "resources: [missing.yaml]\n");
  EXPECT_THAT(error_of([&] { names_in({{Kind::kustomization, scratch.path()}}); }),
              AllOf(HasSubstr("kustomize exited"), HasSubstr("missing.yaml")));
  EXPECT_THAT(error_of([&] { names_in({{Kind::kustomization, "--help"}}); }), HasSubstr("kustomize exited"));
}

}  // namespace
}  // namespace slipway::test
