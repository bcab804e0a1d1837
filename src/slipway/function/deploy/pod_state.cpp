#include "slipway/function/deploy/pod_state.hpp"

#include <fmt/core.h>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/pod.hpp"
#include "slipway/kube/pod/trouble.hpp"

namespace slipway::function {
namespace {

constexpr int log_lines = 30;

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
  using enum kube::PodTrouble::Kind;
  PodState state{kube::name_of(pod), kube::namespace_of(pod)};
  if (kube::condition_of(pod, "Ready").is_true()) return state;

  const auto whole = kube::PodTrouble::of(pod);
  const auto& status = function_container_status(pod);
  const auto own = status.is_null() ? whole : kube::PodTrouble::of_container(pod, status);
  const bool has_ended = find_at(status, {"state", "terminated"}) != nullptr;
  const bool has_ended_before = find_at(status, {"lastState", "terminated"}) != nullptr;
  state.has_run = has_ended || has_ended_before || find_at(status, {"state", "running"}) != nullptr;
  // One crash may be bad luck.
  state.is_hopeless =
      has_ended ? has_ended_before : own.kind == crash || own.kind == setup || own.kind == image;
  state.trouble = (state.is_hopeless ? own : whole).description;
  if (own.kind == image) state.hint = hint_for(Cause::pull_failed);
  return state;
}

std::string PodState::explain(const std::shared_ptr<kube::Client>& client) const {
  const kube::Pod pod{client, name, namespace_name};
  auto log = has_run ? read_log(pod, false) : "";
  if (has_run && log.empty()) log = read_log(pod, true);
  return fmt::format("{}{}{}", trouble, log.empty() ? "" : "; its log ends:\n",
                     quote_last_lines(log, log_lines));
}

}  // namespace slipway::function
