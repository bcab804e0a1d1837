#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "slipway/apply/wait/readiness.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::apply {

/// How long an error may be held up to find its reason.
constexpr auto time_to_explain = std::chrono::seconds{5};

/// `message` says why an object is not ready. This adds the reason that one of its pods gives, or an Event.
/// `earlier_pod` stands in if it has no such pod any more. What cannot be read is left out, so it throws only
/// `Cancelled`.
std::string explain_unreadiness(kube::Client& client, const kube::ObjectRef& ref, const Json& live,
                                std::string message, const Deadline& deadline, const Json& earlier_pod = {});

/// Judges objects in the course of one wait. To `assess_readiness` it adds what only other objects can tell,
/// such as a workload's pods, and what only time can: whether a setback is news. A verdict can thus change
/// while its object does not, so ask again every few seconds.
///
/// Calls block, and throw only `Cancelled`. Those for different objects may come from several threads.
class ReadinessJudge {
 public:
  static constexpr std::string_view no_node = "it cannot become ready, because the cluster has no node";

  /// `client` must outlive this object.
  ReadinessJudge(kube::Client& client, Deadline deadline) : client_{client}, deadline_{std::move(deadline)} {}

  Verdict judge(const kube::ObjectRef& ref, const Json& live, bool expects_ready = false);

  /// `explain_unreadiness` for the last verdict on an object, when the wait is over.
  std::string explain(const kube::ObjectRef& ref, const Verdict& verdict);

 private:
  struct History {
    /// As last judged, unless it was ready.
    Json live;
    /// Of a Job, the last that was in trouble. Its controller deletes the pods that are left when it fails.
    Json troubled_pod;
    Clock::time_point pods_read;
    /// It was seen without a setback, so the next one is news.
    bool was_unharmed = false;
    std::optional<Clock::time_point> set_back_since;

    Verdict weigh(Verdict verdict);
  };

  History& history_of(const kube::ObjectRef& ref);
  Verdict judge_workload(const kube::ObjectRef& ref, const Json& live, Verdict verdict, History& history);
  bool will_never_have_a_node();
  bool awaits_first_consumer(const Json& claim) const;

  kube::Client& client_;
  Deadline deadline_;
  std::mutex mutex_;
  std::map<kube::ObjectRef, History> histories_;
  std::optional<bool> lacks_nodes_;
  std::once_flag explanations_begun_;
  Deadline end_of_explanations_;
};

}  // namespace slipway::apply
