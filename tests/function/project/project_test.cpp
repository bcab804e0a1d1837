#include "slipway/function/project/project.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "slipway/function/project/edits.hpp"
#include "support/basics.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using function::Project;
namespace edits = function::edits;

constexpr auto head = "specVersion: 0.36.0\nname: hello\nruntime: go\ncreated: 2026-01-02T03:04:05Z\n";

class FuncYaml : public testing::Test {
 protected:
  Project open(const std::string& text) {
    scratch.write("func.yaml", text);
    return Project{scratch.path(), log.progress()};
  }
  std::string saved_after(const std::string& text, const std::vector<Project::Edit>& changes) {
    auto project = open(text);
    for (const auto& change : changes) project.edit(change);
    project.save();
    return read_file(project.file());
  }

  Scratch scratch;
  ProgressLog log;
};

TEST_F(FuncYaml, EachMistakeIsRefusedWithItsLineAndKey) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"domain: Not_DNS", "5: domain: \"Not_DNS\" is not a name"},
      {"namespace: a.b", "5: namespace: \"a.b\" is not a name"},
      {"deployer: swarm", "5: deployer: \"swarm\" is none of knative, raw, keda"},
      {"invoke: grpc", "5: invoke: \"grpc\" is none of"},
      {"image: 'a b'", "5: image: "},
      {"registry: 'a b'", "5: registry: "},
      {"registryInsecure: maybe", "5: registryInsecure: this must be true or false, not \"maybe\""},
      {"build: [host]", "5: build: this must be a mapping, not a list"},
      {"build:\n  buildEnvs:\n  - {name: A, value: '{{ secret:a:b }}'}",
       "7: build.buildEnvs[0].value: only {{ env:NAME }}"},
      {"run:\n  envs: A=1", "6: run.envs: this must be a list"},
      {"run:\n  envs:\n  - name: A", "7: run.envs[0].value: this is missing"},
      {"run:\n  envs:\n  - value: a", "7: run.envs[0].value: the entry needs a name"},
      {"run:\n  envs:\n  - {name: 1A, value: a}", "7: run.envs[0].name: \"1A\" is not a variable's name"},
      {"run:\n  envs:\n  - {name: A, value: a}\n  - {name: A, value: b}",
       "8: run.envs[1].name: \"A\" is there twice"},
      {"run:\n  envs:\n  - {name: A, value: '{{ vault:a }}'}",
       "7: run.envs[0].value: \"{{ vault:a }}\" is not {{ env:NAME }}"},
      {"run:\n  envs:\n  - {name: A, value: '{{}}'}", "7: run.envs[0].value: \"{{}}\" is not"},
      {"run:\n  envs:\n  - {name: A, value: '{{ secret:a }}'}",
       "7: run.envs[0].value: a named variable needs a key"},
      {"run:\n  volumes:\n  - {path: /a}", "7: run.volumes[0]: a volume needs exactly one of"},
      {"run:\n  volumes:\n  - {path: /a, secret: a, configMap: b}",
       "7: run.volumes[0]: a volume needs exactly one of"},
      {"run:\n  volumes:\n  - {secret: a}", "7: run.volumes[0].path: this is missing"},
      {"run:\n  volumes:\n  - {path: /a, secret: a}\n  - {path: /a, secret: b}",
       "8: run.volumes[1].path: \"/a\" is there twice"},
      {"run:\n  volumes:\n  - {path: /a, persistentVolumeClaim: {}}",
       "7: run.volumes[0].persistentVolumeClaim.claimName: this is missing"},
      {"run:\n  volumes:\n  - {path: /a, emptyDir: {medium: disk}}",
       "7: run.volumes[0].emptyDir.medium: \"disk\" is none of Memory"},
      {"run:\n  startTimeout: soon", "6: run.startTimeout: \"soon\" is not a duration"},
      {"deploy:\n  labels:\n  - {key: a b}", "7: deploy.labels[0].key: \"a b\" is not a label's key"},
      {"deploy:\n  labels:\n  - {key: a, value: b c}",
       "7: deploy.labels[0].value: \"b c\" is not a label's value"},
      {"deploy:\n  options:\n    scale:\n      min: two",
       "8: deploy.options.scale.min: this must be a whole number"},
      {"deploy:\n  options:\n    scale:\n      min: 3\n      max: 2",
       "9: deploy.options.scale.max: this is less than min"},
      {"deploy:\n  options:\n    scale: {utilization: 101}",
       "7: deploy.options.scale.utilization: this must be a number from 1 to 100"},
      {"deploy:\n  options:\n    resources: {limits: {memory: 64MB}}",
       "7: deploy.options.resources.limits.memory: \"64MB\" is not an amount"},
      {"deploy:\n  subscriptions:\n  - filters: {a: b}",
       "7: deploy.subscriptions[0].source: this is missing"},
      {"deploy:\n  subscriptions:\n  - {source: a, filters: {eventType: b}}",
       "7: deploy.subscriptions[0].filters.eventType: an attribute's name"},
      {"---\nname: other", "6: a second document"}};
  for (const auto& [more, expected] : cases) {
    const auto text = head + more + "\n";
    EXPECT_THAT(error_of([&] { open(text); }), HasSubstr("func.yaml:" + expected)) << more;
    EXPECT_EQ(read_file(scratch / "func.yaml"), text);
  }
}

TEST_F(FuncYaml, AllMistakesAreReportedTogether) {
  EXPECT_THAT(error_of([&] { open("specVersion: 0.36.0\nname: 1st\nruntime: go\n"); }),
              AllOf(HasSubstr(":2: name: \"1st\""), HasSubstr("created: this is missing")));
}

TEST_F(FuncYaml, ValuesAreTheTextThatWasWritten) {
  const auto project = open(std::string{head} +
                            "run:\n  envs:\n  - {name: A, value: 1.10}\n  - {name: N, value: yes}\n  - "
                            "{name: C, value: 010}\n  - value: '{{secret: a.b}}'\n");
  std::string seen;
  for (const auto& [name, value] : project.function().variables) seen += fmt::format("{}={} ", name, value);
  EXPECT_EQ(seen, "A=1.10 N=yes C=010 ={{secret: a.b}} ");
}

TEST_F(FuncYaml, AnUnknownKeyWarnsAndAnotherLetterCaseWorks) {
  const auto project =
      open(std::string{head} + "Deployer: RAW\ndeploy:\n  serviceaccountname: sa\n  lables: [{key: a}]\n");
  EXPECT_EQ(project.function().deployer, "raw");
  EXPECT_EQ(project.function().service_account, "sa");
  EXPECT_THAT(log.text(), HasSubstr("func.yaml:8: deploy.lables: this key is unknown; did you mean labels?"));
}

TEST_F(FuncYaml, SavingChangesOnlyWhatChanged) {
  const std::string before =
      "# ours\r\nspecVersion: 0.36.0\r\nname: \"hello\"  # short\r\nruntime: go\r\ncreated: "
      "2026-01-02T03:04:05Z\r\nx-team: {a: 1}\r\n"
      "run:\r\n  envs:\r\n    # the old one\r\n    - name: A\r\n      value: 1.10\r\n";
  EXPECT_EQ(saved_after(before, {edits::set("name", "hello")}), before);
  EXPECT_EQ(saved_after(before, {edits::set_variable({"B", "true"})}),
            before + "    - name: B\r\n      value: \"true\"\r\n");
  EXPECT_THAT(saved_after(before, {edits::set("registry", "ghcr.io/a")}),
              HasSubstr("runtime: go\r\nregistry: ghcr.io/a\r\ncreated"));
}

TEST_F(FuncYaml, SavingKeepsTheModeALinkAndAnEditMadeMeanwhile) {
  const auto real = scratch.write("real.yaml", head);
  chmod(real.c_str(), 0640);
  std::filesystem::create_symlink(real, scratch / "func.yaml");
  Project project{scratch.path()};
  project.edit(edits::set("deploy.image", "a:1"));
  rewrite_file(real, std::string{head} + "domain: example.com\n");
  project.save();
  EXPECT_THAT(read_file(real),
              AllOf(HasSubstr("domain: example.com\n"), HasSubstr("deploy:\n  image: a:1\n")));
  EXPECT_TRUE(is_symlink(project.file()));
  EXPECT_EQ(std::filesystem::status(real).permissions(), std::filesystem::perms{0640});
}

TEST_F(FuncYaml, AnEditMadeDuringASaveIsNeitherLostNorOverridden) {
  for (const std::string cluster : {"", "a node"}) {
    scratch.write("func.yaml", std::string{head} + "domain: one.example\n");
    Project project{scratch.path(), {}, cluster};
    int calls = 0;  // the save repeats each edit
    project.edit([&](Json& file) {
      set_at(file, {"deploy", "image"}, Json("a:1"));
      if (++calls == 2) scratch.write("func.yaml", std::string{head} + "domain: two.example\n");
    });
    cluster.empty() ? project.save() : project.save_for_node();
    EXPECT_EQ(project.function().domain, "two.example");
  }
}

TEST_F(FuncYaml, TheOldestFormIsMigratedWithItsComments) {
  const std::string old = R"(name: hello
namespace: shop
runtime: node
builder: example.com/builder:1
invocation:
  format: cloudevent
# for the database
envs:
- name: A
  value: 1.10  # exactly
volumes:
- presistentVolumeClaim: {claimName: data}
  path: /data
labels: [{key: team, value: a}]
)";
  const auto function = open(old).function();
  EXPECT_EQ(read_file(scratch / "func.yaml"), old);
  EXPECT_TRUE(function.takes_events());
  EXPECT_EQ(function.deployed.namespace_name, "shop");
  EXPECT_THAT(function.build.for_other_builders, ElementsAre("build.builderImages"));
  EXPECT_EQ(function.variables.at(0).value, "1.10");
  EXPECT_EQ(function.volumes.at(0).source, "data");
  EXPECT_EQ(function.labels.at(0).name, "team");

  const auto saved = saved_after(old, {edits::set("registry", "ghcr.io/a")});
  EXPECT_THAT(saved,
              AllOf(StartsWith("specVersion: 0.36.0\n"),
                    HasSubstr("  # for the database\n  envs:\n  - name: A\n    value: 1.10  # exactly\n"),
                    HasSubstr("persistentVolumeClaim"), HasSubstr("pack: example.com/builder:1"),
                    Not(HasSubstr("invocation"))));
  EXPECT_EQ(open(saved).function().variables.at(0).value, "1.10");
  EXPECT_THAT(log.text(), IsEmpty());
}

TEST_F(FuncYaml, AMistakeInAnOldFormHasItsLineOnTheDisk) {
  EXPECT_THAT(error_of([&] {
                open("version: 0.23.0\nname: a\nruntime: go\nenvs:\n- name: A\n  value: a\n- name: B\n");
              }),
              HasSubstr("func.yaml:7: run.envs[1].value"));
}

TEST_F(FuncYaml, WhatFuncWroteIsReadAndSavedAsItIs) {
  const auto data = real_data("functions");
  if (!data) GTEST_SKIP() << "there is no ../shared/data";
  for (const auto* name : {"minimal", "deployed", "full"}) {
    const auto text = read_file(*data / fmt::format("{}.func.yaml", name));
    EXPECT_EQ(saved_after(text, {edits::set_label({"extra", "1"}), edits::remove_label("extra")}), text);
  }
  EXPECT_EQ(saved_after(
                read_file(*data / "minimal.func.yaml"),
                {edits::set("deploy.deployer", "raw"), edits::set("namespace", "default"),
                 edits::set("deploy.namespace", "default"),
                 edits::set("deploy.image",
                            "localhost:5000/"
                            "hello@sha256:7c92935cd7d9bf2f4f9dae9a05046e6a4676e7546bde5c54b89a2c0374c18c8b"),
                 edits::set("build.builder", "host"), edits::set("registry", "localhost:5000")}),
            read_file(*data / "deployed.func.yaml"));
  EXPECT_THAT(log.text(), IsEmpty());
}

}  // namespace
}  // namespace slipway::test
