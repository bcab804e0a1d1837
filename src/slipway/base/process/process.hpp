#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/fd.hpp"
#include "slipway/base/fs/files.hpp"

namespace slipway {

/// Variables to set, or with no value to remove, on top of this process's environment.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

/// A program to start. No shell is involved.
struct Command {
  /// The first is the program: a path, or a name to find on the child's `PATH`.
  std::vector<std::string> arguments;
  EnvironmentChanges environment;
  Path directory;
  /// The child's descriptor numbers, each with ours that it becomes. A standard stream not named here is
  /// /dev/null.
  std::map<int, int> descriptors;
  /// Also pass on what this process inherited, standard streams included.
  bool inherit_descriptors = false;
  /// Leave the terminal and the process group, and so their signals.
  bool new_session = false;
  /// Join this process group of our session.
  std::optional<pid_t> process_group;
  /// Have the kernel kill the child when the *thread* that started it ends.
  bool die_with_parent = true;
  /// `CLONE_NEW*` flags: the namespaces to make for the child.
  int new_namespaces = 0;
  /// Runs in this process while the child waits to go on, as writing a new user namespace's maps needs.
  std::function<void(pid_t)> on_created;
  /// Runs in the child before the program, where it must not allocate. It fails by setting `errno` and
  /// returning false.
  std::function<bool()> prepare;
};

struct ExitStatus {
  int code = 0;  ///< As a shell gives it: 128 plus the signal's number if one ended the process.
  int signal = 0;

  /// From what waitpid(2) gives.
  static ExitStatus from_wait(int raw);

  bool ok() const { return code == 0; }
  /// "exited with code 1", "was killed by signal 9 (SIGKILL)".
  std::string describe() const;
};

/// Starts a program that the caller will reap. Throws `Error`. Most callers want a `Child`.
pid_t spawn(const Command& command);

/// A running program, killed and reaped on destruction. Not thread-safe.
class Child {
 public:
  /// Throws `Error` if the program cannot be found or started.
  explicit Child(const Command& command);
  Child(Child&&) noexcept = default;
  Child& operator=(Child&&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  /// Readable once the program has ended.
  int exit_fd() const { return pidfd_.get(); }

  void signal(int number) const;
  /// Nothing if it still runs at the deadline. Throws `Cancelled`.
  std::optional<ExitStatus> wait(const Deadline& deadline);
  ExitStatus wait();
  /// Sends SIGTERM, and SIGKILL after `grace`.
  ExitStatus terminate(Duration grace);
  /// Lets the program run on. A thread reaps it, should it end before this process does.
  void release();

 private:
  pid_t pid_ = -1;
  Fd pidfd_;
  std::optional<ExitStatus> status_;
};

struct Captured {
  ExitStatus status;
  std::string output;
  std::string errors;
};

/// Runs a program to its end and collects standard output and, unless `command` directs it, standard error.
/// Throws `Error` past `limit` bytes, `TimedOut` and `Cancelled`, and kills the program in each case.
Captured capture(Command command, const Deadline& deadline, std::size_t limit = 256 * mebibyte);

/// As `capture`, but a program that fails is an `Error` that quotes its last words.
Captured run_checked(const Command& command, const Deadline& deadline);

/// Makes this process the program, with the command's arguments and environment. Throws `Error`.
[[noreturn]] void replace_process(const Command& command);

}  // namespace slipway
