#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "slipway/base/process/process.hpp"
#include "slipway/base/process/signals.hpp"
#include "slipway/document/json.hpp"

namespace slipway::cluster {

/// What a stand-in knows of the test that has started it.
class Suite {
 public:
  /// `directory_flag` names the server's directory. If envtest has made that, it goes when the test is
  /// killed.
  Suite(std::vector<std::string> flags, std::string_view directory_flag);
  Suite(const Suite&) = delete;
  Suite& operator=(const Suite&) = delete;
  ~Suite();

  const std::vector<std::string>& flags() const { return flags_; }
  /// The last value of a flag that is written as "--name=value", or "".
  std::string value_of(std::string_view name) const;
  /// Whether it has given each of these flags once with that value, and no other.
  bool has_given_only(const StringMap& usual) const;
  /// Whether the server's directory is one that envtest removes after the stop.
  bool has_scratch_directory() const;
  /// Whether the server's output is thrown away.
  static bool ignores_output();

  /// One of them becomes readable when the server is to stop, and `more` follow them.
  std::vector<int> stop_fds(const std::vector<int>& more = {}) const;
  bool wants_stop() const;

  /// With this process's streams.
  Child launch(const Path& program, const std::vector<std::string>& more_flags = {}) const;
  /// Returns the exit code of a server that has ended by itself, or else ends it and returns 0.
  int conclude(Child& server, bool is_gentle) const;

  /// Where the stand-in for the etcd at this port can be handed a spare.
  static Path handover_socket(const std::string& etcd_port);

 private:
  SignalQueue signals_{SIGTERM, SIGINT, SIGHUP};
  std::vector<std::string> flags_;
  Path directory_;
  /// Readable once the test's process has ended. Empty if it had before we looked.
  Fd process_;
};

}  // namespace slipway::cluster
