#pragma once

#include <sys/types.h>

#include <optional>

#include "slipway/base/process/process.hpp"

namespace slipway::cli {

/// Tells a signal to a whole process group from one to a single member, which the kernel does not. An idle
/// `cat` stands in the group, and dies of any signal that the group gets.
class GroupWitness {
 public:
  explicit GroupWitness(pid_t group) : group_{group} { appoint(); }

  /// Negative where there is no `cat`.
  int exit_fd() const { return witness_ ? witness_->exit_fd() : -1; }
  pid_t pid() const { return witness_ ? witness_->pid() : -1; }

  /// Call it when `exit_fd` is readable.
  void note_death();

  /// Whether the group has just had this signal. It takes a moment to say no.
  bool saw(int signal);

 private:
  void appoint();

  pid_t group_;
  Pipe silence_ = make_pipe();
  std::optional<Child> witness_;
  int last_signal_ = 0;
  Clock::time_point remembered_until_;
};

}  // namespace slipway::cli
