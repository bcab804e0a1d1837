#include "slipway/gotemplate/runtime/arena.hpp"

#include <fmt/core.h>

#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/document/json.hpp"
#include "slipway/document/limits.hpp"

namespace slipway::gotemplate {

struct Arena::State {
  const Deadline& deadline;
  std::chrono::seconds clock_offset;
  std::size_t steps = 0;
  std::size_t next_look_at_clock = 0;
  std::size_t bytes = 0;
  std::size_t depth = 0;
  std::vector<std::shared_ptr<void>> things;
};

namespace {

constexpr std::size_t max_steps = 5'000'000;
constexpr std::size_t max_text = 64 * mebibyte;
constexpr std::size_t max_memory = 256 * mebibyte;
constexpr std::size_t bytes_per_step = 64;
constexpr std::size_t steps_between_looks = 1024;

thread_local Arena::State* current = nullptr;

bool exceeds(std::size_t count, std::size_t bytes_each, std::size_t room) {
  return bytes_each != 0 && count > room / bytes_each;
}

}  // namespace

Arena::Arena(const Deadline& deadline, std::chrono::seconds clock_offset)
    : state_{std::make_unique<State>(State{deadline, clock_offset})} {
  current = state_.get();
}

Arena::~Arena() {
  current = nullptr;
}

std::chrono::system_clock::time_point present_time() {
  return std::chrono::system_clock::now() + current->clock_offset;
}

void spend(std::size_t steps) {
  auto& state = *current;
  state.steps += steps;
  if (state.steps < state.next_look_at_clock) return;
  state.next_look_at_clock = state.steps + steps_between_looks;

  state.deadline.throw_if_cancelled();
  if (state.deadline.expired()) {
    throw TimedOut{"the template was still rendering after " + format_duration(state.deadline.timeout())};
  }
  if (state.steps > max_steps) {
    throw Error{fmt::format("the template runs past the limit of {} million steps", max_steps / 1'000'000)};
  }
}

void spend_on(std::string_view text) {
  spend(text.size() / bytes_per_step);
}

void claim(std::size_t count, std::size_t bytes_each) {
  if (exceeds(count, bytes_each, max_memory - current->bytes)) {
    throw Error{
        fmt::format("the template's values grow past the limit of {} MiB in all", max_memory / mebibyte)};
  }
  current->bytes += count * bytes_each;
}

void keep_alive(std::shared_ptr<void> thing) {
  current->things.push_back(std::move(thing));
}

Nested::Nested() : Nested{current->depth} {}

Nested::Nested(std::size_t& depth) : depth_{depth} {
  if (depth_ == max_nesting) {
    throw Error{fmt::format("nested deeper than the limit of {} levels", max_nesting)};
  }
  ++depth_;
}

void check_text_size(std::size_t count, std::size_t bytes_each) {
  if (exceeds(count, bytes_each, max_text)) {
    throw Error{fmt::format("the text expands past the limit of {} MiB", max_text / mebibyte)};
  }
}

Text& Text::operator+=(std::string_view more) {
  check_text_size(text_.size() + more.size());
  text_.append(more.data(), more.size());
  return *this;
}

void Text::repeat(std::string_view piece, std::size_t count) {
  if (piece.empty() || count == 0) return;
  check_text_size(count, piece.size());
  const auto start = text_.size();
  const auto end = start + count * piece.size();
  check_text_size(end);
  text_ += piece;
  while (text_.size() < end) text_.append(text_, start, end - text_.size());
}

}  // namespace slipway::gotemplate
