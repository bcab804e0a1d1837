#include "slipway/cli/framework/interrupts.hpp"

#include <unistd.h>

#include "slipway/base/error.hpp"

namespace slipway::cli {

Interrupts::Interrupts() : listener_{[this](const std::stop_token& done) { listen(done); }} {
  // Inherited as ignored, it would make the kernel discard every child's exit status.
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
}

void Interrupts::listen(const std::stop_token& done) {
  using namespace std::chrono_literals;
  try {
    wait_readable(signals_.fd(), Deadline{done});
    signal_ = signals_.take().number;
    source_.request_stop();
    // timeout(1) and others signal both the process and its group, which is no second request.
    Deadline{done}.pause_for(200ms);
    while (wait_readable(signals_.fd(), Deadline{0s})) signals_.take();
    wait_readable(signals_.fd(), Deadline{done});
    _exit(exit_code());
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the command is over
  }
}

}  // namespace slipway::cli
