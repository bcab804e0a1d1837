#pragma once

#include <chrono>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "slipway/base/duration.hpp"
#include "slipway/cluster/node_options.hpp"
#include "slipway/kube/connection.hpp"

namespace slipway::cluster {

struct NodeStatus {
  enum class State { starting, running, disconnected, stopped };

  std::string name;
  State state = State::stopped;
  /// One for each IP family.
  std::vector<std::string> addresses;
  /// Why it has stopped by itself, if it has.
  std::string reason;
};

std::string_view to_string(NodeStatus::State state);

/// A port of a LoadBalancer Service, and where the host's loopback leads to it.
struct ServicePort {
  std::string namespace_name;
  std::string service;
  int port = 0;
  Protocol protocol = Protocol::tcp;
  /// "127.0.0.1:PORT".
  std::string address;
};

struct NodeExecResult {
  int exit_code = 0;
  std::string output;
  std::string errors;
};

/// The nodes of a running cluster of Slipway's. This object only knows the cluster. Each call blocks until
/// the cluster shows its effect, may come from any thread, and throws `Error` or `Cancelled`.
class Nodes {
 public:
  /// `timeout` is for each call.
  explicit Nodes(const kube::Connectable& cluster, Duration timeout = std::chrono::minutes{2},
                 std::stop_token stop = {});

  std::vector<NodeStatus> list() const;
  /// Returns the new node's name once it takes pods. If this fails or is cut short, nothing of the node is
  /// left.
  std::string add(const NodeOptions& node = {}) const;
  /// Removes it with its pods and its files. Only with `force` may it hold volumes.
  void remove(const std::string& name, bool force = false) const;

  // These return false if the node was in that state already.
  /// A power cut: its processes die without a word, and its files stay.
  bool stop(const std::string& name) const;
  bool start(const std::string& name) const;
  /// A cut cable: its pods run on, and reach only each other.
  bool disconnect(const std::string& name) const;
  bool connect(const std::string& name) const;

  /// Runs a program in the node, as its root and without input.
  NodeExecResult exec(const std::string& name, const std::vector<std::string>& command) const;

  std::vector<ServicePort> ports() const;

 private:
  Json ask(std::string_view action, JsonObject details = {}) const;
  bool change(std::string_view action, const std::string& name) const;

  std::filesystem::path directory_;
  Duration timeout_;
  std::stop_token stop_;
};

}  // namespace slipway::cluster
