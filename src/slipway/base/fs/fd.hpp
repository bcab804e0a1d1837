#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "slipway/base/deadline.hpp"

namespace slipway {

/// Owns a file descriptor. All that this layer opens is closed on exec.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_{number} {}
  Fd(Fd&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd() { close(); }

  /// Takes the result of a system call, and throws "`action`: reason" if that failed.
  static Fd checked(int result, std::string_view action);

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  void close();
  /// Another descriptor for the same open file. Throws `Error`.
  Fd duplicate() const;

 private:
  int number_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};
Pipe make_pipe();
/// An empty file that is on no disk. The name shows only in /proc.
Fd make_memory_file(const char* name);

/// Returns the index of the first of `fds` that can be read or has ended, or nothing at the deadline.
/// Negative numbers are passed over. Throws `Cancelled`.
std::optional<std::size_t> wait_readable(std::span<const int> fds, const Deadline& deadline);
bool wait_readable(int fd, const Deadline& deadline);
/// The same for any of poll(2)'s events.
std::optional<std::size_t> wait_for_events(std::span<const int> fds, short events, const Deadline& deadline);

/// Blocks until some bytes are there, and appends them to `buffer`. Returns false at the end.
bool read_some(int fd, std::string& buffer);

/// Reads to the end. Throws `Error` past `limit` bytes, `TimedOut` and `Cancelled`.
std::string read_all(int fd, std::size_t limit, const Deadline& deadline = Deadline{});

/// Throws `Error`. A socket whose other end has closed raises no SIGPIPE.
void write_all(int fd, std::string_view bytes);

}  // namespace slipway
