#include "slipway/cli/framework/status_line.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <utility>

#include "slipway/base/process/terminal.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"

namespace slipway::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto frame_time = 100ms;
constexpr auto plain_interval = 30s;
constexpr auto erase_line = "\r\x1b[K";

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void StatusLine::show(std::string_view text) {
  if (text.empty()) return clear();
  const std::scoped_lock lock{mutex_};
  if (std::exchange(text_, printable(cut(text, "\n").before)).empty()) since_ = Clock::now();
  if (!animator_.joinable()) animator_ = std::jthread{[this](const std::stop_token& stop) { animate(stop); }};
  shown_.notify_one();
}

void StatusLine::clear() {
  const std::scoped_lock lock{mutex_};
  text_.clear();
  if (std::exchange(is_drawn_, false)) std::ignore = std::fputs(erase_line, stderr);
}

/// Work that is over within one frame shows nothing.
void StatusLine::animate(const std::stop_token& stop) {
  // Signals are for the threads that wait for them.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);

  std::unique_lock lock{mutex_};
  while (shown_.wait(lock, stop, [this] { return !text_.empty(); }) && !stop.stop_requested()) {
    if (!shown_.wait_for(lock, stop, is_live_ ? frame_time : plain_interval,
                         [this] { return text_.empty(); }) &&
        !stop.stop_requested()) {
      draw();
    }
  }
}

void StatusLine::draw() {
  const auto elapsed = Clock::now() - since_;
  if (!is_live_) {
    if (elapsed >= plain_interval)
      std::ignore = std::fputs(fmt::format("[{}s] {}\n", elapsed / 1s, text_).c_str(), stderr);
    return;
  }
  if (TerminalLoan::exists()) return;
  // A job in the background leaves the line to the shell's prompt.
  if (const auto foreground = tcgetpgrp(STDERR_FILENO); foreground >= 0 && foreground != getpgrp()) return;
  constexpr std::string_view spinner = R"(-\|/)";
  const auto line = fmt::format("{} {}{}", spinner[elapsed / frame_time % spinner.size()],
                                elapsed < 2s ? "" : fmt::format("[{}s] ", elapsed / 1s), text_)
                        .substr(0, terminal_width() - 1);
  std::ignore = std::fputs((erase_line + line.substr(0, valid_utf8_prefix(line))).c_str(), stderr);
  is_drawn_ = true;
}

}  // namespace slipway::cli
