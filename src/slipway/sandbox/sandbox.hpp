#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/base/fs/spool.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/net/socket/address.hpp"
#include "slipway/sandbox/id_map.hpp"
#include "slipway/sandbox/layout.hpp"

namespace slipway::sandbox {

/// A program to start inside. Its path is one inside, and `environment` is all that it gets.
struct InnerCommand {
  std::vector<std::string> arguments;
  StringMap environment;
  /// As in `Command`.
  std::map<int, int> descriptors;
  /// It has a session of its own, takes signals, and is killed when its `InnerProcess` goes.
  bool is_attached = false;
};

/// A program that was started inside. Unless it is attached, it runs on without this object.
class InnerProcess {
 public:
  explicit InnerProcess(Fd answer) : answer_{std::move(answer)} {}

  /// Readable once the program has ended.
  int exit_fd() const { return answer_.get(); }
  /// Nothing if it still runs at the deadline. Throws `Cancelled`, and `Error` if it could not be started.
  std::optional<ExitStatus> wait(const Deadline& deadline);
  /// To the process group of one that is attached.
  void signal(int number) const;

 private:
  Fd answer_;
  std::optional<ExitStatus> status_;
};

/// The host's end of new user, mount, network, PID, UTS, IPC and cgroup namespaces. All that runs in them
/// dies with their first process, and the kernel then takes back every mount, interface and rule.
///
/// The const functions are thread-safe, and throw `Error`.
class Sandbox {
 public:
  /// Returns the first process, for the caller to watch and to kill. `init` is the `slipway` program, with
  /// the descriptors that it is to hold.
  Child start(Command init, const Layout& layout, const IdMap& ids, const Deadline& deadline);

  /// Gives whoever has connected the use of the sandbox.
  void admit(const Fd& visitor) const;
  /// Nothing if no one is admitted at that Unix socket. The result has no `pid`.
  static std::optional<Sandbox> visit(const Path& socket, const Deadline& deadline);

  pid_t pid() const { return pid_; }
  InnerProcess spawn(const InnerCommand& command) const;
  /// Runs a program to its end, and passes its standard output on. A failure quotes its last words.
  /// `mildest_failure` is the lowest exit code that is one.
  void run(InnerCommand command, const Deadline& deadline, const ByteSink& output = {},
           int mildest_failure = 1) const;
  /// Signals what `spawn` has started by this name, and not its children.
  void signal(const std::string& program, int number, const Deadline& deadline) const;
  /// Stops every process that is there now, until the result is closed.
  Fd freeze(const Deadline& deadline) const;

  /// A socket of the sandbox's network.
  Fd make_socket(int family, int type, const std::stop_token& stop = {}) const;
  /// Connects from inside. Nothing if no one answers by the deadline.
  std::optional<Fd> connect(const net::SocketAddress& target, const Deadline& deadline) const;
  Fd listen(const net::SocketAddress& place) const;

 private:
  Fd request(const JsonObject& content, std::vector<int> descriptors) const;

  Fd requests_;
  pid_t pid_ = -1;
};

}  // namespace slipway::sandbox
