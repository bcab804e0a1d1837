#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"
#include "support/function_project.hpp"
#include "support/http_server.hpp"
#include "support/node_fixture.hpp"

// The commands that need neither a toolchain nor a cluster.
namespace slipway::test {
namespace {

using testing::EndsWith;

const std::string prebuilt = "example.com/hello@sha256:" + std::string(64, 'a');

std::string failing(const Outcome& outcome) {
  EXPECT_EQ(outcome.code, 1) << outcome.out;
  return outcome.err;
}

TEST(FuncCreate, RefusesWhatIsWrongAndLeavesNothing) {
  const Scratch scratch;
  scratch.write("used/notes.txt", "mine");
  const auto create = [&](const std::string& name, Words flags) {
    flags.insert(flags.begin(), {"func", "create", scratch / name});
    return failing(slipway(flags));
  };
  EXPECT_THAT(create("a", {}), HasSubstr("--language is needed"));
  EXPECT_THAT(create("a", {"-l", "cobol"}),
              HasSubstr("use go, python, node, typescript, rust, cpp, quarkus"));
  EXPECT_THAT(create("a", {"-l", "go", "-t", "glue"}), HasSubstr("use http or cloudevents"));
  EXPECT_THAT(create("My_Function", {"-l", "go"}), HasSubstr("cannot be a function's name"));
  EXPECT_THAT(create("used", {"-l", "go"}), HasSubstr("it holds notes.txt"));
  EXPECT_THAT(list_directory(scratch.path()), ElementsAre(scratch / "used"));
}

TEST(FuncCreate, KeepsHiddenFilesAndTakesTemplatesFromARepository) {
  const Scratch scratch;
  scratch.write("hello/.gitignore", "*.log");
  scratch.write("templates/go/manifest.yaml", "healthEndpoints: {liveness: /alive}\n");
  scratch.write("templates/go/ours/manifest.yaml", "invoke: cloudevent\n");
  scratch.write("templates/go/ours/inner/a.go", "package inner\n");
  succeeding(slipway({"func", "init", scratch / "hello", "-t", "ours", "-r", scratch / "templates"}, {},
                     {{"FUNC_LANGUAGE", "go"}}));
  EXPECT_EQ(read_file(scratch / "hello/.gitignore"), "*.log\n/.func\n");
  EXPECT_EQ(read_file(scratch / "hello/inner/a.go"), "package inner\n");
  EXPECT_THAT(read_file(scratch / "hello/func.yaml"),
              EndsWith("invoke: cloudevent\ndeploy:\n  healthEndpoints:\n    liveness: /alive\n"));
  EXPECT_FALSE(path_exists(scratch / "hello/manifest.yaml"));
}

TEST(FuncRepository, IsInstalledListedUsedRenamedAndRemoved) {
  const Scratch scratch;
  const auto func = [&](Words words) {
    words.insert(words.begin(), "func");
    return slipway(words, {}, {{"FUNC_REPOSITORIES_PATH", scratch / "installed"}});
  };
  scratch.write("origin/zig/plain/main.zig", "// ours\n");
  succeeding(run(
      {"sh", "-c",
       R"(cd "$0" && git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a)",
       scratch / "origin"}));
  EXPECT_THAT(failing(func({"repository", "add", "ours", scratch / "absent"})), HasSubstr("absent"));
  EXPECT_THAT(failing(func({"repository", "add", "../ours", scratch / "origin"})),
              HasSubstr("cannot be a repository's name"));
  EXPECT_THAT(list_directory(scratch / "installed"), IsEmpty());

  succeeding(func({"repository", "add", "ours", scratch / "origin"}));
  EXPECT_THAT(failing(func({"repo", "add", "ours", scratch / "origin"})), HasSubstr("already"));
  succeeding(func({"repository", "rename", "ours", "team"}));
  EXPECT_EQ(succeeding(func({"repository", "list", "-v"})), "default\nteam\t" + scratch / "origin" + "\n");
  EXPECT_EQ(succeeding(func({"languages"})),
            "cpp\ngo\nnode\npython\nquarkus\nrust\nspringboot\ntypescript\nzig\n");
  EXPECT_EQ(succeeding(func({"templates", "zig"})), "team/plain\n");
  EXPECT_EQ(to_json(parse_json(succeeding(func({"templates", "--json", "-r", scratch / "origin"})))),
            R"({"zig":["plain"]})");
  succeeding(func({"create", "-l", "zig", "-t", "team/plain", scratch / "hello"}));
  EXPECT_EQ(read_file(scratch / "hello/main.zig"), "// ours\n");

  EXPECT_THAT(failing(func({"repository", "remove", ".."})), HasSubstr("use team"));
  succeeding(func({"repository", "remove", "team"}));
  EXPECT_EQ(succeeding(func({"repository"})), "default\n");
}

TEST(FuncEnvironment, ShowsTheSettingsAndNoSecret) {
  const FunctionProject project{"go"};
  project.append("func.yaml", "run: {envs: [{name: A, value: hunter2}]}\n");
  const auto report = succeeding(
      project.func({"environment"}, {{"FUNC_PASSWORD", "hunter2"}, {"FUNC_REGISTRY", "a.test/me"}}));
  EXPECT_THAT(report, AllOf(HasSubstr("FUNC_REGISTRY=a.test/me"), HasSubstr("FUNC_PASSWORD="),
                            Not(HasSubstr("hunter2"))));
  EXPECT_EQ(text_at(parse_json(report), {"Function", "Name"}), "hello");
  EXPECT_EQ(text_at(parse_json(report), {"Version"}) + "\n", succeeding(slipway({"func", "version"})));
}

TEST(FuncCommands, WhatIsAbsentOrMalformedIsRefusedByName) {
  EXPECT_THAT(failing(slipway({"func", "config", "ci", "--github"})),
              HasSubstr("does not have func's command config ci"));
  EXPECT_THAT(failing(slipway({"func", "mcp", "start"})), HasSubstr("does not have func's command mcp"));
  EXPECT_THAT(failing(slipway({"func", "cluster", "create", "--tekton"})),
              HasSubstr("Serving and Eventing, and nothing else"));
  EXPECT_THAT(failing(slipway({"func", "invoke", "a", "-H", "A: b\r\nC: d"})), HasSubstr("is not a header"));
  EXPECT_THAT(failing(slipway({"func", "invoke", "a", "-X", "GET /"})), HasSubstr("is not a method"));
  EXPECT_THAT(failing(slipway({"func", "logs", "a", "--tail", "some"})),
              HasSubstr("is not a number of lines"));
}

TEST(FuncConfig, AddsListsAndRemoves) {
  const FunctionProject project{"go"};
  const auto before = project.read("func.yaml");
  for (const Words& words :
       std::vector<Words>{{"config", "envs", "add", "--value", "{{ secret:a.b }}"},
                          {"config", "envs", "add", "--name", "A", "--value", "1"},
                          {"config", "envs", "add", "--name", "A", "--value", "x: #y"},
                          {"config", "labels", "add", "--name", "team", "--value", "007"},
                          {"config", "volumes", "add", "-t", "pvc", "-s", "data", "-m", "/data", "-r"},
                          {"config", "volumes", "add", "-t", "emptyDir", "--size", "1Mi", "-m", "/tmp"}}) {
    succeeding(project.func(words));
  }
  EXPECT_EQ(project.func({"config", "envs", "-o", "json"}).out,
            R"([{"Name":null,"Value":"{{ secret:a.b }}"},{"Name":"A","Value":"x: #y"}])"
            "\n");
  EXPECT_EQ(project.func({"config", "labels", "-o", "json"}).out, R"([{"Key":"team","Value":"007"}])"
                                                                  "\n");
  EXPECT_THAT(project.func({"config", "volumes"}).out, HasSubstr("/data   pvc        data     read-only\n"));
  EXPECT_THAT(to_json(parse_json(project.func({"config", "volumes", "-o", "json", "-v=false"}).out)),
              HasSubstr(R"("path":"/data","type":"pvc","source":"data","readOnly":true)"));

  const auto full = project.read("func.yaml");
  EXPECT_THAT(failing(project.func({"config", "envs", "remove", "--name", "B"})), HasSubstr("has no \"B\""));
  EXPECT_THAT(failing(project.func({"config", "labels", "add", "--name", "a b"})),
              HasSubstr("is not a label's key"));
  EXPECT_THAT(failing(project.func({"config", "volumes", "add", "-t", "secret", "-s", "a", "-m", "/data"})),
              HasSubstr("is there twice"));
  EXPECT_EQ(project.read("func.yaml"), full);

  for (const auto* name : {"A", "{{ secret:a.b }}"}) {
    succeeding(project.func({"config", "envs", "remove", "--name", name}));
  }
  for (const auto* path : {"/data", "/tmp"}) {
    succeeding(project.func({"config", "volumes", "remove", "-m", path}));
  }
  succeeding(project.func({"config", "labels", "remove", "--name", "team"}));
  EXPECT_EQ(project.read("func.yaml"), before);
  EXPECT_FALSE(path_exists(project.directory() / ".func"));
}

TEST(FuncSubscribe, MergesFiltersAndRefusesAMalformedOne) {
  const FunctionProject project{"go"};
  EXPECT_THAT(failing(project.func({"subscribe", "--filter", "type"})), HasSubstr("KEY=VALUE"));
  succeeding(project.func({"subscribe", "-f", "type=a"}));
  succeeding(project.func({"subscribe", "-f", "source=/b=c"}));
  EXPECT_THAT(
      project.read("func.yaml"),
      EndsWith("  subscriptions:\n  - source: default\n    filters:\n      type: a\n      source: /b=c\n"));
}

TEST(FuncDeploy, RefusesByNameWhatItDoesNotHave) {
  const auto refusal = [](const std::string& more_yaml, Words flags, const std::string& runtime = "go") {
    const FunctionProject project{"go"};
    project.append("func.yaml", more_yaml);
    project.replace("func.yaml", "runtime: go", "runtime: " + runtime);
    flags.insert(flags.begin(), {"deploy", "--dry-run"});
    return failing(project.func(flags));
  };
  EXPECT_THAT(refusal("", {"--deployer", "keda", "--expose", "ingress"}),
              HasSubstr("only the raw deployer exposes"));
  EXPECT_THAT(refusal("", {"--expose", "ingress"}), HasSubstr("needs a host name"));
  EXPECT_THAT(refusal("", {"--expose", "httproute", "--domain", "a.test"}), HasSubstr("--gateway"));
  EXPECT_THAT(refusal("deploy: {annotations: {slipway.dev/expose: route}}\n", {}),
              HasSubstr("is none of none, ingress, httproute"));
  EXPECT_THAT(refusal("", {"--remote"}), HasSubstr("builds on the cluster"));
  EXPECT_THAT(refusal("", {"--git-url", "a"}), HasSubstr("builds on the cluster"));
  EXPECT_THAT(refusal("run: {kafka: {topic: a}}\n", {}), HasSubstr("Kafka"));
  EXPECT_THAT(refusal("build: {buildpacks: [a]}\n", {}),
              AllOf(HasSubstr("build.buildpacks"), HasSubstr("--builder host")));
  EXPECT_THAT(refusal("", {}, "cobol"), HasSubstr("cannot build a cobol function"));
  EXPECT_THAT(refusal("", {"-e", "ABSENT-"}), HasSubstr("has no \"ABSENT\""));
  EXPECT_THAT(refusal("", {"-e", "A={{ env:NOT_SET_HERE }}"}), HasSubstr("NOT_SET_HERE, which is not set"));
}

TEST(FuncDeploy, ADryRunNeedsNoClusterAndChangesNothing) {
  const FunctionProject project{"go"};
  project.replace("func.yaml", "runtime: go", "runtime: springboot");
  project.append("func.yaml", R"(run:
  volumes:
  - {secret: tls.example.com, path: /a}
  - {secret: tls.example.com, path: /b}
deploy:
  subscriptions: [{source: default, filters: {type: a}}]
)");
  const auto before = project.read("func.yaml");
  const Words words{"deploy", "--dry-run", "-o", "yaml", "--image", prebuilt, "-n", "shop"};
  const auto text = succeeding(project.func(words));
  const auto objects = document::read_values(text, "output");
  ASSERT_EQ(objects.size(), 3U);
  const auto& pod = value_at(objects[0], {"spec", "template", "spec"});
  EXPECT_EQ(text_at(items_at(pod, {"containers"})[0], {"image"}), prebuilt);
  EXPECT_EQ(items_at(pod, {"volumes"}).size(), 1U);
  EXPECT_THAT(text_at(items_at(pod, {"volumes"})[0], {"name"}), Not(HasSubstr(".")));
  EXPECT_EQ(text_at(objects[1], {"metadata", "namespace"}), "shop");
  EXPECT_EQ(text_at(objects[2], {"metadata", "name"}), "hello-trigger-eefaf830");
  EXPECT_EQ(project.func(words).out, text);
  EXPECT_EQ(project.read("func.yaml"), before);
}

TEST(FuncDeploy, AFlagBeatsAVariableWhichBeatsTheFileWhichBeatsTheUsersDefaults) {
  const FunctionProject project{"go"};
  EnvironmentChanges environment{{"FUNC_CONFIG_FILE", project.write(".config.yaml", "deployer: knative\n")},
                                 {"FUNC_IMAGE", prebuilt}};
  const auto is_knative = [&](Words flags) {
    flags.insert(flags.begin(), {"deploy", "--dry-run"});
    return contains(succeeding(project.func(flags, environment)), "serving.knative.dev");
  };
  EXPECT_TRUE(is_knative({}));
  project.append("func.yaml", "deployer: raw\n");
  EXPECT_FALSE(is_knative({}));
  environment["FUNC_DEPLOYER"] = "knative";
  EXPECT_TRUE(is_knative({}));
  EXPECT_FALSE(is_knative({"--deployer", "raw"}));
}

TEST(FuncInvoke, SendsBytesAsTheyAreAndFailsWithTheAnswer) {
  const FunctionProject project{"go"};
  const HttpServer server{
      HttpServer::in_turn({{.body = std::string{"\0\xff", 2}}, {.status = 500, .body = "out of tea"}})};
  const auto file = project.write("data", std::string{"a\0b", 3});
  EXPECT_EQ(succeeding(project.func({"invoke", "-t", server.url(), "--file", file, "--request-type", "GET"})),
            std::string("\0\xff", 2));
  EXPECT_EQ(server.requests().at(0).method, "GET");
  EXPECT_EQ(server.requests().at(0).body, std::string("a\0b", 3));
  EXPECT_THAT(failing(project.func({"invoke", "-t", server.url(), "-f", "cloudevent"})),
              HasSubstr("status 500:\n  out of tea"));
  project.write(Path{".func/runs"} / std::to_string(server.port()) / "host",
                "127.0.0.1");  // as a killed run leaves it
  EXPECT_THAT(failing(project.func({"invoke", "-t", "local"})), HasSubstr("slipway func run"));
}

TEST(FuncInvoke, AUrlNeedsNoValidProjectUnlessOneIsNamed) {
  const FunctionProject project{"go"};
  project.write("func.yaml", "name: [");
  const HttpServer server{HttpServer::in_turn({{.body = "tea"}})};
  auto command = slipway_command({"func", "invoke", "-t", server.url()});
  command.directory = project.directory();
  const auto answer = capture(command, Deadline{1min});
  EXPECT_EQ(answer.output, "tea");
  EXPECT_THAT(answer.errors, HasSubstr("going without func.yaml"));
  EXPECT_THAT(failing(slipway({"func", "invoke", "-t", server.url(), "--path", project.directory()})),
              HasSubstr("func.yaml"));
}

TEST(FuncInvoke, SendsAnEventAndShowsTheReply) {
  const FunctionProject project{"go", "cloudevents"};
  const HttpServer server{HttpServer::in_turn(
      {{.body =
            R"({"specversion": "1.0", "type": "b", "source": "/c", "id": "1", "hops": 2, "data": {"a": 1}})",
        .headers = {{"Content-Type", "application/cloudevents+json"}}}})};
  EXPECT_EQ(succeeding(project.func({"invoke", "-t", server.url(), "--type", "a\r\nX: é", "-e", "tenant=7"})),
            "Context Attributes,\n  specversion: 1.0\n  type: b\n  source: /c\n  id: 1\nExtensions,\n  hops: "
            "2\nData,\n  {\n    \"a\": 1\n  }\n");
  const auto request = server.requests().at(0);
  EXPECT_EQ(request.header("ce-type"), "a%0D%0AX:%20%C3%A9");
  EXPECT_EQ(request.header("ce-tenant"), "7");
  EXPECT_EQ(request.header("ce-source"), "/boson/fn");
  EXPECT_EQ(request.body, R"({"message":"Hello World"})");
}

}  // namespace
}  // namespace slipway::test
