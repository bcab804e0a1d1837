#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "slipway/base/error.hpp"

namespace slipway {
class Deadline;
}

namespace slipway::gotemplate {

/// Owns every value of one rendering, and holds the rendering to its limits. Nothing is freed before the end,
/// so values are plain pointers, and may be deep or contain themselves.
///
/// The functions below act on the calling thread's arena, and throw an `Error` that names the limit.
class Arena {
 public:
  explicit Arena(const Deadline& deadline, std::chrono::seconds clock_offset = {});
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  struct State;

 private:
  std::unique_ptr<State> state_;
};

/// The time as this rendering sees it.
std::chrono::system_clock::time_point present_time();

/// Counts work. Also throws `TimedOut` and `Cancelled`.
void spend(std::size_t steps = 1);
/// Counts the work of reading `text`.
void spend_on(std::string_view text);

/// Counts memory. Call it before allocating.
void claim(std::size_t count, std::size_t bytes_each = 1);

void keep_alive(std::shared_ptr<void> thing);

template <typename Thing>
Thing& keep(Thing thing) {
  claim(sizeof(Thing) + 64);
  const auto kept = std::make_shared<Thing>(std::move(thing));
  keep_alive(kept);
  return *kept;
}

/// One level of recursion, for as long as it lives.
class Nested {
 public:
  Nested();
  /// Counts in `depth`, and needs no arena.
  explicit Nested(std::size_t& depth);
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested() { --depth_; }

 private:
  std::size_t& depth_;
};

/// A string that refuses to grow past the limit.
class Text {
 public:
  Text& operator+=(std::string_view more);
  Text& operator+=(char more) { return *this += std::string_view{&more, 1}; }
  void repeat(std::string_view piece, std::size_t count);

  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

/// Throws if a string of `count` pieces would be too long.
void check_text_size(std::size_t count, std::size_t bytes_each = 1);

}  // namespace slipway::gotemplate
