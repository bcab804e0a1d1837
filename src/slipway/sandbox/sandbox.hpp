#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/base/process/process.hpp"
#include "slipway/sandbox/id_map.hpp"
#include "slipway/sandbox/layout.hpp"

namespace slipway::sandbox {

/// A program to start inside. Its path is one inside, and `environment` is all that it gets.
struct InnerCommand {
  std::vector<std::string> arguments;
  StringMap environment;
};

/// A program that was started inside. It runs on without this object, until the sandbox goes.
class InnerProcess {
 public:
  explicit InnerProcess(Fd answer) : answer_{std::move(answer)} {}

  /// Readable once the program has ended.
  int exit_fd() const { return answer_.get(); }
  /// Nothing if it still runs at the deadline. Throws `Cancelled`, and `Error` if it could not be started.
  std::optional<ExitStatus> wait(const Deadline& deadline);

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

  pid_t pid() const { return pid_; }
  InnerProcess spawn(const InnerCommand& command, int output_fd) const;
  /// Runs a program to its end. A failure quotes its last words.
  void run(const InnerCommand& command, const Deadline& deadline) const;
  /// Kills what `spawn` has started by this name, and not its children.
  void kill(const std::string& program, const Deadline& deadline) const;
  /// Connects from inside to an IPv4 address. Nothing if no one answers by the deadline.
  std::optional<Fd> connect(const std::string& address, int port, const Deadline& deadline) const;
  /// Listens inside, at an IPv4 address.
  Fd listen(const std::string& address, int port) const;

 private:
  Fd make_socket(const std::stop_token& stop) const;
  Fd request(const JsonObject& content, std::vector<int> descriptors) const;

  Fd requests_;
  pid_t pid_ = -1;
};

}  // namespace slipway::sandbox
