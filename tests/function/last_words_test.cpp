#include <fmt/core.h>
#include <gmock/gmock.h>

#include <atomic>

#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/logs.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/pod_state.hpp"
#include "support/basics.hpp"
#include "support/http_server.hpp"

namespace slipway::test {
namespace {

/// The API server reports the end of the run `crashed`, and stays with that. The kubelet starts the next run
/// once it has answered so many requests. The run N says its line, and ends, in minute N.
class LaggingStatus {
 public:
  LaggingStatus(int crashed, int restart_after) : crashed_{crashed}, restart_after_{restart_after} {}

  std::shared_ptr<kube::Client> client() const {
    return std::make_shared<kube::Client>(kube::Connection{.server = server_.url()});
  }

  Json pod() const {
    const auto end_of = [](int run) {
      return JsonObject{
          {"terminated",
           JsonObject{{"exitCode", 4}, {"finishedAt", fmt::format("2026-01-01T10:0{}:00Z", run)}}}};
    };
    JsonObject status{{"name", function::container_name}, {"containerID", "c"}, {"state", end_of(crashed_)}};
    if (crashed_ > 1) status["lastState"] = end_of(crashed_ - 1);
    return JsonObject{{"metadata", JsonObject{{"name", "hello-1"}, {"namespace", "shop"}}},
                      {"status", JsonObject{{"containerStatuses", JsonArray(1, status)}}}};
  }

 private:
  HttpReply answer(const std::string& target) {
    if (contains(target, "/pods/hello-1/log")) return log_for(target);
    if (contains(target, "/pods/hello-1")) return {.body = to_json(pod())};
    return {.body = to_json(JsonObject{{"items", JsonArray(1, pod())}})};
  }

  HttpReply log_for(const std::string& target) {
    const int current = requests_++ < restart_after_ ? crashed_ : crashed_ + 1;
    const int run = contains(target, "previous=true") ? current - 1 : current;
    if (run == 0) return {.status = 400, .body = "previous terminated container not found"};
    const auto time =
        contains(target, "timestamps=true") ? fmt::format("2026-01-01T11:0{}:00.5+01:00 ", run) : "";
    return {.body = fmt::format("{}run {}\n", time, run)};
  }

  int crashed_;
  int restart_after_;
  std::atomic<int> requests_ = 0;
  HttpServer server_{[this](const HttpRequest& request) { return answer(request.target); }};
};

constexpr int never = 100;

TEST(LastWords, AreThoseOfTheCrashWheneverTheKubeletRestartsIt) {
  for (const int crashed : {1, 2}) {
    for (const int restart_after : {0, 1, 2, never}) {
      SCOPED_TRACE(fmt::format("run {}, restarted after {} requests", crashed, restart_after));
      const auto has_its_words = testing::HasSubstr(fmt::format("its log ends:\n  run {}", crashed));
      LaggingStatus invoked{crashed, restart_after};
      EXPECT_THAT(function::explain_crash(invoked.client(), {"hello", "shop"}, 0, Deadline{1min}),
                  testing::Optional(has_its_words));
      LaggingStatus deployed{crashed, restart_after};
      EXPECT_THAT(function::PodState::of(deployed.pod()).explain(deployed.client()), has_its_words);
    }
  }
}

TEST(LastWords, AreLeftOutIfTheKubeletHasRemovedTheLog) {
  const HttpServer server{
      HttpServer::in_turn({{.body = "unable to retrieve container logs for containerd://c"}})};
  const auto state = function::PodState::of(LaggingStatus{2, never}.pod());
  EXPECT_EQ(state.explain(std::make_shared<kube::Client>(kube::Connection{.server = server.url()})),
            state.trouble);
}

TEST(LastWords, AreThePreviousLogWhetherOrNotTheKubeletIsAhead) {
  for (const int restart_after : {0, never}) {
    LaggingStatus cluster{2, restart_after};
    std::string printed;
    function::stream_logs(cluster.client(), {"hello", "shop"}, {.previous = true},
                          [&](const std::string&, std::string_view line) { printed += line; });
    EXPECT_EQ(printed, "run 2") << "restarted after " << restart_after << " requests";
  }
}

}  // namespace
}  // namespace slipway::test
