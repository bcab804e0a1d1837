#include "slipway/agent/reconcile/engine.hpp"

#include "slipway/agent/origin/namespaces.hpp"
#include "slipway/base/backoff.hpp"

namespace slipway::agent {

using namespace std::chrono_literals;

Engine::Engine(Access& access, Metrics& metrics, Log log)
    : access_{access},
      log_{std::move(log)},
      workplace_{access.configuration, access.home, metrics},
      worker_{[this](const std::stop_token& stop) {
        while (changes_.take(stop)) {
          adjust(stop);
          changes_.done({});
        }
      }},
      targets_{access.home, access.configuration.targets(), listener()},
      templates_{access.home, ConfigurationReader::templates(), listener()} {}

controller::Follower::Listener Engine::listener() {
  return {.on_event =
              [this](const kube::WatchEvent&) {
                access_.configuration.note_change();
                changes_.add({});
              },
          .on_trouble = [this](const Error& error) { log_.error("cannot follow the configuration", error); },
          .lists_again = true};
}

void Engine::adjust(const std::stop_token& stop) try {
  const auto before = std::exchange(configuration_, access_.configuration.read_after({}, Deadline{stop}));
  const bool changed = before && *before != *configuration_;
  failures_ = 0;
  if (!access_.kcp) {
    if (changed && namespaces_) namespaces_->wake();
    if (namespaces_) return;
    namespaces_.emplace(make_namespace_origin(access_.home, access_.shares_targets), workplace_, log_);
    log_.info("serving namespaces");
    return;
  }
  if (!workspaces_) workspaces_.emplace(*access_.kcp, workplace_, log_, [this] { changes_.add({}); });
  if (changed) workspaces_->wake();
  workspaces_->follow(configuration_->targets);
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the worker ends next
} catch (const std::exception& error) {
  if (++failures_ == 1) log_.error("cannot read the configuration", Error{error.what()});
  changes_.add({}, pause_after(failures_, 50ms, 5s));
}

}  // namespace slipway::agent
