#include <fmt/core.h>

#include <set>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/oci/registry/push.hpp"
#include "support/example_bundle.hpp"
#include "support/http_server.hpp"
#include "support/image_files.hpp"
#include "support/programs.hpp"
#include "support/registry.hpp"

namespace slipway::test {
namespace {

Outcome scorecard(Words words, const EnvironmentChanges& environment = {}) {
  words.insert(words.begin(), "scorecard");
  return slipway(words, {}, environment);
}

TEST(ScorecardCommand, TheBuiltInTestsNeedNoCluster) {
  const ExampleBundle bundle;
  const auto outcome = scorecard({"--config=" + bundle / ExampleBundle::config, "--selector=suite=basic",
                                  "-o", "json", "--bundle=" + bundle / "", "--cleanup=true"});
  EXPECT_EQ(outcome.code, 0);
  EXPECT_EQ(outcome.err, "slipway: running in this process: basic-check-spec-test\n");
  EXPECT_EQ(parse_json(outcome.out).at_pointer("/items/0/status/results/0/state"), "pass");

  EXPECT_EQ(scorecard({bundle.path(), "-l", "none"}).out, "0 tests selected\n");
  const auto listed = scorecard({bundle.path(), "--list"});
  EXPECT_EQ(listed.code, 0);
  EXPECT_THAT(listed.out, AllOf(HasSubstr("pinned-images:dev"), Not(HasSubstr("Results"))));
}

TEST(ScorecardCommand, ATestThatCannotRunFailsAlone) {
  const ExampleBundle bundle;
  const auto expect_failure = [&](const std::string& runner, const std::string& reason) {
    const auto outcome = scorecard({bundle.path(), "--runner", runner, "-o", "xunit"});
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(cut(outcome.out, "<testsuite name=\"pinned-images\"").before, Not(HasSubstr("<failure")));
    EXPECT_THAT(outcome.out, testing::ContainsRegex(reason));
  };
  expect_failure("local", "is a custom test");
  expect_failure("auto", "no cluster is configured");
  bundle.write("large.bin", random_hex(3 * mebibyte));
  expect_failure("auto",
                 "MiB when compressed, and a ConfigMap holds 1 MiB; its largest files are large.bin \\(3 "
                 "MiB\\), ");
  std::filesystem::create_symlink("../large.bin", bundle / "tests/link");
  expect_failure("auto", "tests/link in the bundle is a symbolic link");
}

TEST(ScorecardCommand, AClusterThatCannotStartFailsTheTestsThatNeedIt) {
  const ExampleBundle bundle;
  const auto outcome =
      scorecard({bundle.path(), "--ephemeral", "-o", "json"}, {{"TEST_ASSET_ETCD", bundle / "absent"}});
  EXPECT_EQ(outcome.code, 1);
  const auto report = parse_json(outcome.out);
  EXPECT_EQ(report.at_pointer("/items/0/status/results/0/state"), "pass");
  EXPECT_THAT(to_json(report.at_pointer("/items/6/status")), HasSubstr("cannot start a cluster: "));
}

TEST(ScorecardCommand, BadInputIsRefusedBeforeTheClusterIsTouched) {
  const ExampleBundle bundle;
  const HttpServer server{HttpServer::in_turn({{}})};
  const Scratch scratch;
  const auto kubeconfig = scratch.write(
      "config", fmt::format("{{current-context: c, contexts: [{{name: c, context: {{cluster: c}}}}], "
                            "clusters: [{{name: c, cluster: {{server: '{}'}}}}]}}",
                            server.url()));
  const auto path = bundle.path().string();
  for (const auto& [words, reason] : std::vector<std::pair<Words, std::string>>{
           {{}, "exactly one bundle"},
           {{path, "--bundle", path}, "exactly one bundle"},
           {{path, "--unknown"}, "--unknown"},
           {{path, "-o", "yaml"}, "use text, json, xunit"},
           {{path, "--pod-security", "restrict"}, "use legacy, restricted"},
           {{path, "-l", "a in b"}, "--selector"},
           {{path, "-w", "30"}, "--wait-time"},
           {{path, "--ephemeral", "-x"}, "--ephemeral"},
           {{path, "-c", bundle / ExampleBundle::crd}, "neither stages nor tests"},
           {{path, "-c", scratch / "absent"}, "No such file"},
           {{"bundel"}, "there is no directory bundel"},
           {{scratch.path()}, "is no bundle"}}) {
    const auto outcome = scorecard(words, {{"KUBECONFIG", kubeconfig}});
    EXPECT_EQ(outcome.code, 1) << reason;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
  EXPECT_THAT(server.requests(), IsEmpty());
}

TEST(ScorecardCommand, AnnotationsSayWhereTheConfigurationIs) {
  const ExampleBundle bundle;
  bundle.write("checks/config.yaml", "tests: [{image: moved}]");
  bundle.edit(ExampleBundle::annotations,
              "annotations:", "annotations:\n  operators.operatorframework.io.test.config.v1: checks/");
  EXPECT_THAT(scorecard({bundle.path(), "-L"}).out, HasSubstr("pinned-images"));
  bundle.edit(ExampleBundle::annotations, "annotations:",
              "annotations:\n  operators.operatorframework.io.test.mediatype.v1: scorecard+v1");
  rename_path(bundle / ExampleBundle::annotations, bundle / "metadata/other.yaml");
  EXPECT_THAT(scorecard({bundle.path(), "-L"}).out, HasSubstr("moved"));
  bundle.edit("metadata/other.yaml", "checks/", "../checks/");
  EXPECT_THAT(scorecard({bundle.path(), "-L"}).err,
              AllOf(HasSubstr("metadata/other.yaml:3: "), HasSubstr("outside the bundle")));
}

TEST(ScorecardCommand, ABundleImageIsPulledAndLeavesNothing) {
  const ExampleBundle bundle;
  bundle.write("manifests/stale.txt", "would stop the loader");
  archive::Tree lower;
  archive::Tree upper;
  lower.add_from_host({}, bundle.path());
  upper.add_text("manifests/.wh.stale.txt", "");
  const auto layer = [](const archive::Tree& tree) {
    return oci::make_layer(tree, oci::Packing::gzip, Deadline{});
  };
  const auto image =
      oci::Image::assemble(image_of({}, {.architecture = "s390x"}).config, {layer(lower), layer(upper)});

  const Scratch login;
  const Registry registry{{.password = true}};
  const auto name = registry.host() + "/bundle:1";
  const Scratch temporary;
  EXPECT_THAT(scorecard({name}).err, HasSubstr(registry.host() + " refuses"));
  login.write("config.json",
              fmt::format(R"({{"auths": {{"{}": {{"username": "ali", "password": "open sesame"}}}}}})",
                          registry.host()));
  const ScopedVariable docker{"DOCKER_CONFIG", login.path()};
  oci::push(image, oci::Reference::parse(name), {}, Deadline{1min});
  const auto outcome = scorecard({name, "-l", "suite!=custom", "--verbose"}, {{"TMPDIR", temporary.path()}});
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("6 of 6 done"), Not(HasSubstr("pulling a layer"))));
  EXPECT_EQ(outcome.code, 0) << outcome.out << outcome.err;
  EXPECT_THAT(list_directory(temporary.path()), IsEmpty());
}

TEST(ScorecardCommand, ReportsOnARealBundleHaveTheRealToolsLines) {
  const auto data = real_data("bundles");
  if (!data) GTEST_SKIP() << "the real bundles are not beside the checkout";
  // The real tool's order is random, and Slipway's messages say more. All other lines must be the same.
  const auto outline = [](const std::string& report) {
    std::multiset<std::string> lines;
    for (const auto line : split(report, '\n')) {
      if (!contains(line, "scorecard-test:") && !contains(line, "does not have") &&
          !contains(line, "Owned CRDs")) {
        lines.emplace(line);
      }
    }
    return lines;
  };
  for (const auto& [flag, file] : {std::pair{"-otext", "report.txt"},
                                   {"-ojson", "report.json"},
                                   {"-oxunit", "report.xml"},
                                   {"--list", "list.txt"}}) {
    auto ours = scorecard({*data / "memcached-helm", flag, "-l",
                           "test in "
                           "(basic-check-spec-test,olm-crds-have-resources-test,olm-spec-descriptors-test,"
                           "olm-status-descriptors-test)"})
                    .out;
    auto theirs = read_file(*data / "expected/reports" / file);
    constexpr std::string_view date_as_time = R"( time="0001-01-01T00:00:00Z")";
    while (contains(theirs, date_as_time)) theirs.erase(theirs.find(date_as_time), date_as_time.size());
    for (auto* report : {&ours, &theirs}) std::erase(*report, ',');
    EXPECT_EQ(outline(ours), outline(theirs)) << file;
  }
}

}  // namespace
}  // namespace slipway::test
