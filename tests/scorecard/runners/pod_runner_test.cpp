#include <fmt/core.h>

#include <csignal>

#include "slipway/base/text/text.hpp"
#include "slipway/scorecard/runners.hpp"
#include "support/example_bundle.hpp"
#include "support/node_fixture.hpp"

namespace slipway::test {
namespace {

constexpr auto passing = R"(echo '{"results": [{"state": "pass"}]}')";

void expect_report_on_interrupt(const Words& words, const std::function<bool()>& is_under_way) {
  auto report = make_pipe();
  auto command = slipway_command(words);
  command.descriptors[1] = report.write.get();
  Child interrupted{command};
  report.write.close();
  ASSERT_TRUE(eventually(is_under_way));
  interrupted.signal(SIGTERM);
  EXPECT_THAT(read_all(report.read.get(), mebibyte), HasSubstr("\t\tinterrupted\n"));
  EXPECT_EQ(interrupted.wait().code, 128 + SIGTERM);
}

class ScorecardPods : public NodeTest {
 protected:
  /// The report's items. The exit code and standard error go to `last`.
  JsonArray run_scorecard(Words words) {
    words.insert(words.begin(), {"scorecard", bundle.path(), "-o", "json", "-t", scratch / "out"});
    if (std::ranges::count(words, "-w") == 0) words.insert(words.end(), {"-w", "2m"});
    last = slipway(words);
    return parse_json(last.out).at("items").as_array();
  }

  static std::string shell_test(const std::string& script, const std::string& more = {}) {
    return fmt::format("{{image: 'box:1', entrypoint: [/busybox, sh, -c, {}], {}}}", to_json(Json(script)),
                       more);
  }
  void configure(const std::vector<std::string>& tests) const {
    bundle.write(ExampleBundle::config,
                 fmt::format("stages: [{{parallel: true, tests: [{}]}}]", join(tests, ", ")));
  }
  static std::string status_of(const Json& item) { return to_json(item.at("status")); }
  static std::string leftovers() {
    return kubectl({"get", "pods,configmaps", "-A", "-l", "app=scorecard-test", "-o", "name"});
  }

  ExampleBundle bundle;
  Outcome last;
};

TEST_F(ScorecardPods, TheExampleGetsTheLocalResultsInARestrictedNamespace) {
  succeeding(
      slipway({"image", "pack", component("busybox"), "--tag", "pinned-images:dev", "--cluster", "test",
               "--add", (source_directory() / "examples/scorecard/pinned-images.sh:/test.sh").string(), "--",
               "sh", "/test.sh"}));
  apply_and_wait(
      "{apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: "
      "{pod-security.kubernetes.io/enforce: restricted}}}");
  bundle.edit(ExampleBundle::csv, "{path: period}", "{path: other}");

  const auto local = run_scorecard({"-n", "strict"});
  EXPECT_THAT(last.err, AllOf(HasSubstr("in this process: basic-check-spec-test, "),
                              HasSubstr("in pods: pinned-images\n")));
  EXPECT_THAT(status_of(local.back()), HasSubstr("add --pod-security restricted"));

  const auto in_pods = run_scorecard({"-n", "strict", "--pod-security", "restricted", "--runner", "pod"});
  EXPECT_EQ(last.code, 1);
  for (std::size_t index = 0; index < 6; ++index) EXPECT_EQ(in_pods.at(index), local.at(index));
  EXPECT_THAT(status_of(in_pods.at(4)), HasSubstr("period does not have a spec descriptor"));
  EXPECT_EQ(status_of(in_pods.at(6)),
            R"({"results":[{"name":"pinned-images","state":"pass","creationTimestamp":null}]})");
  EXPECT_EQ(read_file(scratch / "out/custom/pinned-images/images.txt"),
            "registry.example.com/lighthouse:1.0.0\n");
  EXPECT_EQ(leftovers(), "");
}

TEST_F(ScorecardPods, RealBundlesGetTheLocalResults) {
  const auto data = real_data("bundles");
  if (!data) GTEST_SKIP() << "the real bundles are not beside the checkout";
  kubectl({"create", "serviceaccount", "cryostat-scorecard"});
  for (const auto* name : {"memcached-helm", "cryostat", "sdk-testdata-2020"}) {
    const auto report_by = [&](const char* runner) {
      return slipway(
                 {"scorecard", *data / name, "-l", "suite in (basic,olm)", "-w", "2m", "--runner", runner})
          .out;
    };
    EXPECT_EQ(report_by("pod"), report_by("local"));
  }
}

TEST_F(ScorecardPods, EachFailureIsItsOwnTestsResult) {
  const std::string storing = "storage: {spec: {mountPath: {path: /out}}}, ";
  configure(
      {"{image: 'localhost:1/absent:1'}", "{image: 'box:1', entrypoint: [/absent]}",
       shell_test("echo plain words; exit 3"), shell_test("echo {}"),
       shell_test(
           R"(printf '{"results": [{"state": "pass", "log": "'; head -c 2000000 /dev/zero | tr '\0' x; echo '"}]}')"),
       shell_test(fmt::format(
           "test $SCORECARD_NAMESPACE = default -a -r /bundle/{} && ! touch /bundle/new 2>/dev/null && {}",
           ExampleBundle::csv, passing)),
       shell_test(
           std::string{"cd /out; echo kept >file; ln -s /etc/passwd far; ln -s file near; mkfifo pipe; "} +
               passing,
           storing + "labels: {suite: .., test: a/b}")});
  const auto items = run_scorecard({});
  EXPECT_THAT(status_of(items.at(0)),
              testing::ContainsRegex("container scorecard-test of pod/scorecard-test-.... .image "
                                     "localhost:1/absent:1. cannot start: .*refused"));
  EXPECT_THAT(status_of(items.at(1)), AllOf(HasSubstr("/absent"), HasSubstr("check the entrypoint")));
  EXPECT_THAT(status_of(items.at(2)),
              AllOf(HasSubstr(R"("log":"plain words\n")"), HasSubstr("the log is not a result"),
                    HasSubstr("exited with code 3")));
  EXPECT_THAT(status_of(items.at(3)), HasSubstr("it has no results"));
  EXPECT_EQ(items.at(4).at_pointer("/status/results/0/log").as_string().size(), 2'000'000);
  for (const auto index : {5, 6}) EXPECT_THAT(status_of(items.at(index)), Not(HasSubstr("fail")));
  EXPECT_THAT(list_directory(scratch / "out/__/a_b"),
              ElementsAre(scratch / "out/__/a_b/file", scratch / "out/__/a_b/near"));
  EXPECT_THAT(last.err, HasSubstr("left out far, pipe"));
  EXPECT_EQ(leftovers(), "");
}

TEST_F(ScorecardPods, OtherHelperImagesWorkOrFailTheirTest) {
  configure({shell_test(std::string{"cp /bundle/metadata/* /out; "} + passing,
                        "storage: {spec: {mountPath: {path: /out}}}")});
  const auto published = named().registry() + "/tools/scorecard-test:1";
  EXPECT_THAT(succeeding(slipway({"scorecard", "image", "push", published, "-o", "json"})),
              HasSubstr(R"("name": ")" + published));
  // Without the announcement, this is any cluster.
  kubectl({"delete", "-n", "kube-public", "configmap/local-registry-hosting"});
  run_scorecard({"-u", "box:1", "-b", published});
  EXPECT_EQ(last.code, 0) << last.out;
  EXPECT_TRUE(path_exists(scratch / "out/annotations.yaml"));
  EXPECT_FALSE(path_exists(scratch / "out/tar_stderr"));

  // BusyBox's tar remarks on the leading slash.
  succeeding(slipway({"image", "pack", component("busybox"), "--tag", "tar:1", "--cluster", "test", "--add",
                      component("busybox").string() + ":/bin/tar"}));
  const scorecard::Scorecard twice{
      .configuration = scorecard::Configuration::read(bundle / ExampleBundle::config),
      .timeout = 2min,
      .bundle = scorecard::Bundle{bundle.path()},
      .runner = scorecard::make_pod_runner(
          std::make_shared<cluster::NamedCluster>(named()),
          {.output_directory = scratch / "out", .untar_image = "box:1", .storage_image = "tar:1"})};
  for (int run = 0; run < 2; ++run) {
    const auto report = twice.run();
    EXPECT_TRUE(report.passed()) << report.to_text();
    EXPECT_EQ(leftovers(), "");
  }
  EXPECT_THAT(read_file(scratch / "out/tar_stderr"), HasSubstr("leading"));

  succeeding(slipway({"image", "pack", "false", "--tag", "failing:1", "--cluster", "test"}));
  EXPECT_THAT(status_of(run_scorecard({"-u", "failing:1", "-b", published}).at(0)),
              HasSubstr("container scorecard-untar"));
  EXPECT_THAT(status_of(run_scorecard({"-u", published, "-b", "failing:1"}).at(0)),
              HasSubstr("container scorecard-gather"));

  configure({fmt::format("{{image: '{}', entrypoint: [scorecard-test, olm-bundle-validation]}}", published)});
  run_scorecard({"-u", published, "--runner", "pod"});
  EXPECT_EQ(last.code, 0) << last.out;
}

TEST_F(ScorecardPods, NothingIsLeftAfterATimeoutOrAnInterruptUnlessItIsKept) {
  configure({shell_test("echo so far; sleep 1000")});
  expect_report_on_interrupt({"scorecard", bundle.path(), "-w", "5m"},
                             [] { return contains(leftovers(), "pod/"); });
  EXPECT_EQ(leftovers(), "");

  const auto attempt = [&](Duration timeout) {
    return status_of(run_scorecard({"-w", format_duration(timeout), "-u", "box:1"}).at(0));
  };
  EXPECT_TRUE(says_at_timeout(
      attempt,
      AllOf(testing::ContainsRegex("context deadline exceeded after [0-9ms]+: .*pod/scorecard-test-"),
            HasSubstr(R"("log":"so far\n")")),
      8s));
  EXPECT_EQ(leftovers(), "");

  kubectl({"create", "serviceaccount", "robot"});
  bundle.write(ExampleBundle::config,
               "{serviceaccount: robot, tests: [{image: a.invalid/scorecard-test, entrypoint: "
               "[scorecard-test, basic-check-spec]}]}");
  run_scorecard({"--cleanup=false", "-s", "overruled"});
  EXPECT_EQ(last.code, 0) << last.out;
  EXPECT_EQ(field("pods", ".items[*].spec.serviceAccountName"), "robot");
  EXPECT_THAT(leftovers(), HasSubstr("configmap/scorecard-test-"));
}

using ScorecardEphemeral = HostTest;

TEST_F(ScorecardEphemeral, StartsANodeJustForTheRun) {
  const Words words{"scorecard",   source_directory() / "examples/scorecard/bundle",
                    "-l",          "suite=basic",
                    "--runner",    "pod",
                    "--ephemeral", "-n",
                    "new",         "-w",
                    "3m"};
  expect_report_on_interrupt(words, [] { return !cluster_directories().empty(); });
  const auto outcome = slipway(words);
  EXPECT_EQ(outcome.code, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("running in pods: basic-check-spec-test"));
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

}  // namespace
}  // namespace slipway::test
