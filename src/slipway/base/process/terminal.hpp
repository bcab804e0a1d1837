#pragma once

#include <atomic>

namespace slipway {

/// While one exists, a child may be asking the user something, and this process must not redraw the terminal.
/// Thread-safe.
class TerminalLoan {
 public:
  TerminalLoan() { ++count(); }
  TerminalLoan(const TerminalLoan&) = delete;
  TerminalLoan& operator=(const TerminalLoan&) = delete;
  ~TerminalLoan() { --count(); }

  static bool exists() { return count() > 0; }

 private:
  static std::atomic<int>& count() {
    static std::atomic<int> loans = 0;
    return loans;
  }
};

}  // namespace slipway
