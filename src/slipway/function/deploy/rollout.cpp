#include "slipway/function/deploy/rollout.hpp"

#include <fmt/core.h>

#include <thread>

#include "slipway/function/deploy/pod_state.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"

namespace slipway::function {
namespace {

using kube::WatchEvent;

/// Follows the pods of a new version on a thread of its own, and requests a stop when one is hopeless.
class PodWatch {
 public:
  PodWatch(kube::Client& client, const std::string& namespace_name, const RolloutState& state,
           std::stop_source hopeless, const Progress& progress)
      : hopeless_{std::move(hopeless)},
        progress_{progress},
        thread_{[this, &client, namespace_name, find_pods = state.find_pods](const std::stop_token& stop) {
          follow(client, namespace_name, find_pods, Deadline{stop});
        }} {}

  /// Ends the watch, and gives the pod that is worst off.
  std::optional<PodState> finish() {
    thread_ = {};
    std::optional<PodState> worst;
    for (const auto& [name, pod] : pods_) {
      if (!pod.trouble.empty() && (!worst || pod.is_hopeless)) worst = pod;
    }
    return worst;
  }

 private:
  void follow(kube::Client& client, const std::string& namespace_name,
              const std::function<std::string(const Deadline&)>& find_pods, const Deadline& deadline) try {
    kube::watch(client, {kube::builtin::pods(), namespace_name, find_pods(deadline)}, deadline,
                [this](const WatchEvent& event) { return note(event); });
    hopeless_.request_stop();
  } catch (const Error& error) {
    progress_.warning("a pod that fails will be noticed late: " + error.message());
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the rollout has ended
  }

  bool note(const WatchEvent& event) {
    if (event.type == WatchEvent::Type::listed) pods_.clear();
    for (const auto& pod : event.objects) {
      pods_.erase(kube::name_of(pod));
      if (event.type == WatchEvent::Type::deleted || kube::is_terminating(pod)) continue;
      const auto& state = pods_[kube::name_of(pod)] = PodState::of(pod);
      if (state.is_hopeless) return false;
      if (!state.trouble.empty()) progress_.status(state.trouble);
    }
    return true;
  }

  std::stop_source hopeless_;
  const Progress& progress_;
  std::map<std::string, PodState> pods_;
  std::jthread thread_;
};

}  // namespace

Json await_rollout(const std::shared_ptr<kube::Client>& client, const kube::Resource& resource,
                   const Json& workload, const std::function<RolloutState(const Json&)>& judge,
                   const Progress& progress, const Deadline& deadline) {
  auto state = judge(workload);
  if (state.is_done) return workload;

  const auto name = kube::name_of(workload);
  const auto namespace_name = kube::namespace_of(workload);
  std::stop_source ended;
  const std::stop_callback pass_on{deadline.stop(), [&] { ended.request_stop(); }};
  std::optional<PodWatch> pods;
  auto latest = workload;
  const auto note = [&](const WatchEvent& event) {
    if (event.objects.empty() || event.type == WatchEvent::Type::deleted) {
      throw Error{fmt::format("the {} {} was deleted", resource.kind, name)};
    }
    latest = event.objects.front();
    state = judge(latest);
    if (!pods && !state.is_done && state.find_pods) {
      pods.emplace(*client, namespace_name, state, ended, progress);
    }
    return !state.is_done && state.failure.empty();
  };

  std::string headline = name + " does not start";
  try {
    kube::watch(*client, {.resource = resource, .namespace_name = namespace_name, .name = name},
                deadline.with_stop(ended.get_token()), note);
    if (state.is_done) return latest;
    headline += ": " + state.failure;
  } catch (const TimedOut&) {
    headline = fmt::format("{} is not ready after {}: {}", name, format_duration(deadline.timeout()),
                           state.description);
  } catch (const Cancelled&) {
    deadline.throw_if_cancelled();
  }
  const auto pod = pods ? pods->finish() : std::nullopt;
  throw pod ? Error{fmt::format("{}: {}", headline, pod->explain(client)), pod->hint} : Error{headline};
}

}  // namespace slipway::function
