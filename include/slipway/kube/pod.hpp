#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/base/duration.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/kube/connection.hpp"

namespace slipway::kube {

class Client;

/// Receives output piece by piece, on the calling thread.
using OutputSink = std::function<void(std::string_view)>;

struct LogOptions {
  /// It may be left out if the pod has one container.
  std::string container;
  /// Go on until the container ends, or a stop is requested.
  bool follow = false;
  /// Of the run before the last restart.
  bool previous = false;
  bool timestamps = false;
  std::optional<int> tail_lines;
  /// Only what is newer than this.
  std::optional<std::chrono::seconds> since;
  /// By default there is no limit.
  Duration timeout = Duration::max();
  std::stop_token stop;
};

struct ExecOptions {
  std::string container;
  /// The command's whole standard input.
  std::string input;
  /// Each takes the stream's bytes in place of the result's field.
  OutputSink on_output;
  OutputSink on_errors;
  Duration timeout = Duration::max();
  std::stop_token stop;
};

struct ExecResult {
  int exit_code = 0;
  std::string output;
  std::string errors;
};

struct ForwardOptions {
  /// On 127.0.0.1. By default any that is free.
  int local_port = 0;
  /// Gets a warning for each connection that fails.
  Progress progress;
};

/// Leads a port of this machine's loopback to a pod's, for the life of this object. It answers only the
/// user who made it.
class PortForward {
 public:
  /// Only `Pod::forward_port` can make one.
  struct State;
  explicit PortForward(std::unique_ptr<State> state);
  PortForward(PortForward&&) noexcept;
  PortForward& operator=(PortForward&&) noexcept;
  ~PortForward();

  int local_port() const;

 private:
  std::unique_ptr<State> state_;
};

/// A pod of any cluster. This object is only its name, and is thread-safe. Calls throw `Cancelled`, and an
/// `Error` with the server's reason.
class Pod {
 public:
  /// An empty namespace means the connection's.
  Pod(const Connectable& cluster, std::string name, std::string namespace_name = {});
  /// Shares a client's connection.
  Pod(std::shared_ptr<Client> client, std::string name, std::string namespace_name = {});

  std::string logs(const LogOptions& options = {}) const;
  void stream_logs(const OutputSink& sink, const LogOptions& options = {}) const;

  /// Runs a command in a container, without a terminal. No shell interprets its words. An exit code other
  /// than 0 is no error.
  ///
  /// containerd ends a command's input as soon as its output is closed. So a command with input runs as the
  /// child of the container's shell, which keeps the output open. In a container without a shell, it is an
  /// `Error` if the command succeeds before all input was sent.
  ExecResult exec(const std::vector<std::string>& command, const ExecOptions& options = {}) const;

  /// Checks that the pod runs, and starts to listen. The protocol cannot pass on that a client has closed
  /// only its sending side, so such a connection ends after 30 s without an answer.
  PortForward forward_port(int pod_port, const ForwardOptions& options = {}) const;

 private:
  std::string path_to(std::string_view subresource) const;
  std::string describe() const;

  std::shared_ptr<Client> client_;
  std::string name_;
  std::string namespace_;
};

}  // namespace slipway::kube
