#include "slipway/scorecard/scorecard.hpp"

#include <rapidcheck.h>

#include <latch>

#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/document/json.hpp"
#include "slipway/scorecard/runners.hpp"
#include "support/example_bundle.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using scorecard::FakeRunner;
using scorecard::Report;
using scorecard::Result;

class Scorecard : public testing::Test {
 protected:
  Report run(const std::string& config, const FakeRunner::Answer& answer, Duration timeout = 1min) {
    runner = std::make_shared<FakeRunner>(answer);
    return scorecard::Scorecard{.configuration = read(config),
                                .timeout = timeout,
                                .bundle = scorecard::Bundle{bundle.path()},
                                .runner = runner,
                                .stop = stop.get_token()}
        .run();
  }
  scorecard::Configuration read(const std::string& config) const {
    return scorecard::Configuration::read(bundle.write("config.yaml", config));
  }

  static std::vector<std::string> summary_of(const Report& report) {
    std::vector<std::string> lines;
    for (const auto& [test, results] : report.outcomes) {
      lines.push_back(test.image + " " + results.at(0).state + " " + join(results[0].errors, ""));
    }
    return lines;
  }

  ExampleBundle bundle;
  std::shared_ptr<FakeRunner> runner;
  std::stop_source stop;
};

TEST_F(Scorecard, AParallelStageStartsTogetherAndReportsInOrder) {
  std::latch all_started{3};
  const auto report =
      run("stages: [{parallel: true, tests: [{image: a}, {image: b}, {image: c}]}, {tests: [{image: d}]}]",
          [&](const scorecard::Test& test, const Deadline&) -> std::vector<Result> {
            if (test.image != "d") all_started.arrive_and_wait();
            if (test.image == "a") throw std::runtime_error{"broken"};
            return std::vector<Result>(test.image == "b" ? 0 : 1);
          });
  EXPECT_THAT(summary_of(report),
              ElementsAre("a fail broken", "b fail the test gave no results", "c pass ", "d pass "));
  EXPECT_EQ(runner->tests_run().back().image, "d");
  EXPECT_FALSE(report.passed());
}

TEST_F(Scorecard, TheDeadlineOrAStopFailsWhatIsLeftAndCleansUp) {
  const auto* config = "stages: [{tests: [{image: a}, {image: b}]}]";
  const auto outlast = [](const auto&, const Deadline& deadline) -> std::vector<Result> {
    deadline.pause_for(1h);
    throw TimedOut{"still waiting"};
  };
  EXPECT_TRUE(
      says_at_timeout([&](Duration timeout) { return join(summary_of(run(config, outlast, timeout)), "\n"); },
                      testing::MatchesRegex("a fail context deadline exceeded after [0-9ms]+: still "
                                            "waiting\nb fail [^\n]*the test did not start[^\n]*")));
  EXPECT_TRUE(runner->cleaned_up());

  const auto stopped = run(
      config, [&](const auto&, const Deadline&) { return std::vector<Result>(stop.request_stop() ? 1 : 0); });
  EXPECT_THAT(summary_of(stopped), ElementsAre("a pass ", "b fail interrupted"));
  EXPECT_TRUE(runner->cleaned_up());
}

TEST_F(Scorecard, EachTestGetsTheConfigurationsServiceAccount) {
  run("{serviceaccount: robot, tests: [{image: a}, {image: b}]}", {});
  const auto as_robot = testing::Field(&scorecard::Test::service_account, "robot");
  EXPECT_THAT(runner->tests_run(), ElementsAre(as_robot, as_robot));
}

TEST_F(Scorecard, AConfigurationIsReadAsGoReadsIt) {
  const auto flat = read(
      "ServiceAccount: robot\nTESTS:\n- {Image: a, name: x, uniqueid: 7, entrypoint: [b, 1.10], labels: {k: "
      "on}}");
  EXPECT_EQ(flat.service_account, "robot");
  EXPECT_TRUE(flat.stages.at(0).parallel);
  const auto& test = flat.stages[0].tests.at(0);
  EXPECT_EQ(test.unique_id + join(test.entrypoint, " ") + test.labels.at("k"), "7b 1.1true");

  EXPECT_THAT(error_of([&] { read("stages:\n- tests:\n  - entrypoint: a"); }),
              HasSubstr("config.yaml:3: stages[0].tests[0].entrypoint must be a list"));
  EXPECT_THAT(error_of([&] { read("tests:\n- labels: {}"); }),
              HasSubstr("config.yaml:2: this test has no image"));
  EXPECT_THAT(error_of([&] { read("kind: Pod"); }), HasSubstr("neither stages nor tests"));
  EXPECT_THAT(error_of([&] { read("tests: []\nstorage: {spec: {mountPath: {path: out}}}"); }),
              HasSubstr("config.yaml:2: the storage path"));
}

TEST(ScorecardStatus, IsOneObjectWithResults) {
  const auto result =
      scorecard::parse_status(
          R"( {"Results": [{"NAME": "a", "creationTimestamp": "2026-01-02T03:04:05+01:00"}]})")
          .at(0);
  EXPECT_EQ(result.name + result.creation_timestamp, "a2026-01-02T02:04:05Z");
  EXPECT_FALSE(result.passed());
  for (const auto* log : {"", "{}", "null", "[]", "results: [{state: pass}]", R"({"results": []})",
                          R"({"results": [{"errors": "a"}]})", R"({"results": [{"state": "pass"}]} done)"}) {
    EXPECT_THROW(scorecard::parse_status(log), Error) << log;
  }
}

const Report sample{{{{"img", "id", {"run", "a"}, {{"test", "t"}, {"cluster-phase", "p"}}, "/out"},
                      {{"one", "fail", {"a<b", "c"}, {"hint"}, "l1\r\nl2\n"}, {"", "odd", {}, {"why"}}}}}};

TEST(ScorecardReport, HasTheRealToolsShapes) {
  EXPECT_EQ(sample.to_text(),
            std::string(80, '-') +
                "\nImage:      img\nEntrypoint: [run "
                "a]\nLabels:\n\t\"cluster-phase\":\"p\"\n\t\"test\":\"t\"\nResults:\n"
                "\tName: one\n\tState: "
                "fail\n\n\tSuggestions:\n\t\thint\n\tErrors:\n\t\ta<b\n\t\tc\n\tLog:\n\t\tl1\n\t\tl2\n\n"
                "\tState: unknown\n\tSuggestions:\n\t\twhy\n\n\n");
  EXPECT_THAT(sample.to_json(), HasSubstr(R"("a\u003cb")"));
  EXPECT_EQ(
      to_json(parse_json(sample.to_json()).at("items").at(0).at("spec")),
      R"({"image":"img","uniqueID":"id","entrypoint":["run","a"],"labels":{"cluster-phase":"p","test":"t"},"storage":{"spec":{"mountPath":{"path":"/out"}}}})");
  EXPECT_THAT(sample.to_xunit(),
              AllOf(HasSubstr(R"(<testsuite name="t" tests="2" skipped="0" failures="1" errors="1">)"),
                    HasSubstr("<testcase name=\"one\">\n      <failure type=\"failure\">a&lt;b\nc</failure>\n"
                              "      <system-out>l1&#xD;&#xA;l2&#xA;</system-out>\n    </testcase>"),
                    HasSubstr("<error type=\"error\">unknown state &#34;odd&#34;\nwhy</error>"),
                    HasSubstr("labels.cluster-phase")));
  EXPECT_EQ(Report{}.to_text(), "0 tests selected\n");
  EXPECT_THAT(Report{}.to_json(), HasSubstr(R"("items": null)"));
}

TEST(ScorecardReport, StaysWellFormedWhateverATestPrints) {
  Report all;
  EXPECT_TRUE(rc::check([&] {
    const auto text = *rc::gen::string<std::string>() + "]]>\xEF\xBF\xBF" + *rc::gen::string<std::string>();
    const Report report{{{{text, text, {text}, {{"test", text}}}, {{text, text, {text}, {text}, text}}}}};
    all.outcomes.push_back(report.outcomes[0]);
    RC_ASSERT(text_at(parse_json(report.to_json()).at("items").at(0), {"spec", "image"}) ==
              with_valid_utf8(text));
    RC_ASSERT(!contains(report.to_text(), "\x1b"));
  }));
  EXPECT_EQ(run({"xmllint", "--noout", "-"}, all.to_xunit()).err, "");
}

}  // namespace
}  // namespace slipway::test
