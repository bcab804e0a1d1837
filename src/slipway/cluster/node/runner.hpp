#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "slipway/cluster/node/node.hpp"

namespace slipway::cluster {

/// A node that has power. A thread of its own boots it, starts its servers again when they end, and boots it
/// again if its first process does. Thread-safe.
class NodeRunner {
 public:
  struct Boot {
    Origin origin;
    Progress progress;
    /// Its stop token does not count.
    Deadline deadline;
  };

  struct State {
    /// Null unless it runs.
    std::shared_ptr<const ClusterSandbox> sandbox;
    bool is_connected = true;
    /// Why it has ended, if it has.
    std::optional<Error> failure;
    std::vector<ServerRestarts> restarts;
    /// As `StepRunner` has them.
    std::string timings;
  };

  /// `context` must outlive this object.
  NodeRunner(const NodeContext& context, NodeRecord record, std::unique_ptr<ServerGroup> servers, Boot boot);

  /// Throws why it has ended, and `Cancelled`. The boot's own deadline bounds the wait.
  State await_running(const std::stop_token& stop) const;
  State state() const;
  void note_connected(bool is_connected);

  /// The first only asks, and the second returns when its processes are gone. One thread at a time may call
  /// that.
  void begin_power_cut() { thread_.request_stop(); }
  void cut_power();

 private:
  void live(const Boot& first, const std::stop_token& stop);
  void run_until_lost(const Boot& boot, const std::stop_token& stop);
  void update(const std::function<void(State&)>& change);

  const NodeContext& context_;
  const NodeRecord record_;
  const std::unique_ptr<ServerGroup> servers_;
  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  State state_;
  std::jthread thread_;
};

}  // namespace slipway::cluster
