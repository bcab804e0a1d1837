#pragma once

#include <sys/types.h>

namespace slipway::cluster {

/// Makes the processes of a session's leader give way to all others, for the life of this object. It does
/// only what it can undo: an ordinary user may lower a nice value but not raise it again, so for them it
/// depends on the kernel's grouping by session.
class LowPriority {
 public:
  explicit LowPriority(pid_t leader);
  LowPriority(const LowPriority&) = delete;
  LowPriority& operator=(const LowPriority&) = delete;
  ~LowPriority();

 private:
  void set(int nice, int of_session) const;

  pid_t leader_;
  int usual_;
  bool can_renice_;
};

}  // namespace slipway::cluster
