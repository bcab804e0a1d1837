#include "slipway/cluster/supervisor/low_priority.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "slipway/base/fs/fd.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// About a tenth of another process's share. With less, a start on a busy machine would time out.
constexpr int low = 10;

/// A nice value belongs to one thread, so a thread of its own can try.
bool can_return_to(int usual) {
  bool can = false;
  std::jthread{[&] {
    can = setpriority(PRIO_PROCESS, gettid(), usual + low) == 0 &&
          setpriority(PRIO_PROCESS, gettid(), usual) == 0;
  }}.join();
  return can;
}

}  // namespace

LowPriority::LowPriority(pid_t leader)
    : leader_{leader}, usual_{getpriority(PRIO_PROCESS, leader)}, can_renice_{can_return_to(usual_)} {
  set(usual_ + low, low);
}

LowPriority::~LowPriority() {
  set(usual_, 0);
}

void LowPriority::set(int nice, int of_session) const {
  if (can_renice_) setpriority(PRIO_PGRP, leader_, nice);
  const Fd file{open(fmt::format("/proc/{}/autogroup", leader_).c_str(), O_WRONLY | O_CLOEXEC)};
  const auto text = std::to_string(of_session);
  // The kernel takes ten such changes a second.
  while (file && write(file.get(), text.data(), text.size()) < 0 && errno == EAGAIN) {
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace slipway::cluster
