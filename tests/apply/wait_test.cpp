#include <fmt/core.h>

#include <thread>

#include "support/cluster_fixture.hpp"

namespace slipway::test {
namespace {

using Wait = ClusterTest;

const std::string widgets = crd_yaml(
    "Widget", "{}",
    R"(additionalPrinterColumns: [{name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}])");
const std::string widget_path = "/apis/test.slipway.dev/v1/namespaces/default/widgets/";
const std::string node = "---\n{apiVersion: v1, kind: Node, metadata: {name: pretend}}\n";

std::string condition(const std::string& type, const std::string& status) {
  return fmt::format(R"({{"status":{{"conditions":[{{"type":"{}","status":"{}","reason":"Because"}}]}}}})",
                     type, status);
}

TEST_F(Wait, EndsWhenAControllerHasReportedOnEveryObject) {
  constexpr int count = 40;  // more than are watched by name
  auto input = widgets;
  for (int i = 0; i < count; ++i) input += instance_yaml("Widget", fmt::format("w{}", i));
  const std::jthread controller{[&] {
    for (int i = 0; i < count; ++i) {
      const auto path = fmt::format("{}w{}", widget_path, i);
      if (eventually([&] { return !get(path).is_null(); })) patch(path, condition("Ready", "True"));
    }
  }};
  apply(input, {.wait = true});
  EXPECT_THAT(to_json(get(fmt::format("{}w{}", widget_path, count - 1))), HasSubstr("Because"));
}

TEST_F(Wait, ATimeoutNamesEachStragglerWithItsLastStatus) {
  const auto input = widgets + instance_yaml("Widget", "silent") + instance_yaml("Widget", "slow") +
                     config_map_yaml("fine") + node + deployment_yaml("web");
  apply(input);
  patch(widget_path + "slow", condition("Ready", "False"));
  EXPECT_THAT(error_of([&] { apply(input, {.wait = true, .timeout = 5s}); }),
              StartsWith("timed out after 5s waiting for 3 objects to be ready:\n"
                         "  deployment.apps/web in default: replicas is 0 of 1\n"
                         "  widget.test.slipway.dev/silent in default: no Ready condition yet\n"
                         "  widget.test.slipway.dev/slow in default: Ready=False (Because)\n"));
}

TEST_F(Wait, OneFailureEndsIt) {
  const auto input = widgets + instance_yaml("Widget", "silent") + instance_yaml("Widget", "broken");
  apply(input);
  patch(widget_path + "broken", condition("Stalled", "True"));
  EXPECT_THAT(error_of([&] { apply(input, {.wait = true, .timeout = 1h}); }),
              AllOf(HasSubstr("broken in default: Stalled=True"), HasSubstr("not ready yet:")));
}

TEST_F(Wait, WorkloadsFailAtOnceWhereThereIsNoNode) {
  EXPECT_THAT(error_of([&] { apply(deployment_yaml("web"), {.wait = true, .timeout = 1h}); }),
              HasSubstr("web in default: it cannot become ready, because the cluster has no node"));
}

TEST_F(Wait, AStopRequestCancelsIt) {
  std::stop_source stop;
  const std::jthread user{[&] {
    eventually([&] { return !get(widget_path + "w").is_null(); });
    stop.request_stop();
  }};
  EXPECT_THROW(
      apply(widgets + instance_yaml("Widget", "w"), {.wait = true, .timeout = 1h, .stop = stop.get_token()}),
      Cancelled);
}

}  // namespace
}  // namespace slipway::test
