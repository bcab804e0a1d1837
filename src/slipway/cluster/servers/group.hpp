#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <variant>

#include "slipway/base/error.hpp"
#include "slipway/cluster/restarts.hpp"
#include "slipway/cluster/servers/durability.hpp"
#include "slipway/cluster/servers/restart_policy.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/cluster/state/record.hpp"
#include "slipway/sandbox/sandbox.hpp"

namespace slipway::cluster {

using ServerProcess = std::variant<Child, sandbox::InnerProcess>;

/// A sandbox's first process has ended and taken its network with it. Only making the sandbox again, with all
/// servers that are on that network, brings it back.
class SandboxLost : public Error {
 public:
  using Error::Error;
};

/// The processes of a control plane or of one node, each with a log under its name. One that ends is started
/// again as its `RestartPolicy` says. They die with the thread that starts them, and with this object.
class ServerGroup {
 public:
  /// While the cluster is starting, a server that ends is given up sooner.
  enum class Phase { starting, running };

  ServerGroup(Directory directory, const Record& record, Durability durability, int lock_fd)
      : directory_{std::move(directory)}, record_{record}, durability_{durability}, lock_fd_{lock_fd} {}
  ServerGroup(const ServerGroup&) = delete;
  ServerGroup& operator=(const ServerGroup&) = delete;
  ~ServerGroup() { stop_all(); }

  /// An empty group of the same cluster, for another thread.
  std::unique_ptr<ServerGroup> make_sibling(Directory directory) const;

  const Directory& directory() const { return directory_; }
  /// In place of the files.
  void log_to_standard_error() { attached_ = true; }
  void note_move(Directory directory) { directory_ = std::move(directory); }

  /// Opens the log, and empties it the first time.
  Fd open_log(const std::string& program);
  /// How to run a program of the host as a server: in the cluster's directory, and holding its lock. The
  /// program itself is left to a `HeldProgram`.
  Command command_for(std::string_view program, std::vector<std::string> flags, const Fd& log) const;

  /// Starts one of the cluster's components on the host.
  void launch(const std::string& program, Role role, std::vector<std::string> flags,
              std::function<bool()> prepare = {});
  /// Calls `start` now, and for each restart.
  void launch(const std::string& program, Role role, std::function<ServerProcess()> start);
  /// When a restart of this one is due, `SandboxLost` is thrown.
  void adopt_init(std::string program, Child process);

  /// `tend` has work when one of these becomes readable, and at the next restart.
  std::vector<int> exit_fds() const;
  Deadline next_restart() const;
  /// Starts again what is due. If a server has failed for good, throws which and how, with the end of its
  /// log.
  void tend(Phase phase);

  /// Whether the servers that requests need are there, as far as `tend` has seen.
  bool has_vital_servers() const;
  bool has_all_servers() const { return exit_fds().size() == servers_.size(); }
  /// How many have ended unasked.
  int exits() const { return exits_; }
  /// Of a vital server. Any thread may ask.
  Clock::time_point last_vital_exit() const { return last_vital_exit_; }
  /// As far as `tend` has seen. Any thread may ask.
  bool is_running(const std::string& program) const;
  std::vector<ServerRestarts> restarts() const;

  /// For the end of a message: the last lines of a server's log, if it has any.
  std::string log_ending(const std::string& program) const;

  void stop(const std::string& program);
  void stop_all();

 private:
  struct Server {
    std::string program;
    Role role;
    std::function<ServerProcess()> start;
    std::optional<ServerProcess> process;
    /// When it was started, or with no process when it will be.
    Clock::time_point time = Clock::now();
  };
  /// It outlasts the `Server`, which goes when its sandbox is made again.
  struct History {
    RestartPolicy policy;
    int restarts = 0;
    std::string last_exit;
  };

  void note_running(const std::string& program, bool runs);
  void note_exit(Server& server, const std::string& how, bool is_starting);
  void restart(Server& server, bool is_starting);
  std::string hint_for(const std::string& program) const;

  Directory directory_;
  const Record& record_;
  Durability durability_;
  int lock_fd_;
  bool attached_ = false;
  int exits_ = 0;
  std::atomic<Clock::time_point> last_vital_exit_{};
  std::set<std::string> opened_logs_;
  std::list<Server> servers_;
  std::map<std::string, History> histories_;
  mutable std::mutex running_mutex_;
  std::map<std::string, bool> running_;
};

}  // namespace slipway::cluster
