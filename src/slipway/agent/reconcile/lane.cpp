#include "slipway/agent/reconcile/lane.hpp"

#include <set>

#include "slipway/base/backoff.hpp"

namespace slipway::agent {
namespace {

using namespace std::chrono_literals;
using enum Outcome::Kind;

bool is_failure(const Outcome& outcome) {
  return outcome.reason && outcome.kind != unready;
}

/// Where only a change of the configuration can help, the pause grows longest: that wakes the lane anyway.
/// Even a subject that is done is looked at again, unless the watch has confirmed it by then.
Duration pause_for(Outcome::Kind kind, int passes) {
  switch (kind) {
    case outdated: return {};
    case unready:
    case unknown_kind: return pause_after(passes, 50ms, 5s);
    case refused: return pause_after(passes, 50ms, 30s);
    case released:
    case settled:
    case misconfigured: break;
  }
  return pause_after(passes, 2s, 10min);
}

/// Whether a failure came only of someone else's finishing, or deleting, the subject.
bool is_overtaken(Visit& visit, const Deadline& deadline) try {
  return !visit.is_waiting(deadline.at_most(10s));
} catch (const Error&) {
  return false;
}

}  // namespace

Lane::Lane(std::unique_ptr<Origin> origin, Workplace& workplace, const Log& log)
    : origin_{std::move(origin)},
      workplace_{workplace},
      log_{log.with("initializer", origin_->traits().initializer)},
      workers_{passes_at_once,
               [this](const std::string& name, const std::stop_token& stop) { work_on(name, stop); }},
      follower_{
          origin_->client(),
          origin_->traits().collection,
          {.on_event = [this](const kube::WatchEvent& event) { note(event); },
           .on_trouble =
               [this](const Error& error) {
                 log_.with("url", origin_->client().connection().server).error("cannot look for work", error);
               },
           .is_wanted = [this](const Json& object) { return origin_->is_waiting(object); }}} {}

void Lane::wake() {
  const std::scoped_lock lock{mutex_};
  std::exchange(news_, {}).request_stop();
  for (auto& [name, entry] : entries_) {
    entry.passes = 0;
    workers_.add(name);
  }
}

void Lane::note(const kube::WatchEvent& event) {
  const std::scoped_lock lock{mutex_};
  std::set<std::string> present;
  for (const auto& object : event.objects) {
    auto subject = origin_->subject_of(object);
    const auto name = subject.name;
    if (event.type == kube::WatchEvent::Type::deleted || !origin_->is_waiting(object) || name.empty()) {
      entries_.erase(name);
      continue;
    }
    present.insert(name);
    // Other changes, our own marks among them, are no reason for another pass.
    if (entries_.contains(name) && entries_.at(name).subject == subject) {
      if (auto& kept = entries_.at(name).object; !kept.is_null()) kept = object;
      continue;
    }
    entries_.erase(name);
    auto& entry = entries_[name];
    entry.subject = std::move(subject);
    // kcp builds its OpenAPI models anew for each read, and refuses writes into a workspace that is done.
    if (!origin_->traits().initializer.empty()) entry.object = object;
    entry.waiting.emplace(workplace_.metrics.waiting);
    workers_.add(name);
  }
  if (event.type != kube::WatchEvent::Type::listed) return;
  std::erase_if(entries_, [&](const auto& each) { return !present.contains(each.first); });
}

Json Lane::watched(const Subject& subject) {
  const std::scoped_lock lock{mutex_};
  const auto found = entries_.find(subject.name);
  return found != entries_.end() && found->second.subject == subject ? found->second.object : Json{};
}

void Lane::work_on(const std::string& name, const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  const auto found = entries_.find(name);
  if (found == entries_.end()) return;
  const auto subject = found->second.subject;
  // A short wait is not worth an Event, and a long one must not keep its reason back.
  const Attempt attempt{found->second.seen, found->second.reason.empty() ? 1s : 15s, news_.get_token()};
  lock.unlock();

  const auto& noun = origin_->traits().noun;
  const auto log = log_.with(noun, name).with("path", subject.path).with("target", subject.target);
  const auto began = Clock::now();
  Visit visit{*origin_, subject, workplace_.home, log.progress()};
  visit.trust([&] { return watched(subject); });
  auto outcome = make_pass(visit, *origin_, workplace_, attempt, log, Deadline{5min, stop});
  if (outcome.reason && is_overtaken(visit, Deadline{stop})) outcome = {settled};

  if (outcome.kind == released) {
    workplace_.metrics.count_done(Clock::now() - attempt.seen);
    log.with("took", format_duration(Clock::now() - attempt.seen)).info(noun + " initialized");
  }
  if (is_failure(outcome)) ++workplace_.metrics.failed_passes;
  const bool is_news = record(subject, outcome, Clock::now() - began);
  tell(visit, outcome, is_news, log, Deadline{10s, stop});
}

bool Lane::record(const Subject& subject, const Outcome& outcome, Duration took) {
  const std::scoped_lock lock{mutex_};
  const auto found = entries_.find(subject.name);
  if (found == entries_.end() || found->second.subject != subject) return false;
  auto& entry = found->second;
  workers_.add(subject.name,
               pause_for(outcome.kind, ++entry.passes) - (outcome.kind == unready ? took : Duration{}));
  entry.object = nullptr;
  entry.waiting.reset();
  entry.failing.reset();
  if (outcome.kind != released && outcome.kind != settled) entry.waiting.emplace(workplace_.metrics.waiting);
  if (is_failure(outcome)) entry.failing.emplace(workplace_.metrics.failing);
  return outcome.reason &&
         std::exchange(entry.reason, outcome.reason->message()) != outcome.reason->message();
}

bool Lane::is_event_due(const Subject& subject, bool has_new_reason) {
  const std::scoped_lock lock{mutex_};
  const auto found = entries_.find(subject.name);
  return found != entries_.end() && found->second.subject == subject &&
         found->second.events.is_due(has_new_reason, Clock::now());
}

void Lane::tell(Visit& visit, const Outcome& outcome, bool is_news, const Log& log,
                const Deadline& deadline) {
  if (!outcome.reason) return;
  const auto& reason = *outcome.reason;
  if (is_news && is_failure(outcome)) log.error(origin_->traits().noun + " held back", reason);
  if (is_news && !is_failure(outcome)) log.info(reason.message());
  if (visit.object().is_null()) return;
  try {
    const auto text = in_full(reason);
    const bool has_changed = is_news && visit.explain(text, deadline);
    if (is_event_due(visit.subject(), has_changed)) visit.announce(text, is_failure(outcome), deadline);
  } catch (const Error& error) {
    log.debug("cannot record the reason: " + error.message());
    const std::scoped_lock lock{mutex_};
    if (const auto entry = entries_.find(visit.subject().name); entry != entries_.end()) {
      entry->second.reason.clear();
    }
  }
}

}  // namespace slipway::agent
