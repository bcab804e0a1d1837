#include "slipway/controller/controller.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "slipway/base/backoff.hpp"
#include "slipway/controller/follower.hpp"
#include "slipway/controller/workers.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::controller {

using namespace std::chrono_literals;

class Controller::Loop {
 public:
  Loop(kube::Client& client, Rules rules, Progress progress);

 private:
  struct Pending {
    Json object;
    int failures = 0;
  };

  void note(const kube::WatchEvent& event);
  void reconcile(const std::string& key, const Deadline& deadline);

  Rules rules_;
  Progress progress_;
  std::mutex mutex_;
  std::map<std::string, Pending> pending_;
  Workers workers_;
  Follower follower_;
};

Controller::Controller(kube::Client& client, Rules rules, Progress progress)
    : loop_{std::make_unique<Loop>(client, std::move(rules), std::move(progress))} {}

Controller::Controller(Controller&&) noexcept = default;
Controller& Controller::operator=(Controller&&) noexcept = default;
Controller::~Controller() = default;

Controller::Loop::Loop(kube::Client& client, Rules rules, Progress progress)
    : rules_{std::move(rules)},
      progress_{std::move(progress)},
      workers_{1, [this](const std::string& key,
                         const std::stop_token& stop) { reconcile(key, Deadline{10min, stop}); }},
      follower_{client,
                rules_.collection,
                {.on_event = [this](const kube::WatchEvent& event) { note(event); },
                 .on_trouble = [this](const Error& error) { progress_.warning(error.message()); },
                 .is_wanted = rules_.needs_work}} {}

void Controller::Loop::note(const kube::WatchEvent& event) {
  const std::scoped_lock lock{mutex_};
  if (event.type == kube::WatchEvent::Type::listed) pending_.clear();
  for (const auto& object : event.objects) {
    const auto key = kube::namespace_of(object) + "/" + kube::name_of(object);
    if (event.type == kube::WatchEvent::Type::deleted || !rules_.needs_work(object)) {
      pending_.erase(key);
    } else {
      pending_[key].object = object;
      workers_.add(key);
    }
  }
}

void Controller::Loop::reconcile(const std::string& key, const Deadline& deadline) {
  std::unique_lock lock{mutex_};
  if (!pending_.contains(key)) return;
  const auto [object, failures] = pending_.at(key);
  lock.unlock();
  try {
    rules_.reconcile(object, deadline);
  } catch (const Error& error) {
    progress_.warning(fmt::format("{} {}: {}", rules_.collection.resource.kind, key, error.message()));
    workers_.add(key, pause_after(failures + 1, 50ms, 1min));
    lock.lock();
    if (pending_.contains(key)) ++pending_.at(key).failures;
  }
}

}  // namespace slipway::controller
