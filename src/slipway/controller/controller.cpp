#include "slipway/controller/controller.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/kube/object.hpp"

namespace slipway::controller {

using namespace std::chrono_literals;

Controller::Controller(kube::Client& client, Rules rules, Progress progress)
    : client_{client}, rules_{std::move(rules)}, progress_{std::move(progress)} {}

void Controller::follow(const std::stop_token& stop) try {
  const Deadline deadline{stop};
  for (Backoff backoff{100ms, 30s};; backoff.pause(deadline)) {
    try {
      kube::watch(client_, rules_.collection, deadline, [this](const kube::WatchEvent& event) {
        note(event);
        return true;
      });
    } catch (const Error& error) {
      progress_.warning(
          fmt::format("cannot watch {}: {}", rules_.collection.resource.plural, error.message()));
    }
  }
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): this is how it ends
}

void Controller::note(const kube::WatchEvent& event) {
  const std::scoped_lock lock{mutex_};
  if (event.type == kube::WatchEvent::Type::listed) pending_.clear();
  for (const auto& object : event.objects) {
    const auto key = kube::namespace_of(object) + "/" + kube::name_of(object);
    if (event.type == kube::WatchEvent::Type::deleted || !rules_.needs_work(object)) {
      pending_.erase(key);
    } else {
      pending_[key].object = object;
      queue_.add(key);
    }
  }
}

void Controller::work(const std::stop_token& stop) try {
  while (const auto key = queue_.take(stop)) {
    reconcile(*key, Deadline{10min, stop});
    queue_.done(*key);
  }
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): this is how it ends
}

void Controller::reconcile(const std::string& key, const Deadline& deadline) {
  std::unique_lock lock{mutex_};
  if (!pending_.contains(key)) return;
  const auto [object, failures] = pending_.at(key);
  lock.unlock();
  try {
    rules_.reconcile(object, deadline);
  } catch (const Error& error) {
    progress_.warning(fmt::format("{} {}: {}", rules_.collection.resource.kind, key, error.message()));
    constexpr int most_doublings = 10;
    queue_.add(key, 50ms * (1 << std::min(failures, most_doublings)));
    lock.lock();
    if (pending_.contains(key)) ++pending_.at(key).failures;
  }
}

}  // namespace slipway::controller
