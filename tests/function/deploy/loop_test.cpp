#include <fmt/core.h>

#include "function/deploy/fixture.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/oci/registry/push.hpp"
#include "support/image_files.hpp"
#include "support/registry.hpp"

// The daily loop, on a node that has nothing of Knative.
namespace slipway::test {
namespace {

class EachRuntime : public FunctionTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    REQUIRE_TOOLCHAIN(runtime);
    FunctionTest::SetUp();
  }
  /// With its packages fetched.
  std::unique_ptr<FunctionProject> create(const std::string& template_name) const {
    auto project = std::make_unique<FunctionProject>(runtime, template_name);
    auto build = project->func_command({"build", "--base-image", "local"});
    build.environment = {{"KUBECONFIG", "/dev/null"}};
    with_the_hosts_network([&] {
      // On a new machine this downloads and compiles every dependency, beside other tests.
      const auto built = capture(build, Deadline{15min});
      succeeding({built.status.code, built.output, built.errors});
    });
    return project;
  }

  const std::string runtime = GetParam();
  const ScopedVariable short_lived_jvm{"MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"};
  /// Rust's dependencies take minutes to compile, so they are kept, unoptimized, where tools/check-templates
  /// has them.
  const ScopedVariable unoptimized{"CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"};
  const ScopedVariable cargo{
      "CARGO_TARGET_DIR",
      Path{env("XDG_CACHE_HOME").value_or(home_directory() / ".cache")} / "slipway-dev/cargo"};
};

TEST_P(EachRuntime, AnswersRequestsOnTheNodeAndEventsOnThisMachine) {
  const auto events = create("cloudevents");
  const auto http = create("http");
  // Only root's network is known not to reach the usual base.
  if (is_root()) http->replace("func.yaml", "build:\n  baseImage: local\n", "");
  // What is known of that base must neither come from the developer's cache nor go there.
  std::filesystem::create_directory_symlink(cache_directory() / "functions-v1", scratch / "functions-v1");
  const auto deployed =
      http->func({"deploy", "--cluster", "test", "-n", space}, {{"SLIPWAY_CACHE_DIR", scratch.path()}});
  succeeding(deployed);
  EXPECT_THAT(deployed.err, HasSubstr("using the raw deployer, since the cluster does not serve Knative"));
  EXPECT_EQ(contains(deployed.err, " cannot be reached"),
            is_root() && !is_one_of(runtime, {"go", "rust", "cpp"}));
  EXPECT_EQ(succeeding(http->func({"invoke", "--cluster", "test"})), R"({"message":"Hello World"})");
  EXPECT_EQ(answer_of(*http, "/"), fmt::format("Hello from {}\n", runtime));

  Background local{events->func_command({"run", "--json"})};
  ASSERT_TRUE(local.says(R"("host":"127.0.0.1")"));
  EXPECT_THAT(succeeding(events->func({"invoke"})),
              AllOf(HasSubstr("type: function.reply"), HasSubstr(R"("message": "Hello World")")));
  EXPECT_EQ(local.interrupt(), 130);
  EXPECT_THAT(list_directory(events->directory() / ".func/runs"), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Loop, EachRuntime,
                         testing::Values("go", "python", "node", "typescript", "rust", "cpp", "quarkus",
                                         "springboot"),
                         [](const auto& each) { return each.param; });

using LoopInPython = FunctionTest;

TEST_F(LoopInPython, AChildProcessImportsTheDependenciesInThePodAndOnThisMachine) {
  REQUIRE_TOOLCHAIN("python");
  const FunctionProject project{"python"};
  project.append("function/__init__.py", R"(
import subprocess, sys
for child, variables in ([sys.executable, "-I"], {}), (["python3"], None):
    subprocess.run([*child, "-c", "import cloudevents"], env=variables, check=True)
)");
  with_the_hosts_network(
      [&] { succeeding(project.func({"build", "--base-image", "local"}, {{"KUBECONFIG", "/dev/null"}})); });
  succeeding(project.func({"deploy", "-n", space}));
  Background local{project.func_command({"run"})};
  EXPECT_TRUE(local.says("Function running on"));
  local.interrupt();
}

class Loop : public FunctionTest {
 protected:
  void SetUp() override {
    REQUIRE_TOOLCHAIN("go");
    FunctionTest::SetUp();
  }
};

TEST_F(Loop, ASaveRestartsOnlyTheProcessAndNoRequestIsDropped) {
  probe().append("func.yaml", "run: {envs: [{name: VERSION, value: one}]}\n");
  probe().write("notes/old", "old");
  auto command = probe().func_command({"deploy", "--watch", "--timeout", "1h"});
  command.environment["SLIPWAY_PROGRAM"] =
      "/absent";  // that is for the library, and the launcher is the program itself
  Background watch{command};
  ASSERT_TRUE(watch.says("hello created"));
  Background logs{probe().func_command({"logs", "--prefix"})};
  const auto url = fmt::format("http://hello.{}.svc/slow", space);
  succeeding(slipway({"cluster", "exec", "test", "--", "curl", "-sf", "-m", "5", "--retry", "40",
                      "--retry-delay", "1", "--retry-all-errors", url}));
  Background requests{caller_of(url)};
  ASSERT_TRUE(requests.says("version one"));
  const auto pods = [&] { return names_of("api/v1/pods"); };
  const auto first = pods();

  probe().replace("function.go", R"("version")", "missing");
  ASSERT_TRUE(watch.says("undefined: missing"));
  remove_tree(probe().directory() / "notes");
  probe().write("new", "new");
  probe().replace("function.go", "asked for", "now asked for");
  probe().replace("function.go", "missing", R"("edition")");
  ASSERT_TRUE(requests.says("edition one"));
  EXPECT_THAT(answer_of(probe(), "/directory/?path=/func"),
              AllOf(HasSubstr(">new<"), Not(HasSubstr("notes"))));
  EXPECT_EQ(pods(), first);
  EXPECT_TRUE(logs.says("] now asked for /slow"));

  // A build that dies is told with its last words, and the one before goes on.
  probe().replace("function.go", R"(Getenv("CRASH") !=)", R"(Getenv("CRASH") ==)");
  ASSERT_TRUE(watch.says("the kettle is empty"));
  probe().replace("function.go", R"(Getenv("CRASH") ==)", R"(Getenv("CRASH") !=)");
  probe().replace("function.go", "edition", "issue");
  ASSERT_TRUE(requests.says("issue one"));
  EXPECT_TRUE(eventually([&] { return pods() == first; }));

  // A save overtakes a build that never becomes ready.
  probe().write("hang.go",
                "package function\n\nimport \"time\"\n\nfunc init() "
                "{\n\tprintln(\"hanging\")\n\ttime.Sleep(time.Hour)\n}\n");
  ASSERT_TRUE(logs.says("] hanging"));
  remove_tree(probe().directory() / "hang.go");
  probe().replace("function.go", "now asked for", "again asked for");
  ASSERT_TRUE(logs.says("] again asked for /slow"));

  // A new pod starts with the newest build, and not with its image's.
  probe().replace("func.yaml", "value: one", "value: two");
  ASSERT_TRUE(requests.says("issue two"));
  EXPECT_TRUE(eventually([&] { return pods().size() == 1; }));
  EXPECT_NE(pods(), first);

  EXPECT_EQ(watch.interrupt(), 130);
  EXPECT_THAT(succeeding(probe().func({"deploy"})), StartsWith("hello unchanged"));
  EXPECT_TRUE(eventually([&] { return pods().size() == 1; }));
  EXPECT_THAT(requests.output(), AllOf(Not(HasSubstr("dropped")), Not(HasSubstr("version two"))));
  EXPECT_EQ(logs.interrupt(), 130);
  requests.interrupt();
}

TEST_F(Loop, AFunctionThatCannotRunBesideItsLastBuildGetsAPodForEachSave) {
  probe().write("metrics.go", R"(package function

import "net"

var metrics, refusal = net.Listen("tcp", ":9090")

func init() {
	if refusal != nil {
		panic(refusal)
	}
	go metrics.Accept()
}
)");
  Background watch{probe().func_command({"deploy", "--watch"})};
  ASSERT_TRUE(watch.says("hello created"));
  probe().replace("function.go", R"("version")", R"("edition")");
  ASSERT_TRUE(watch.says("each save makes one"));
  EXPECT_EQ(answer_of(probe(), "/slow"), "edition \n");
  EXPECT_EQ(watch.interrupt(), 130);
}

TEST_F(Loop, ALocalRunFollowsEachSaveAtOneAddress) {
  Background local{probe().func_command({"run", "--watch", "--address", "127.0.0.1:0"})};
  ASSERT_TRUE(local.says("Function running on"));
  const auto url = fmt::format("http://{}/slow", cut(cut(local.output(), "running on ").after, "\n").before);
  const auto answers = [&](const std::string& text) {
    return eventually([&] { return run({"curl", "-s", "--noproxy", "*", url}).out.starts_with(text); });
  };
  probe().replace("function.go", R"("version")", "missing");
  ASSERT_TRUE(local.says("undefined: missing"));
  EXPECT_TRUE(answers("version"));
  EXPECT_NE(probe().func({"invoke", "/die"}).code, 0);
  ASSERT_TRUE(local.says("the function exited with code 4"));
  probe().replace("function.go", "missing", R"("edition")");
  EXPECT_TRUE(answers("edition"));
  EXPECT_EQ(local.interrupt(), 130);
}

TEST_F(Loop, AFunctionInAnyLanguageIsBuiltFromItsDockerfileWithoutItsSecrets) {
  with_the_hosts_network([] { component("buildah"); });
  const FunctionProject project{"go"};
  project.replace("func.yaml", "runtime: go", "runtime: shell");
  project.append("func.yaml", "build: {buildEnvs: [{name: WORD, value: hi}]}\n");
  copy_path(component("busybox"), project.directory() / "busybox");
  project.write(".env", "SECRET=1");
  project.write("Dockerfile", R"(FROM scratch
ARG WORD
COPY . /www/
RUN ["/www/busybox", "sh", "-c", "cd /www; ./busybox mkdir health; : >health/readiness; : >health/liveness; { echo $WORD; ./busybox ls -A; } >index.html"]
CMD ["/www/busybox", "httpd", "-f", "-p", "8080", "-h", "/www"]
)");
  EXPECT_THAT(project.func({"deploy", "-n", space}).err, HasSubstr("building hello from its Dockerfile"));
  EXPECT_THAT(answer_of(project, "/"), AllOf(StartsWith("hi\n"), HasSubstr("go.mod"), Not(HasSubstr(".env")),
                                             Not(HasSubstr("func.yaml"))));
  EXPECT_THAT(succeeding(project.func({"deploy"})), StartsWith("hello unchanged"));
  EXPECT_THAT(project.func({"run"}).err, HasSubstr("has only its Dockerfile"));
  project.write(".funcignore", "Dockerfile\n");
  EXPECT_THAT(project.func({"build"}).err, HasSubstr("cannot build a shell function"));
}

TEST_F(Loop, ARawFunctionIsExposedByAnIngressOrAnHttpRoute) {
  const auto url_after = [&](const std::string& kind) {
    return text_at(parse_json(succeeding(probe().func({"deploy", "--expose", kind, "-o", "json"}))), {"url"});
  };
  const auto gives = [](const std::string& url, const std::string& text) {
    return eventually(
        [&] { return run({"curl", "-s", "--noproxy", "*", url + "/slow"}).out.starts_with(text); });
  };
  EXPECT_THAT(probe().func({"deploy", "--expose", "httproute", "--gateway", "a/b"}).err,
              HasSubstr("does not serve HTTPRoutes"));
  with_the_hosts_network([] { component("traefik"); });
  succeeding(
      slipway({"cluster", "addon", "enable", "test", "gateway-api", "-f", "-"}, gateway_definitions()));
  succeeding(slipway({"cluster", "addon", "enable", "test", "ingress"}));

  const auto url = url_after("ingress");
  EXPECT_THAT(url, StartsWith(fmt::format("http://hello.{}.localhost:", space)));
  EXPECT_TRUE(gives(url, "version"));
  EXPECT_THAT(succeeding(probe().func({"deploy"})), StartsWith("hello unchanged"));
  EXPECT_THAT(succeeding(probe().func({"describe", "-o", "plain"})),
              HasSubstr(fmt::format("Route {}\nRoute http://hello.{}.svc\n", url, space)));
  EXPECT_EQ(url_after("httproute"), url);
  EXPECT_THAT(names_of("apis/networking.k8s.io/v1/ingresses"), IsEmpty());
  EXPECT_TRUE(gives(url, "version"));
  EXPECT_EQ(url_after("none"), fmt::format("http://hello.{}.svc", space));
  EXPECT_TRUE(gives(url, "404"));
  succeeding(slipway({"cluster", "addon", "disable", "test", "ingress"}));
}

TEST_F(Loop, WhatTheClusterLacksIsNamedBeforeAnythingIsWritten) {
  EXPECT_THAT(probe().func({"deploy", "--deployer", "knative"}).err,
              HasSubstr("does not serve Knative Services"));
  EXPECT_THAT(probe().func({"deploy", "-n", "absent"}).err, HasSubstr(R"(the Namespace "absent")"));
  succeeding(probe().func({"subscribe"}));
  EXPECT_THAT(probe().func({"deploy"}).err, HasSubstr("does not serve Triggers"));
  EXPECT_THAT(names_of(deployment_kind), IsEmpty());
}

TEST_F(Loop, PlainHttpNeedsLeaveOrAPrivateAddressAndABaseIsFetchedOnce) {
  if (!is_root()) GTEST_SKIP() << "only root's network has addresses that are not loopback";
  succeeding(
      run({find_system_program("ip").value_or("ip"), "address", "add", "10.9.9.9/32", "dev", "outside"}));
  std::optional<Registry> registry{Registry::Settings{.address = "0.0.0.0"}};
  const auto base = fmt::format("10.9.9.9:{}/base:{}", registry->port(), space);
  oci::push(image_of({space}), oci::Reference::parse(base), {}, Deadline{1min}, {.plain_http = true});

  const auto elsewhere = fmt::format("{}:{}", outside, registry->port());
  EXPECT_THAT(probe().func({"build", "--push", "--registry", elsewhere}).err,
              HasSubstr("cannot connect to " + elsewhere));
  succeeding(probe().func(
      {"build", "--push", "--registry", elsewhere, "--registry-insecure", "--base-image", base}));
  succeeding(probe().func({"build", "--push"}));

  registry.reset();
  succeeding(probe().func({"deploy", "--registry", ""}));
  EXPECT_EQ(answer_of(probe(), "/file?path=/layer-0"), space);
}

TEST_F(Loop, ALocalRunThatCannotServeSaysWhy) {
  const auto crashed = probe().func({"run", "-e", "CRASH=1"});
  EXPECT_THAT(crashed.out, HasSubstr("the kettle is empty"));
  EXPECT_THAT(crashed.err, HasSubstr("exited with code 3 before it was ready"));
  EXPECT_THAT(probe().func({"run", "--address", "nowhere:http"}).err, HasSubstr("is not an address"));
}

}  // namespace
}  // namespace slipway::test
