#pragma once

#include <functional>
#include <list>
#include <optional>
#include <variant>

#include "slipway/base/error.hpp"
#include "slipway/cluster/directory.hpp"
#include "slipway/cluster/spec.hpp"
#include "slipway/sandbox/sandbox.hpp"

namespace slipway::cluster {

/// The processes of one cluster, each with a log under its program's name. They die with the thread that
/// starts them, and with this object.
class ServerGroup {
 public:
  ServerGroup(Directory directory, const Spec& spec, int lock_fd)
      : directory_{std::move(directory)}, spec_{spec}, lock_fd_{lock_fd} {}
  ServerGroup(const ServerGroup&) = delete;
  ServerGroup& operator=(const ServerGroup&) = delete;
  ~ServerGroup() { stop_all(); }

  /// In place of the files.
  void log_to_standard_error() { attached_ = true; }
  void note_move(Directory directory) { directory_ = std::move(directory); }

  /// Empties the log, and opens it.
  Fd open_log(const std::string& program) const;
  /// How to run a program of the host as a server: in the cluster's directory, and holding its lock.
  Command command_for(std::vector<std::string> arguments, const Fd& log) const;

  /// Starts one of the cluster's components.
  void launch(const std::string& program, std::vector<std::string> flags, std::function<bool()> prepare = {});
  void adopt(std::string program, std::variant<Child, sandbox::InnerProcess> process);

  /// Runs `wait`, which is cut short if a server ends. Throws that server's `failure`, or if the wait times
  /// out an error that blames `program` and quotes its log.
  void await(const std::string& program, const Deadline& deadline,
             const std::function<void(const Deadline&)>& wait);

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
    std::variant<Child, sandbox::InnerProcess> process;
  };

  bool keeps_data(const Server& server) const { return server.program == "etcd" && !spec_.name.empty(); }
  std::string log_ending(const std::string& program) const;

  Directory directory_;
  const Spec& spec_;
  int lock_fd_;
  bool attached_ = false;
  std::list<Server> running_;
};

}  // namespace slipway::cluster
