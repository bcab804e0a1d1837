#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/base/process.hpp"
#include "slipway/cluster/directory.hpp"
#include "slipway/cluster/spec.hpp"
#include "slipway/net/sockets.hpp"

namespace slipway::cluster {

/// The processes of one control plane. They die with the thread that starts them, and with this object.
class Servers {
 public:
  /// Every server inherits `lock_fd`.
  Servers(Directory directory, const Spec& spec, int lock_fd)
      : directory_{std::move(directory)}, spec_{spec}, lock_fd_{lock_fd} {}
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;
  ~Servers() { stop_all(); }

  /// Starts etcd and the API server, writes the kubeconfig, and returns when requests can be made.
  /// `bootstrapped` says that etcd holds the built-in roles already. Throws an `Error` that quotes the log.
  void start(bool bootstrapped, const Deadline& deadline);

  /// Does not wait for them.
  void start_controllers();

  int port() const { return port_.number; }

  /// Each becomes readable when its server ends.
  std::vector<int> exit_fds() const;
  /// Which server has ended and how, with the end of its log.
  std::optional<Error> failure();

  /// Ends the server that was started last.
  void stop_last();
  void stop_all();

 private:
  struct Server {
    std::string program;
    Child child;
  };

  void launch(const std::string& program, std::vector<std::string> flags);
  void write_kubeconfigs() const;
  bool await_ready(bool bootstrapped, const Deadline& deadline);

  Directory directory_;
  const Spec& spec_;
  int lock_fd_;
  net::ReservedPort port_;
  std::list<Server> running_;
};

}  // namespace slipway::cluster
