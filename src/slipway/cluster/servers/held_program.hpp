#pragma once

#include "slipway/base/process/process.hpp"

namespace slipway::cluster {

/// A program that is kept open, and so can be started again after its file was deleted or replaced, as when
/// the cache is cleared or Slipway is upgraded.
class HeldProgram {
 public:
  /// Throws `Error`.
  explicit HeldProgram(Path path);

  /// Makes it the program of `command`, before the arguments that are there. If the path no longer leads to
  /// it, this leaves a link in the command's directory.
  Command as_program_of(Command command) const;

 private:
  Path path_;
  Fd file_;
};

}  // namespace slipway::cluster
