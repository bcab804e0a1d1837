#include "slipway/base/process/signals.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"

namespace slipway {

SignalQueue::SignalQueue(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&set, number);
  }
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  fd_ = Fd::checked(signalfd(-1, &set, SFD_CLOEXEC), "cannot receive signals");
}

SignalQueue::Signal SignalQueue::take() const {
  signalfd_siginfo info{};
  if (TEMP_FAILURE_RETRY(read(fd_.get(), &info, sizeof info)) < 0) {
    throw_system_error("cannot receive a signal");
  }
  return {.number = static_cast<int>(info.ssi_signo), .from_terminal = info.ssi_code == SI_KERNEL};
}

}  // namespace slipway
