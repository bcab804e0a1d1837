#include "slipway/apply/wait/readiness_judge.hpp"

#include <fmt/core.h>

#include "slipway/apply/wait/workload.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/config/own_cluster.hpp"
#include "slipway/kube/events.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/pod/trouble.hpp"

namespace slipway::apply {
namespace {

using namespace std::chrono_literals;
using enum Verdict::State;
using kube::PodTrouble;

// The kubelet takes up to 15 s to try again a container that it could not create.
constexpr auto time_to_recover = 30s;
constexpr auto time_to_be_scheduled = 15s;
constexpr auto pause_between_reading_pods = 900ms;

bool is_pod(const kube::ObjectRef& ref) {
  return ref.is("", "Pod");
}

/// A claim may be bound at any time, and after a race the binder tries again only every 15 s.
bool is_long_unschedulable(const Json& pod) {
  return PodTrouble::of(pod).fits_no_node() &&
         std::chrono::system_clock::now() - parse_timestamp(text_at(pod, {"metadata", "creationTimestamp"})) >
             time_to_be_scheduled;
}

/// Slipway's clusters get no node later. A wait must not end on a guess, so both the CA and the kubeconfig
/// have to say that this is one.
bool has_fixed_nodes(const kube::Connection& connection) {
  return kube::is_own_cluster(connection) &&
         (connection.cluster_name.empty() || contains(connection.cluster_name, "slipway"));
}

/// True only if the cluster says so. A user who may not list nodes gets false.
bool has_no_nodes(kube::Client& client, const Deadline& deadline) try {
  const kube::Collection nodes{.resource = kube::builtin::nodes(), .metadata_only = true};
  return client.list(nodes, deadline, {.enough = 1, .page_size = 1}).items.empty();
} catch (const kube::ApiError&) {
  return false;
}

/// None for a user who may not list pods, and on a server that has no such kind.
std::vector<Json> pods_of(kube::Client& client, const Workload& workload, const Deadline& deadline) try {
  return client
      .list(workload.selected_pods(), deadline, {.keep = [&](const Json& pod) { return workload.owns(pod); }})
      .items;
} catch (const kube::ApiError& error) {
  if (error.code() != 403 && error.code() != 404) throw;
  return {};
}

/// Null if there is none.
Json pod_to_blame(kube::Client& client, const kube::ObjectRef& ref, const Json& live,
                  const Deadline& deadline) try {
  if (is_pod(ref)) return live;
  if (!is_workload(ref)) return nullptr;
  const Workload workload{ref, live};
  const auto pods = pods_of(client, workload, deadline);
  const auto* worst = workload.most_troubled(pods);
  return worst != nullptr ? *worst : Json{};
} catch (const Error&) {
  return nullptr;
}

}  // namespace

/// A setback that was there from the first look may be older than its remedy: a rollback, an image that was
/// loaded, a restart of the cluster. It counts only if it lasts.
Verdict ReadinessJudge::History::weigh(Verdict verdict) {
  if (!verdict.may_pass) was_unharmed = true;
  if (was_unharmed) return verdict;
  if (!set_back_since) set_back_since = Clock::now();
  if (Clock::now() - *set_back_since < time_to_recover) verdict.state = pending;
  return verdict;
}

Verdict ReadinessJudge::judge(const kube::ObjectRef& ref, const Json& live, bool expects_ready) {
  auto& history = history_of(ref);
  auto verdict = assess_readiness(ref, live, expects_ready);
  try {
    if (is_workload(ref)) {
      verdict = judge_workload(ref, live, verdict, history);
    } else if (ref.is("", "PersistentVolumeClaim") && awaits_first_consumer(live)) {
      verdict = {done};
    }
  } catch (const Error& error) {
    // The next look may get an answer.
    if (verdict.state == done) verdict = {pending, "its pods cannot be read: " + error.message()};
  }
  history.live = verdict.state == done ? Json{} : live;
  return verdict;
}

ReadinessJudge::History& ReadinessJudge::history_of(const kube::ObjectRef& ref) {
  const std::scoped_lock lock{mutex_};
  return histories_[ref];
}

Verdict ReadinessJudge::judge_workload(const kube::ObjectRef& ref, const Json& live, Verdict verdict,
                                       History& history) {
  if (verdict.state == pending && will_never_have_a_node()) {
    return integer_at(live, {"spec", "replicas"}) == 0 ? Verdict{done}
                                                       : Verdict{failed, std::string{no_node}};
  }
  if (kube::is_terminating(live) || is_status_behind(live)) return verdict;
  if (is_pod(ref)) {
    // Elsewhere, an autoscaler may be starting a node for it.
    const bool is_stuck = is_long_unschedulable(live) && has_fixed_nodes(client_.connection());
    return history.weigh(is_stuck ? Verdict::setback(verdict.message) : verdict);
  }

  const Workload workload{ref, live};
  if (verdict.state == failed) return history.weigh(verdict);
  if (verdict.state == done && workload.pods_wanted() == 0) return verdict;
  if (verdict.state == pending && Clock::now() - history.pods_read < pause_between_reading_pods) {
    return verdict;
  }
  history.pods_read = Clock::now();
  const auto pods = pods_of(client_, workload, deadline_);
  if (const auto* worst = workload.most_troubled(pods); worst != nullptr && ref.kind == "Job") {
    history.troubled_pod = *worst;
  }
  return history.weigh(workload.corrected(verdict, pods));
}

/// Other clusters may have no node until a pod needs one.
bool ReadinessJudge::will_never_have_a_node() {
  const std::scoped_lock lock{mutex_};
  if (!lacks_nodes_) {
    lacks_nodes_ = has_fixed_nodes(client_.connection()) && has_no_nodes(client_, deadline_);
  }
  return *lacks_nodes_;
}

/// Such a claim stays as it is until a pod uses it. If that pod is awaited, it waits for the claim.
bool ReadinessJudge::awaits_first_consumer(const Json& claim) const {
  const auto class_name = text_at(claim, {"spec", "storageClassName"});
  if (text_at(claim, {"status", "phase"}) != "Pending" || class_name.empty() || kube::is_terminating(claim) ||
      !text_at(claim, {"spec", "volumeName"}).empty() ||
      find_at(claim, {"metadata", "annotations", "volume.kubernetes.io/selected-node"}) != nullptr) {
    return false;
  }
  const auto storage_class = client_.get(kube::builtin::storage_classes(), {}, class_name, deadline_);
  return storage_class && text_at(*storage_class, {"volumeBindingMode"}) == "WaitForFirstConsumer";
}

std::string ReadinessJudge::explain(const kube::ObjectRef& ref, const Verdict& verdict) {
  if (verdict.message == no_node) return verdict.message;
  std::call_once(explanations_begun_,
                 [this] { end_of_explanations_ = Deadline{time_to_explain, deadline_.stop()}; });
  const auto& history = history_of(ref);
  return explain_unreadiness(client_, ref, history.live, verdict.message, end_of_explanations_,
                             verdict.state == failed ? history.troubled_pod : Json{});
}

std::string explain_unreadiness(kube::Client& client, const kube::ObjectRef& ref, const Json& live,
                                std::string message, const Deadline& deadline, const Json& earlier_pod) {
  if (live.is_null()) return message;
  const auto present_pod = pod_to_blame(client, ref, live, deadline);
  const auto& pod = present_pod.is_null() ? earlier_pod : present_pod;
  if (!pod.is_null()) {
    const auto trouble = PodTrouble::of(pod);
    if (!contains(message, trouble.description)) {
      message += (present_pod.is_null() ? "; as last seen, " : "; ") + trouble.description;
    }
    if (trouble.kind > PodTrouble::Kind::unready) return message;
  }
  const auto warning = kube::last_warning_about(client, pod.is_null() ? live : pod, deadline);
  return contains(message, warning) ? message : fmt::format("{}; last warning: {}", message, warning);
}

}  // namespace slipway::apply
