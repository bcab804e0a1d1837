#include "slipway/function/deploy/pod_state.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/last_words.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/pod.hpp"
#include "slipway/kube/pod/trouble.hpp"

namespace slipway::function {
namespace {

std::string with_log(const std::string& text, const std::string& lines) {
  return lines.empty() ? text : text + "; its log ends:\n" + lines;
}

bool is_running(const Json& status) {
  return find_at(status, {"state", "running"}) != nullptr;
}

}  // namespace

const Json& function_container_status(const Json& pod) {
  static const Json none;
  for (const auto& status : items_at(pod, {"status", "containerStatuses"})) {
    if (text_at(status, {"name"}) == container_name) return status;
  }
  return none;
}

PodState PodState::of(const Json& pod) {
  using enum kube::PodTrouble::Kind;
  PodState state{kube::name_of(pod), kube::namespace_of(pod)};
  if (kube::condition_of(pod, "Ready").is_true()) return state;

  const auto whole = kube::PodTrouble::of(pod);
  const auto& status = function_container_status(pod);
  const auto own = status.is_null() ? whole : kube::PodTrouble::of_container(pod, status);
  const bool has_ended = find_at(status, {"state", "terminated"}) != nullptr;
  const bool has_ended_before = find_at(status, {"lastState", "terminated"}) != nullptr;
  state.container_status = status;
  // One crash may be bad luck.
  state.is_hopeless =
      has_ended ? has_ended_before : own.kind == crash || own.kind == setup || own.kind == image;
  state.trouble = (state.is_hopeless ? own : whole).description;
  if (own.kind == image) state.hint = hint_for(Cause::pull_failed);
  return state;
}

std::string PodState::explain(const std::shared_ptr<kube::Client>& client) const {
  const kube::Pod pod{client, name, namespace_name};
  const auto latest = is_running(container_status) ? latest_words(pod) : "";
  return with_log(trouble, latest.empty() ? last_words(pod, container_status) : latest);
}

kube::Collection pod_collection(const FunctionRef& ref) {
  return {kube::builtin::pods(), ref.namespace_name, fmt::format("{}={}", name_label, ref.name)};
}

std::vector<Json> pods_of(kube::Client& client, const FunctionRef& ref, const Deadline& deadline) {
  return list_if_allowed(client, pod_collection(ref), deadline);
}

std::int64_t count_restarts(std::span<const Json> pods) {
  std::int64_t count = 0;
  for (const auto& pod : pods)
    count += integer_at(function_container_status(pod), {"restartCount"}).value_or(0);
  return count;
}

std::optional<std::string> explain_crash(const std::shared_ptr<kube::Client>& client, const FunctionRef& ref,
                                         std::int64_t known_restarts, const Deadline& deadline) {
  using namespace std::chrono_literals;
  const auto end_of = [](const Json& pod) -> const Json& {
    const auto& status = function_container_status(pod);
    const auto* now = find_at(status, {"state", "terminated"});
    return now != nullptr ? *now : value_at(status, {"lastState", "terminated"});
  };
  return poll_until({50ms, 250ms}, deadline.at_most(15s), [&]() -> std::optional<std::string> {
    auto pods = pods_of(*client, ref, deadline);
    const bool has_restarted = count_restarts(pods) > known_restarts;
    std::erase_if(pods, [&](const Json& pod) {
      return end_of(pod).is_null() || kube::is_terminating(pod) ||
             (is_running(function_container_status(pod)) && !has_restarted);
    });
    if (pods.empty()) return std::nullopt;
    const auto pod =
        std::ranges::max(pods, {}, [&](const Json& each) { return text_at(end_of(each), {"finishedAt"}); });
    const kube::Pod crashed{client, kube::name_of(pod), ref.namespace_name};
    return with_log(
        fmt::format("{} exited with code {} ({})", kube::name_of(pod),
                    integer_at(end_of(pod), {"exitCode"}).value_or(0), text_at(end_of(pod), {"reason"})),
        last_words(crashed, function_container_status(pod)));
  });
}

}  // namespace slipway::function
