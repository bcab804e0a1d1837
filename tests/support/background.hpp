#pragma once

#include <csignal>

#include "slipway/base/process/process.hpp"
#include "support/basics.hpp"

namespace slipway::test {

/// A command that goes on while the test does. If the test fails, its output is shown.
class Background {
 public:
  explicit Background(Command command);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background();

  pid_t pid() const { return child_->pid(); }
  /// Both of its streams so far.
  std::string output() const { return read_file(log_); }
  bool says(const std::string& text, Duration within = 5min) const;
  /// Returns its exit code.
  int interrupt(int signal = SIGINT);

 private:
  Scratch scratch_;
  Path log_ = scratch_.write("log", "");
  std::optional<Child> child_;
};

}  // namespace slipway::test
