#include "slipway/function/deploy/pod_state.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/pod.hpp"

namespace slipway::function {
namespace {

constexpr int log_lines = 30;

std::string reason_in(const Json& state) {
  const auto message = text_at(state, {"message"});
  return fmt::format("{}{}{}", text_at(state, {"reason"}), message.empty() ? "" : ": ", trim(message));
}

std::string read_log(const kube::Pod& pod, bool previous) try {
  auto log = pod.logs({.container = container_name,
                       .previous = previous,
                       .tail_lines = log_lines,
                       .timeout = std::chrono::seconds{5}});
  return log.starts_with("unable to retrieve container logs") ? "" : log;
} catch (const Error&) {
  return {};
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
  PodState state{kube::name_of(pod), kube::namespace_of(pod)};
  if (kube::condition_of(pod, "Ready").is_true()) return state;

  const auto& status = function_container_status(pod);
  const auto& waiting = value_at(status, {"state", "waiting"});
  const auto reason = text_at(waiting, {"reason"});
  const auto* ended = find_at(status, {"state", "terminated"});
  const auto& last_end = ended != nullptr ? *ended : value_at(status, {"lastState", "terminated"});
  state.has_run = !last_end.is_null() || find_at(status, {"state", "running"}) != nullptr;

  if (reason == "CrashLoopBackOff" || ended != nullptr) {
    // One crash may be bad luck.
    state.is_hopeless = ended == nullptr || integer_at(status, {"restartCount"}) > 0;
    state.trouble = fmt::format("is in a crash loop (CrashLoopBackOff): it exited with code {} ({})",
                                integer_at(last_end, {"exitCode"}).value_or(0), reason_in(last_end));
  } else if (contains(reason, "Image") || reason.ends_with("Error")) {
    state.is_hopeless = true;
    state.trouble = fmt::format("cannot start {}: {}", text_at(status, {"image"}), reason_in(waiting));
    if (contains(reason, "Image")) {
      state.hint = "check the image's name; for a private registry, add --image-pull-secret";
    }
  } else if (const auto scheduling = kube::condition_of(pod, "PodScheduled"); scheduling.is_false()) {
    state.trouble = "is pending: " + scheduling.describe();
  } else {
    state.trouble = state.has_run ? "runs, but does not pass its readiness probe" : "is starting";
  }
  return state;
}

std::string PodState::explain(const std::shared_ptr<kube::Client>& client) const {
  const kube::Pod pod{client, name, namespace_name};
  auto log = has_run ? read_log(pod, false) : "";
  if (has_run && log.empty()) log = read_log(pod, true);
  return fmt::format("pod/{} {}{}{}", name, trouble, log.empty() ? "" : "; its log ends:\n",
                     quote_last_lines(log, log_lines));
}

}  // namespace slipway::function
