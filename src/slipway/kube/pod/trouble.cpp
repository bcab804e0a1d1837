#include "slipway/kube/pod/trouble.hpp"

#include <fmt/core.h>

#include "slipway/base/duration.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::kube {
namespace {

using namespace std::chrono_literals;
using enum PodTrouble::Kind;

std::string with_message(std::string text, const Json& state) {
  const auto message = text_at(state, {"message"});
  return trim(message).empty() ? text : fmt::format("{}: {}", text, trim(message));
}

std::int64_t exit_code_in(const Json& terminated) {
  return integer_at(terminated, {"exitCode"}).value_or(0);
}

std::string describe_end(const Json& terminated) {
  return with_message(
      fmt::format("exited with code {} ({})", exit_code_in(terminated), text_at(terminated, {"reason"})),
      terminated);
}

// The descriptions of a container's three states lack their subject.

PodTrouble while_waiting(const Json& waiting, const Json& last_end) {
  const auto reason = text_at(waiting, {"reason"});
  const auto why = with_message(reason, waiting);
  if (reason == "CrashLoopBackOff") {
    return {crash, reason,
            "is in CrashLoopBackOff" + (last_end.is_null() ? "" : ": it " + describe_end(last_end))};
  }
  if (contains(reason, "Image") || is_one_of(reason, {"RegistryUnavailable", "SignatureValidationFailed"})) {
    return {image, reason, "cannot start: " + why};
  }
  if (reason.ends_with("Error")) return {setup, reason, "cannot start: " + why};
  return {starting, reason, why.empty() ? "is waiting" : "is waiting: " + why};
}

PodTrouble once_ended(const Json& terminated) {
  const auto reason = text_at(terminated, {"reason"});
  if (is_one_of(reason, {"StartError", "ContainerCannotRun"})) {
    return {setup, reason, describe_end(terminated)};
  }
  return {exit_code_in(terminated) == 0 ? none : crash, reason, describe_end(terminated)};
}

/// A container without a probe is ready for a moment in each round of a crash loop. So one that has ended
/// soon after its start must first outlive that run.
bool may_crash_again(const Json& running, const Json& last_end) {
  constexpr auto short_run = 10s;
  constexpr auto time_to_report = 5s;
  const auto began = text_at(last_end, {"startedAt"});
  const auto ended = text_at(last_end, {"finishedAt"});
  const auto running_since = text_at(running, {"startedAt"});
  if (began.empty() || ended.empty() || running_since.empty()) return false;
  const auto lasted = parse_timestamp(ended) - parse_timestamp(began);
  return lasted < short_run &&
         std::chrono::system_clock::now() - parse_timestamp(running_since) < lasted + time_to_report;
}

PodTrouble while_running(const Json& running, bool is_ready, const Json& last_end) {
  const auto last_run = last_end.is_null() ? "" : "; its last run " + describe_end(last_end);
  if (may_crash_again(running, last_end)) return {restarted, {}, "has only just been restarted" + last_run};
  if (is_ready) return {none, {}, "is running"};
  return {unready, {}, "is running, but is not ready" + last_run};
}

PodTrouble of_containers(const Json& pod) {
  PodTrouble worst;
  for (const auto* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const auto& status : items_at(pod, {"status", list})) {
      if (auto trouble = PodTrouble::of_container(pod, status); trouble.kind > worst.kind) {
        worst = std::move(trouble);
      }
    }
  }
  return worst;
}

}  // namespace

PodTrouble PodTrouble::of_container(const Json& pod, const Json& status) {
  const auto& last_end = value_at(status, {"lastState", "terminated"});
  PodTrouble trouble;
  if (const auto* terminated = find_at(status, {"state", "terminated"})) {
    trouble = once_ended(*terminated);
  } else if (const auto* running = find_at(status, {"state", "running"})) {
    trouble = while_running(*running, flag_at(status, {"ready"}), last_end);
  } else {
    trouble = while_waiting(value_at(status, {"state", "waiting"}), last_end);
  }
  trouble.container = text_at(status, {"name"});
  trouble.description = fmt::format("the container {} of pod/{} (image {}) {}", trouble.container,
                                    name_of(pod), text_at(status, {"image"}), trouble.description);
  return trouble;
}

PodTrouble PodTrouble::of(const Json& pod) {
  const auto title = "pod/" + name_of(pod);
  const auto& status = value_at(pod, {"status"});
  const auto phase = text_at(status, {"phase"});
  const auto ready = condition_of(pod, "Ready");
  if (phase == "Succeeded") return {none, {}, title + " has succeeded"};
  auto worst = of_containers(pod);
  if (phase == "Running" && ready.is_true() && worst.kind != restarted)
    return {none, {}, title + " is ready"};

  // A pod that was evicted, or ran out of time, has a reason of its own. Its containers were only killed.
  if (const auto reason = text_at(status, {"reason"}); phase == "Failed" && !reason.empty()) {
    return {crash, reason, with_message(fmt::format("{} failed: {}", title, reason), status)};
  }
  if (const auto scheduled = condition_of(pod, "PodScheduled"); scheduled.is_false()) {
    return {scheduling, scheduled.reason, fmt::format("{} is pending: {}", title, scheduled.describe())};
  }
  if (worst.kind != none) return worst;
  if (phase == "Failed") return {crash, {}, with_message(title + " failed", status)};
  if (phase != "Running") return {starting, {}, title + " is pending"};
  for (const auto& each : items_at(status, {"containerStatuses"})) {
    if (find_at(each, {"state", "terminated"}) == nullptr) continue;
    // To end well is also a way not to be ready.
    auto ended = of_container(pod, each);
    ended.kind = unready;
    return ended;
  }
  return {unready, ready.reason,
          fmt::format("{} is not ready{}", title, ready.exists() ? ": " + ready.describe() : "")};
}

bool PodTrouble::fits_no_node() const {
  // The scheduler gives both the same reason, and differs only in its message.
  return reason == "Unschedulable" && !contains(to_lower(description), "persistentvolumeclaim");
}

bool PodTrouble::is_hopeless() const {
  return is_one_of(reason, {"ErrImageNeverPull", "InvalidImageName"});
}

}  // namespace slipway::kube
