#pragma once

#include <csignal>
#include <initializer_list>

#include "slipway/base/fs/fd.hpp"

namespace slipway {

/// Blocks signals in this thread and in those that it starts later, and delivers them through a descriptor.
/// A signal that the process inherited as ignored, as under nohup, stays ignored.
class SignalQueue {
 public:
  struct Signal {
    int number;
    /// The terminal sent it, and so to every process of the foreground group.
    bool from_terminal;
  };

  explicit SignalQueue(std::initializer_list<int> numbers);

  /// Readable while a signal is pending.
  int fd() const { return fd_.get(); }
  /// Blocks until there is one.
  Signal take() const;

 private:
  Fd fd_;
};

}  // namespace slipway
