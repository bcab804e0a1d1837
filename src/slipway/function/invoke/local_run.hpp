#pragma once

#include "slipway/base/fs/file_lock.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/function/project/project.hpp"

namespace slipway::function {

struct RunOptions {
  /// "HOST:PORT". By default 127.0.0.1:8080, or a free port if that is taken.
  std::string address;
  /// Where the function's standard output goes.
  int output_fd = 1;
  Progress progress;
};

/// A function as a process of this machine, for the life of this object. Calls throw `Error`.
class LocalRun {
 public:
  explicit LocalRun(RunOptions options);
  LocalRun(const LocalRun&) = delete;
  LocalRun& operator=(const LocalRun&) = delete;
  ~LocalRun() { end(); }

  /// Builds and starts it, and waits until it is ready. One that was started before serves until the build
  /// has succeeded, and leaves its address to the new one.
  void start(const Project& project, const std::stop_token& stop);

  const std::string& host() const { return host_; }
  int port() const { return port_; }
  std::string address() const { return host_ + ":" + std::to_string(port_); }

  /// Until it ends by itself. Throws `Cancelled`.
  ExitStatus wait(const std::stop_token& stop);
  /// Whether a start has succeeded, and that process has not been replaced or waited for.
  bool is_running() const { return !marker_.empty(); }

 private:
  void choose_address();
  void end();

  RunOptions options_;
  bool has_started_ = false;
  std::string host_ = "127.0.0.1";
  int port_ = 0;
  std::optional<Child> process_;
  Path marker_;
  std::optional<FileLock> proof_of_life_;
};

/// Asks a function that was just started until it says that it is ready. `origin` is like
/// "http://127.0.0.1:8080". Throws `Error`.
void await_readiness(Child& process, const std::string& origin, const std::string& path,
                     const Deadline& deadline);

/// The URL of a local run of the project, by Slipway or by func, if one answers.
std::optional<std::string> find_local_run(const Project& project, const Deadline& deadline);

}  // namespace slipway::function
