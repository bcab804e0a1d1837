#include "slipway/base/fs/fd.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway {

Fd& Fd::operator=(Fd&& other) noexcept {
  if (this != &other) {
    close();
    number_ = std::exchange(other.number_, -1);
  }
  return *this;
}

Fd Fd::checked(int result, std::string_view action) {
  if (result < 0) throw_system_error(action);
  return Fd{result};
}

void Fd::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

Fd Fd::duplicate() const {
  return checked(fcntl(number_, F_DUPFD_CLOEXEC, 0), "cannot copy a file descriptor");
}

Fd make_memory_file(const char* name) {
  return Fd::checked(memfd_create(name, MFD_CLOEXEC), "cannot make a file in memory");
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot make a pipe");
  return {Fd{ends[0]}, Fd{ends[1]}};
}

std::optional<std::size_t> wait_readable(std::span<const int> fds, const Deadline& deadline) {
  return wait_for_events(fds, POLLIN, deadline);
}

std::optional<std::size_t> wait_for_events(std::span<const int> fds, short events, const Deadline& deadline) {
  Fd stopped;
  if (deadline.stop().stop_possible()) {
    stopped = Fd::checked(eventfd(0, EFD_CLOEXEC), "cannot make an eventfd");
  }
  const std::stop_callback wake{deadline.stop(), [&] { eventfd_write(stopped.get(), 1); }};

  std::vector<pollfd> watched;
  for (const int fd : fds) watched.push_back({.fd = fd, .events = events});
  watched.push_back({.fd = stopped.get(), .events = POLLIN});

  while (true) {
    const auto left = std::max(deadline.time() - Clock::now(), Duration::zero());
    const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
    const timespec timeout{seconds.count(), std::chrono::nanoseconds{left - seconds}.count()};
    const int ready = ppoll(watched.data(), watched.size(), &timeout, nullptr);
    if (ready < 0 && errno != EINTR) throw_system_error("cannot wait for input");
    deadline.throw_if_cancelled();
    if (ready == 0) return std::nullopt;
    for (std::size_t i = 0; ready > 0 && i < fds.size(); ++i) {
      if (watched[i].revents != 0) return i;
    }
  }
}

bool wait_readable(int fd, const Deadline& deadline) {
  return wait_readable(std::span{&fd, 1}, deadline).has_value();
}

bool read_some(int fd, std::string& buffer) {
  std::array<char, 65536> chunk;  // NOLINT(*-member-init): read() fills it
  const auto count = TEMP_FAILURE_RETRY(read(fd, chunk.data(), chunk.size()));
  if (count < 0 && errno == ECONNRESET) return false;
  if (count < 0) throw_system_error("cannot read");
  buffer.append(chunk.data(), count);
  return count > 0;
}

std::string read_all(int fd, std::size_t limit, const Deadline& deadline) {
  std::string content;
  do {
    if (content.size() > limit) throw Error{fmt::format("larger than the limit of {}", format_size(limit))};
    if (!wait_readable(fd, deadline)) throw TimedOut{"timed out waiting for input"};
  } while (read_some(fd, content));
  return content;
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    auto count = send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == ENOTSOCK) count = write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = fd, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      throw_system_error("cannot write");
    }
  }
}

}  // namespace slipway
