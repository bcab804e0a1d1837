#include "slipway/apply/wait/observer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "slipway/apply/presence.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"

namespace slipway::apply {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_watches = 256;
// Up to this many targets get a watch each, which spares the server sending their neighbours.
constexpr std::size_t most_watched_by_name = 32;
// A workload's verdict can change while it does not: with its pods, or with time alone. So each watch is
// begun anew after a while.
constexpr Duration shortest_watch = 1s;
constexpr Duration longest_watch = 16s;
// What each pending target adds to that while, which bounds the rate of requests.
constexpr Duration watch_per_target = 100ms;

std::vector<TargetGroup> plan_watches(const Targets& targets, bool metadata_only) {
  std::vector<TargetGroup> watches;
  for (auto& group : group_by_collection(targets)) {
    const auto& sample = targets[group.members.begin()->second]->ref();
    group.collection.metadata_only = (metadata_only && !is_namespace(sample)) || !has_status(sample);
    if (targets.size() > most_watched_by_name && group.members.size() > 1) {
      watches.push_back(std::move(group));
      continue;
    }
    for (const auto& member : group.members) {
      watches.push_back({group.collection, {member}});
      watches.back().collection.name = member.first;
    }
  }
  return watches;
}

class Observer {
 public:
  Observer(const Operation& operation, const Targets& targets, Observation how, const Judge& judge)
      : operation_{operation},
        how_{how},
        judge_{judge},
        watches_{plan_watches(targets, how.metadata_only)},
        verdicts_(targets.size(), {Verdict::State::pending, "it was not looked at in time"}),
        pending_{targets.size()},
        unseen_watches_{static_cast<std::ptrdiff_t>(std::min(watches_.size(), most_watches))} {}

  std::vector<Verdict> run() {
    const std::stop_callback pass_on{operation_.deadline.stop(), [this] { stop_.request_stop(); }};
    parallel_for_each(watches_, most_watches, [this](const TargetGroup& group) { follow(group); });
    operation_.deadline.throw_if_cancelled();
    return std::move(verdicts_);
  }

 private:
  using Pending = std::set<std::size_t>;

  void follow(const TargetGroup& group) {
    Pending pending;
    for (const auto& [name, index] : group.members) pending.insert(index);
    bool seen = false;
    bool answered = false;
    const auto handle = [&](const kube::WatchEvent& event) {
      answered = true;
      on_event(group, event, pending);
      if (!std::exchange(seen, true)) --unseen_watches_;
      if (how_.fail_fast && any_failed_ && unseen_watches_ <= 0) stop_.request_stop();
      return !pending.empty();
    };

    const auto deadline = operation_.deadline.with_stop(stop_.get_token());
    const kube::ObjectRef kind{group.collection.resource.group, group.collection.resource.kind};
    const bool runs_pods = !how_.metadata_only && is_workload(kind);
    // A Job's status alone says that it is complete, and its TTL could take it away between two watches.
    const bool stays_short = runs_pods && kind.kind != "Job";
    for (auto length = runs_pods ? shortest_watch : longest_watch; !pending.empty() && !deadline.expired();
         length = stays_short && answered ? short_watch() : std::min(length * 2, longest_watch)) {
      answered = false;
      try {
        watch_or_poll(group, pending, deadline.at_most(length), handle);
      } catch (const Cancelled&) {
        return;
      } catch (const TimedOut& error) {
        if (seen) continue;
        for (const auto index : pending) verdicts_[index].message = error.message();
      } catch (const Error& error) {
        for (const auto index : Pending{pending}) {
          record(index, {Verdict::State::failed, "cannot read it: " + error.message()}, pending);
        }
        handle({kube::WatchEvent::Type::changed, {}});
      }
    }
  }

  Duration short_watch() const {
    return std::min(shortest_watch + watch_per_target * static_cast<int>(pending_), longest_watch);
  }

  /// Reads the objects again and again if the user may not watch them, or their kind is not there.
  void watch_or_poll(const TargetGroup& group, const Pending& pending, const Deadline& deadline,
                     const kube::WatchHandler& handle) const {
    try {
      return kube::watch(operation_.client, group.collection, deadline, handle);
    } catch (const kube::ApiError& error) {
      if (error.code() != 403 && error.code() != 404) throw;
    }
    poll_until({50ms, 2s}, deadline, [&] {
      std::vector<Json> found;
      for (const auto& [name, index] : group.members) {
        if (!pending.contains(index)) continue;
        auto live =
            operation_.client.get(group.collection.resource, group.collection.namespace_name, name, deadline);
        if (live) found.push_back(std::move(*live));
      }
      return !handle({kube::WatchEvent::Type::listed, found});
    });
  }

  void on_event(const TargetGroup& group, const kube::WatchEvent& event, Pending& pending) {
    auto missing = event.type == kube::WatchEvent::Type::listed ? pending : Pending{};
    for (const auto& object : event.objects) {
      const auto member = group.members.find(kube::name_of(object));
      if (member == group.members.end() || !pending.contains(member->second)) continue;
      missing.erase(member->second);
      record(member->second,
             judge_(member->second, event.type == kube::WatchEvent::Type::deleted ? nullptr : &object),
             pending);
    }
    for (const auto index : missing) record(index, judge_(index, nullptr), pending);
  }

  void record(std::size_t index, Verdict verdict, Pending& pending) {
    if (verdict.state == Verdict::State::failed) any_failed_ = true;
    if (verdict.state != Verdict::State::pending) {
      pending.erase(index);
      --pending_;
    }
    operation_.options.progress.status(pending_ == 0 ? "" : "waiting for " + count_of(pending_, "object"));
    verdicts_[index] = std::move(verdict);
  }

  const Operation& operation_;
  Observation how_;
  const Judge& judge_;
  std::vector<TargetGroup> watches_;
  std::vector<Verdict> verdicts_;
  std::atomic<std::size_t> pending_;
  std::atomic<std::ptrdiff_t> unseen_watches_;
  std::atomic<bool> any_failed_ = false;
  std::stop_source stop_;
};

}  // namespace

std::vector<Verdict> observe(const Operation& operation, const Targets& targets, Observation how,
                             const Judge& judge) {
  return Observer{operation, targets, how, judge}.run();
}

std::string list_targets(const Targets& targets, const std::vector<Verdict>& verdicts, Verdict::State state) {
  std::string lines;
  for (std::size_t index = 0; index < targets.size(); ++index) {
    if (verdicts[index].state == state) {
      lines += fmt::format("\n  {}: {}", targets[index]->ref().describe(), verdicts[index].message);
    }
  }
  return lines;
}

void require_none_pending(const Operation& operation, const Targets& targets,
                          const std::vector<Verdict>& verdicts, std::string_view goal) {
  const auto count = std::ranges::count(verdicts, Verdict::State::pending, &Verdict::state);
  if (count == 0) return;
  throw TimedOut{
      fmt::format("timed out after {} waiting for {} {}:{}", format_duration(operation.deadline.timeout()),
                  count_of(count, "object"), goal, list_targets(targets, verdicts, Verdict::State::pending)),
      hint_for(Cause::wait_timed_out)};
}

}  // namespace slipway::apply
