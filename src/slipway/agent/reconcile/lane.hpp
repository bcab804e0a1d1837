#pragma once

#include "slipway/agent/reconcile/event_budget.hpp"
#include "slipway/agent/reconcile/pass.hpp"
#include "slipway/controller/follower.hpp"
#include "slipway/controller/workers.hpp"

namespace slipway::agent {

/// Fills the subjects of one origin for as long as it lives. It has connections and workers of its own, so a
/// shard that hangs holds up no other. Only subjects that wait are held in memory.
class Lane {
 public:
  /// `workplace` must outlive this object.
  Lane(std::unique_ptr<Origin> origin, Workplace& workplace, const Log& log);

  /// The configuration has changed: tries every subject again at once.
  void wake();

 private:
  /// Adds one to a gauge while it is set.
  class Tally {
   public:
    explicit Tally(std::atomic<std::int64_t>& gauge) : gauge_{gauge} { ++gauge_; }
    Tally(const Tally&) = delete;
    Tally& operator=(const Tally&) = delete;
    ~Tally() { --gauge_; }

   private:
    std::atomic<std::int64_t>& gauge_;
  };

  struct Entry {
    Subject subject;
    /// Of a workspace, as the watch last showed it, until its first pass is over.
    Json object;
    Clock::time_point seen = Clock::now();
    /// Since the last change of subject or configuration.
    int passes = 0;
    /// The last that was made known.
    std::string reason;
    EventBudget events;
    std::optional<Tally> waiting;
    std::optional<Tally> failing;
  };

  void note(const kube::WatchEvent& event);
  Json watched(const Subject& subject);
  void work_on(const std::string& name, const std::stop_token& stop);
  /// Returns whether the outcome has a reason that is not yet known.
  bool record(const Subject& subject, const Outcome& outcome, Duration took);
  bool is_event_due(const Subject& subject, bool has_new_reason);
  void tell(Visit& visit, const Outcome& outcome, bool is_news, const Log& log, const Deadline& deadline);

  std::unique_ptr<Origin> origin_;
  Workplace& workplace_;
  Log log_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::stop_source news_;
  controller::Workers workers_;
  controller::Follower follower_;
};

}  // namespace slipway::agent
