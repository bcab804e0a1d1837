// Stopping, starting and removing a `Cluster` that exists. A named cluster's supervisor ends when it stops,
// and a start makes a new one. A throwaway cluster's supervisor stays for its owner, and does both itself.

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/cluster/cluster.hpp"
#include "slipway/cluster/control.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/state/failure_record.hpp"
#include "slipway/cluster/supervisor/supervised.hpp"
#include "slipway/cluster/timeouts.hpp"
#include "slipway/cluster/user_kubeconfig.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// Lets one command at a time change the cluster. The one before may have deleted it.
FileLock take_turn(const Directory& directory, const Progress& progress, const std::stop_token& stop) {
  auto turn = directory.lock_name(progress, stop);
  if (directory.has_name()) Directory::existing(directory.name());
  return turn;
}

/// Waits for one that is slow, that is restarting a server, or that is about to stop.
bool answers(const Cluster& cluster, const Deadline& deadline) {
  bool is_alive = false;
  poll_until({10ms, 250ms}, deadline, [&] {
    auto supervisor = visit_supervisor(cluster.directory());
    if (!supervisor) return true;
    kube::Client admin{cluster.admin()};
    return is_alive = is_sound(*supervisor, admin, deadline);
  });
  return is_alive;
}

/// Sends a message until it has had its effect, since a supervisor hangs up on its clients when it remakes
/// the hub.
void tell_until(const Directory& directory, std::string_view type, JsonObject body, const Deadline& deadline,
                const std::function<bool()>& is_done) {
  body["protocol"] = protocol_version;
  const auto tell_and_wait = [&] {
    const auto supervisor = visit_supervisor(directory);
    if (supervisor) supervisor->send(type, body);
    return poll_until({1ms, 25ms}, deadline.at_most(1s), is_done);
  };
  if (poll_until({0s, 0s}, deadline, tell_and_wait)) return;
  throw TimedOut{
      fmt::format("{} does not {} within {}", directory.title(), type, format_duration(deadline.timeout()))};
}

/// Returns after the last of the cluster's processes has ended.
void end_supervisor(const Directory& directory, Duration grace, const std::stop_token& stop) {
  tell_until(directory, directory.has_name() ? "stop" : "delete", {{"graceMs", grace / 1ms}},
             Deadline{grace + 2min, stop}, [&] { return !FileLock::is_held(directory.lock_file()); });
}

/// For a throwaway cluster. Throws if it fails or goes meanwhile.
bool is_in_phase(const Directory& directory, LiveStatus::Phase phase) {
  const auto live = ask_for_status(directory);
  if (const auto failure = FailureRecord{directory}.read())
    throw Error{"the cluster has failed: " + *failure};
  if (!FileLock::is_held(directory.lock_file())) throw Error{"the cluster is gone"};
  return live && live->phase == phase;
}

}  // namespace

bool Cluster::start(const StartOptions& options) const {
  const auto turn = take_turn(directory_, options.progress, options.stop);
  if (!directory_.has_name()) {
    const Deadline deadline{start_timeout(options), options.stop};
    const auto is_running = [this] { return is_in_phase(directory_, LiveStatus::Phase::running); };
    if (is_running()) return false;
    tell_until(directory_, "start", {{"timeoutMs", deadline.timeout() / 1ms}}, deadline, is_running);
    if (!net::dial("127.0.0.1", record().port, Deadline{1min, options.stop})) {
      throw Error{"the cluster runs again, but this command is on the network that it had before",
                  "reach the new one with: slipway cluster exec -- COMMAND"};
    }
    return true;
  }

  record();  // one that cannot be read is not stopped either
  // Not within the start's timeout: a short one must not get a healthy cluster killed.
  if (answers(*this, Deadline{2min, options.stop})) return false;
  if (const auto failure = FailureRecord{directory_}.read()) {
    options.progress.notice("the cluster had failed: " + *failure);  // the start empties the logs
  }
  end_supervisor(directory_, 0s, options.stop);
  Supervised{directory_, {.options = {.start = options}, .name = name(), .is_stored = true}}.release(
      directory_);
  report_outdated_kubeconfigs(*this, options.progress);
  return true;
}

bool Cluster::stop(const StopOptions& options) const {
  const auto turn = take_turn(directory_, options.progress, options.stop);
  const bool was_running = !is_stopped();
  if (was_running && options.grace > 0s && has_node()) {
    options.progress.status(fmt::format("giving pods up to {} to shut down", format_duration(options.grace)));
  }
  if (directory_.has_name()) {
    end_supervisor(directory_, options.grace, options.stop);
    FailureRecord{directory_}.withdraw();
  } else {
    tell_until(directory_, "stop", {{"graceMs", options.grace / 1ms}},
               Deadline{options.grace + 2min, options.stop},
               [this] { return is_in_phase(directory_, LiveStatus::Phase::stopped); });
  }
  return was_running;
}

void Cluster::remove(const Progress& progress, const std::stop_token& stop) const {
  const auto turn = take_turn(directory_, progress, stop);
  // A throwaway cluster that has failed has only its logs left, which go with its owner.
  if (!directory_.has_name() && FailureRecord{directory_}.read()) return;
  end_supervisor(directory_, 0s, stop);
  withdraw_from_kubeconfigs(directory_, progress, stop);
  directory_.discard();
}

}  // namespace slipway::cluster
